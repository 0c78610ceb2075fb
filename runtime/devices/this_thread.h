/* What the pools know about the calling thread, which may be theirs or the program's. */
#pragma once

#include "runtime/devices/pool.h"

struct this_thread {
    struct worker *own;      /* for a pool's thread */
    struct worker *standing; /* the worker that a waiting thread stands in for */
    bool woke_a_waiter;

    /* Inside a job's `finished`, the first job that it submits is kept for afterwards. */
    bool finishing;
    struct job *deferred;
    struct pool *deferred_pool;

    int cpu;
    uint64_t cpu_known_until_ns;
    uintptr_t stack_low, stack_high;
};

extern _Thread_local struct this_thread this_thread;

/* Whether a kernel's stack fits below the caller's frame. It does not on a small thread, on a
 * coroutine or on a signal stack. */
bool kernel_stack_fits(void);
