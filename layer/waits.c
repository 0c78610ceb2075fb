#include "layer/waits.h"

#include "layer/call.h"
#include "layer/queues.h"

#include <stdlib.h>
#include <string.h>

void waits_after_finish(cl_command_queue handle)
{
    struct queue *queue = object_find(&queue_class, handle);
    if (queue)
        backlog_collect(queue, NULL);
    object_drop(queue);
}

/* A command that is not timed itself may still follow some that are. */
static void collect_up_to(struct command *command)
{
    if (command && (command_is_pending(command) || !command->timed_event))
        backlog_collect(command->queue, command);
}

void waits_after_events(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++) {
        struct command *command = object_find(&command_class, events[i]);
        collect_up_to(command);
        object_drop(command);
    }
}

void waits_after_event_query(cl_event event, cl_uint name, void *value)
{
    cl_int answer;
    if (!value || (name != CL_EVENT_COMMAND_EXECUTION_STATUS && name != CL_EVENT_REFERENCE_COUNT))
        return;
    memcpy(&answer, value, sizeof answer);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && answer > CL_COMPLETE)
        return;
    struct command *command = object_find(&command_class, event);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        collect_up_to(command);
    else if (command && command->timed_event)
        memcpy(value, &(cl_int){answer - 1}, sizeof answer);
    object_drop(command);
}

/* An extension function that the layer does not know may have made the event. */
static bool hides_profiling(const struct command *command, cl_event event)
{
    if (command)
        return command->queue->hides_profiling;
    int program_errno = errno;
    cl_command_queue handle = NULL;
    if (event)
        (void)QUERY_VALUE(handle, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    struct queue *queue = object_find(&queue_class, handle);
    bool hides = queue && queue->hides_profiling;
    object_drop(queue);
    errno = program_errno;
    return hides;
}

cl_int waits_query_profiling(const struct dispatch *next, cl_event event, cl_uint name, size_t size,
                             void *value, size_t *size_ret)
{
    struct command *command = object_find(&command_class, event);
    cl_int result = hides_profiling(command, event)
                        ? CL_PROFILING_INFO_NOT_AVAILABLE
                        : next->clGetEventProfilingInfo(event, name, size, value, size_ret);
    int driver_errno = errno;
    if (result == CL_SUCCESS)
        collect_up_to(command);
    object_drop(command);
    errno = driver_errno;
    return result;
}

struct event_notice {
    event_callback *notify;
    void *user_data;
    struct command *command; /* kept, since the program may have released the event by now */
};

static void pass_on_notice(cl_event event, cl_int status, void *data)
{
    struct event_notice notice = *(struct event_notice *)data;
    struct errand errand = errand_begin();
    free(data);
    /* For the earlier stages, some drivers call with the event locked. */
    if (status <= CL_COMPLETE)
        collect_up_to(notice.command);

    struct thread_state suspended = call_suspend();
    errno = errand.error;
    notice.notify(event, status, notice.user_data);
    errand.error = errno;
    call_resume(suspended);

    object_drop(notice.command);
    errand_end(errand);
}

cl_int waits_set_callback(const struct dispatch *next, cl_event event, cl_int status,
                          event_callback *notify, void *user_data)
{
    struct event_notice *notice = notify ? malloc(sizeof *notice) : NULL;
    if (!notice)
        return next->clSetEventCallback(event, status, notify, user_data);
    *notice = (struct event_notice){notify, user_data, object_find(&command_class, event)};
    cl_int result = next->clSetEventCallback(event, status, pass_on_notice, notice);
    if (result != CL_SUCCESS) {
        object_drop(notice->command);
        free(notice);
    }
    return result;
}

cl_int waits_release_queue(const struct dispatch *next, cl_command_queue handle)
{
    /* Events that the layer lets go of now cannot keep the queue alive past its release. */
    int program_errno = errno;
    struct queue *queue = object_find(&queue_class, handle);
    if (queue && object_count_release(&queue_class, handle))
        backlog_abandon(queue);
    object_drop(queue);
    errno = program_errno;
    return next->clReleaseCommandQueue(handle);
}
