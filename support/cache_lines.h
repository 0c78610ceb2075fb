#pragma once

#include "support/macros.h"

#include <stdlib.h>
#include <string.h>

/* Zeroed memory that shares no cache line with other data, or NULL. Free it with free(). */
static inline void *allocate_cache_lines(size_t size)
{
    size = round_up(size, CACHE_LINE);
    void *memory = aligned_alloc(CACHE_LINE, size);
    return memory ? memset(memory, 0, size) : NULL;
}
