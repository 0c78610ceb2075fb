/* Enqueues every kind of command, and prints for each what a trace must say of it: the function,
 * and for a transfer its direction and bytes. */
#include "tests/layer/clients/work.h"

#include <stdio.h>

static struct work work;
static cl_command_queue queue;
static char host[WORK_BYTES];
static const size_t origin[3] = {0, 0, 0};

#define EXPECT(expectation, function, ...)                  \
    do {                                                    \
        CHECK(function(queue, __VA_ARGS__, 0, NULL, NULL)); \
        puts(#function " " expectation);                    \
    } while (0)

static void buffers(void)
{
    const size_t region[3] = {16, 4, 2};
    cl_mem a = work.buffer, b = session_buffer(&work.session, WORK_BYTES, host);
    EXPECT("host_to_device 100", clEnqueueWriteBuffer, a, CL_FALSE, 4, 100, host);
    EXPECT("device_to_host 200", clEnqueueReadBuffer, a, CL_TRUE, 8, 200, host);
    EXPECT("device_to_device 300", clEnqueueCopyBuffer, a, b, 0, 12, 300);
    EXPECT("fill 400", clEnqueueFillBuffer, a, &(cl_int){7}, sizeof(cl_int), 16, 400);
    EXPECT("host_to_device 128", clEnqueueWriteBufferRect, a, CL_TRUE, origin, origin, region, 32,
           256, 0, 0, host);
    EXPECT("device_to_host 128", clEnqueueReadBufferRect, a, CL_TRUE, origin, origin, region, 32,
           256, 0, 0, host);
    EXPECT("device_to_device 128", clEnqueueCopyBufferRect, a, b, origin, origin, region, 32, 256,
           0, 0);
    EXPECT("migrate 8192", clEnqueueMigrateMemObjects, 2, ((cl_mem[]){a, b}), 0);

    void *first = clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_READ, 0, 500, 0, NULL, NULL, NULL);
    void *second =
        clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_WRITE, 64, 600, 0, NULL, NULL, NULL);
    puts("clEnqueueMapBuffer map 500\nclEnqueueMapBuffer map 600");
    EXPECT("unmap 500", clEnqueueUnmapMemObject, a, first);
    EXPECT("unmap 600", clEnqueueUnmapMemObject, b, second);

    EXPECT("kernel", clEnqueueNDRangeKernel, work.kernel, 2, ((size_t[]){4, 0}),
           ((size_t[]){32, 1}), ((size_t[]){8, 1}));
    EXPECT("kernel", clEnqueueTask, work.kernel);
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
    CHECK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    puts("clEnqueueMarkerWithWaitList other\nclEnqueueBarrierWithWaitList other");

    /* What the driver refuses is no command. */
    CHECK(clEnqueueReadBuffer(queue, a, CL_TRUE, 1, WORK_BYTES, host, 0, NULL, NULL) !=
          CL_INVALID_VALUE);
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(b));
}

static cl_mem new_image(void)
{
    cl_int status;
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    cl_mem image = clCreateImage(work.session.context, CL_MEM_READ_WRITE,
                                 &(cl_image_format){CL_RGBA, CL_FLOAT}, &shape, NULL, &status);
    CHECK(status);
    return image;
}

static void images(void)
{
    const size_t region[3] = {5, 3, 1};
    cl_mem a = new_image(), b = new_image();
    EXPECT("fill 240", clEnqueueFillImage, a, ((float[4]){0}), origin, region);
    EXPECT("host_to_device 240", clEnqueueWriteImage, a, CL_TRUE, origin, region, 256, 0, host);
    EXPECT("device_to_host 240", clEnqueueReadImage, a, CL_TRUE, origin, region, 256, 0, host);
    EXPECT("device_to_device 240", clEnqueueCopyImage, a, b, origin, origin, region);
    EXPECT("device_to_device 240", clEnqueueCopyImageToBuffer, a, work.buffer, origin, region, 0);
    EXPECT("device_to_device 240", clEnqueueCopyBufferToImage, work.buffer, b, 0, origin, region);
    void *mapped = clEnqueueMapImage(queue, a, CL_TRUE, CL_MAP_READ, origin, region, &(size_t){0},
                                     NULL, 0, NULL, NULL, NULL);
    puts("clEnqueueMapImage map 240");
    EXPECT("unmap 240", clEnqueueUnmapMemObject, a, mapped);
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(a) || clReleaseMemObject(b));
}

static void shared_memory(void)
{
    char *a = clSVMAlloc(work.session.context, CL_MEM_READ_WRITE, 1024, 0);
    char *b = clSVMAlloc(work.session.context, CL_MEM_READ_WRITE, 2048, 0);
    EXPECT("fill 512", clEnqueueSVMMemFill, a, &(cl_int){7}, sizeof(cl_int), 512);
    EXPECT("host_to_device 10", clEnqueueSVMMemcpy, CL_TRUE, a + 100, host, 10);
    EXPECT("device_to_device 20", clEnqueueSVMMemcpy, CL_FALSE, b, a + 8, 20);
    EXPECT("device_to_host 30", clEnqueueSVMMemcpy, CL_TRUE, host, b, 30);
    EXPECT("host_to_host 40", clEnqueueSVMMemcpy, CL_TRUE, host, host + 1000, 40);
    EXPECT("map 700", clEnqueueSVMMap, CL_TRUE, CL_MAP_READ, b, 700);
    EXPECT("unmap 700", clEnqueueSVMUnmap, b);
    EXPECT("migrate 2112", clEnqueueSVMMigrateMem, 2, ((const void *[]){a, b}), ((size_t[]){64, 0}),
           0);
    EXPECT("other", clEnqueueSVMFree, 1, (void **)&a, NULL, NULL);
    CHECK(clFinish(queue));
    clSVMFree(work.session.context, b);
}

int main(int count, char **words)
{
    (void)count;
    static const struct scenario scenarios[] = {
        {"buffers", buffers}, {"images", images}, {"svm", shared_memory}, {0}};
    work = work_open(0);
    queue = work.session.queue;
    int status = scenario_run(scenarios, words);
    work_close(&work);
    return status;
}
