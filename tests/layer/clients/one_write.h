/* A little work through a loader's functions, however they were found. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

/* Defines write_once, which says whether all went well. FUNCTION(name) must give each function. */
#define DEFINE_WRITE_ONCE(FUNCTION)                                                                \
    static bool write_once(cl_platform_id platform, bool wait)                                     \
    {                                                                                              \
        static char data[64];                                                                      \
        cl_device_id device;                                                                       \
        if (FUNCTION(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))              \
            return false;                                                                          \
        cl_context context = FUNCTION(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);        \
        cl_command_queue queue = FUNCTION(clCreateCommandQueue)(context, device, 0, NULL);         \
        cl_mem buffer = FUNCTION(clCreateBuffer)(context, 0, sizeof data, NULL, NULL);             \
        return !FUNCTION(clEnqueueWriteBuffer)(queue, buffer, wait, 0, sizeof data, data, 0, NULL, \
                                               NULL) &&                                            \
               !FUNCTION(clReleaseMemObject)(buffer) && !FUNCTION(clReleaseCommandQueue)(queue) && \
               !FUNCTION(clReleaseContext)(context);                                               \
    }
