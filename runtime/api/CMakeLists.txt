file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(clscope_cpu SHARED ${sources})
target_link_libraries(clscope_cpu PRIVATE runtime_devices runtime_build tracepoints support m)
set_target_properties(clscope_cpu PROPERTIES
    OUTPUT_NAME clscope-cpu
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# -Bsymbolic: the loader has functions of the same names, and the dispatch table must hold ours.
# nodelete: workers and callbacks may still be running our code when a loader unloads its drivers.
target_link_options(clscope_cpu PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:-Bsymbolic
    LINKER:-z,nodelete)
clscope_ship(clscope_cpu lib)
