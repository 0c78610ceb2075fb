/* Uses queues, events and callbacks in the ways that a tracer is most likely to disturb. */
#include "tests/layer/clients/work.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 6, LAUNCHES_EACH = 200 };

static struct work work;
static _Atomic(cl_event) handed_over;

static cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_int status;
    cl_command_queue queue =
        clCreateCommandQueue(work.session.context, work.session.device, properties, &status);
    CHECK(status);
    return queue;
}

/* Half of the launches go to a shared queue, and each event is released by another thread. */
static void *launch_and_release(void *unused)
{
    cl_command_queue own = new_queue(0);
    for (int i = 0; i < LAUNCHES_EACH; i++) {
        cl_event event, earlier = atomic_exchange(&handed_over, NULL);
        work_launch(&work, i % 2 ? own : work.session.queue, earlier, &event);
        CHECK(clFlush(i % 2 ? own : work.session.queue));
        if (i % 16 == 0)
            CHECK(clWaitForEvents(1, &event));
        cl_event displaced = atomic_exchange(&handed_over, event);
        if (earlier)
            CHECK(clReleaseEvent(earlier));
        if (displaced)
            CHECK(clReleaseEvent(displaced));
    }
    CHECK(clFinish(own));
    CHECK(clReleaseCommandQueue(own));
    return unused;
}

static void many_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, launch_and_release, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(clFinish(work.session.queue));
    if (handed_over)
        CHECK(clReleaseEvent(handed_over));
}

static void *call_once(void *unused)
{
    CHECK(clFlush(work.session.queue));
    return unused;
}

static void brief_threads(void)
{
    for (int i = 0; i < 500; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, call_once, NULL);
        pthread_join(thread, NULL);
    }
}

/* Nothing can run until the very end, so a tracer that waits would hang. */
static void user_event(void)
{
    cl_command_queue other = new_queue(0);
    cl_event gate = clCreateUserEvent(work.session.context, NULL), last;
    for (int i = 0; i < 1100; i++)
        work_launch(&work, work.session.queue, gate, NULL);
    work_launch(&work, work.session.queue, NULL, &last);
    CHECK(clFinish(other));
    CHECK(clReleaseCommandQueue(other));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &last));
    CHECK(clReleaseEvent(last));
    CHECK(clReleaseEvent(gate));
}

/* The last launch overtakes more blocked ones than the layer passes over. */
static void out_of_order(void)
{
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = clCreateUserEvent(work.session.context, NULL), first, last;
    for (int i = 0; i < 100; i++)
        work_launch(&work, queue, gate, NULL);
    work_launch(&work, queue, NULL, &first);
    work_launch(&work, queue, first, &last);
    CHECK(clWaitForEvents(1, &last));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    CHECK(clReleaseEvent(first) || clReleaseEvent(last) || clReleaseEvent(gate));
    CHECK(clReleaseCommandQueue(queue));
}

static sem_t called;

static void on_event(cl_event event, cl_int status, void *unused)
{
    (void)status, (void)unused;
    printf("%d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong),
                                           &(cl_ulong){0}, NULL));
    sem_post(&called);
}

static void on_build(cl_program program, void *unused)
{
    (void)unused;
    clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof(cl_uint), &(cl_uint){0}, NULL);
    sem_post(&called);
}

static void on_memory(cl_mem memory, void *unused)
{
    (void)memory, (void)unused;
    clGetPlatformInfo(work.session.platform, CL_PLATFORM_NAME, 0, NULL, &(size_t){0});
    sem_post(&called);
}

/* Each callback makes one call. The event is released before its callback runs. */
static void callbacks(void)
{
    sem_init(&called, 0, 0);
    cl_event gate = clCreateUserEvent(work.session.context, NULL), event;
    work_launch(&work, work.session.queue, gate, &event);
    CHECK(clSetEventCallback(event, CL_COMPLETE, on_event, NULL));
    CHECK(clReleaseEvent(event));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFlush(work.session.queue));
    sem_wait(&called);
    CHECK(clReleaseEvent(gate));

    const char *source = "kernel void broken(void) { undeclared_name; }";
    cl_program program = clCreateProgramWithSource(work.session.context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "-DBROKEN", on_build, NULL);
    sem_wait(&called);
    CHECK(clReleaseProgram(program));

    cl_mem buffer = session_buffer(&work.session, 64, NULL);
    CHECK(clSetMemObjectDestructorCallback(buffer, on_memory, NULL));
    CHECK(clReleaseMemObject(buffer));
    sem_wait(&called);
}

/* Prints each launch's duration, as the driver gives it. */
static void own_profiling(void)
{
    cl_command_queue queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    for (int i = 0; i < 20; i++) {
        cl_event event;
        cl_ulong start, end;
        work_launch(&work, queue, NULL, &event);
        CHECK(clWaitForEvents(1, &event));
        CHECK(
            clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        printf("%" PRIu64 "\n", (uint64_t)(end - start));
        CHECK(clReleaseEvent(event));
    }
    CHECK(clReleaseCommandQueue(queue));
}

/* Bursts of launches, far enough apart for a clock to drift. */
static void bursts(void)
{
    for (int burst = 0; burst < 12; burst++) {
        for (int i = 0; i < 20; i++)
            work_launch(&work, work.session.queue, NULL, NULL);
        CHECK(clFinish(work.session.queue));
        usleep(20000);
    }
}

/* Queues are released with their work under way, and nothing waits for it but a later queue. */
static void abandoned_queues(void)
{
    for (int i = 0; i < 50; i++) {
        cl_command_queue queue = new_queue(0);
        cl_event event;
        work_launch(&work, queue, NULL, &event);
        CHECK(clReleaseCommandQueue(queue));
        work_launch(&work, work.session.queue, event, NULL);
        CHECK(clReleaseEvent(event));
    }
    CHECK(clFinish(work.session.queue));
}

/* Many queues are released before any of their work can run. */
static void blocked_queues(void)
{
    enum { QUEUES = 100 };
    cl_event gate = clCreateUserEvent(work.session.context, NULL), events[QUEUES];
    for (int i = 0; i < QUEUES; i++) {
        cl_command_queue queue = new_queue(0);
        work_launch(&work, queue, gate, &events[i]);
        CHECK(clReleaseCommandQueue(queue));
    }
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(QUEUES, events));
    for (int i = 0; i < QUEUES; i++)
        CHECK(clReleaseEvent(events[i]));
    CHECK(clReleaseEvent(gate));
}

/* The specification forbids it, but programs do it and most drivers let them. */
static void event_in_own_wait_list(void)
{
    cl_event first, event;
    work_launch(&work, work.session.queue, NULL, &first);
    event = first;
    CHECK(clEnqueueNDRangeKernel(work.session.queue, work.kernel, 1, NULL, &(size_t){1}, NULL, 1,
                                 &event, &event));
    CHECK(clFinish(work.session.queue));
    CHECK(clReleaseEvent(first) || clReleaseEvent(event));
}

/* Larger than any sub-buffer of LTTng's, and no multiple of a word. */
static void huge_source(void)
{
    enum { BYTES = 5 * 1000 * 1000 + 3 };
    char *text = allocate(BYTES + 1);
    for (int i = 0; i < BYTES; i++)
        text[i] = (char)('a' + i % 23);
    const char *source = text;
    CHECK(
        clReleaseProgram(clCreateProgramWithSource(work.session.context, 1, &source, NULL, NULL)));
    free(text);
}

/* Prints the heap's size after each of two batches of objects that come and go. */
static void churn(void)
{
    for (int batch = 0; batch < 2; batch++) {
        for (int i = 0; i < (batch ? 3000 : 300); i++)
            work_whole();
        struct mallinfo2 heap = mallinfo2();
        printf("%zu\n", heap.uordblks + heap.hblkhd);
    }
}

/* Does a round for each line of input, and answers each. A number on the line repeats it. */
static void on_demand(void)
{
    for (char line[32]; puts("ready"), fflush(stdout), fgets(line, sizeof line, stdin);)
        for (long rounds = strtol(line, NULL, 10); rounds > 0; rounds--)
            work_round(&work);
}

int main(int count, char **words)
{
    (void)count;
    static const struct scenario scenarios[] = {
        {"threads", many_threads},
        {"brief-threads", brief_threads},
        {"user-event", user_event},
        {"out-of-order", out_of_order},
        {"callbacks", callbacks},
        {"own-profiling", own_profiling},
        {"bursts", bursts},
        {"abandoned-queues", abandoned_queues},
        {"on-demand", on_demand},
        {"churn", churn},
        {"huge-source", huge_source},
        {"own-wait-list", event_in_own_wait_list},
        {"blocked-queues", blocked_queues},
        {0},
    };
    work = work_open(0);
    int status = scenario_run(scenarios, words);
    work_close(&work);
    return status;
}
