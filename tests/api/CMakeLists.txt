if(NOT CLSCOPE_RUNTIME)
    return()
endif()

add_library(api_fixture STATIC fixture.c)
target_link_libraries(api_fixture PUBLIC opencl_session PkgConfig::CMOCKA)

foreach(test buffers devices dispatch events images launches programs shared_memory)
    clscope_unit_test(${test} api_fixture)
endforeach()

clscope_client(api_guest guest guest.c)
clscope_client(api_threads threads threads.c)
clscope_client(api_caller caller caller.c)
clscope_client(api_needs_gpu needs_gpu needs_gpu.c)
