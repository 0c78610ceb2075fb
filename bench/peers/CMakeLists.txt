add_library(bench_peers STATIC peers.c)
target_link_libraries(bench_peers PUBLIC opencl_session)
target_compile_definitions(bench_peers PRIVATE
    RUNTIME_PATH="${PROJECT_BINARY_DIR}/lib/libclscope-cpu.so")
