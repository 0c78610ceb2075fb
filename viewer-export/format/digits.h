#pragma once

#include <stdint.h>

enum { MAX_DIGITS = 20 };

/* Writes at least `fewest` digits and no NUL, and returns their end. It is for code that runs for
 * every event, where printf would take most of the time. */
static inline char *write_digits(char *text, uint64_t number, unsigned base, int fewest)
{
    char digits[MAX_DIGITS];
    int count = 0;
    for (; number > 0 || count < fewest; number /= base)
        digits[count++] = "0123456789abcdef"[number % base];
    while (count > 0)
        *text++ = digits[--count];
    return text;
}
