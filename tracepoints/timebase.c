#include "tracepoints/timebase.h"

#include <pthread.h>
#include <stdbool.h>

/* Segments lengthen with the process's age, so the oldest are overwritten only after decades, or
 * after thousands of jumps. */
enum { MAX_SEGMENTS = 8192, AGE_PER_SEGMENT = 256 };

/* The clock may be slewed by up to a twelfth. More than that, and this, is a jump of the counter.
 */
enum { CHECK_EVERY_NS = 1000 * 1000, JUMP_TOLERANCE_NS = 200 * 1000 };

static struct timebase_segment segments[MAX_SEGMENTS];
const struct timebase_segment *_Atomic timebase_latest = segments;
_Atomic uint64_t timebase_checked_at, timebase_check_every;

/* A leaf: nothing else is locked while it is held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t segment_count;
static struct clock_sample last_check, last_extension;
static uint64_t born_ns; /* when the line began, or began again after a jump */
static uint64_t rate;    /* as last measured, in the unit of ns_per_tick */

static uint64_t ns_per_tick(struct clock_sample from, struct clock_sample to)
{
    uint64_t ns = to.ns > from.ns ? to.ns - from.ns : 0;
    return (uint64_t)(((unsigned __int128)ns << 32) / max_u64(to.ticks - from.ticks, 1));
}

static uint64_t ticks_in(uint64_t ns)
{
    return max_u64((uint64_t)(((unsigned __int128)ns << 32) / max_u64(rate, 1)), 1);
}

static struct clock_sample end_of(const struct timebase_segment *segment)
{
    return (struct clock_sample){segment->start.ticks + segment->ticks,
                                 segment->start.ns +
                                     timebase_scale(segment->ticks, segment->ns_per_tick)};
}

static void append(struct clock_sample from, struct clock_sample to)
{
    struct timebase_segment *next = &segments[(segment_count + 1) % MAX_SEGMENTS];
    *next = (struct timebase_segment){from, to.ticks - from.ticks, ns_per_tick(from, to)};
    segment_count++;
    timebase_latest = next;
}

static struct clock_sample later(struct clock_sample from, uint64_t ns)
{
    return (struct clock_sample){from.ticks + ticks_in(ns), from.ns + ns};
}

/* Starts the line from a new measurement of the rate, and gives the time. */
static struct clock_sample begin_line(void)
{
    struct clock_sample now;
    clock_sample_twice(&last_extension, &now);
    rate = ns_per_tick(last_extension, now);
    born_ns = last_extension.ns;
    append(last_extension, now);
    return now;
}

static bool has_jumped(struct clock_sample now)
{
    uint64_t by_clock = now.ns - min_u64(last_check.ns, now.ns);
    uint64_t by_counter = timebase_scale(now.ticks - last_check.ticks, rate);
    uint64_t apart = max_u64(by_clock, by_counter) - min_u64(by_clock, by_counter);
    return apart > JUMP_TOLERANCE_NS + by_clock / 8;
}

/* The counter jumped at some time since the last check, as it may when the machine sleeps. Ticks of
 * that time may still be converted, so it gets a segment for each side of the jump. */
static void bridge_jump(struct clock_sample now)
{
    uint64_t unchecked_ns = now.ns - min_u64(last_check.ns, now.ns);
    struct clock_sample end = end_of(timebase_latest), reached = later(last_check, unchecked_ns);
    if (reached.ticks > end.ticks)
        append(end, reached);
    uint64_t back = min_u64(ticks_in(unchecked_ns), now.ticks);
    append((struct clock_sample){now.ticks - back, now.ns - timebase_scale(back, rate)}, now);
    append(now, later(now, CHECK_EVERY_NS));
    last_extension = now;
    born_ns = now.ns - CHECK_EVERY_NS;
}

/* Carries the line on to where the clock is now, and from there to where it is heading. */
static void extend(struct clock_sample now)
{
    struct clock_sample end = end_of(timebase_latest);
    rate = ns_per_tick(last_extension, now);
    uint64_t age = now.ns - born_ns;
    struct clock_sample ahead = later(now, min_u64(age, NS_PER_SECOND + age / AGE_PER_SEGMENT));
    if (now.ticks - end.ticks > ahead.ticks - now.ticks)
        append(end, now);
    append(end_of(timebase_latest), ahead);
    last_extension = now;
}

/* Compares the counter with the clock, and makes the line reach the present. */
static void check(void)
{
    pthread_mutex_lock(&lock);
    struct clock_sample now = segment_count ? clock_sample() : (last_check = begin_line());
    if (has_jumped(now))
        bridge_jump(now);
    else if (now.ticks >= end_of(timebase_latest).ticks)
        extend(now);
    last_check = now;
    timebase_check_every = ticks_in(CHECK_EVERY_NS);
    timebase_checked_at = now.ticks;
    pthread_mutex_unlock(&lock);
}

/* After a jump, segments may cover the same ticks, and the newest counts. Ticks that none covers
 * go by the nearest. */
static uint64_t convert(uint64_t ticks)
{
    uint64_t count = segment_count, least_distance = UINT64_MAX;
    const struct timebase_segment *nearest = segments;
    for (uint64_t age = 0; age < min_u64(count, MAX_SEGMENTS / 2) && least_distance; age++) {
        const struct timebase_segment *segment = &segments[(count - age) % MAX_SEGMENTS];
        uint64_t first = segment->start.ticks, last = first + segment->ticks - 1;
        uint64_t distance = ticks < first ? first - ticks : ticks - min_u64(ticks, last);
        if (distance < least_distance) {
            least_distance = distance;
            nearest = segment;
        }
    }
    if (ticks >= nearest->start.ticks)
        return nearest->start.ns +
               timebase_scale(ticks - nearest->start.ticks, nearest->ns_per_tick);
    uint64_t earlier = timebase_scale(nearest->start.ticks - ticks, nearest->ns_per_tick);
    return nearest->start.ns - min_u64(earlier, nearest->start.ns);
}

uint64_t timebase_ns_slowly(uint64_t ticks)
{
    if (ticks >= end_of(timebase_latest).ticks)
        check();
    return convert(ticks);
}

uint64_t timebase_now_slowly(void)
{
    check();
    return timebase_ns(clock_ticks());
}

void timebase_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
}
