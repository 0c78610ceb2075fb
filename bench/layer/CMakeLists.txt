clscope_client(bench_layer_loops loops loops.c)
