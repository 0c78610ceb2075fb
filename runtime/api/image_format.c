#include "runtime/api/image_format.h"

#include "runtime/api/image.h"

#include <CL/cl_half.h>
#include <math.h>
#include <string.h>

enum encoding {
    ENCODING_SNORM,
    ENCODING_UNORM,
    ENCODING_SIGNED,
    ENCODING_UNSIGNED,
    ENCODING_FLOAT
};

static const struct channel_type {
    cl_channel_type type;
    unsigned bytes;
    enum encoding encoding;
} channel_types[] = {
    {CL_SNORM_INT8, 1, ENCODING_SNORM},        {CL_SNORM_INT16, 2, ENCODING_SNORM},
    {CL_UNORM_INT8, 1, ENCODING_UNORM},        {CL_UNORM_INT16, 2, ENCODING_UNORM},
    {CL_SIGNED_INT8, 1, ENCODING_SIGNED},      {CL_SIGNED_INT16, 2, ENCODING_SIGNED},
    {CL_SIGNED_INT32, 4, ENCODING_SIGNED},     {CL_UNSIGNED_INT8, 1, ENCODING_UNSIGNED},
    {CL_UNSIGNED_INT16, 2, ENCODING_UNSIGNED}, {CL_UNSIGNED_INT32, 4, ENCODING_UNSIGNED},
    {CL_HALF_FLOAT, 2, ENCODING_FLOAT},        {CL_FLOAT, 4, ENCODING_FLOAT},
};

static const struct channel_order {
    cl_channel_order order;
    enum { TAKES_ALL, TAKES_BYTES, TAKES_REALS } takes; /* the types that OpenCL allows with it */
    unsigned channels;
    uint8_t components[4]; /* of a colour, in the order of the channels in memory */
} channel_orders[] = {
    {CL_R, TAKES_ALL, 1, {0}},
    {CL_A, TAKES_ALL, 1, {3}},
    {CL_RG, TAKES_ALL, 2, {0, 1}},
    {CL_RA, TAKES_ALL, 2, {0, 3}},
    {CL_RGBA, TAKES_ALL, 4, {0, 1, 2, 3}},
    {CL_BGRA, TAKES_BYTES, 4, {2, 1, 0, 3}},
    {CL_ARGB, TAKES_BYTES, 4, {3, 0, 1, 2}},
    {CL_INTENSITY, TAKES_REALS, 1, {0}},
    {CL_LUMINANCE, TAKES_REALS, 1, {0}},
};

static const struct channel_type *find_type(cl_channel_type type)
{
    for (size_t i = 0; i < ARRAY_LENGTH(channel_types); i++)
        if (channel_types[i].type == type)
            return &channel_types[i];
    return NULL;
}

static const struct channel_order *find_order(cl_channel_order order)
{
    for (size_t i = 0; i < ARRAY_LENGTH(channel_orders); i++)
        if (channel_orders[i].order == order)
            return &channel_orders[i];
    return NULL;
}

static bool order_takes(const struct channel_order *order, const struct channel_type *type)
{
    if (order->takes == TAKES_REALS)
        return type->encoding != ENCODING_SIGNED && type->encoding != ENCODING_UNSIGNED;
    return order->takes == TAKES_ALL || type->bytes == 1;
}

cl_int image_format_check(const cl_image_format *format)
{
    if (!format || format->image_channel_order < CL_R || format->image_channel_order > CL_ABGR ||
        format->image_channel_data_type < CL_SNORM_INT8 ||
        format->image_channel_data_type > CL_UNORM_INT_101010_2)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    const struct channel_order *order = find_order(format->image_channel_order);
    const struct channel_type *type = find_type(format->image_channel_data_type);
    return order && type && order_takes(order, type) ? CL_SUCCESS : CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

size_t image_format_pixel_bytes(cl_image_format format)
{
    return (size_t)find_order(format.image_channel_order)->channels *
           find_type(format.image_channel_data_type)->bytes;
}

/* To the nearest integer, ties to even, whatever rounding mode the program has set. */
static int32_t normalise(float value, float least, uint32_t scale)
{
    if (isnan(value))
        return 0;
    float scaled = (float)((double)fminf(fmaxf(value, least), 1) * scale);
    return (int32_t)roundevenf(scaled);
}

static uint32_t encode_channel(const struct channel_type *type, const void *component)
{
    union {
        float real;
        int32_t integer;
        uint32_t natural;
    } value;
    memcpy(&value, component, sizeof value);
    uint32_t most = UINT32_MAX >> (32 - 8 * type->bytes);
    int32_t most_signed = (int32_t)(most / 2), least_signed = -most_signed - 1;

    switch (type->encoding) {
    case ENCODING_SNORM:
        return normalise(value.real, (float)least_signed / (float)most_signed, most_signed);
    case ENCODING_UNORM:
        return normalise(value.real, 0, most);
    case ENCODING_SIGNED:
        if (value.integer > most_signed)
            return most_signed;
        return value.integer < least_signed ? least_signed : value.integer;
    case ENCODING_UNSIGNED:
        return min_u64(value.natural, most);
    default:
        return type->bytes == 2 ? cl_half_from_float(value.real, CL_HALF_RTE) : value.natural;
    }
}

void image_format_encode(cl_image_format format, const void *colour, void *pixel)
{
    const struct channel_order *order = find_order(format.image_channel_order);
    const struct channel_type *type = find_type(format.image_channel_data_type);
    for (size_t i = 0; i < order->channels; i++) {
        uint32_t bits = encode_channel(type, (const cl_uint *)colour + order->components[i]);
        memcpy((char *)pixel + i * type->bytes, &bits, type->bytes); /* little-endian */
    }
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type image_type, cl_uint num_entries,
                                  cl_image_format *image_formats, cl_uint *num_image_formats)
{
    if (!object_is(context, &context_type))
        return CL_INVALID_CONTEXT;
    if (!memory_flags_are_valid(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE) ||
        !image_type_is_valid(image_type) || (image_formats && num_entries == 0))
        return CL_INVALID_VALUE;

    bool offered = platform_get()->images;
    if (flags & CL_MEM_KERNEL_READ_AND_WRITE)
        offered = platform_offers("__opencl_c_read_write_images");
    cl_uint count = 0;
    for (size_t i = 0; offered && i < ARRAY_LENGTH(channel_orders); i++) {
        for (size_t j = 0; j < ARRAY_LENGTH(channel_types); j++) {
            if (!order_takes(&channel_orders[i], &channel_types[j]))
                continue;
            if (image_formats && count < num_entries)
                image_formats[count] =
                    (cl_image_format){channel_orders[i].order, channel_types[j].type};
            count++;
        }
    }
    if (num_image_formats)
        *num_image_formats = count;
    return CL_SUCCESS;
}
