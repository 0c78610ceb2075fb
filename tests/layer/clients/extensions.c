/* Uses the mock driver's extension functions, on every platform, and gives it bad pointers. */
#include "examples/session.h"

#include <CL/cl_ext.h>
#include <stdio.h>

#define FIND(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

static void give_bad_pointers(cl_context context, cl_command_queue queue)
{
    void *wild = (void *)8;
    CHECK(!clEnqueueNDRangeKernel(queue, wild, 9, wild, wild, wild, 3, wild, wild));
    CHECK(clCreateProgramWithSource(context, 0, wild, wild, NULL) != NULL);
    CHECK(clCreateCommandQueueWithProperties(context, NULL, wild, NULL) != NULL);
    CHECK(!clWaitForEvents(0, wild));
}

static void use(cl_platform_id platform)
{
    cl_device_id device;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue =
        FIND(clCreateCommandQueueWithPropertiesKHR)(context, device, NULL, NULL);

    char host[100];
    char *memory = FIND(clDeviceMemAllocINTEL)(context, device, NULL, 1000, 0, NULL);
    CHECK(FIND(clEnqueueMemcpyINTEL)(queue, CL_FALSE, memory + 500, host, 100, 0, NULL, NULL));
    CHECK(FIND(clEnqueueMemcpyINTEL)(queue, CL_TRUE, host, memory, 60, 0, NULL, NULL));
    CHECK(FIND(clMemFreeINTEL)(context, memory));

    cl_command_buffer_khr commands = FIND(clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
    CHECK(FIND(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, NULL));
    CHECK(clFinish(queue));
    CHECK(FIND(clReleaseCommandBufferKHR)(commands));

    int (*unknown)(cl_command_queue, cl_event *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCountMOCK");
    cl_event event;
    printf("%d\n", unknown(queue, &event));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, NULL, NULL) !=
          CL_PROFILING_INFO_NOT_AVAILABLE);
    CHECK(clReleaseEvent(event));
    give_bad_pointers(context, queue);
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
}

int main(void)
{
    cl_platform_id platforms[4];
    cl_uint count;
    CHECK(clGetPlatformIDs(4, platforms, &count));
    for (cl_uint i = 0; i < count; i++)
        use(platforms[i]);
    return 0;
}
