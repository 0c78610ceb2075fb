#include "runtime/api/sampler.h"

#include "runtime/api/query.h"

#include <stdlib.h>
#include <string.h>

static void sampler_destroy(struct object *object)
{
    object_drop(((cl_sampler)object)->context);
    free(object);
}

const struct object_type sampler_type = {sampler_destroy, CL_INVALID_SAMPLER};

/* The CLK_ADDRESS_* values are 0, 2, 4, 6 and 8, in the order of the host's. */
uint64_t sampler_bits(cl_sampler sampler)
{
    enum { CLK_FILTER_NEAREST = 0x10, CLK_FILTER_LINEAR = 0x20 };
    return sampler->normalised | (sampler->addressing - CL_ADDRESS_NONE) << 1 |
           (sampler->filter == CL_FILTER_LINEAR ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
                           cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
                           cl_int *errcode_ret)
{
    if (!object_is(context, &context_type))
        return refused(CL_INVALID_CONTEXT, errcode_ret);
    if (!platform_get()->images)
        return refused(CL_INVALID_OPERATION, errcode_ret);
    if (normalized_coords > CL_TRUE || addressing_mode < CL_ADDRESS_NONE ||
        addressing_mode > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter_mode != CL_FILTER_NEAREST && filter_mode != CL_FILTER_LINEAR))
        return refused(CL_INVALID_VALUE, errcode_ret);

    cl_sampler sampler = object_create(&sampler_type, sizeof *sampler);
    if (!sampler)
        return refused(CL_OUT_OF_HOST_MEMORY, errcode_ret);
    object_hold(context);
    sampler->context = context;
    sampler->normalised = normalized_coords;
    sampler->addressing = addressing_mode;
    sampler->filter = filter_mode;
    return created(sampler, errcode_ret);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *sampler_properties,
                                         cl_int *errcode_ret)
{
    /* In the order of their keys. */
    cl_uint values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    bool given[ARRAY_LENGTH(values)] = {false};
    size_t count = 0;
    for (; sampler_properties && sampler_properties[count]; count += 2) {
        cl_sampler_properties index = sampler_properties[count] - CL_SAMPLER_NORMALIZED_COORDS;
        if (index >= ARRAY_LENGTH(values) || given[index])
            return refused(CL_INVALID_VALUE, errcode_ret);
        given[index] = true;
        values[index] = (cl_uint)min_u64(sampler_properties[count + 1], CL_UINT_MAX);
    }

    cl_sampler sampler = clCreateSampler(context, values[0], values[1], values[2], errcode_ret);
    if (sampler && sampler_properties) {
        sampler->property_count = count + 1;
        memcpy(sampler->properties, sampler_properties, (count + 1) * sizeof *sampler_properties);
    }
    return sampler;
}

cl_int clRetainSampler(cl_sampler sampler)
{
    return object_retain(sampler, &sampler_type);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
    return object_release(sampler, &sampler_type);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    if (!object_is(sampler, &sampler_type))
        return CL_INVALID_SAMPLER;
    const struct query *query =
        &(struct query){param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_reference_count(sampler));
    case CL_SAMPLER_CONTEXT:
        return ANSWER(query, cl_context, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return ANSWER(query, cl_bool, sampler->normalised);
    case CL_SAMPLER_ADDRESSING_MODE:
        return ANSWER(query, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE:
        return ANSWER(query, cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES:
        return answer_bytes(query, sampler->properties,
                            sampler->property_count * sizeof *sampler->properties);
    default:
        return CL_INVALID_VALUE;
    }
}
