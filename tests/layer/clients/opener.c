/* Opens the loader itself, and is not linked to it. Prints the first platform's name. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#define FIND(name) ((__typeof__(name) *)dlsym(loader, #name))

int main(void)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    if (!loader || FIND(clGetPlatformIDs)(1, &platform, NULL) ||
        FIND(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) ||
        FIND(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    puts(name);

    cl_context context = FIND(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = FIND(clCreateCommandQueue)(context, device, 0, NULL);
    cl_mem buffer = FIND(clCreateBuffer)(context, CL_MEM_READ_WRITE, sizeof name, NULL, NULL);
    return FIND(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, sizeof name, name, 0, NULL,
                                      NULL) ||
           FIND(clReleaseMemObject)(buffer) || FIND(clReleaseCommandQueue)(queue) ||
           FIND(clReleaseContext)(context);
}
