/* The state that the program can see of a command, or of a user event. */
#pragma once

#include "runtime/api/queue.h"

/* In the order of the CL_PROFILING_COMMAND_* queries. */
enum stage { STAGE_QUEUED, STAGE_SUBMITTED, STAGE_STARTED, STAGE_ENDED, STAGE_COUNT };

/* One command's wait for one event. It lies in the command's memory. */
struct dependency {
    struct dependency *next;
    struct command *command;
};

struct event_callback;

struct _cl_event {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    atomic_int status;
    /* 1 until the status is final and its callbacks have returned. Threads wait on this. */
    atomic_int busy;
    /* The lock of event_lock() guards these two, and the step to a final status. */
    struct dependency *dependents;
    struct event_callback *_Atomic callbacks;
    uint64_t profiled_ns[STAGE_COUNT];
};

extern const struct object_type event_type;

static inline pthread_mutex_t *event_lock(cl_event event)
{
    return event->queue ? &event->queue->lock : &event->context->lock;
}

/* Moves on to CL_SUBMITTED or CL_RUNNING. */
void event_advance(cl_event event, cl_int status);

/* Follows the step to a final status, without the lock: runs the callbacks and wakes waiters. */
void event_settle(cl_event event);

/* Returns the final status. */
cl_int event_wait(cl_event event);

/* Whether this thread is inside an event callback, where it must not wait for callbacks. */
bool event_in_callback(void);

/* Gives CL_INVALID_EVENT or CL_INVALID_CONTEXT unless all are events of this context. */
cl_int event_list_check(cl_context context, cl_uint count, const cl_event *events);
