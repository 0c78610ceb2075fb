/* Watches for objects to die, without ever waiting for a command. */
#include "tests/layer/clients/work.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static struct work work;
static sem_t deaths;

static void on_death(void *object, void *unused)
{
    (void)object, (void)unused;
    sem_post(&deaths);
}

static void await_death(void)
{
    struct timespec deadline = {.tv_sec = time(NULL) + 20};
    CHECK(sem_timedwait(&deaths, &deadline));
}

static cl_mem watched_buffer(void)
{
    cl_mem buffer = session_buffer(&work.session, WORK_BYTES, NULL);
    CHECK(clSetMemObjectDestructorCallback(buffer, (void *)on_death, NULL));
    return buffer;
}

/* Each way of using a buffer in turn. */
static void use(cl_command_queue queue, cl_mem buffer, int way, cl_event after, cl_event *event)
{
    static char host[WORK_BYTES];
    cl_uint count = after != NULL;
    const cl_event *list = after ? &after : NULL;
    if (way % 4 == 0)
        CHECK(clEnqueueFillBuffer(queue, buffer, host, 4, 0, WORK_BYTES, count, list, event));
    else if (way % 4 == 1)
        CHECK(clEnqueueReadBuffer(queue, buffer, 0, 0, WORK_BYTES, host, count, list, event));
    else if (way % 4 == 2)
        CHECK(clEnqueueWriteBuffer(queue, buffer, 0, 0, WORK_BYTES, host, count, list, event));
    else
        CHECK(clEnqueueCopyBuffer(queue, buffer, work.buffer, 0, 0, 64, count, list, event));
    CHECK(clFlush(queue));
}

static cl_event new_gate(void)
{
    return clCreateUserEvent(work.session.context, NULL);
}

static void open_gate(cl_event gate)
{
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
}

/* Half of the buffers are released before their command can start, and some with its event. */
static void buffers(void)
{
    for (int i = 0; i < 32; i++) {
        cl_mem buffer = watched_buffer();
        cl_event gate = i & 4 ? new_gate() : NULL, event = NULL;
        use(work.session.queue, buffer, i, gate, i & 8 ? &event : NULL);
        CHECK(clReleaseMemObject(buffer));
        if (event)
            CHECK(clReleaseEvent(event));
        if (gate)
            open_gate(gate);
        await_death();
    }
}

/* The buffer's command comes after many that are blocked, and before one more. */
static void among_blocked(void)
{
    cl_command_queue queue = clCreateCommandQueue(work.session.context, work.session.device,
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event early = new_gate(), late = new_gate();
    for (int i = 0; i < 100; i++)
        work_launch(&work, queue, late, NULL);
    cl_mem buffer = watched_buffer();
    use(queue, buffer, 0, early, NULL);
    work_launch(&work, queue, late, NULL);
    CHECK(clReleaseMemObject(buffer));
    open_gate(early);
    await_death();
    open_gate(late);
    CHECK(clFinish(queue));
    CHECK(clReleaseCommandQueue(queue));
}

/* The queue's last launch is under way as everything is released. */
static void context(void)
{
    struct work own = work_open(0);
    CHECK(clSetContextDestructorCallback(own.session.context, (void *)on_death, NULL));
    cl_event gate = clCreateUserEvent(own.session.context, NULL);
    work_launch(&own, own.session.queue, gate, NULL);
    CHECK(clFlush(own.session.queue));
    CHECK(clReleaseMemObject(own.buffer) || clReleaseKernel(own.kernel) ||
          clReleaseProgram(own.program) || clReleaseContext(own.session.context));
    open_gate(gate);
    CHECK(clReleaseCommandQueue(own.session.queue));
    await_death();
}

static cl_uint references(void)
{
    cl_uint counts[4] = {0};
    CHECK(clGetCommandQueueInfo(work.session.queue, CL_QUEUE_REFERENCE_COUNT, 4, counts, NULL));
    CHECK(clGetContextInfo(work.session.context, CL_CONTEXT_REFERENCE_COUNT, 4, counts + 1, NULL));
    CHECK(clGetMemObjectInfo(work.buffer, CL_MEM_REFERENCE_COUNT, 4, counts + 2, NULL));
    CHECK(clGetKernelInfo(work.kernel, CL_KERNEL_REFERENCE_COUNT, 4, counts + 3, NULL));
    return counts[0] + counts[1] + counts[2] + counts[3];
}

/* Prints the counts while commands are blocked, and polls until they have fallen again. */
static void counts(void)
{
    work_round(&work);
    CHECK(clFinish(work.session.queue));
    cl_uint idle = references();
    cl_event gate = new_gate();
    for (int i = 0; i < 40; i++) {
        work_launch(&work, work.session.queue, gate, NULL);
        use(work.session.queue, work.buffer, i % 3, gate, NULL);
    }
    printf("%u\n", (references() - idle + 20) / 40);
    open_gate(gate);
    /* A driver may keep its latest command. */
    for (double begin = seconds_now(); references() > idle + 8;)
        CHECK(seconds_now() > begin + 20);
}

/* Each release has the driver call back, while other threads enqueue, wait and release. */
static void *stream(void *unused)
{
    for (int i = 0; i < 100; i++) {
        cl_mem buffer = session_buffer(&work.session, WORK_BYTES, NULL);
        cl_event event;
        use(work.session.queue, buffer, 2, NULL, &event);
        CHECK(clReleaseMemObject(buffer));
        if (i % 8 == 0)
            CHECK(clWaitForEvents(1, &event));
        CHECK(clReleaseEvent(event));
    }
    return unused;
}

static void threads(void)
{
    pthread_t streams[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&streams[i], NULL, stream, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(streams[i], NULL);
}

int main(int count, char **words)
{
    (void)count;
    static const struct scenario scenarios[] = {
        {"buffers", buffers}, {"among-blocked", among_blocked},
        {"context", context}, {"counts", counts},
        {"threads", threads}, {0}};
    sem_init(&deaths, 0, 0);
    work = work_open(0);
    int status = scenario_run(scenarios, words);
    CHECK(clFinish(work.session.queue));
    work_close(&work);
    return status;
}
