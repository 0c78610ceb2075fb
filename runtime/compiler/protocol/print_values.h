/* What a kernel's printf hands to the host. */
#pragma once

#include <stdint.h>

/* A call's values are packed in 64-bit words: for each argument a header, then a word for each of
 * its lanes, which holds a sign-extended integer, a double or an address. */
enum print_kind { PRINT_INTEGER, PRINT_REAL, PRINT_POINTER };

static inline uint64_t print_header(enum print_kind kind, unsigned lanes)
{
    return (uint64_t)kind << 32 | lanes;
}
