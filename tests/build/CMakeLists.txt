clscope_unit_test(spawn support)

if(CLSCOPE_RUNTIME)
    clscope_unit_test(bundle compiler_protocol)
    clscope_unit_test(kernel_info opencl_session)
    clscope_client(build_builder builder builder.c)
    target_link_libraries(build_builder PRIVATE support)
endif()
