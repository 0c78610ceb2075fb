#include "tracepoints/timebase.h"

#include <pthread.h>

/* Segments lengthen with the process's age, so that these last for decades. */
enum { MAX_SEGMENTS = 8192, AGE_PER_SEGMENT = 256 };

static struct timebase_segment segments[MAX_SEGMENTS];
const struct timebase_segment *_Atomic timebase_latest = segments;

/* A leaf: nothing else is locked while it is held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct clock_sample previous_sample;

static uint64_t ns_per_tick(struct clock_sample from, struct clock_sample to)
{
    uint64_t ns = to.ns > from.ns ? to.ns - from.ns : 0;
    return (uint64_t)(((unsigned __int128)ns << 32) / (to.ticks - from.ticks));
}

static struct clock_sample end_of(const struct timebase_segment *segment)
{
    return (struct clock_sample){segment->start.ticks + segment->ticks,
                                 segment->start.ns +
                                     timebase_scale(segment->ticks, segment->ns_per_tick)};
}

static void append(struct clock_sample from, struct clock_sample to)
{
    struct timebase_segment *next = &segments[timebase_latest - segments + 1];
    *next = (struct timebase_segment){from, to.ticks - from.ticks, ns_per_tick(from, to)};
    timebase_latest = next;
}

/* A counter that ran on while the machine slept gives one wild rate, which is passed over. */
static uint64_t measure_rate(struct clock_sample now)
{
    static uint64_t trusted;
    uint64_t measured = max_u64(ns_per_tick(previous_sample, now), 1);
    uint64_t rate = measured < trusted - trusted / 64 ? trusted : measured;
    trusted = rate == measured ? measured : 0;
    return rate;
}

/* Carries the line on to where the clock is now, and from there to where it is heading. */
static void extend(void)
{
    struct clock_sample now;
    if (timebase_latest == segments) {
        clock_sample_twice(&previous_sample, &now);
        append(previous_sample, now);
    } else {
        now = clock_sample();
    }
    struct clock_sample end = end_of(timebase_latest);
    if (now.ticks < end.ticks)
        return;

    uint64_t rate = measure_rate(now);
    uint64_t age = now.ns - segments[1].start.ns;
    uint64_t ahead_ns = min_u64(age, NS_PER_SECOND + age / AGE_PER_SEGMENT);
    uint64_t ahead_ticks = max_u64((uint64_t)(((unsigned __int128)ahead_ns << 32) / rate), 1);
    if (now.ticks - end.ticks > ahead_ticks)
        append(end, now);
    append(end_of(timebase_latest),
           (struct clock_sample){now.ticks + ahead_ticks, now.ns + ahead_ns});
    previous_sample = now;
}

uint64_t timebase_ns_slowly(uint64_t ticks)
{
    if (ticks >= end_of(timebase_latest).ticks) {
        pthread_mutex_lock(&lock);
        if (ticks >= end_of(timebase_latest).ticks && timebase_latest < &segments[MAX_SEGMENTS - 2])
            extend();
        pthread_mutex_unlock(&lock);
    }
    const struct timebase_segment *segment = timebase_latest;
    while (segment > &segments[1] && ticks < segment->start.ticks)
        segment--;
    if (ticks >= segment->start.ticks)
        return segment->start.ns +
               timebase_scale(ticks - segment->start.ticks, segment->ns_per_tick);
    uint64_t earlier = timebase_scale(segment->start.ticks - ticks, segment->ns_per_tick);
    return segment->start.ns - min_u64(earlier, segment->start.ns);
}

void timebase_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
}
