/* The memory behind buffers, images and shared allocations. */
#pragma once

#include <stddef.h>

enum storage_use {
    STORAGE_LASTING,       /* it starts with the program's data */
    STORAGE_MAY_BE_SCRATCH /* it may be touched only once or twice */
};

/* Aligned to KERNEL_ALIGNMENT, and not cleared. Returns NULL when the system refuses. */
void *storage_allocate(size_t size, enum storage_use use);

/* `size` is the one that was allocated. */
void storage_free(void *data, size_t size);

/* Gives the system back the freed memory that was kept for reuse. */
void storage_release_spares(void);
