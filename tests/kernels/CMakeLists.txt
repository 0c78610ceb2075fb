if(CLSCOPE_RUNTIME)
    clscope_client(kernels_run run_kernels run_kernels.c)
    clscope_unit_test(launch_shape runtime_build)
endif()
