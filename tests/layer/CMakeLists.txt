add_executable(layer_dump_events dump_events.c)
target_link_libraries(layer_dump_events PRIVATE viewer_read)

add_library(layer_work STATIC clients/work.c)
target_link_libraries(layer_work PUBLIC opencl_session)
foreach(name annotated behaviour commands endings extensions hidden_work identities lifetimes observer polling surroundings)
    add_executable(layer_${name} clients/${name}.c)
    target_link_libraries(layer_${name} PRIVATE layer_work ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(layer_annotated PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(layer_annotated PRIVATE -pedantic-errors -U_GNU_SOURCE)

add_executable(layer_opener clients/opener.c)
target_link_libraries(layer_opener PRIVATE ${CMAKE_DL_LIBS})

add_executable(layer_loaders clients/loaders.c)
target_link_libraries(layer_loaders PRIVATE ${CMAKE_DL_LIBS})
foreach(binding now lazy)
    add_library(layer_plug_in_${binding} MODULE clients/plug_in.c)
    target_link_libraries(layer_plug_in_${binding} PRIVATE opencl_session)
    target_link_options(layer_plug_in_${binding} PRIVATE LINKER:-z,${binding})
endforeach()

add_library(layer_eager_library SHARED clients/eager_library.c)
target_link_libraries(layer_eager_library PRIVATE layer_work)
add_executable(layer_eager clients/endings.c)
target_link_libraries(layer_eager PRIVATE -Wl,--no-as-needed layer_eager_library layer_work)

add_library(layer_mock_driver MODULE mock/driver.c)
target_link_libraries(layer_mock_driver PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_library(layer_other_layer MODULE mock/other_layer.c)

add_executable(layer_list_includes list_includes.c ${PROJECT_SOURCE_DIR}/layer/includes.c)
target_link_libraries(layer_list_includes PRIVATE support)

clscope_unit_test(numbers tracepoints)
clscope_unit_test(device_clock)
target_sources(layer_device_clock PRIVATE ${PROJECT_SOURCE_DIR}/layer/device_clock.c)
clscope_unit_test(counter_jumps)
target_sources(layer_counter_jumps PRIVATE ${PROJECT_SOURCE_DIR}/tracepoints/timebase.c)

# test_damage.py builds the fuzzer itself, with clang. This is for the warnings and the linter.
add_library(layer_fuzz_reader OBJECT fuzz_reader.c)
target_link_libraries(layer_fuzz_reader PRIVATE viewer_read)
