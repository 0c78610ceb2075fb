/* Runs compilations on threads of their own, as many at once as there are CPUs for. A thread ends
 * when nothing is left for it, and nothing waits for one when the program exits. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* Why code is compiled after the build, with the most urgent first. */
enum compile_reason {
    COMPILE_FOR_LAUNCH, /* a launch waits for it */
    COMPILE_AHEAD,      /* a launch is likely */
    COMPILE_SPECIALISED,
    COMPILE_REASON_COUNT,
};

struct compile_task;

/* What a group of tasks belongs to. Each task that is queued or running holds a reference. */
struct compile_owner {
    atomic_uint references;
    atomic_bool cancelled;
    void (*run)(struct compile_task *task, enum compile_reason reason);
    void (*destroy)(struct compile_owner *owner);
};

struct compile_waiter {
    /* Called on the thread that has run the task, with no lock held. */
    void (*resume)(struct compile_waiter *waiter);
    struct compile_waiter *next;
};

/* It starts as all zeros but for its owner. Once it is over, only a launch makes it run again. */
struct compile_task {
    struct compile_owner *owner;
    _Atomic enum { TASK_IDLE, TASK_QUEUED, TASK_RUNNING, TASK_OVER } state;
    enum compile_reason reason;
    struct compile_waiter *first_waiter, *last_waiter;
    TAILQ_ENTRY(compile_task) link;
};

/* Queues the task, or makes it more urgent. `waiter` may be NULL. Returns false, and keeps no
 * waiter, if the task is over or no thread can be had for it. */
bool compile_task_submit(struct compile_task *task, enum compile_reason reason,
                         struct compile_waiter *waiter);

/* Call this before waiting for a launch. In a library's constructor or destructor, during which no
 * other thread can load code, it runs every task that has a waiter on the calling thread. */
void compile_queue_prevent_deadlock(void);

/* Returns when a submitted task is over, or after `limit_ns`. */
void compile_task_wait(struct compile_task *task, uint64_t limit_ns);

/* Drops the owner's queued tasks, stops its running ones, and gives up one reference. None of them
 * may have a waiter. */
void compile_owner_close(struct compile_owner *owner);
