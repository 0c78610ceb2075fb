/* Zooms into the Mandelbrot set. Each frame is drawn, blurred, measured and read back; the kernels
 * are in demo.cl. */
#include "examples/session.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRAMES = 4,
    SIZE = 1024,
    PIXELS = SIZE * SIZE,
    SUM_GROUP = 256,
    SUMS = PIXELS / SUM_GROUP,
};

struct pipeline {
    struct session session;
    cl_program program;
    cl_kernel mandelbrot, blur, brightness;
    cl_mem image, blurred, sums;
};

static struct pipeline pipeline_create(void)
{
    struct pipeline pipeline = {.session = session_open(0)};
    pipeline.program = session_program(&pipeline.session, "#include \"" DEMO_KERNELS "\"\n", "");
    pipeline.mandelbrot = session_kernel(pipeline.program, "mandelbrot");
    pipeline.blur = session_kernel(pipeline.program, "blur");
    pipeline.brightness = session_kernel(pipeline.program, "brightness");
    pipeline.image = session_buffer(&pipeline.session, PIXELS * sizeof(float), NULL);
    pipeline.blurred = session_buffer(&pipeline.session, PIXELS * sizeof(float), NULL);
    pipeline.sums = session_buffer(&pipeline.session, SUMS * sizeof(float), NULL);

    cl_float2 centre = {{-0.745f, 0.2f}};
    cl_int max_steps = 2000, radius = 48;
    SET_ARGUMENT(pipeline.mandelbrot, 0, pipeline.image);
    SET_ARGUMENT(pipeline.mandelbrot, 1, centre);
    SET_ARGUMENT(pipeline.mandelbrot, 3, max_steps);
    SET_ARGUMENT(pipeline.blur, 0, pipeline.image);
    SET_ARGUMENT(pipeline.blur, 1, pipeline.blurred);
    SET_ARGUMENT(pipeline.blur, 2, radius);
    SET_ARGUMENT(pipeline.brightness, 0, pipeline.blurred);
    SET_ARGUMENT(pipeline.brightness, 1, pipeline.sums);
    CHECK(clSetKernelArg(pipeline.brightness, 2, SUM_GROUP * sizeof(float), NULL));
    return pipeline;
}

static void pipeline_destroy(struct pipeline *pipeline)
{
    CHECK(clReleaseMemObject(pipeline->sums));
    CHECK(clReleaseMemObject(pipeline->blurred));
    CHECK(clReleaseMemObject(pipeline->image));
    CHECK(clReleaseKernel(pipeline->brightness));
    CHECK(clReleaseKernel(pipeline->blur));
    CHECK(clReleaseKernel(pipeline->mandelbrot));
    CHECK(clReleaseProgram(pipeline->program));
    session_close(&pipeline->session);
}

static void launch_on_image(const struct session *session, cl_kernel kernel)
{
    const size_t global[] = {SIZE, SIZE}, local[] = {64, 4};
    CHECK(clEnqueueNDRangeKernel(session->queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
}

static void draw_frame(const struct pipeline *pipeline, cl_float span, float *pixels, float *sums)
{
    const struct session *session = &pipeline->session;
    SET_ARGUMENT(pipeline->mandelbrot, 2, span);
    launch_on_image(session, pipeline->mandelbrot);
    launch_on_image(session, pipeline->blur);
    session_launch(session, pipeline->brightness, PIXELS, SUM_GROUP);
    session_read(session, pipeline->blurred, PIXELS * sizeof(float), pixels);
    session_read(session, pipeline->sums, SUMS * sizeof(float), sums);
}

static double total(const float *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

int main(void)
{
    struct pipeline pipeline = pipeline_create();
    float *pixels = allocate(PIXELS * sizeof(float));
    float *sums = allocate(SUMS * sizeof(float));

    int wrong_frames = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        draw_frame(&pipeline, ldexpf(3, -frame), pixels, sums);
        double on_device = total(sums, SUMS) / PIXELS, on_host = total(pixels, PIXELS) / PIXELS;
        printf("frame %d: brightness %.3f on the device, %.3f on the host\n", frame, on_device,
               on_host);
        wrong_frames += !(fabs(on_device - on_host) < 1e-5);
    }

    free(sums);
    free(pixels);
    pipeline_destroy(&pipeline);
    return wrong_frames ? EXIT_FAILURE : EXIT_SUCCESS;
}
