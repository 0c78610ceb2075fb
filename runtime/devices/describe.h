/* The events that say what a launch runs, and on what. */
#pragma once

#include "runtime/devices/pool.h"

/* The tracer, if this job's work-groups are to be recorded. */
static inline const struct tracer *job_tracer(const struct job *job)
{
    return job->command && job->kind == JOB_KERNEL
               ? atomic_load_explicit(&runtime_tracer, memory_order_acquire)
               : NULL;
}

/* Writes the launch event, after those for the pool and the code if the reader lacks them. */
void describe_launch(const struct tracer *tracer, struct pool *pool, const struct job *job);

void describe_after_fork(void);
