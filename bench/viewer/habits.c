/* habits NAME bad|mended: a program with one bad habit, or without it. It prints the seconds that
 * its work took. Without arguments it lists the names. */
#include "examples/session.h"
#include "support/macros.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ITEMS = 1 << 20 };

static const char source[] =
    "float spin(float x, int steps) {\n"
    "    for (int i = 0; i < steps; i++) x = x * x * 0.5f + 0.1f;\n"
    "    return x;\n"
    "}\n"
    "kernel void even(global float *data, int steps) {\n"
    "    data[get_global_id(0)] = spin(data[get_global_id(0)] + get_local_id(0), steps);\n"
    "}\n"
    "kernel void front_loaded(global float *data, int steps) {\n"
    "    size_t id = get_global_id(0);\n"
    "    data[id] = spin(data[id], id < 4096 ? steps : 1);\n"
    "}\n";

#define SUM_SOURCE(index)                                 \
    "kernel void sum(global float *data, int rounds) {\n" \
    "    size_t id = get_global_id(0);\n"                 \
    "    float total = 0;\n"                              \
    "    for (int round = 0; round < rounds; round++)\n"  \
    "        for (int i = 0; i < 61; i++)\n"              \
    "            total += data[" index "];\n"             \
    "    data[500000 + id] = total;\n"                    \
    "}\n"

static struct session session;
static cl_program program;
static cl_mem data;
static float *host;

static void launch_from(cl_program from, const char *name, size_t global, size_t local, int number,
                        int times)
{
    cl_kernel kernel = session_kernel(from, name);
    SET_ARGUMENT(kernel, 0, data);
    SET_ARGUMENT(kernel, 1, number);
    for (int i = 0; i < times; i++)
        session_launch(&session, kernel, global, local);
    CHECK(clReleaseKernel(kernel));
}

static void launch(const char *name, size_t global, size_t local, int number, int times)
{
    launch_from(program, name, global, local, number, times);
}

static void too_few_groups(bool mended)
{
    launch("even", 4096, mended ? 128 : 4096, 100000, 10);
}

static void uneven_groups(bool mended)
{
    launch("front_loaded", 65536, mended ? 128 : 4096, 100000, 10);
}

static void wasted_lanes(bool mended)
{
    launch("even", 6 * 4096, mended ? 64 : 3, 1000, 10);
}

static void scalar_kernel(bool mended)
{
    cl_program own = session_program(&session, source, mended ? "" : "-cl-opt-disable");
    launch_from(own, "even", 16384, 64, 400, 10);
    CHECK(clReleaseProgram(own));
}

static void hot_gather(bool mended)
{
    cl_program own = session_program(
        &session, mended ? SUM_SOURCE("i * 4096 + id") : SUM_SOURCE("id * 61 + i"), "");
    launch_from(own, "sum", 4096, 128, 64, 300);
    CHECK(clReleaseProgram(own));
}

static void launch_bound(bool mended)
{
    launch("even", 64, 64, mended ? 100000 : 1, mended ? 1 : 100000);
}

static void transfer_bound(bool mended)
{
    for (int step = 0; step < 200; step++) {
        if (step == 0 || !mended)
            CHECK(clEnqueueWriteBuffer(session.queue, data, CL_TRUE, 0, ITEMS * sizeof *host, host,
                                       0, NULL, NULL));
        launch("even", 16384, 64, 60, 1);
        if (step == 199 || !mended)
            session_read(&session, data, ITEMS * sizeof *host, host);
    }
}

static void small_transfers(bool mended)
{
    size_t count = 200000, each = mended ? count : 1;
    for (size_t first = 0; first < count; first += each)
        CHECK(clEnqueueReadBuffer(session.queue, data, CL_TRUE, first * sizeof *host,
                                  each * sizeof *host, host + first, 0, NULL, NULL));
}

static void idle_device(bool mended)
{
    for (int step = 0; step < 20; step++) {
        launch("even", 65536, 64, 1500, 1);
        CHECK(mended ? clFlush(session.queue) : clFinish(session.queue));
        /* The host reads its next input, say. */
        nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
    }
}

static void repeated_builds(bool mended)
{
    for (int step = 0; step < 20; step++) {
        cl_program own = mended ? program : session_program(&session, source, "");
        launch_from(own, "even", 4096, 64, 400, 1);
        if (!mended)
            CHECK(clReleaseProgram(own));
    }
}

static void compile_bound(bool mended)
{
    for (int step = 0; step < 20; step++) {
        /* No cache has seen these options. */
        char options[64];
        snprintf(options, sizeof options, "-DSTEP=%d -DRUN=%ld", step, (long)time(NULL));
        cl_program own = mended ? program : session_program(&session, source, options);
        launch_from(own, "even", 4096, 64, 400, 1);
        if (!mended)
            CHECK(clReleaseProgram(own));
    }
}

static void failed_calls(bool mended)
{
    clEnqueueReadBuffer(session.queue, data, CL_TRUE, mended ? 0 : sizeof *host,
                        ITEMS * sizeof *host, host, 0, NULL, NULL);
}

static void leaked_objects(bool mended)
{
    for (int step = 0; step < 20; step++) {
        cl_mem scratch = session_buffer(&session, 64, NULL);
        if (mended)
            CHECK(clReleaseMemObject(scratch));
    }
}

static void gpu_not_used(bool mended)
{
    cl_device_id device;
    if (mended ||
        clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL) != CL_SUCCESS)
        launch("even", 65536, 64, 100, 1);
}

// clang-format off
#define HABIT(name) {#name, name}
// clang-format on
static const struct habit {
    const char *name;
    void (*run)(bool mended);
} habits[] = {
    HABIT(too_few_groups), HABIT(uneven_groups),   HABIT(wasted_lanes),   HABIT(scalar_kernel),
    HABIT(hot_gather),     HABIT(launch_bound),    HABIT(transfer_bound), HABIT(small_transfers),
    HABIT(idle_device),    HABIT(repeated_builds), HABIT(compile_bound),  HABIT(failed_calls),
    HABIT(leaked_objects), HABIT(gpu_not_used),
};

static void time_habit(const struct habit *habit, bool mended)
{
    session = session_open(0);
    program = session_program(&session, source, "");
    host = allocate(ITEMS * sizeof *host);
    data = session_buffer(&session, ITEMS * sizeof *host, host);
    double begin = seconds_now();
    habit->run(mended);
    CHECK(clFinish(session.queue));
    printf("%g\n", seconds_now() - begin);
    CHECK(clReleaseMemObject(data));
    CHECK(clReleaseProgram(program));
    session_close(&session);
    free(host);
}

int main(int count, char **words)
{
    for (size_t i = 0; i < ARRAY_LENGTH(habits); i++) {
        if (count != 3)
            puts(habits[i].name);
        else if (strcmp(words[1], habits[i].name) == 0)
            time_habit(&habits[i], strcmp(words[2], "mended") == 0);
    }
    return 0;
}
