/* How far chance alone could move the difference between two runs' total times. */
#pragma once

#include "viewer-export/model/distribution.h"

/* A zeroed one holds nothing. */
struct noise {
    double variance; /* of the difference */
    uint64_t degrees_of_freedom;
};

/* Adds launches or transfers of one size. Either side may be NULL. */
void noise_add(struct noise *noise, const struct distribution *before,
               const struct distribution *after);

/* The half-width of the 95% interval, in nanoseconds. NaN when nothing was repeated. */
double noise_ns(const struct noise *noise);
