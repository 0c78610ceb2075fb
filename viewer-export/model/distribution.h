/* Statistics of durations, in bounded memory. A zeroed one is empty. */
#pragma once

#include "viewer-export/model/series.h"

#include <glib.h>
#include <stdint.h>

struct distribution {
    uint64_t count, total, min, max;
    double mean, squared_deviations;
    GArray *values;         /* while there are few */
    GPtrArray *octaves;     /* afterwards */
    struct series in_order; /* if they were added by distribution_append */
};

struct weighted {
    double value;
    uint64_t weight;
};

void distribution_clear(struct distribution *distribution);

/* Adds `count` durations that took `total` together, each as their mean. */
void distribution_add(struct distribution *distribution, uint64_t total, uint64_t count);

/* Adds one duration, and keeps its place in the order. */
void distribution_append(struct distribution *distribution, uint64_t ns);

/* Gives struct weighted, in rising order. The caller drops the reference. */
GArray *distribution_sorted(const struct distribution *distribution);

/* Interpolates between the two nearest ranks. It is exact while the values are kept, and within
 * 0.4% beyond. NaN when empty. */
double distribution_quantile(const struct distribution *distribution, double share);

/* The sample standard deviation; NaN below two durations. */
double distribution_deviation(const struct distribution *distribution);

/* Counts the durations in bins of equal width from `low` to `high`. The outer bins take the rest.
 */
void distribution_histogram(const struct distribution *distribution, double low, double high,
                            uint64_t *bins, size_t bin_count);
