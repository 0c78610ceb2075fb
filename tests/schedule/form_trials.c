/* The choice between a kernel's vector and scalar code, on imaginary launches. */
#include "runtime/devices/form_trials.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { ITEMS = 64, GRAIN = 2 };

/* Runs launches whose groups take these ticks in each form, and returns the time over the best. */
static double slowdown(struct form_trials *trials, uint64_t launches, uint64_t groups,
                       uint64_t vector_ticks, uint64_t scalar_ticks)
{
    uint64_t total = 0;
    for (uint64_t launch = 0; launch < launches; launch++) {
        for (uint64_t left = groups; left;) {
            struct form_piece piece = form_trials_next(trials, left, ITEMS, GRAIN, 1);
            assert_true(piece.groups == left || (piece.groups < left && piece.groups % GRAIN == 0));
            uint64_t ticks = piece.groups * (piece.is_scalar ? scalar_ticks : vector_ticks);
            form_trials_learn(trials, piece, ITEMS, ticks);
            total += ticks;
            left -= piece.groups;
        }
    }
    return (double)total / (double)(launches * groups *
                                    (vector_ticks < scalar_ticks ? vector_ticks : scalar_ticks));
}

static void trials_cost_little_where_vectors_win(void **state)
{
    (void)state;
    for (uint64_t groups = 1; groups <= 100000; groups *= 10)
        assert_true(slowdown(&(struct form_trials){0}, 1000000 / groups, groups, 500, 8000) < 1.02);
}

static void scalar_code_takes_over_where_it_wins(void **state)
{
    (void)state;
    for (uint64_t groups = 1; groups <= 100000; groups *= 10) {
        assert_true(slowdown(&(struct form_trials){0}, 1000000 / groups, groups, 5000, 500) < 1.03);
        assert_true(slowdown(&(struct form_trials){0}, 1000000 / groups, groups, 700, 500) < 1.03);
    }
}

static void the_choice_follows_the_data(void **state)
{
    (void)state;
    struct form_trials trials = {0};
    slowdown(&trials, 10, 10000, 5000, 500);
    assert_true(trials.prefers_scalar);
    slowdown(&trials, 10, 10000, 500, 5000);
    assert_false(trials.prefers_scalar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trials_cost_little_where_vectors_win),
        cmocka_unit_test(scalar_code_takes_over_where_it_wins),
        cmocka_unit_test(the_choice_follows_the_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
