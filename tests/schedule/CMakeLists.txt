clscope_unit_test(policies runtime_schedule m)
clscope_unit_test(cgroup runtime_schedule)

if(CLSCOPE_RUNTIME)
    clscope_unit_test(pool runtime_devices)
    clscope_unit_test(counters runtime_devices)
    clscope_unit_test(form_trials runtime_devices)
    clscope_client(schedule_client client client.c)
endif()
