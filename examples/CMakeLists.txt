pkg_check_modules(OPENCL REQUIRED IMPORTED_TARGET GLOBAL OpenCL)

add_library(opencl_session STATIC session.c)
target_link_libraries(opencl_session PUBLIC PkgConfig::OPENCL Threads::Threads m)
