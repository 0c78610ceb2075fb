/* The memory behind buffers, images and shared allocations. */
#pragma once

#include <stddef.h>

/* Aligned to KERNEL_ALIGNMENT, and not cleared. Returns NULL when the system refuses. */
void *storage_allocate(size_t size);

/* `size` is the one that was allocated. */
void storage_free(void *data, size_t size);

/* Gives the system back the freed memory that was kept for reuse. */
void storage_release_spares(void);
