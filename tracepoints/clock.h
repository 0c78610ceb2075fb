#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The cheapest steady clock that all cores share. Events are written in ticks, and read in
 * nanoseconds of CLOCK_MONOTONIC. */
static inline uint64_t clock_ticks(void)
{
    return clock_monotonic_ns();
}

/* Right to about a percent: good for thresholds and scheduling, not for reported times. */
static inline double clock_ticks_per_ns(void)
{
    return 1.0;
}
