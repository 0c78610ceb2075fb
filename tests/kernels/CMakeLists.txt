if(CLSCOPE_RUNTIME)
    clscope_client(kernels_run run_kernels run_kernels.c)
endif()
