#include "viewer-export/model/coverage.h"

#include "support/macros.h"

#include <glib.h>

enum { MAX_STRETCHES = 128 };

/* Only the oldest, which stands for many, has gaps in it. */
struct stretch {
    uint64_t begin, end, covered;
};

struct coverage {
    unsigned count;
    struct stretch stretches[MAX_STRETCHES]; /* apart, and in the order of time */
};

/* Puts one stretch in the place of those from `first` up to `end`, which may be none. */
static void replace(struct coverage *coverage, unsigned first, unsigned end, struct stretch stretch)
{
    struct stretch *stretches = coverage->stretches;
    memmove(stretches + first + 1, stretches + end, (coverage->count - end) * sizeof stretch);
    stretches[first] = stretch;
    coverage->count = first + 1 + coverage->count - end;
}

static void join_older_half(struct coverage *coverage)
{
    struct stretch joined = {.begin = coverage->stretches[0].begin};
    for (unsigned i = 0; i < MAX_STRETCHES / 2; i++) {
        joined.end = coverage->stretches[i].end;
        joined.covered += coverage->stretches[i].covered;
    }
    replace(coverage, 0, MAX_STRETCHES / 2, joined);
}

static uint64_t covered_within(const struct stretch *stretch, uint64_t begin, uint64_t end)
{
    uint64_t overlap = min_u64(end, stretch->end) - max_u64(begin, stretch->begin);
    return (uint64_t)((unsigned __int128)overlap * stretch->covered /
                      (stretch->end - stretch->begin));
}

uint64_t coverage_add(struct coverage **coverage, uint64_t begin, uint64_t end)
{
    if (end <= begin)
        return 0;
    if (!*coverage)
        *coverage = g_new0(struct coverage, 1);
    if ((*coverage)->count == MAX_STRETCHES)
        join_older_half(*coverage);

    const struct stretch *stretches = (*coverage)->stretches;
    unsigned later = (*coverage)->count;
    while (later > 0 && stretches[later - 1].begin > end)
        later--;
    struct stretch joined = {begin, end, 0};
    uint64_t added = end - begin;
    unsigned first = later;
    while (first > 0 && stretches[first - 1].end >= begin) {
        const struct stretch *touched = &stretches[--first];
        added -= covered_within(touched, begin, end);
        joined.begin = min_u64(joined.begin, touched->begin);
        joined.end = max_u64(joined.end, touched->end);
        joined.covered += touched->covered;
    }
    joined.covered += added;
    replace(*coverage, first, later, joined);
    return added;
}
