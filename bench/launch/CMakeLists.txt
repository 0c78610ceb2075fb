clscope_client(bench_launch launch launch.c)
target_link_libraries(bench_launch PRIVATE bench_peers)
