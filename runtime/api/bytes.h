/* Copying and filling runs of bytes as fast as memory allows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_PATTERN_BYTES = 128 };

/* `streams` says that the run is part of a transfer too large for the caches, so that its stores
 * may bypass them. The C library would decide that by the size of one part. */

void bytes_copy(char *destination, const char *source, size_t size, bool streams);

/* `pattern_bytes` is a power of two. */
void bytes_fill(char *destination, size_t size, const char *pattern, size_t pattern_bytes,
                bool streams);
