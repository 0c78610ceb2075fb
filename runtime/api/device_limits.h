/* The device's limits that are both reported and enforced. */
#pragma once

#include "runtime/devices/driver.h"
#include "support/device_type.h"
#include "support/macros.h"

enum {
    IMAGE_MAX_2D_SIZE = 16384,
    IMAGE_MAX_3D_SIZE = 2048,
    IMAGE_MAX_ARRAY_SIZE = 2048,
    IMAGE_MAX_BUFFER_PIXELS = 1 << 27,
};

/* What differs between the types of device that the runtime can present. */
struct device_model {
    cl_device_type type;
    size_t max_group_size;
    cl_device_local_mem_type local_memory_type;
    /* Programs size their tiles by these two. A launch that needs more runs all the same. */
    cl_ulong local_bytes, constant_bytes;
};

static inline const struct device_model *device_model(void)
{
    /* A CPU's sizes name what stays in a core's cache. */
    static const struct device_model cpu = {CL_DEVICE_TYPE_CPU, KERNEL_MAX_LOCAL_SIZE, CL_GLOBAL,
                                            512 << 10, 1 << 20};
    static const struct device_model gpu = {CL_DEVICE_TYPE_GPU, 1024, CL_LOCAL, 64 << 10, 64 << 10};
    return device_type_is_gpu() ? &gpu : &cpu;
}

#define QUEUE_PROPERTIES_OFFERED \
    (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

static inline uint64_t max_allocation_bytes(void)
{
    return processor_describe()->memory_bytes / 2 / KERNEL_ALIGNMENT * KERNEL_ALIGNMENT;
}
