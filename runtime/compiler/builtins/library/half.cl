/* Conversions between floats and the bits of halves. */

#if HAS_FMA

float __clscope_half_to_float(ushort bits)
{
    return AS(half, bits);
}

ushort __clscope_float_to_half(float x)
{
    return AS(ushort, (half)x);
}

#else

/* The difference between the two biases, in the place of a float's exponent. */
#define REBIAS (112 << 23)

/* These pass through no denormal float, which a kernel may have asked to flush. */
float __clscope_half_to_float(ushort bits)
{
    uint magnitude = bits & 0x7fff;
    uint normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * REBIAS : REBIAS);
    uint denormal = AS(uint, (int)magnitude * 0x1p-24f);
    return AS(float, (uint)(bits & 0x8000) << 16 | (magnitude < 0x400 ? denormal : normal));
}

ushort __clscope_float_to_half(float x)
{
    uint magnitude = AS(uint, fabs(x));
    /* The sum's last bit is worth the least denormal, so the addition does the rounding. */
    uint denormal = AS(uint, fabs(x) + 0.5f) - AS(uint, 0.5f);
    uint normal = (magnitude - REBIAS + 0xfff + (magnitude >> 13 & 1)) >> 13;
    uint bits = fabs(x) < 0x1p-14f ? denormal : min(normal, 0x7c00u);
    return (AS(uint, x) >> 16 & 0x8000) | (isnan(x) ? 0x7e00 : bits);
}

#endif
