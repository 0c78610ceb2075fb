#pragma once

#include "support/macros.h"
#include "tracepoints/injected.h"

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_monotonic_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

/* For clock_ticks alone. */
enum clock_source { CLOCK_SOURCE_UNKNOWN, CLOCK_SOURCE_COUNTER, CLOCK_SOURCE_MONOTONIC };
LIBRARY_WIDE _Atomic enum clock_source clock_source;
uint64_t clock_ticks_slowly(void);

static inline uint64_t clock_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return clock_monotonic_ns();
#endif
}

/* The cheapest steady clock that all cores share: the cycle counter where the kernel trusts it,
 * and otherwise CLOCK_MONOTONIC. */
static inline uint64_t clock_ticks(void)
{
    if (LIKELY(atomic_load_explicit(&clock_source, memory_order_relaxed) == CLOCK_SOURCE_COUNTER))
        return clock_counter();
    return clock_ticks_slowly();
}

/* One instant on both clocks. */
struct clock_sample {
    uint64_t ticks, ns;
};
struct clock_sample clock_sample(void);

/* Two samples just far enough apart to give a rate. It spins for some microseconds. */
void clock_sample_twice(struct clock_sample *first, struct clock_sample *second);

/* Right to about a percent: good for thresholds and scheduling, not for reported times. */
double clock_ticks_per_ns(void);
