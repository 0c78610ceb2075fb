/* Insists on a GPU, as many programs do. It prints the device's limits, and launches a kernel with
 * the largest work-group that they allow. */
#include "examples/session.h"

#include <stdio.h>

static unsigned long device_number(cl_device_id device, cl_device_info name)
{
    cl_ulong number = 0;
    CHECK(clGetDeviceInfo(device, name, sizeof number, &number, NULL));
    return number;
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id gpu;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &gpu, NULL) != CL_SUCCESS)
        return 1;
    printf("cpus %d\n", clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, NULL, &(cl_uint){0}));
    printf("type %lu\n", device_number(gpu, CL_DEVICE_TYPE));
    printf("group %lu\n", device_number(gpu, CL_DEVICE_MAX_WORK_GROUP_SIZE));
    printf("multiple %lu\n", device_number(gpu, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    printf("local %lu\n", device_number(gpu, CL_DEVICE_LOCAL_MEM_SIZE));

    struct session session = session_open(0);
    cl_program program = session_program(
        &session, "kernel void size(global int *out) { *out = get_local_size(0); }", "");
    cl_kernel kernel = session_kernel(program, "size");
    cl_mem out = session_buffer(&session, sizeof(cl_int), NULL);
    SET_ARGUMENT(kernel, 0, out);
    size_t most;
    CHECK(
        clGetKernelWorkGroupInfo(kernel, gpu, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
    session_launch(&session, kernel, most, most);
    cl_int launched;
    session_read(&session, out, sizeof launched, &launched);
    printf("launched %d\n", launched);
    const size_t beyond[] = {most, 2};
    printf("beyond %d\n",
           clEnqueueNDRangeKernel(session.queue, kernel, 2, NULL, beyond, beyond, 0, NULL, NULL));

    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    session_close(&session);
    return 0;
}
