/* Durations in the order in which they came, in bounded memory, so that those of two runs can be
 * paired. A zeroed one is empty. */
#pragma once

#include <stdint.h>

/* Each batch is the sum of 2^shift consecutive durations; the last may hold fewer. Two series of
 * one count have the same batches. */
struct series {
    uint64_t count;
    double *batches;
    unsigned length, shift;
};

void series_add(struct series *series, uint64_t ns);
void series_clear(struct series *series);
