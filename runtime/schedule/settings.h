/* The pool that a process's variables ask for. The CLI checks its options with the same code. */
#pragma once

#include "runtime/schedule/scheduler.h"
#include "runtime/schedule/topology.h"

struct pool_settings {
    struct scheduler scheduler;
    unsigned threads; /* 0 for as many as the machine allows */
    bool emulated;
    struct cpu_mask allowed;
    struct core_list cores;
};

/* Takes the values of --scheduler and --emulate-cores, with CLSCOPE_SCHEDULER and
 * CLSCOPE_EMULATE_CORES for those that are NULL, and CLSCOPE_THREADS. Returns false after a message
 * about a bad value or a kind of core that is missing. */
bool pool_settings_read(const struct topology *topology, const char *scheduler,
                        const char *emulate_cores, struct pool_settings *settings);

/* Chooses the cores again, for a topology whose allowed CPUs have changed. */
void pool_settings_place(const struct topology *topology, struct pool_settings *settings);

/* The same check against this machine, for a caller that needs only the verdict. */
bool pool_settings_valid(const char *scheduler, const char *emulate_cores);
