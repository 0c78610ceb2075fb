#include "runtime/api/storage.h"

#include "runtime/compiler/kernel_abi.h"
#include "support/macros.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    /* Buffers that all began on a huge page would compete for the same cache sets whenever a kernel
     * walks through several in step, so each begins a different distance into its mapping. */
    STAGGER_STEP = 4096 + 5 * KERNEL_ALIGNMENT,
    STAGGER_COUNT = 16,
};

static size_t mapping_bytes(size_t size)
{
    return round_up(size + STAGGER_STEP * STAGGER_COUNT, 1 << 16);
}

static char *map_huge_pages(size_t bytes)
{
    char *area =
        mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)area % HUGE_PAGE;
    if (before)
        munmap(area, before);
    munmap(area + before + bytes, HUGE_PAGE - before);
    madvise(area + before, bytes, MADV_HUGEPAGE);
    return area + before;
}

void *storage_allocate(size_t size)
{
    static atomic_uint count;
    if (size < HUGE_PAGE)
        return aligned_alloc(KERNEL_ALIGNMENT, round_up(size, KERNEL_ALIGNMENT));
    char *mapping = map_huge_pages(mapping_bytes(size));
    return mapping ? mapping + count++ % STAGGER_COUNT * STAGGER_STEP : NULL;
}

void storage_free(void *data, size_t size)
{
    if (size < HUGE_PAGE)
        free(data);
    else
        munmap((char *)data - (uintptr_t)data % HUGE_PAGE, mapping_bytes(size));
}
