/* Where and how the system runs a thread. A new thread inherits all of it. */
#pragma once

#include "support/affinity.h"

struct scheduling {
    struct cpu_mask cpus;
    int policy;
    struct sched_param parameters;
    int nice;
};

/* Of the calling thread. */
void scheduling_read(struct scheduling *scheduling);

/* Compares all but the CPUs: the part that a thread may lack the right to change back. */
bool scheduling_same_priority(const struct scheduling *a, const struct scheduling *b);
bool scheduling_equal(const struct scheduling *a, const struct scheduling *b);

/* Sets what differs, for the calling thread, as far as the system permits. */
void scheduling_change(const struct scheduling *from, const struct scheduling *to);
