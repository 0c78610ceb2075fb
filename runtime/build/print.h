/* The host's half of a kernel's printf. */
#pragma once

#include <stdint.h>

/* A call's values are packed in 64-bit words: for each argument a header, then a word for each of
 * its lanes, which holds a sign-extended integer, a double or an address. */
enum print_kind { PRINT_INTEGER, PRINT_REAL, PRINT_POINTER };

static inline uint64_t print_header(enum print_kind kind, unsigned lanes)
{
    return (uint64_t)kind << 32 | lanes;
}

/* For struct kernel_launch. One call's output is never mixed with another's. Returns -1, having
 * printed what came before, at a conversion that is malformed or does not suit its argument. */
int kernel_print(const char *format, const void *values, uint64_t size);

/* Called when a launch that may have printed is over. */
void kernel_print_flush(void);
