/* Where the compiler could not tell whether vector code beats scalar code, a kernel has both. Now
 * and then a few groups run in the form that is not preferred, and the faster form wins. Workers
 * share the figures without a lock, since a stale one only costs time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts as all zeros. */
struct form_trials {
    _Atomic bool prefers_scalar;
    _Atomic bool is_fresh;    /* the preferred form has run since the last trial */
    _Atomic float item_ticks; /* a work-item's time when it last did */
    _Atomic float ticks_run;  /* in all */
    _Atomic float debt;     /* ticks that trials have lost, and the preferred form must earn back */
    _Atomic float evidence; /* for the other form: a fading sum of logarithms of its speed-ups */
};

/* Consecutive groups that run in one form. */
struct form_piece {
    uint64_t groups;
    bool is_scalar, is_trial;
};

/* Takes the next piece from `groups` that have `group_items` work-items each. Unless it takes them
 * all, it takes a multiple of `grain`. */
struct form_piece form_trials_next(struct form_trials *trials, uint64_t groups,
                                   uint64_t group_items, uint64_t grain, double ticks_per_ns);

void form_trials_learn(struct form_trials *trials, struct form_piece piece, uint64_t group_items,
                       uint64_t ticks);
