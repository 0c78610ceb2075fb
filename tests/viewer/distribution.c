#include "viewer-export/model/distribution.h"

#include <math.h>
#include <stdlib.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void quantiles_of_many_values_are_within_the_stated_error(void **state)
{
    (void)state;
    enum { COUNT = 20001 };
    for (uint32_t seed = 1; seed <= 8; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree uint64_t *values = g_new(uint64_t, COUNT);
        struct distribution distribution = {0};
        for (size_t i = 0; i < COUNT; i++) {
            values[i] = (uint64_t)exp2(g_rand_double_range(random, 4, 6 + 5 * seed));
            distribution_add(&distribution, values[i], 1);
        }
        qsort(values, COUNT, sizeof *values, compare);
        for (size_t rank = 0; rank < COUNT; rank += 1000) {
            double found = distribution_quantile(&distribution, (double)rank / (COUNT - 1));
            assert_true(fabs(found / (double)values[rank] - 1) <= 0.004);
        }
        assert_int_equal(distribution.min, values[0]);
        assert_int_equal(distribution.max, values[COUNT - 1]);
        distribution_clear(&distribution);
    }
}

static void durations_added_together_weigh_as_many(void **state)
{
    (void)state;
    struct distribution distribution = {0};
    distribution_add(&distribution, 990, 99);
    distribution_add(&distribution, 1000, 1);
    assert_true(distribution_quantile(&distribution, 0.95) == 10);
    assert_true(fabs(distribution_deviation(&distribution) - 99) < 1e-9);
    uint64_t bins[3];
    distribution_histogram(&distribution, 0, 300, bins, 3);
    assert_memory_equal(bins, ((uint64_t[]){99, 0, 1}), sizeof bins);
    distribution_clear(&distribution);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_of_many_values_are_within_the_stated_error),
        cmocka_unit_test(durations_added_together_weigh_as_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
