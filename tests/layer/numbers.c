/* The recording's numbers: their encoding, the functions that they stand for, and times. */
#include "tracepoints/entry_points.h"
#include "tracepoints/recording_format.h"
#include "tracepoints/timebase.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

static void check_number(uint64_t value, size_t bytes)
{
    uint8_t buffer[2 * MAX_NUMBER_BYTES] = {0};
    uint8_t *end = number_put(buffer, value);
    assert_int_equal(end - buffer, bytes);
    assert_memory_equal(end, (uint8_t[MAX_NUMBER_BYTES]){0}, MAX_NUMBER_BYTES);

    memset(end, 0xff, MAX_NUMBER_BYTES);
    const uint8_t *at = buffer;
    assert_int_equal(number_get(&at), value);
    assert_ptr_equal(at, end);
    assert_int_equal(zigzag_decode(zigzag_encode((int64_t)value)), value);
}

static void numbers_of_every_width_come_back(void **state)
{
    (void)state;
    check_number(0, 1);
    for (unsigned bits = 1; bits <= 64; bits++) {
        size_t bytes = min_u64(divide_up(bits, 7), MAX_NUMBER_BYTES);
        check_number((uint64_t)1 << (bits - 1), bytes);
        check_number(UINT64_MAX >> (64 - bits), bytes);
    }
}

/* Recordings hold places in the table, so the rows that a release had must stay as they were. */
static void released_entry_points_keep_their_places(void **state)
{
    (void)state;
    enum { RELEASED_ROWS = 153 };
    uint64_t hash = 0;
    for (unsigned function = 0; function < RELEASED_ROWS; function++) {
        const struct entry_point *entry = entry_point_find((uint16_t)function);
        hash = XXH3_64bits_withSeed(entry->name, strlen(entry->name), hash + !!entry->list);
        for (uint32_t i = 0; i < entry->argument_count; i++)
            hash = 31 * hash + entry->arguments[i].kind;
    }
    assert_int_equal(hash, 0xcbbd9cfe05b65b6cU);
}

static void times_follow_the_clock_and_never_change(void **state)
{
    (void)state;
    enum { SAMPLES = 60, TOLERANCE_NS = 100000 };
    uint64_t ticks[SAMPLES], times[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        uint64_t before = clock_monotonic_ns();
        times[i] = timebase_ns(ticks[i] = clock_ticks());
        assert_in_range(times[i], before - TOLERANCE_NS, clock_monotonic_ns() + TOLERANCE_NS);
        assert_true(i == 0 || times[i] >= times[i - 1]);
        usleep(i % 10 == 9 ? 20000 : (useconds_t)i);
    }
    for (int i = 0; i < SAMPLES; i++)
        assert_int_equal(timebase_ns(ticks[i]), times[i]);
    assert_true(timebase_ns(ticks[0] - 1000000) < times[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_of_every_width_come_back),
        cmocka_unit_test(released_entry_points_keep_their_places),
        cmocka_unit_test(times_follow_the_clock_and_never_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
