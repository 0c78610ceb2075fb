/* Threads that enqueue, wait, call back and release at once, on shared and own queues. Prints
 * what they counted. */
#include "examples/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 4, ROUNDS = 300, ITEMS = 64, LARGE_BYTES = 3 << 20 };

static struct session session;
static cl_command_queue unordered_queue;
static cl_program program;
static cl_mem counters;
static atomic_int callbacks;

static void count_and_release(cl_event event, cl_int status, void *user_data)
{
    (void)user_data;
    CHECK(status);
    CHECK(clReleaseEvent(event));
    callbacks++;
}

/* The counters are added to without atomics, so a queue that lets launches overlap loses some. */
static void run_round(cl_command_queue own_queue, int round)
{
    cl_int status, value;
    cl_kernel kernel = session_kernel(program, "count");
    cl_mem scratch = session_buffer(&session, round % 50 ? sizeof value : LARGE_BYTES, NULL);
    cl_event gate = clCreateUserEvent(session.context, &status), filled, counted;
    CHECK(status);
    SET_ARGUMENT(kernel, 0, counters);

    size_t items = ITEMS;
    CHECK(clEnqueueFillBuffer(unordered_queue, scratch, &round, sizeof round, 0, sizeof round, 1,
                              &gate, &filled));
    CHECK(
        clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL, &items, NULL, 1, &filled, &counted));
    CHECK(clReleaseKernel(kernel));
    CHECK(clSetEventCallback(filled, CL_COMPLETE, count_and_release, NULL));
    if (round % 7 == 0)
        CHECK(clEnqueueBarrierWithWaitList(unordered_queue, 0, NULL, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clEnqueueReadBuffer(own_queue, scratch, CL_TRUE, 0, sizeof value, &value, 1, &counted,
                              NULL));
    CHECK(value == round ? CL_SUCCESS : CL_INVALID_VALUE);
    session_read(&session, counters, sizeof value, &value);
    if (round % 5 == 0)
        CHECK(clFinish(unordered_queue));
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseEvent(counted));
    CHECK(clReleaseMemObject(scratch));
}

static cl_command_queue make_queue(cl_command_queue_properties properties)
{
    cl_int status;
    cl_command_queue queue =
        clCreateCommandQueue(session.context, session.device, properties, &status);
    CHECK(status);
    return queue;
}

static void *run_thread(void *argument)
{
    cl_command_queue own_queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
    for (int round = 0; round < ROUNDS; round++)
        run_round(own_queue, round);
    CHECK(clReleaseCommandQueue(own_queue));
    return argument;
}

int main(void)
{
    cl_int counts[ITEMS] = {0};
    session = session_open(0);
    unordered_queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    program = session_program(&session,
                              "kernel void count(global int *n) { n[get_global_id(0)]++; }", "");
    counters = session_buffer(&session, sizeof counts, counts);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run_thread, NULL));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(clFinish(unordered_queue));
    session_read(&session, counters, sizeof counts, counts);
    printf("%d rounds, %d to %d launches, %d callbacks\n", THREADS * ROUNDS, counts[0],
           counts[ITEMS - 1], callbacks);

    CHECK(clReleaseMemObject(counters));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(unordered_queue));
    session_close(&session);
    return 0;
}
