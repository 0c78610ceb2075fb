/* Plays devices whose clocks are known, and compares the mapping with the truth. */
#include "layer/device_clock.h"

#include "support/macros.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { BURSTS = 150, MAX_BURST = 40, US = 1000, MS = 1000 * US };

struct device {
    int64_t drift_ppm;
    uint64_t epoch;
    bool stamps_at_flush; /* its `queued` comes after the call */
    bool jumps;
};

struct truth {
    uint64_t call_begin, call_end;
    struct command_clock_times host;
};

static uint64_t below(uint64_t limit)
{
    return (uint64_t)lrand48() % limit;
}

static uint64_t on_device(const struct device *device, uint64_t host)
{
    return device->epoch + host + (uint64_t)((int64_t)host * device->drift_ppm / 1000000);
}

static void enqueue_burst(const struct device *device, struct truth *burst, size_t count,
                          uint64_t *now)
{
    uint64_t free_at = 0;
    for (struct truth *command = burst; command < burst + count; command++) {
        command->call_begin = *now;
        command->call_end = *now += US + below(5 * US);
        struct command_clock_times *host = &command->host;
        host->queued = device->stamps_at_flush ? *now + below(30 * US) : *now - below(US);
        host->submitted = host->queued + below(3 * US);
        host->started = max_u64(host->submitted + below(10 * US), free_at);
        free_at = host->ended = host->started + below(below(2) ? 20 * US : 2 * MS);
    }
    *now = free_at + US + below(30 * US);
}

/* Gives the worst error of a start, once the first few bursts are over. */
static uint64_t play(struct device device)
{
    struct device_clock clock = {0};
    uint64_t now = 1000 * (uint64_t)MS, worst = 0;
    for (int round = 0; round < BURSTS; round++, now += below(20 * MS)) {
        struct truth burst[MAX_BURST];
        size_t count = 1 + below(MAX_BURST);
        enqueue_burst(&device, burst, count, &now);
        if (device.jumps && round % 50 == 49)
            device.epoch += round % 100 == 49 ? 7000 * (uint64_t)MS : -(uint64_t)(500 * MS);

        uint64_t previous_end = 0;
        for (const struct truth *command = burst; command < burst + count; command++) {
            const struct command_clock_times *host = &command->host;
            struct command_clock_times raw = {
                on_device(&device, host->queued), on_device(&device, host->submitted),
                on_device(&device, host->started), on_device(&device, host->ended)};
            struct command_clock_times mapped = device_clock_map(
                &clock, raw,
                &(struct host_bounds){command->call_begin, command->call_end, previous_end, now});

            assert_in_range(mapped.queued, command->call_begin, mapped.submitted);
            assert_in_range(mapped.started, max_u64(mapped.submitted, previous_end), mapped.ended);
            assert_true(mapped.ended <= now);
            if (!device.drift_ppm)
                assert_int_equal(mapped.ended - mapped.started, raw.ended - raw.started);
            previous_end = mapped.ended;
            if (round > 10)
                worst = max_u64(worst, (uint64_t)llabs((int64_t)(mapped.started - host->started)));
        }
    }
    return worst;
}

static void the_hosts_own_clock_is_left_alone(void **state)
{
    (void)state;
    assert_int_equal(play((struct device){0}), 0);
}

static void any_epoch_and_drift_is_followed(void **state)
{
    (void)state;
    static const int64_t drifts[] = {0, 5, -5, 100, -100, 2000, -2000, 30000, -30000};
    for (long seed = 0; seed < 20; seed++) {
        for (size_t i = 0; i < ARRAY_LENGTH(drifts); i++) {
            srand48(seed);
            uint64_t epoch = seed % 2 ? (uint64_t)1 << 60 : -(uint64_t)(900 * MS);
            assert_in_range(play((struct device){drifts[i], .epoch = epoch}), 0, 30 * US);
        }
    }
}

static void odd_drivers_stay_within_bounds(void **state)
{
    (void)state;
    for (long seed = 0; seed < 20; seed++) {
        srand48(seed);
        assert_in_range(play((struct device){0, 12345, .jumps = true}), 0, 30 * US);
        assert_in_range(play((struct device){50, 12345678, .stamps_at_flush = true}), 0, 80 * US);
    }
}

static void missing_times_are_filled_in(void **state)
{
    (void)state;
    const struct host_bounds bounds = {1000, 2000, 0, 9000};
    const struct command_clock_times given[] = {
        {0}, {0, 0, 500, 700}, {300, 0, 0, 0}, {900, 100, 500, 400}, {1, 2, 3, UINT64_MAX / 4}};
    for (size_t i = 0; i < ARRAY_LENGTH(given); i++) {
        struct command_clock_times mapped =
            device_clock_map(&(struct device_clock){0}, given[i], &bounds);
        assert_in_range(mapped.submitted, mapped.queued, mapped.started);
        assert_in_range(mapped.ended, mapped.started, bounds.seen_ended);
        assert_true(mapped.queued >= bounds.call_begin);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_own_clock_is_left_alone),
        cmocka_unit_test(any_epoch_and_drift_is_followed),
        cmocka_unit_test(odd_drivers_stay_within_bounds),
        cmocka_unit_test(missing_times_are_filled_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
