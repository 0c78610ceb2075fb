/* What commands cost apart from their kernels: launches, events, transfers and allocations.
 *
 *     launch [PART-OF-A-NAME]
 */
#include "bench/peers/peers.h"
#include "examples/session.h"
#include "support/macros.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 3,
    SAMPLES = 7,
    ITEMS = 256,
    PIPELINE_DEPTH = 1000,
    KIB = 1024,
    MIB = 1024 * KIB,
    LARGEST_BYTES = 128 * MIB,
};
static const double sample_seconds = 0.004;

static const char source[] = "kernel void add(global int *sums, int term) {\n"
                             "    sums[get_global_id(0)] += term;\n"
                             "}\n"
                             "kernel void add_often(global int *sums, int times) {\n"
                             "    for (int i = 0; i < times; i++)\n"
                             "        sums[get_global_id(0) + i * get_global_size(0)]++;\n"
                             "}\n";

struct rig {
    struct session session;
    cl_command_queue profiling_queue;
    cl_kernel kernel, looping_kernel;
    cl_mem sums, first, second;
    char *host;
    cl_int launches;
};

static void launch(struct rig *rig, cl_command_queue queue, size_t global, cl_event *event)
{
    CHECK(clEnqueueNDRangeKernel(queue, rig->kernel, 1, NULL, &global, NULL, 0, NULL, event));
    rig->launches++;
}

/* Each of these does `count` operations. The caller finishes the queue. */

static void launch_and_wait(struct rig *rig, size_t count)
{
    while (count--) {
        launch(rig, rig->session.queue, ITEMS, NULL);
        CHECK(clFinish(rig->session.queue));
    }
}

/* Its cost depends on an argument, so the runtime may not run it inside the enqueue. */
static void launch_loop_and_wait(struct rig *rig, size_t count)
{
    while (count--) {
        session_launch(&rig->session, rig->looping_kernel, ITEMS, 0);
        rig->launches++;
        CHECK(clFinish(rig->session.queue));
    }
}

static void launch_pipelined(struct rig *rig, size_t count)
{
    while (count--)
        launch(rig, rig->session.queue, ITEMS, NULL);
}

static void launch_with_arguments(struct rig *rig, size_t count)
{
    const cl_int one = 1;
    while (count--) {
        SET_ARGUMENT(rig->kernel, 0, rig->sums);
        SET_ARGUMENT(rig->kernel, 1, one);
        launch(rig, rig->session.queue, ITEMS, NULL);
    }
}

static void launch_profiled(struct rig *rig, size_t count)
{
    while (count--) {
        cl_event event;
        launch(rig, rig->profiling_queue, ITEMS, &event);
        CHECK(clWaitForEvents(1, &event));
        CHECK(clReleaseEvent(event));
    }
}

static void launch_held_back(struct rig *rig, size_t count)
{
    cl_int status;
    cl_event gate = clCreateUserEvent(rig->session.context, &status);
    CHECK(status);
    CHECK(clEnqueueMarkerWithWaitList(rig->session.queue, 1, &gate, NULL));
    launch_pipelined(rig, count);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
}

/* Each of these does one operation on `bytes` bytes. */

static void launch_over(struct rig *rig, size_t bytes)
{
    launch(rig, rig->session.queue, bytes / sizeof(cl_int), NULL);
}

static void write_launch_read(struct rig *rig, size_t bytes)
{
    CHECK(clEnqueueWriteBuffer(rig->session.queue, rig->first, CL_FALSE, 0, bytes, rig->host, 0,
                               NULL, NULL));
    launch_over(rig, bytes);
    session_read(&rig->session, rig->sums, bytes, rig->host);
}

static void read_buffer(struct rig *rig, size_t bytes)
{
    session_read(&rig->session, rig->first, bytes, rig->host);
}

static void write_buffer(struct rig *rig, size_t bytes)
{
    CHECK(clEnqueueWriteBuffer(rig->session.queue, rig->first, CL_TRUE, 0, bytes, rig->host, 0,
                               NULL, NULL));
}

static void copy_buffer(struct rig *rig, size_t bytes)
{
    CHECK(clEnqueueCopyBuffer(rig->session.queue, rig->first, rig->second, 0, 0, bytes, 0, NULL,
                              NULL));
}

static void fill_buffer(struct rig *rig, size_t bytes)
{
    const cl_float one = 1;
    CHECK(clEnqueueFillBuffer(rig->session.queue, rig->second, &one, sizeof one, 0, bytes, 0, NULL,
                              NULL));
}

static void read_rows(struct rig *rig, size_t bytes, size_t row_bytes, size_t pitch)
{
    const size_t origin[3] = {0}, region[3] = {row_bytes, bytes / row_bytes, 1};
    CHECK(clEnqueueReadBufferRect(rig->session.queue, rig->first, CL_TRUE, origin, origin, region,
                                  pitch, 0, 0, 0, rig->host, 0, NULL, NULL));
}

static void read_rectangle(struct rig *rig, size_t bytes)
{
    read_rows(rig, bytes, KIB, 2 * KIB);
}

static void read_column(struct rig *rig, size_t bytes)
{
    read_rows(rig, bytes, sizeof(cl_float), CACHE_LINE);
}

static void map_buffer(struct rig *rig, size_t bytes)
{
    cl_int status;
    void *mapped = clEnqueueMapBuffer(rig->session.queue, rig->first, CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &status);
    CHECK(status);
    CHECK(clEnqueueUnmapMemObject(rig->session.queue, rig->first, mapped, 0, NULL, NULL));
}

static void create_buffer(struct rig *rig, size_t bytes)
{
    cl_mem buffer = session_buffer(&rig->session, bytes, rig->host);
    session_read(&rig->session, buffer, 1, rig->host);
    CHECK(clReleaseMemObject(buffer));
}

static const struct trial {
    struct figure figure;
    void (*run)(struct rig *rig, size_t amount);
    size_t bytes; /* 0 for those that take a count */
} trials[] = {
    {{"launch and wait", 2}, launch_and_wait, 0},
    {{"launch with a loop and wait", 2}, launch_loop_and_wait, 0},
    {{"pipelined launch", 2}, launch_pipelined, 0},
    {{"launch, setting 2 arguments", 2}, launch_with_arguments, 0},
    {{"launch, profile and wait", 2}, launch_profiled, 0},
    {{"launch behind a user event", 2}, launch_held_back, 0},
    {{"launch over 64 KiB and wait", 1}, launch_over, 64 * KIB},
    {{"launch over 1 MiB and wait", 1}, launch_over, MIB},
    {{"write, launch, read 4 KiB", 2}, write_launch_read, 4 * KIB},
    {{"write, launch, read 1 MiB", 1}, write_launch_read, MIB},
    {{"read 4 KiB", 2}, read_buffer, 4 * KIB},
    {{"write 4 KiB", 2}, write_buffer, 4 * KIB},
    {{"copy 4 KiB", 2}, copy_buffer, 4 * KIB},
    {{"map and unmap 4 KiB", 2}, map_buffer, 4 * KIB},
    {{"read 256 KiB", 1}, read_buffer, 256 * KIB},
    {{"read 4 MiB", 1}, read_buffer, 4 * MIB},
    {{"copy 4 MiB", 1}, copy_buffer, 4 * MIB},
    {{"fill 4 MiB", 1}, fill_buffer, 4 * MIB},
    {{"read 4 MiB as a rectangle", 1}, read_rectangle, 4 * MIB},
    {{"read 256 KiB as a column", 1}, read_column, 256 * KIB},
    {{"read 128 MiB", 1}, read_buffer, LARGEST_BYTES},
    {{"write 128 MiB", 1}, write_buffer, LARGEST_BYTES},
    {{"copy 128 MiB", 1}, copy_buffer, LARGEST_BYTES},
    {{"fill 128 MiB", 1}, fill_buffer, LARGEST_BYTES},
    {{"new buffer of 4 KiB", 2}, create_buffer, 4 * KIB},
    {{"new buffer of 4 MiB", 1}, create_buffer, 4 * MIB},
    {{"new buffer of 128 MiB", 1}, create_buffer, LARGEST_BYTES},
};

static const struct trial *chosen[ARRAY_LENGTH(trials)];
static size_t chosen_count;

/* The time of one operation, from a batch of at least `sample_seconds`. */
static double take_sample(struct rig *rig, const struct trial *trial)
{
    size_t batch = trial->bytes ? divide_up(256 * KIB, trial->bytes) : PIPELINE_DEPTH, done = 0;
    double begin = seconds_now(), elapsed;
    do {
        for (size_t i = 0; i < (trial->bytes ? batch : 1); i++) {
            trial->run(rig, trial->bytes ? trial->bytes : batch);
            CHECK(clFinish(rig->session.queue));
        }
        done += batch;
        elapsed = seconds_now() - begin;
    } while (elapsed < sample_seconds);
    return elapsed / (double)done;
}

static void rig_open(struct rig *rig)
{
    cl_int status, one = 1;
    rig->session = session_open(0);
    rig->profiling_queue = clCreateCommandQueue(rig->session.context, rig->session.device,
                                                CL_QUEUE_PROFILING_ENABLE, &status);
    CHECK(status);
    rig->host = memset(allocate(LARGEST_BYTES), 1, LARGEST_BYTES);
    rig->first = session_buffer(&rig->session, LARGEST_BYTES, rig->host);
    rig->second = session_buffer(&rig->session, LARGEST_BYTES, rig->host);
    rig->sums = session_buffer(&rig->session, MIB, NULL);
    CHECK(clEnqueueFillBuffer(rig->session.queue, rig->sums, "", 1, 0, MIB, 0, NULL, NULL));
    CHECK(clFinish(rig->session.queue));
    cl_program program = session_program(&rig->session, source, "");
    rig->kernel = session_kernel(program, "add");
    rig->looping_kernel = session_kernel(program, "add_often");
    SET_ARGUMENT(rig->looping_kernel, 0, rig->sums);
    SET_ARGUMENT(rig->looping_kernel, 1, one);
    SET_ARGUMENT(rig->kernel, 0, rig->sums);
    SET_ARGUMENT(rig->kernel, 1, one);
}

static void measure(double *seconds)
{
    static struct rig rig;
    rig_open(&rig);
    for (size_t i = 0; i < chosen_count; i++) {
        double samples[SAMPLES];
        take_sample(&rig, chosen[i]);
        for (int j = 0; j < SAMPLES; j++)
            samples[j] = take_sample(&rig, chosen[i]);
        seconds[i] = median(samples, SAMPLES);
    }

    cl_int sums[ITEMS];
    session_read(&rig.session, rig.sums, sizeof sums, sums);
    for (int i = 0; i < ITEMS; i++)
        if (sums[i] != rig.launches)
            errx(EXIT_FAILURE, "item %d ran %d times in %d launches", i, sums[i], rig.launches);
}

int main(int argc, char **argv)
{
    struct figure figures[ARRAY_LENGTH(trials)];
    for (size_t i = 0; i < ARRAY_LENGTH(trials); i++) {
        if (argc < 2 || strstr(trials[i].figure.name, argv[1])) {
            figures[chosen_count] = trials[i].figure;
            chosen[chosen_count++] = &trials[i];
        }
    }
    peers_compare(figures, chosen_count, ROUNDS, measure);
    return EXIT_SUCCESS;
}
