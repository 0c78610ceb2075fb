/* Statistics of durations, in bounded memory. A zeroed one is empty. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct distribution {
    uint64_t count, total, min, max;
    double mean, squared_deviations;
    GArray *values;     /* while there are few */
    GPtrArray *octaves; /* afterwards */
};

void distribution_clear(struct distribution *distribution);

/* Adds `count` durations that took `total` together, each as their mean. */
void distribution_add(struct distribution *distribution, uint64_t total, uint64_t count);

/* Interpolates between the two nearest ranks. It is exact while the values are kept, and within
 * 0.4% beyond. NaN when empty. */
double distribution_quantile(const struct distribution *distribution, double share);

/* The sample standard deviation; NaN below two durations. */
double distribution_deviation(const struct distribution *distribution);

/* Counts the durations in bins of equal width from `low` to `high`. The outer bins take the rest.
 */
void distribution_histogram(const struct distribution *distribution, double low, double high,
                            uint64_t *bins, size_t bin_count);
