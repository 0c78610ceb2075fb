# applications.py compiles this client when it needs it. The target gives clang-tidy its flags.
clscope_client(bench_boost_client boost_client boost_client.cpp)
set_target_properties(bench_boost_client PROPERTIES EXCLUDE_FROM_ALL TRUE)
