#include "runtime/api/event.h"

#include "runtime/api/command.h"
#include "runtime/api/query.h"

#include <stdlib.h>

/* A callback may set off another at once, as when it enqueues a short command and sets itself on
 * that. Past this depth the next goes to a worker, so that the stack unwinds. */
enum { MAX_CALLBACK_DEPTH = 16 };

struct event_callback {
    struct event_callback *next;
    cl_int status;
    void(CL_CALLBACK *notify)(cl_event event, cl_int status, void *user_data);
    void *user_data;
};

struct postponed_callback {
    struct job job;
    cl_event event; /* held */
    struct event_callback callback;
    cl_int status;
};

static _Thread_local unsigned callback_depth;

static void event_destroy(struct object *object)
{
    cl_event event = (cl_event)object;
    if (event->queue) {
        command_recycle(CONTAINER_OF(event, struct command, event));
        return;
    }
    /* A user event may be released without ever being set. */
    for (struct event_callback *callback = event->callbacks, *next; callback; callback = next) {
        next = callback->next;
        free(callback);
    }
    object_drop(event->context);
    free(event);
}

const struct object_type event_type = {event_destroy, CL_INVALID_EVENT};

static const struct driver *event_driver(cl_event event)
{
    return (event->queue ? event->queue->device : event->context->devices.items[0])->driver;
}

static void call_back_now(cl_event event, const struct event_callback *callback, cl_int status)
{
    callback_depth++;
    callback->notify(event, status < 0 ? status : callback->status, callback->user_data);
    callback_depth--;
}

static void run_nothing(struct job *job, uint64_t first_part, uint64_t parts)
{
    (void)job, (void)first_part, (void)parts;
}

/* Called like any other callback, at a job's end, and also if no worker could be started. */
static void call_back_postponed(struct job *job, cl_int job_status)
{
    (void)job_status;
    struct postponed_callback *postponed = CONTAINER_OF(job, struct postponed_callback, job);
    call_back_now(postponed->event, &postponed->callback, postponed->status);
    object_drop(postponed->event);
    free(postponed);
}

static void call_back(cl_event event, const struct event_callback *callback, cl_int status)
{
    struct postponed_callback *postponed =
        callback_depth < MAX_CALLBACK_DEPTH ? NULL : malloc(sizeof *postponed);
    if (!postponed) {
        call_back_now(event, callback, status);
        return;
    }
    object_hold(event);
    struct job job = {.kind = JOB_MEMORY,
                      .memory = {run_nothing, 1, JOB_BYTES_UNKNOWN},
                      .finished = call_back_postponed};
    *postponed = (struct postponed_callback){job, event, *callback, status};
    event_driver(event)->submit(&postponed->job, false);
}

bool event_in_callback(void)
{
    return callback_depth > 0;
}

static void run_due_callbacks(cl_event event, cl_int status)
{
    struct event_callback *due = NULL, *kept = NULL, **kept_end = &kept;
    pthread_mutex_lock(event_lock(event));
    for (struct event_callback *callback = event->callbacks, *next; callback; callback = next) {
        next = callback->next;
        if (callback->status >= status) {
            callback->next = due; /* turns them into the order in which they were set */
            due = callback;
        } else {
            *kept_end = callback;
            kept_end = &callback->next;
        }
    }
    *kept_end = NULL;
    event->callbacks = kept;
    pthread_mutex_unlock(event_lock(event));

    for (struct event_callback *next; due; due = next) {
        next = due->next;
        call_back(event, due, status);
        free(due);
    }
}

void event_advance(cl_event event, cl_int status)
{
    /* A callback that is being set just now is missed here, and runs at the next step. */
    atomic_store_explicit(&event->status, status, memory_order_release);
    if (atomic_load_explicit(&event->callbacks, memory_order_relaxed))
        run_due_callbacks(event, status);
}

void event_settle(cl_event event)
{
    if (event->callbacks)
        run_due_callbacks(event, event->status);
    event->busy = 0;
    event_driver(event)->wake(&event->busy);
}

cl_int event_wait(cl_event event)
{
    if (event->busy && !(event->status <= CL_COMPLETE && event_in_callback()))
        event_driver(event)->wait(&event->busy, 0);
    return event->status;
}

cl_int event_list_check(cl_context context, cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(events[i], &event_type))
            return CL_INVALID_EVENT;
        if (events[i]->context != context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    if (num_events == 0 || !event_list)
        return CL_INVALID_VALUE;
    if (!object_is(event_list[0], &event_type))
        return CL_INVALID_EVENT;
    cl_int status = event_list_check(event_list[0]->context, num_events, event_list);
    if (status != CL_SUCCESS)
        return status;
    for (cl_uint i = 0; i < num_events; i++) {
        object_hold(event_list[i]); /* its callback may release it */
        if (event_wait(event_list[i]) < 0)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        object_drop(event_list[i]);
    }
    return status;
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    if (!object_is(context, &context_type))
        return refused(CL_INVALID_CONTEXT, errcode_ret);
    cl_event event = object_create(&event_type, sizeof *event);
    if (!event)
        return refused(CL_OUT_OF_HOST_MEMORY, errcode_ret);
    object_hold(context);
    event->context = context;
    event->type = CL_COMMAND_USER;
    atomic_init(&event->status, CL_SUBMITTED);
    atomic_init(&event->busy, 1);
    return created(event, errcode_ret);
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status)
{
    if (!object_is(event, &event_type) || event->queue)
        return CL_INVALID_EVENT;
    if (execution_status > CL_COMPLETE)
        return CL_INVALID_VALUE;

    pthread_mutex_lock(event_lock(event));
    bool was_set = event->status <= CL_COMPLETE;
    if (!was_set) {
        object_hold(event); /* whoever sees the status may release it */
        event->status = execution_status;
    }
    pthread_mutex_unlock(event_lock(event));
    if (was_set)
        return CL_INVALID_OPERATION;

    event_settle(event);
    commands_unblock(event->dependents, execution_status);
    object_drop(event);
    return CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type,
                          void(CL_CALLBACK *pfn_notify)(cl_event, cl_int, void *), void *user_data)
{
    if (!object_is(event, &event_type))
        return CL_INVALID_EVENT;
    if (!pfn_notify || command_exec_callback_type < CL_COMPLETE ||
        command_exec_callback_type > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    struct event_callback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;

    pthread_mutex_lock(event_lock(event));
    *callback = (struct event_callback){event->callbacks, command_exec_callback_type, pfn_notify,
                                        user_data};
    cl_int status = event->status;
    bool due = status <= command_exec_callback_type;
    if (!due)
        event->callbacks = callback;
    pthread_mutex_unlock(event_lock(event));

    if (due) {
        call_back(event, callback, status);
        free(callback);
    }
    return CL_SUCCESS;
}

cl_int clRetainEvent(cl_event event)
{
    return object_retain(event, &event_type);
}

cl_int clReleaseEvent(cl_event event)
{
    return object_release(event, &event_type);
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    if (!object_is(event, &event_type))
        return CL_INVALID_EVENT;
    const struct query *query =
        &(struct query){param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_EVENT_COMMAND_QUEUE:
        return ANSWER(query, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return ANSWER(query, cl_context, event->context);
    case CL_EVENT_COMMAND_TYPE:
        return ANSWER(query, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return ANSWER(query, cl_int, event->status);
    case CL_EVENT_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_reference_count(event));
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    if (!object_is(event, &event_type))
        return CL_INVALID_EVENT;
    if (param_name < CL_PROFILING_COMMAND_QUEUED || param_name > CL_PROFILING_COMMAND_COMPLETE)
        return CL_INVALID_VALUE;
    if (!event->queue || !(event->queue->properties & CL_QUEUE_PROFILING_ENABLE) ||
        event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    const struct query *query =
        &(struct query){param_value_size, param_value, param_value_size_ret};
    /* No command has children, so each is complete when it ends. */
    uint64_t stage = min_u64(param_name - CL_PROFILING_COMMAND_QUEUED, STAGE_ENDED);
    return ANSWER(query, cl_ulong, event->profiled_ns[stage]);
}
