/* Addressing and filtering. The dimensions, `reals` and most samplers are constants at each call,
 * so little of this is left once it is inlined. */
#include "pixel.cl"

/* The first `dimensions` axes are sampled. Any other has a size of 1, or holds layers. */
struct box {
    global char *data;
    ulong row_pitch, slice_pitch;
    int3 size;
    int dimensions;
    struct format format;
};

#define BOX_PARAMETERS                                                                            \
    global char *data, ulong row_pitch, ulong slice_pitch, int3 size, int dimensions, uint order, \
        uint type, uint pixel_bytes
#define BOX                                             \
    {                                                   \
        data, row_pitch, slice_pitch, size, dimensions, \
        {                                               \
            order, type, pixel_bytes                    \
        }                                               \
    }

#define ADDRESS_MODE(sampler) ((sampler) & 0xe)

HELPER int3 sampled_axes(struct box box)
{
    return (int3)(0, 1, 2) < box.dimensions;
}

/* No position, however wild, reaches outside the image. */
HELPER int3 nearest_inside(struct box box, int3 position)
{
    return __builtin_elementwise_max(__builtin_elementwise_min(position, box.size - 1), (int3)0);
}

HELPER bool any_axis(int3 holds)
{
    return (holds.x | holds.y | holds.z) != 0;
}

HELPER global void *slice_at(struct box box, int3 position)
{
    return box.data + position.z * box.slice_pitch;
}

/* In 32 bits, for the quickest gathers; the runtime makes no larger slice. */
HELPER int index_in_slice(struct box box, int3 position)
{
    return position.y * (int)(box.row_pitch >> __builtin_ctz(box.format.bytes)) + position.x;
}

/* The border's colour is that of a pixel whose stored channels are all 0. */
HELPER uint4 load_pixel(struct box box, int3 position, uint sampler, bool reals)
{
    int3 inside = nearest_inside(box, position);
    uint4 words = load_words(slice_at(box, inside), index_in_slice(box, inside), box.format.bytes);
    if (ADDRESS_MODE(sampler) == CLK_ADDRESS_CLAMP)
        words = any_axis((inside != position) & sampled_axes(box)) ? (uint4)0 : words;
    uint4 stored = unpack_channels(words, box.format);
    return reals ? AS(uint4, channels_to_reals(stored, box.format)) : stored;
}

HELPER uint4 finish_read(struct box box, uint4 stored, bool reals)
{
    return stored_to_colour(stored, box.format, reals ? AS(uint, 1.0f) : 1);
}

uint4 __clscope_read_image(BOX_PARAMETERS, int reals, int3 position, uint sampler)
{
    struct box box = BOX;
    return finish_read(box, load_pixel(box, position, sampler, reals), reals);
}

HELPER float3 to_pixels(float3 position, float3 size, uint sampler)
{
    if (ADDRESS_MODE(sampler) == CLK_ADDRESS_REPEAT)
        position -= __builtin_elementwise_floor(position);
    if (ADDRESS_MODE(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        position =
            __builtin_elementwise_abs(position - 2 * __builtin_elementwise_rint(position / 2));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? position * size : position;
}

HELPER int3 wrap(struct box box, int3 position, uint sampler)
{
    if (ADDRESS_MODE(sampler) != CLK_ADDRESS_REPEAT)
        return position;
    int3 turn = (box.size & (position < 0)) - (box.size & (position >= box.size));
    return position + (turn & sampled_axes(box));
}

HELPER float4 interpolate(struct box box, int3 first, float3 fraction, uint sampler)
{
    float4 sum = 0;
#pragma nounroll
    for (int corner = 0; corner < 1 << box.dimensions; corner++) {
        int3 step = (int3)corner >> (int3)(0, 1, 2) & 1 & sampled_axes(box);
        float3 weights = sampled_axes(box) ? (step != 0 ? fraction : 1 - fraction) : 1;
        uint4 pixel = load_pixel(box, wrap(box, first + step, sampler), sampler, true);
        sum += weights.x * weights.y * weights.z * AS(float4, pixel);
    }
    return sum;
}

uint4 __clscope_sample_image(BOX_PARAMETERS, int reals, float3 position, uint sampler)
{
    struct box box = BOX;
    bool linear = reals && sampler & CLK_FILTER_LINEAR;
    float3 pixels = to_pixels(position, __builtin_convertvector(size, float3), sampler);
    pixels -= linear ? 0.5f : 0;
    pixels = sampled_axes(box) ? pixels : __builtin_elementwise_rint(position);
    /* Keeps the conversion to int defined, for NaN too. */
    pixels = pixels > -2 ? pixels : -2;
    pixels = pixels < 0x1p30f ? pixels : 0x1p30f;
    float3 whole = __builtin_elementwise_floor(pixels);
    int3 first = __builtin_convertvector(whole, int3);
    uint4 stored = linear ? AS(uint4, interpolate(box, first, pixels - whole, sampler))
                          : load_pixel(box, wrap(box, first, sampler), sampler, reals);
    return finish_read(box, stored, reals);
}

void __clscope_write_image(BOX_PARAMETERS, int reals, int3 position, uint4 colour)
{
    struct box box = BOX;
    if (any_axis(AS(uint3, position) >= AS(uint3, size)))
        return;
    uint4 stored = colour_to_stored(colour, box.format);
    stored = reals ? reals_to_channels(AS(float4, stored), box.format)
                   : integers_to_channels(stored, box.format);
    store_words(slice_at(box, position), index_in_slice(box, position), pixel_bytes,
                pack_channels(stored, box.format));
}
