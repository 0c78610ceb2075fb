/* An OpenCL driver that runs nothing, but takes time over it, as a GPU's does. Its clock has
 * another epoch than the host's and gains MOCK_DRIFT_PPM. Its first enqueue is slow, and its
 * clFinish calls back into the loader.
 *
 * It has no lock but each queue's, so it hides no race from ThreadSanitizer. */
#include "support/macros.h"
#include "tracepoints/clock.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

enum { WARM_UP_NS = 20 * 1000 * 1000 };

struct thing {
    const cl_icd_dispatch *dispatch;
    atomic_int references;
    struct thing *parent;
    cl_command_queue_properties properties;
    pthread_mutex_t lock;
    uint64_t queued, started, ended; /* on the host's clock; for a queue, its last command's end */
};

static cl_icd_dispatch dispatch;
static struct thing platform = {.dispatch = &dispatch}, device = {.dispatch = &dispatch};
static long drift_ppm, command_ns;
static atomic_int copies;

static cl_int retain(struct thing *thing)
{
    atomic_fetch_add_explicit(&thing->references, 1, memory_order_relaxed);
    return CL_SUCCESS;
}

static cl_int release(struct thing *thing)
{
    for (struct thing *parent; thing && --thing->references == 0; thing = parent) {
        parent = thing->parent;
        free(thing);
    }
    return CL_SUCCESS;
}

static struct thing *create(struct thing *parent, cl_int *status)
{
    struct thing *thing = malloc(sizeof *thing);
    *thing = (struct thing){&dispatch, 1, parent, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (parent)
        retain(parent);
    if (status)
        *status = CL_SUCCESS;
    return thing;
}

static void *refuse(cl_int *status)
{
    if (status)
        *status = CL_INVALID_VALUE;
    return NULL;
}

static cl_int answer(const void *data, size_t bytes, size_t size, void *value, size_t *size_ret)
{
    if (value && size < bytes)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, bytes);
    if (size_ret)
        *size_ret = bytes;
    return CL_SUCCESS;
}

#define ANSWER(type, data) answer(&(type){data}, sizeof(type), size, value, size_ret)
#define ANSWER_TEXT(text) answer(text, sizeof(text), size, value, size_ret)

static uint64_t device_time(uint64_t host_ns)
{
    return 1700000000 * (uint64_t)NS_PER_SECOND + host_ns +
           (uint64_t)((__int128)host_ns * drift_ppm / 1000000);
}

/* No two kinds of object have a name in common, so one function answers for all. */
static cl_int query(struct thing *thing, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    switch (name) {
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return ANSWER_TEXT("MOCK");
    case CL_PLATFORM_EXTENSIONS:
        return ANSWER_TEXT("cl_khr_icd");
    case CL_PLATFORM_VERSION:
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT("OpenCL 3.0 mock");
    case CL_DEVICE_NAME:
        return ANSWER_TEXT("mock GPU");
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_PLATFORM:
        return ANSWER(void *, &platform);
    case CL_QUEUE_DEVICE:
        return ANSWER(void *, &device);
    case CL_QUEUE_PROPERTIES:
        return ANSWER(cl_command_queue_properties, thing->properties);
    case CL_EVENT_COMMAND_QUEUE:
    case CL_KERNEL_PROGRAM:
        return ANSWER(void *, thing->parent);
    case CL_KERNEL_FUNCTION_NAME:
        return ANSWER_TEXT("increment");
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return ANSWER(cl_int, clock_monotonic_ns() < thing->ended ? CL_RUNNING : CL_COMPLETE);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int query_profiling(struct thing *event, cl_uint name, size_t size, void *value,
                              size_t *size_ret)
{
    if (!(event->parent->properties & CL_QUEUE_PROFILING_ENABLE) ||
        clock_monotonic_ns() < event->ended)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return ANSWER(cl_ulong, device_time(name == CL_PROFILING_COMMAND_END     ? event->ended
                                        : name == CL_PROFILING_COMMAND_START ? event->started
                                                                             : event->queued));
}

static cl_int list_one(struct thing *thing, void **list, cl_uint *count)
{
    if (list)
        *list = thing;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int list_platforms(cl_uint capacity, void **list, cl_uint *count)
{
    return list_one(&platform, list, count);
}

static cl_int list_devices(void *owner, cl_device_type type, cl_uint capacity, void **list,
                           cl_uint *count)
{
    return list_one(&device, list, count);
}

static void *create_context(void *properties, cl_uint count, void *devices, void *notify,
                            void *data, cl_int *status)
{
    return create(NULL, status);
}

static void *create_queue(struct thing *context, void *target, cl_bitfield properties,
                          cl_int *status)
{
    struct thing *queue = create(context, status);
    queue->properties = properties;
    return queue;
}

static void *create_queue_from_list(struct thing *context, void *target, const cl_properties *list,
                                    cl_int *status)
{
    return target ? create_queue(context, target, list && list[0] ? list[1] : 0, status)
                  : refuse(status);
}

static void *create_buffer(struct thing *context, cl_mem_flags flags, size_t size, void *host,
                           cl_int *status)
{
    return create(context, status);
}

static void *create_program(struct thing *context, cl_uint count, void *strings, void *lengths,
                            cl_int *status)
{
    return count ? create(context, status) : refuse(status);
}

static void *create_kernel(struct thing *program, const char *name, cl_int *status)
{
    return create(program, status);
}

static cl_int succeed(void)
{
    return CL_SUCCESS;
}

static void sleep_until(uint64_t ns)
{
    struct timespec until = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    while (clock_monotonic_ns() < ns)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static cl_int enqueue(struct thing *queue, bool blocking, cl_uint count, struct thing **waits,
                      struct thing **event)
{
    static atomic_bool warm;
    if (!atomic_exchange_explicit(&warm, true, memory_order_relaxed))
        sleep_until(clock_monotonic_ns() + WARM_UP_NS);
    uint64_t queued = clock_monotonic_ns(), started = queued + 5000;
    for (cl_uint i = 0; i < count; i++)
        started = max_u64(started, waits[i]->ended);
    pthread_mutex_lock(&queue->lock);
    started = max_u64(started, queue->ended);
    uint64_t ended = queue->ended = started + (uint64_t)command_ns;
    pthread_mutex_unlock(&queue->lock);
    if (event) {
        *event = create(queue, NULL);
        (*event)->queued = queued;
        (*event)->started = started;
        (*event)->ended = ended;
    }
    if (blocking)
        sleep_until(ended);
    return CL_SUCCESS;
}

#define WAITS_AND_EVENT cl_uint count, struct thing **waits, struct thing **event

static cl_int launch(struct thing *queue, void *kernel, cl_uint dimensions, void *offset,
                     void *global, void *local, WAITS_AND_EVENT)
{
    return dimensions > 3 ? CL_INVALID_WORK_DIMENSION : enqueue(queue, false, count, waits, event);
}

static cl_int transfer(struct thing *queue, void *buffer, cl_bool blocking, size_t offset,
                       size_t size, void *host, WAITS_AND_EVENT)
{
    return enqueue(queue, blocking, count, waits, event);
}

static cl_int wait_for_events(cl_uint count, struct thing **events)
{
    for (cl_uint i = 0; i < count; i++)
        sleep_until(events[i]->ended);
    return count ? CL_SUCCESS : CL_INVALID_VALUE;
}

struct notice {
    struct thing *event;
    void (*notify)(struct thing *, cl_int, void *);
    void *data;
};

static void *notify_at_end(void *data)
{
    struct notice *notice = data;
    sleep_until(notice->event->ended);
    notice->notify(notice->event, CL_COMPLETE, notice->data);
    release(notice->event);
    free(notice);
    return NULL;
}

static cl_int set_callback(struct thing *event, cl_int status, void *notify, void *data)
{
    struct notice *notice = malloc(sizeof *notice);
    *notice = (struct notice){event, notify, data};
    retain(event);
    pthread_t thread;
    if (pthread_create(&thread, NULL, notify_at_end, notice) == 0)
        return pthread_detach(thread);
    release(event);
    free(notice);
    return CL_OUT_OF_HOST_MEMORY;
}

static cl_int finish(struct thing *queue)
{
    cl_int (*flush)(struct thing *) = dlsym(RTLD_DEFAULT, "clFlush");
    pthread_mutex_lock(&queue->lock);
    uint64_t ended = queue->ended;
    pthread_mutex_unlock(&queue->lock);
    sleep_until(ended);
    return flush(queue);
}

static void *allocate_on_device(void *context, void *target, void *properties, size_t size,
                                cl_uint alignment, cl_int *status)
{
    return malloc(size);
}

static cl_int free_on_device(void *context, void *pointer)
{
    free(pointer);
    return CL_SUCCESS;
}

static cl_int copy(struct thing *queue, cl_bool blocking, void *target, void *source, size_t size,
                   WAITS_AND_EVENT)
{
    copies++;
    return enqueue(queue, blocking, count, waits, event);
}

static int count_copies(struct thing *queue, struct thing **event)
{
    enqueue(queue, true, 0, NULL, event);
    return copies;
}

static void *create_command_buffer(cl_uint count, struct thing **queues, void *properties,
                                   cl_int *status)
{
    return create(queues[0], status);
}

static cl_int run_command_buffer(cl_uint queue_count, void *queues, struct thing *buffer,
                                 WAITS_AND_EVENT)
{
    return enqueue(buffer->parent, false, count, waits, event);
}

static void *find_function(void *owner, const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"clIcdGetPlatformIDsKHR", list_platforms},
        {"clGetPlatformInfo", query},
        {"clCreateCommandQueueWithPropertiesKHR", create_queue_from_list},
        {"clDeviceMemAllocINTEL", allocate_on_device},
        {"clMemFreeINTEL", free_on_device},
        {"clEnqueueMemcpyINTEL", copy},
        {"clCreateCommandBufferKHR", create_command_buffer},
        {"clEnqueueCommandBufferKHR", run_command_buffer},
        {"clReleaseCommandBufferKHR", release},
        {"clEnqueueCountMOCK", count_copies},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    return NULL;
}

EXPORTED void *clGetExtensionFunctionAddress(const char *func_name)
{
    return find_function(NULL, func_name);
}

__attribute__((constructor)) static void start(void)
{
    drift_ppm = strtol(getenv("MOCK_DRIFT_PPM") ?: "0", NULL, 10);
    command_ns = strtol(getenv("MOCK_COMMAND_NS") ?: "20000", NULL, 10);
#define SET(name, function) dispatch.name = (void *)function
    SET(clGetPlatformInfo, query), SET(clGetDeviceInfo, query), SET(clGetCommandQueueInfo, query);
    SET(clGetProgramInfo, query), SET(clGetKernelInfo, query), SET(clGetEventInfo, query);
    SET(clGetEventProfilingInfo, query_profiling);
    SET(clGetExtensionFunctionAddressForPlatform, find_function);
    SET(clGetDeviceIDs, list_devices);
    SET(clCreateContext, create_context);
    SET(clCreateCommandQueue, create_queue);
    SET(clCreateCommandQueueWithProperties, create_queue_from_list);
    SET(clCreateBuffer, create_buffer);
    SET(clCreateProgramWithSource, create_program);
    SET(clCreateKernel, create_kernel);
    SET(clBuildProgram, succeed), SET(clSetKernelArg, succeed), SET(clFlush, succeed);
    SET(clEnqueueNDRangeKernel, launch);
    SET(clEnqueueReadBuffer, transfer), SET(clEnqueueWriteBuffer, transfer);
    SET(clWaitForEvents, wait_for_events);
    SET(clFinish, finish);
    SET(clSetEventCallback, set_callback);
    SET(clRetainEvent, retain);
    SET(clReleaseContext, release), SET(clReleaseCommandQueue, release);
    SET(clReleaseMemObject, release), SET(clReleaseProgram, release);
    SET(clReleaseKernel, release), SET(clReleaseEvent, release);
}
// NOLINTEND(misc-unused-parameters)
