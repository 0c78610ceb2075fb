/* Turns ticks into nanoseconds of CLOCK_MONOTONIC, along a line of segments that is steered towards
 * that clock as time goes on. A segment never changes once it exists, so one tick count gives the
 * same time on every thread, however late it is converted, and order is kept.
 *
 * The counter may jump, as when it restarts after the machine has slept. timebase_now compares it
 * with the clock every millisecond, and then starts the line anew.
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
LIBRARY_WIDE _Atomic uint64_t timebase_checked_at, timebase_check_every; /* in ticks */
__attribute__((cold)) uint64_t timebase_ns_slowly(uint64_t ticks);
__attribute__((cold)) uint64_t timebase_now_slowly(void);

static inline uint64_t timebase_scale(uint64_t ticks, uint64_t ns_per_tick)
{
    return (uint64_t)((unsigned __int128)ticks * ns_per_tick >> 32);
}

/* For ticks that were read before the caller's latest timebase_now. */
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
    uint64_t ticks = clock_ticks();
    if (UNLIKELY(ticks - atomic_load_explicit(&timebase_checked_at, memory_order_relaxed) >=
                 atomic_load_explicit(&timebase_check_every, memory_order_relaxed)))
        return timebase_now_slowly();
    return timebase_ns(ticks);
}

/* For the child of a fork, in which another thread may have been adding a segment. */
void timebase_after_fork(void);
