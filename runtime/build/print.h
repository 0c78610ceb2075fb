/* The host's half of a kernel's printf. */
#pragma once

#include <stdint.h>

/* For struct kernel_launch. One call's output is never mixed with another's. */
int kernel_print(const char *format, const void *values, uint64_t size);

/* Called when a launch that may have printed is over. */
void kernel_print_flush(void);
