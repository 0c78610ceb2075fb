/* One thread's hardware counters. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { COUNT_CYCLES, COUNT_INSTRUCTIONS, COUNT_CACHE_MISSES, COUNTER_COUNT };

/* Each is a perf type and configuration. */
struct counter_choice {
    uint32_t type;
    uint64_t config;
};

/* On a hybrid processor each kind of core has a PMU of its own, and an event counts on only one.
 * Returns the perf type of the PMU for `cpu`, or 0 where there is no choice. `root` precedes /sys.
 */
uint32_t core_pmu_of(const char *root, int cpu);

void choose_hardware_counters(uint32_t pmu, struct counter_choice choices[COUNTER_COUNT]);

/* All zeros when closed. */
struct counters {
    uint64_t id;
    int leader;
    void *pages[COUNTER_COUNT];
};

/* As the kernel gives them. */
struct counts {
    uint64_t count, enabled_ns, running_ns;
    uint64_t values[COUNTER_COUNT];
};

/* Fails where the machine has none, as most virtual ones. */
bool counters_open(struct counters *counters, pid_t tid,
                   const struct counter_choice choices[COUNTER_COUNT]);
void counters_close(struct counters *counters);

bool counters_read(const struct counters *counters, struct counts *counts);

/* Turns `counts` into the change since it was read. Fails if the counters were not running all that
 * time, as when another profiler shares them. */
bool counters_read_change(const struct counters *counters, struct counts *counts);
