/* The timebase, on a played clock whose cycle counter jumps. */
#include "tracepoints/timebase.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { TICKS_PER_NS = 3, MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND };

static struct clock_sample now = {.ticks = 5000000000000, .ns = 1000000000000};

_Atomic enum clock_source clock_source;

static void pass(uint64_t ns)
{
    now.ns += ns;
    now.ticks += TICKS_PER_NS * ns;
}

uint64_t clock_ticks_slowly(void)
{
    return now.ticks;
}

struct clock_sample clock_sample(void)
{
    return now;
}

void clock_sample_twice(struct clock_sample *first, struct clock_sample *second)
{
    *first = now;
    pass(20 * (uint64_t)MICROSECOND);
    *second = now;
}

static void assert_near(uint64_t time, uint64_t truth)
{
    assert_in_range(time, truth - MICROSECOND, truth + MICROSECOND);
}

/* The runtime reads ticks on both sides of the jump, and has them converted after it. */
static void jump_to(uint64_t ticks)
{
    for (int i = 0; i < 50; i++) {
        pass((uint64_t)i * MILLISECOND);
        uint64_t time = timebase_now();
        assert_near(time, now.ns);
    }
    pass(100 * (uint64_t)MICROSECOND);
    struct clock_sample before = now;
    uint64_t distance = max_u64(ticks, now.ticks) - min_u64(ticks, now.ticks);
    now.ticks = ticks;
    pass(2 * (uint64_t)MILLISECOND);
    struct clock_sample after = now;
    pass(10 * (uint64_t)MICROSECOND);
    assert_near(timebase_now(), now.ns);
    assert_near(timebase_ns(after.ticks), after.ns);
    if (distance > (uint64_t)TICKS_PER_NS * 10 * MILLISECOND)
        assert_near(timebase_ns(before.ticks), before.ns);
}

static void resets_and_leaps_move_nothing(void **state)
{
    (void)state;
    jump_to(1000);
    jump_to(1000);
    jump_to(9000000000000);
    uint64_t seed = 1;
    /* More than there are segments. */
    for (int i = 0; i < 3000; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        uint64_t step = (uint64_t)30 * TICKS_PER_NS * MILLISECOND << (seed >> 60);
        uint64_t soon = now.ticks + (uint64_t)1225 * TICKS_PER_NS * MILLISECOND;
        jump_to(seed >> 40 & 1 ? soon + step : soon - min_u64(step, soon));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(resets_and_leaps_move_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
