/* Times one kind of OpenCL operation in a loop, on each of some threads, and prints the nanoseconds
 * that one takes.
 *
 * usage: loops OPERATION COUNT THREADS [profiled] */
#include "examples/session.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BYTES = 4096, BATCH = 256, MAX_THREADS = 256 };

struct lane {
    struct session session;
    cl_kernel kernel, worker;
    cl_mem buffer, other;
    cl_event last;
    char host[BYTES];
    long done;
    double seconds;
};

static const char source[] = "kernel void add(global int *n) { ++*n; }"
                             "kernel void work(global float *out, uint steps) {"
                             "    float x = get_global_id(0);"
                             "    for (uint i = 0; i < steps; i++) x = x * 0.999f + 1;"
                             "    if (x < 0) *out = x;"
                             "}";

static cl_program program;
static long count;
static bool profiled; /* pays what the driver charges for the times, as a tracer must */
static void (*operation)(struct lane *lane);
static pthread_barrier_t start;

static void read_clock(struct lane *lane)
{
    (void)lane;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
}

static void query(struct lane *lane)
{
    cl_uint units;
    clGetDeviceInfo(lane->session.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
}

static void set_argument(struct lane *lane)
{
    clSetKernelArg(lane->kernel, 0, sizeof lane->buffer, &lane->buffer);
}

#define ENQUEUE(function, ...)                                                                \
    do {                                                                                      \
        cl_event event = NULL;                                                                \
        CHECK(function(lane->session.queue, __VA_ARGS__, 0, NULL, profiled ? &event : NULL)); \
        if (event)                                                                            \
            clReleaseEvent(event);                                                            \
        if (++lane->done % BATCH == 0)                                                        \
            clFinish(lane->session.queue);                                                    \
    } while (0)

static void launch(struct lane *lane)
{
    ENQUEUE(clEnqueueNDRangeKernel, lane->kernel, 1, NULL, &(size_t){1}, &(size_t){1});
}

static void launch_and_wait(struct lane *lane)
{
    launch(lane);
    clFinish(lane->session.queue);
}

/* A launch of about a millisecond on two cores: in a few long groups, or in groups of 100 ns. */
static void work(struct lane *lane, size_t groups, cl_uint steps)
{
    SET_ARGUMENT(lane->worker, 0, lane->buffer);
    SET_ARGUMENT(lane->worker, 1, steps);
    session_launch(&lane->session, lane->worker, 16 * groups, 16);
    clFinish(lane->session.queue);
}

static void long_groups(struct lane *lane)
{
    work(lane, 64, 48000);
}

static void short_groups(struct lane *lane)
{
    work(lane, 30000, 480);
}

static void read_blocking(struct lane *lane)
{
    ENQUEUE(clEnqueueReadBuffer, lane->buffer, CL_TRUE, 0, BYTES, lane->host);
}

static void write_ahead(struct lane *lane)
{
    ENQUEUE(clEnqueueWriteBuffer, lane->buffer, CL_FALSE, 0, BYTES, lane->host);
}

static void copy(struct lane *lane)
{
    ENQUEUE(clEnqueueCopyBuffer, lane->buffer, lane->other, 0, 0, BYTES);
}

static void fill(struct lane *lane)
{
    ENQUEUE(clEnqueueFillBuffer, lane->buffer, &(cl_int){1}, sizeof(cl_int), 0, BYTES);
}

static void map_and_unmap(struct lane *lane)
{
    void *mapped = clEnqueueMapBuffer(lane->session.queue, lane->buffer, CL_TRUE, CL_MAP_READ, 0,
                                      BYTES, 0, NULL, NULL, NULL);
    ENQUEUE(clEnqueueUnmapMemObject, lane->buffer, mapped);
}

/* These leave each object alive, so that the layer's tables grow with the count. */
static void keep_queue(struct lane *lane)
{
    lane->session.queue = clCreateCommandQueue(lane->session.context, lane->session.device,
                                               profiled ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
    launch_and_wait(lane);
}

static void keep_kernel(struct lane *lane)
{
    lane->kernel = session_kernel(program, "add");
    set_argument(lane);
    launch(lane);
}

static void keep_event(struct lane *lane)
{
    cl_event before = lane->last;
    CHECK(clEnqueueTask(lane->session.queue, lane->kernel, before != NULL, before ? &before : NULL,
                        &lane->last));
    if (++lane->done % BATCH == 0)
        clFinish(lane->session.queue);
}

static void keep_megabyte_source(struct lane *lane)
{
    static char text[1 << 20];
    memset(text, ' ', sizeof text - 1);
    clCreateProgramWithSource(lane->session.context, 1, &(const char *){text}, NULL, NULL);
}

static void *run_lane(void *data)
{
    struct lane *lane = data;
    /* Made here, so that the driver does not put two threads' arguments in one cache line. */
    lane->kernel = session_kernel(program, "add");
    lane->worker = session_kernel(program, "work");
    SET_ARGUMENT(lane->kernel, 0, lane->buffer);
    for (long i = 0; i < count / 20; i++)
        operation(lane);
    clFinish(lane->session.queue);
    pthread_barrier_wait(&start);
    double begin = seconds_now();
    for (long i = 0; i < count; i++)
        operation(lane);
    clFinish(lane->session.queue);
    lane->seconds = seconds_now() - begin;
    return NULL;
}

static void choose_operation(const char *name)
{
    static const struct {
        const char *name;
        void (*run)(struct lane *lane);
    } operations[] = {
        {"clock", read_clock},
        {"query", query},
        {"argument", set_argument},
        {"launch", launch},
        {"wait", launch_and_wait},
        {"read", read_blocking},
        {"write", write_ahead},
        {"copy", copy},
        {"fill", fill},
        {"map", map_and_unmap},
        {"long", long_groups},
        {"short", short_groups},
        {"queues", keep_queue},
        {"kernels", keep_kernel},
        {"events", keep_event},
        {"sources", keep_megabyte_source},
    };
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(name, operations[i].name) == 0)
            operation = operations[i].run;
}

int main(int word_count, char **words)
{
    long threads = word_count > 3 ? strtol(words[3], NULL, 10) : 0;
    if (threads > 0)
        choose_operation(words[1]);
    if (!operation || threads > MAX_THREADS) {
        fprintf(stderr, "usage: %s OPERATION COUNT THREADS [profiled]\n", words[0]);
        return 2;
    }
    count = strtol(words[2], NULL, 10);
    profiled = word_count > 4;

    struct session session = session_open(0);
    program = session_program(&session, source, "");
    static struct lane lanes[MAX_THREADS];
    pthread_t ids[MAX_THREADS];
    pthread_barrier_init(&start, NULL, (unsigned)threads);
    for (long i = 0; i < threads; i++) {
        struct lane *lane = &lanes[i];
        lane->session = session;
        lane->session.queue = clCreateCommandQueue(session.context, session.device,
                                                   profiled ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
        lane->buffer = session_buffer(&session, BYTES, lane->host);
        lane->other = session_buffer(&session, BYTES, lane->host);
        pthread_create(&ids[i], NULL, run_lane, lane);
    }
    double seconds = 0;
    for (long i = 0; i < threads; i++) {
        pthread_join(ids[i], NULL);
        seconds += lanes[i].seconds;
    }
    printf("%.2f\n", 1e9 * seconds / (double)threads / (double)count);
    return 0;
}
