/* A library that uses OpenCL before the layer's constructor has run, and after its destructor. */
#include "tests/layer/clients/work.h"

__attribute__((constructor)) static void before_main(void)
{
    work_whole();
}

__attribute__((destructor)) static void after_main(void)
{
    clGetPlatformIDs(0, NULL, &(cl_uint){0});
}
