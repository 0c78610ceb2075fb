/* Plays a launch through a plan on imaginary cores, with no threads and no clock. */
#pragma once

#include "runtime/schedule/plan.h"

/* What it costs a worker to get a range. Workers queue for the part of it that is spent on a cache
 * line that all of them want. */
enum { REPLAY_RANGE_NS = 100, REPLAY_EXCLUSIVE_NS = 30 };

struct replayed_range {
    unsigned worker;
    uint64_t first_group, groups;
    double begin_ns, end_ns;
};

struct replay {
    const struct core_list *cores;
    /* Nanoseconds for these groups at a speed of 1. */
    double (*cost)(void *context, uint64_t first_group, uint64_t groups);
    /* Called for each range in the order in which they start, unless NULL. */
    void (*ran)(void *context, const struct replayed_range *range);
    void *context;
};

/* Returns the time at which the last group ends. */
double replay_launch(const struct replay *replay, struct plan *plan,
                     const struct plan_request *request);
