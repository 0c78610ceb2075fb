if(CLSCOPE_RUNTIME)
    clscope_unit_test(pool runtime_devices)
endif()
