#include "viewer-export/model/coverage.h"

#include <glib.h>
#include <stdbool.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void each_moment_counts_once(void **state)
{
    (void)state;
    enum { SPANS = 2000, STEP = 20, JITTER = 200, END = SPANS * STEP + 2 * JITTER };
    for (uint32_t seed = 1; seed <= 8; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree bool *covered = g_new0(bool, END);
        g_autofree struct coverage *coverage = NULL;
        uint64_t total = 0;
        for (int span = 0; span < SPANS; span++) {
            int begin = span * STEP + g_rand_int_range(random, 0, JITTER);
            int end = begin + g_rand_int_range(random, 0, span % 50 ? STEP : JITTER);
            uint64_t added = 0;
            for (int at = begin; at < end; covered[at++] = true)
                added += !covered[at];
            assert_int_equal(coverage_add(&coverage, (uint64_t)begin, (uint64_t)end), added);
            total += added;
        }
        assert_int_equal(coverage_add(&coverage, 0, END), END - total);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_moment_counts_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
