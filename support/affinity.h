/* The CPUs on which threads may run. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Room for the 8,192 CPUs that Linux can be built for. */
struct cpu_mask {
    cpu_set_t sets[8192 / CPU_SETSIZE];
};

static inline bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
    return cpu >= 0 && CPU_ISSET_S(cpu, sizeof *mask, mask->sets);
}

static inline bool cpu_mask_equal(const struct cpu_mask *a, const struct cpu_mask *b)
{
    return CPU_EQUAL_S(sizeof *a, a->sets, b->sets);
}

/* `thread` is a thread's id, or 0 for the calling one. The mask is empty on failure. */
void cpu_mask_of_thread(pid_t thread, struct cpu_mask *mask);

/* Linux keeps a mask only for each thread. The process's is taken to be the CPUs of its main thread
 * and of the calling one, and those to which it has bound other threads, as OpenMP does. */
void cpu_mask_of_process(struct cpu_mask *mask);
