/* Moves data and runs kernels without the usual enqueue calls. */
#include "tests/layer/clients/work.h"

#include <CL/cl_ext.h>
#include <stdio.h>

static struct work work;

static void made(cl_mem memory, size_t copied_bytes)
{
    CHECK(clReleaseMemObject(memory));
    if (copied_bytes)
        printf("%zu\n", copied_bytes);
}

/* Prints the bytes of each copy. */
static void creation(void)
{
    static char host[1 << 16];
    const cl_mem_flags copy = CL_MEM_COPY_HOST_PTR;
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_context context = work.session.context;
    printf("%d\n", WORK_BYTES);
    made(clCreateBuffer(context, copy | CL_MEM_ALLOC_HOST_PTR, 100, host, NULL), 100);
    made(clCreateBufferWithProperties(context, NULL, copy, 200, host, NULL), 200);
    made(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 300, host, NULL), 0);
    made(clCreateSubBuffer(work.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 8},
                           NULL),
         0);
    CHECK(clCreateBuffer(context, copy, 400, NULL, NULL) != NULL);
    made(clCreateImage2D(context, copy, &format, 3, 5, 64, host, NULL), 240);
    made(clCreateImage3D(context, copy, &format, 3, 5, 7, 0, 0, host, NULL), 1680);
    static const struct {
        cl_mem_object_type type;
        size_t pixels;
    } images[] = {{CL_MEM_OBJECT_IMAGE1D, 3},
                  {CL_MEM_OBJECT_IMAGE1D_ARRAY, 6},
                  {CL_MEM_OBJECT_IMAGE2D, 15},
                  {CL_MEM_OBJECT_IMAGE2D_ARRAY, 30},
                  {CL_MEM_OBJECT_IMAGE3D, 105}};
    for (size_t i = 0; i < sizeof images / sizeof *images; i++) {
        cl_image_desc shape = {images[i].type, 3, 5, 7, .image_array_size = 2};
        made(i % 2 ? clCreateImage(context, copy, &format, &shape, host, NULL)
                   : clCreateImageWithProperties(context, NULL, copy, &format, &shape, host, NULL),
             16 * images[i].pixels);
    }
}

#define FIND(name) \
    ((name##_fn)clGetExtensionFunctionAddressForPlatform(work.session.platform, #name))

/* Three runs of a buffer of launches. */
static void command_buffer(void)
{
    cl_command_queue queue = work.session.queue;
    cl_command_buffer_khr commands = FIND(clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
    for (int i = 0; i < 4; i++)
        CHECK(FIND(clCommandNDRangeKernelKHR)(commands, NULL, NULL, work.kernel, 1, NULL,
                                              &(size_t){WORK_ITEMS}, NULL, 0, NULL, NULL, NULL));
    CHECK(FIND(clFinalizeCommandBufferKHR)(commands));
    for (int i = 0; i < 3; i++) {
        CHECK(FIND(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, NULL));
        CHECK(clFinish(queue));
    }
    CHECK(FIND(clReleaseCommandBufferKHR)(commands));
}

int main(int count, char **words)
{
    (void)count;
    static const struct scenario scenarios[] = {
        {"creation", creation}, {"command-buffer", command_buffer}, {0}};
    work = work_open(0);
    int status = scenario_run(scenarios, words);
    work_close(&work);
    return status;
}
