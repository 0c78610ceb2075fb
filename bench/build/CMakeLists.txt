if(CLSCOPE_RUNTIME)
    clscope_client(bench_first_result first_result first_result.c)
    target_link_libraries(bench_first_result PRIVATE bench_peers support)
    target_compile_definitions(bench_first_result PRIVATE
        PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
endif()
