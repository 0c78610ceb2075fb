/* Times our runtime in turns with the drivers whose .icd files CLSCOPE_BENCH_PEERS lists, parted by
 * colons. */
#pragma once

#include <stddef.h>

struct figure {
    const char *name;
    double target; /* how many times as fast as the faster peer we mean to be */
};

/* Calls `measure` once a round for each driver, in a new process where that driver is the only
 * platform, to give a time in seconds for each figure. Then prints each driver's medians, and our
 * speed-up over the faster peer. The calling process must not have used OpenCL. */
void peers_compare(const struct figure *figures, size_t count, unsigned rounds,
                   void (*measure)(double *seconds));

/* Sorts the values. */
double median(double *values, size_t count);
