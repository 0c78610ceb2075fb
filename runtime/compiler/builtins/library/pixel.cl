/* Pixel formats. Every branch here depends on the format alone, so all work-items take it together.
 * "Stored" channels are in the order of memory, and a "colour" is in the order r, g, b, a. */

struct format {
    uint order, type, bytes;
};

HELPER bool is_signed(struct format format)
{
    return format.type == CLK_SNORM_INT8 || format.type == CLK_SNORM_INT16 ||
           (format.type >= CLK_SIGNED_INT8 && format.type <= CLK_SIGNED_INT32);
}

HELPER uint channel_bits(struct format format)
{
    switch (format.type) {
    case CLK_SNORM_INT8:
    case CLK_UNORM_INT8:
    case CLK_SIGNED_INT8:
    case CLK_UNSIGNED_INT8:
        return 8;
    case CLK_SIGNED_INT32:
    case CLK_UNSIGNED_INT32:
    case CLK_FLOAT:
        return 32;
    default:
        return 16;
    }
}

/* Of a channel that holds an integer. */
HELPER uint largest_value(struct format format)
{
    return UINT_MAX >> (32 - channel_bits(format) + is_signed(format));
}

HELPER uint4 load_words(const global void *slice, int index, uint bytes)
{
    const global uint *words = slice;
    switch (bytes) {
    case 1:
        return (uint4)(((const global uchar *)slice)[index], 0, 0, 0);
    case 2:
        return (uint4)(((const global ushort *)slice)[index], 0, 0, 0);
    case 4:
        return (uint4)(words[index], 0, 0, 0);
    case 8:
        words += 2 * (long)index;
        return (uint4)(words[0], words[1], 0, 0);
    default:
        words += 4 * (long)index;
        return (uint4)(words[0], words[1], words[2], words[3]);
    }
}

HELPER void store_words(global void *slice, int index, uint bytes, uint4 pixel)
{
    /* A program's own memory may be aligned for a channel and no more. */
    typedef uint2 __attribute__((aligned(2))) two_words;
    typedef uint4 __attribute__((aligned(4))) four_words;
    if (bytes == 1)
        ((global uchar *)slice)[index] = pixel.x;
    else if (bytes == 2)
        ((global ushort *)slice)[index] = pixel.x;
    else if (bytes == 4)
        ((global uint *)slice)[index] = pixel.x;
    else if (bytes == 8)
        ((global two_words *)slice)[index] = pixel.xy;
    else
        ((global four_words *)slice)[index] = pixel;
}

/* Extends each channel to 32 bits. */
HELPER uint4 unpack_channels(uint4 words, struct format format)
{
    uint bits = channel_bits(format);
    if (bits == 32)
        return words;
    uint4 raised =
        bits == 8 ? words.xxxx << (uint4)(24, 16, 8, 0) : words.xxyy << (uint4)(16, 0, 16, 0);
    return is_signed(format) ? AS(uint4, AS(int4, raised) >> (32 - bits)) : raised >> (32 - bits);
}

HELPER uint4 pack_channels(uint4 stored, struct format format)
{
    uint bits = channel_bits(format);
    if (bits == 32)
        return stored;
    stored &= (1u << bits) - 1;
    uint2 pairs = stored.even | stored.odd << bits;
    return (uint4)(bits == 8 ? pairs.x | pairs.y << 16 : pairs.x, pairs.y, 0, 0);
}

#define EACH_CHANNEL(type, function, v) \
    (type)(function(v.x), function(v.y), function(v.z), function(v.w))

HELPER float4 channels_to_reals(uint4 stored, struct format format)
{
    if (format.type == CLK_FLOAT)
        return AS(float4, stored);
    if (format.type == CLK_HALF_FLOAT)
        return EACH_CHANNEL(float4, __clscope_half_to_float, stored);
    /* For all four normalised types, the largest value times its reciprocal is exactly 1. */
    float4 reals =
        __builtin_convertvector(AS(int4, stored), float4) * (1.0f / largest_value(format));
    return __builtin_elementwise_max(reals, (float4)-1);
}

HELPER uint4 reals_to_channels(float4 reals, struct format format)
{
    if (format.type == CLK_FLOAT)
        return AS(uint4, reals);
    if (format.type == CLK_HALF_FLOAT)
        return EACH_CHANNEL(uint4, __clscope_float_to_half, reals);
    float lowest = is_signed(format) ? -1 : 0;
    reals = reals == reals ? reals : 0;
    reals = reals > lowest ? reals : lowest;
    reals = reals < 1 ? reals : 1;
    reals = __builtin_elementwise_rint(reals * (float)largest_value(format));
    return AS(uint4, __builtin_convertvector(reals, int4));
}

HELPER uint4 integers_to_channels(uint4 integers, struct format format)
{
    uint4 largest = largest_value(format);
    if (!is_signed(format))
        return __builtin_elementwise_min(integers, largest);
    int4 raised = __builtin_elementwise_max(AS(int4, integers), AS(int4, ~largest));
    return AS(uint4, __builtin_elementwise_min(raised, AS(int4, largest)));
}

/* Channels that the format lacks are loaded as 0. `one` is the alpha of an opaque colour. */
HELPER uint4 stored_to_colour(uint4 stored, struct format format, uint one)
{
    switch (format.order) {
    case CLK_RGBA:
        return stored;
    case CLK_BGRA:
        return stored.zyxw;
    case CLK_ARGB:
        return stored.yzwx;
    case CLK_A:
        return stored.wzyx;
    case CLK_RA:
        return stored.xzwy;
    case CLK_INTENSITY:
        return stored.xxxx;
    case CLK_LUMINANCE:
        return (uint4)(stored.xxx, one);
    default:
        return (uint4)(stored.xyz, one);
    }
}

HELPER uint4 colour_to_stored(uint4 colour, struct format format)
{
    switch (format.order) {
    case CLK_BGRA:
        return colour.zyxw;
    case CLK_ARGB:
    case CLK_A:
        return colour.wxyz;
    case CLK_RA:
        return colour.xwzw;
    default:
        return colour;
    }
}
