/* Prints all that a program can see and a tracer must not change: results, queries, errno, signal
 * actions, the floating-point mode and children. */
#include "tests/layer/clients/work.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static struct work work;

#define SHOW(expression)                                              \
    do {                                                              \
        errno = EDOM;                                                 \
        long result = (long)(expression);                             \
        printf("%.60s: %ld, errno %d\n", #expression, result, errno); \
    } while (0)

/* Also with too little room, and with none. */
#define SHOW_QUERY(shows_value, function, ...)                         \
    for (size_t room = 256;; room = room > 1 ? 1 : 0) {                \
        unsigned char value[256];                                      \
        size_t size = 999;                                             \
        memset(value, 0xee, sizeof value);                             \
        SHOW(function(__VA_ARGS__, room, room ? value : NULL, &size)); \
        show_answer(size, value, shows_value);                         \
        if (!room)                                                     \
            break;                                                     \
    }

static void show_answer(size_t size, const unsigned char *value, bool shows_value)
{
    printf("  %zu bytes ", size);
    for (size_t i = 0; shows_value && i < 48; i++)
        printf("%02x", value[i]);
    putchar('\n');
}

static void show_event(cl_event event, bool profiled)
{
    SHOW(clWaitForEvents(1, &event));
    SHOW_QUERY(true, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE)
    SHOW_QUERY(true, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; name++)
        SHOW_QUERY(!profiled, clGetEventProfilingInfo, event, name)
    SHOW_QUERY(true, clGetEventProfilingInfo, event, CL_DEVICE_NAME)
}

static void show_queue(cl_command_queue queue, bool profiled)
{
    SHOW(queue != NULL);
    if (!queue)
        return;
    SHOW_QUERY(true, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES)
    SHOW_QUERY(true, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY)
    SHOW_QUERY(true, clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT)
    SHOW_QUERY(false, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)

    cl_event event;
    cl_command_queue owner;
    work_launch(&work, queue, NULL, &event);
    show_event(event, profiled);
    SHOW(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof owner, &owner, NULL));
    SHOW(owner == queue);
    SHOW(clReleaseCommandQueue(queue));
    SHOW(clRetainEvent(event) || clReleaseEvent(event));
    show_event(event, profiled);
    SHOW(clReleaseEvent(event));
}

static void show_queues(void)
{
    cl_context context = work.session.context;
    cl_device_id device = work.session.device;
    show_queue(clCreateCommandQueue(context, device, 0, NULL), false);
    show_queue(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL), true);
    show_queue(clCreateCommandQueueWithProperties(context, device, NULL, NULL), false);
    static const cl_queue_properties lists[][5] = {
        {0},
        {CL_QUEUE_PROPERTIES, 0, 0},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0},
        {CL_DEVICE_NAME, 1, 0},
    };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        cl_int status;
        cl_command_queue queue =
            clCreateCommandQueueWithProperties(context, device, lists[i], &status);
        SHOW(status);
        show_queue(queue, lists[i][1] == CL_QUEUE_PROFILING_ENABLE);
    }
}

static void show_refusals(void)
{
    cl_command_queue queue = work.session.queue;
    cl_event untouched = (cl_event)&queue;
    cl_int status = 1;
    SHOW(clEnqueueNDRangeKernel(queue, work.kernel, 9, NULL, &(size_t){1}, NULL, 0, NULL,
                                &untouched));
    SHOW(untouched == (cl_event)&queue);
    SHOW(clEnqueueNDRangeKernel(NULL, work.kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    SHOW(clEnqueueReadBuffer(queue, work.buffer, CL_TRUE, 0, 4, &status, 2, NULL, NULL));
    SHOW(clEnqueueReadBuffer(queue, work.buffer, CL_TRUE, 0, 4, NULL, 0, NULL, NULL));
    SHOW(clEnqueueMapBuffer(queue, NULL, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, &status));
    SHOW(status);
    SHOW(clCreateKernel(work.program, "absent", NULL));
    SHOW(clCreateProgramWithSource(work.session.context, 0, NULL, NULL, &status));
    SHOW(status);
    SHOW(clBuildProgram(NULL, 0, NULL, NULL, NULL, NULL));
    SHOW(clBuildProgram(work.program, 0, NULL, NULL, NULL, &status));
    SHOW(clSetKernelArg(work.kernel, 5, sizeof status, &status));
    SHOW(clSetEventCallback(NULL, CL_COMPLETE, NULL, NULL));
    SHOW(clWaitForEvents(0, NULL));
    SHOW(clReleaseEvent(NULL));
    SHOW(clGetExtensionFunctionAddressForPlatform(work.session.platform, "clAbsentKHR"));
}

static void show_process(void)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        if (action.sa_handler != SIG_DFL || sigismember(&blocked, number))
            printf("signal %d: flags %x, blocked %d\n", number, (unsigned)action.sa_flags,
                   sigismember(&blocked, number));
    }
    SHOW(fegetround());
    SHOW(fegetexcept());
    SHOW(waitpid(-1, NULL, WNOHANG));
}

int main(void)
{
    fesetround(FE_UPWARD);
    cl_uint platforms = 0;
    CHECK(clGetPlatformIDs(0, NULL, &platforms));
    SHOW(platforms);
    work = work_open(0);
    work_round(&work);
    show_queues();
    show_refusals();

    /* Enough calls to fill several chunks of the recording. */
    int disturbances = 0;
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 50000; i++) {
        errno = EDOM;
        SET_ARGUMENT(work.kernel, 0, work.buffer);
        disturbances += errno != EDOM;
    }
    SHOW(disturbances);
    SHOW(fetestexcept(FE_ALL_EXCEPT));

    cl_int numbers[WORK_ITEMS];
    session_read(&work.session, work.buffer, WORK_BYTES, numbers);
    SHOW(numbers[WORK_ITEMS - 1]);
    work_close(&work);
    show_process();
    return 0;
}
