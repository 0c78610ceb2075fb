/* The device's limits that are both reported and enforced. */
#pragma once

#include "runtime/devices/driver.h"
#include "support/macros.h"

enum {
    IMAGE_MAX_2D_SIZE = 16384,
    IMAGE_MAX_3D_SIZE = 2048,
    IMAGE_MAX_ARRAY_SIZE = 2048,
    IMAGE_MAX_BUFFER_PIXELS = 1 << 27,
};

#define QUEUE_PROPERTIES_OFFERED \
    (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

static inline uint64_t max_allocation_bytes(void)
{
    return processor_describe()->memory_bytes / 2 / KERNEL_ALIGNMENT * KERNEL_ALIGNMENT;
}
