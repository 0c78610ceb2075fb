#pragma once

#include "runtime/api/context.h"

struct _cl_sampler {
    struct object object;
    cl_context context;
    cl_bool normalised;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    cl_sampler_properties properties[7]; /* as given: each of the three keys at most once, then 0 */
    size_t property_count;
};

extern const struct object_type sampler_type;

/* As a kernel takes it: OpenCL C's CLK_* bits. */
uint64_t sampler_bits(cl_sampler sampler);
