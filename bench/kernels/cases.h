/* The launches that are timed. */
#pragma once

#include <stddef.h>

enum { MAX_ARGUMENTS = 10 };

struct argument {
    enum {
        ARGUMENT_NONE,
        ARGUMENT_INT,
        ARGUMENT_FLOAT,
        ARGUMENT_LOCAL,   /* `count` bytes */
        ARGUMENT_FLOATS,  /* random, from 0 to 1 */
        ARGUMENT_DOUBLES, /* likewise */
        ARGUMENT_HALVES,  /* random, from 1/8 to 2 */
        ARGUMENT_WORDS,   /* random, below `value` unless that is 0 */
        ARGUMENT_OFFSETS, /* rising from 0 by random steps of `value` on average */
        ARGUMENT_IMAGE,   /* RGBA bytes, `count` pixels each way */
    } kind;
    size_t count;
    double value;
    int is_result;
};

struct kernel_case {
    const char *name;
    const char *file;
    const char *kernel;
    size_t global[3]; /* unused dimensions are 0 */
    size_t local[3];  /* zeros leave the choice to the driver */
    struct argument arguments[MAX_ARGUMENTS];
};

extern const struct kernel_case kernel_cases[];
extern const size_t kernel_case_count;
