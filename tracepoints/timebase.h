/* Turns ticks into nanoseconds of CLOCK_MONOTONIC, along a line of segments that is steered towards
 * that clock as time goes on. A segment never changes once it exists, so one tick count gives the
 * same time on every thread, however late it is converted, and order is kept.
 *
 * The arithmetic is in integers, which leave the program's floating-point flags alone. */
#pragma once

#include "tracepoints/clock.h"

struct timebase_segment {
    struct clock_sample start;
    uint64_t ticks;
    uint64_t ns_per_tick; /* times 2^32 */
};

LIBRARY_WIDE const struct timebase_segment *_Atomic timebase_latest;
uint64_t timebase_ns_slowly(uint64_t ticks);

static inline uint64_t timebase_scale(uint64_t ticks, uint64_t ns_per_tick)
{
    return (uint64_t)((unsigned __int128)ticks * ns_per_tick >> 32);
}

static inline uint64_t timebase_ns(uint64_t ticks)
{
    const struct timebase_segment *segment =
        atomic_load_explicit(&timebase_latest, memory_order_acquire);
    uint64_t elapsed = ticks - segment->start.ticks;
    if (UNLIKELY(elapsed >= segment->ticks))
        return timebase_ns_slowly(ticks);
    return segment->start.ns + timebase_scale(elapsed, segment->ns_per_tick);
}

static inline uint64_t timebase_now(void)
{
    return timebase_ns(clock_ticks());
}

/* For the child of a fork, in which another thread may have been adding a segment. */
void timebase_after_fork(void);
