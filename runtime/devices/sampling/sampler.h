/* Samples the threads that run traced kernels.
 *
 * A monitor thread does all that is slow. It gives each such thread a perf ring or, where perf is
 * denied, sends it a signal every period while it is inside a kernel. */
#pragma once

#include "runtime/build/executable.h"
#include "tracepoints/tracer.h"

/* What a thread is running. */
struct sampled_work {
    const struct tracer *tracer;
    const struct loaded_code *code;
    uint64_t command;
    uint32_t worker;
    bool worth_counting; /* long enough for two system calls */
};

/* Reads CLSCOPE_SAMPLING, or fails after a message. */
bool sampler_configure(void);

/* Starts the monitor, once, and writes the `sampling` event. One thread calls it at a time. */
void sampler_describe(const struct tracer *tracer);

/* Bracket the running of `groups` groups on the calling thread. `work` must last until the end, and
 * lie on the thread's stack, above the kernel's frames. */
void sampler_enter(const struct sampled_work *work, uint64_t now);
void sampler_leave(uint64_t groups);

/* Serves a kernel's printf, and puts the samples inside it on the calling instruction. libc's
 * frames there are too large for that to be found on the stack. */
int sampled_print(const char *format, const void *values, uint64_t size);

void sampler_after_fork(void);
