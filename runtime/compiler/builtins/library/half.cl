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

/* Scaling by this takes a half's exponent to a float's, and normalises its denormals. */
#define BIAS_DIFFERENCE 0x1p112f

float __clscope_half_to_float(ushort bits)
{
    uint magnitude = (bits & 0x7fff) << 13;
    uint finite = AS(uint, AS(float, magnitude) * BIAS_DIFFERENCE);
    uint special = magnitude | 0x7f800000;
    return AS(float, (uint)(bits & 0x8000) << 16 | ((bits & 0x7c00) == 0x7c00 ? special : finite));
}

ushort __clscope_float_to_half(float x)
{
    uint magnitude = AS(uint, fabs(x));
    /* The sum's last bit is worth the least denormal, so the addition does the rounding. */
    uint denormal = AS(uint, fabs(x) + 0.5f) - AS(uint, 0.5f);
    uint normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    uint bits = fabs(x) < 0x1p-14f ? denormal : min(normal, 0x7c00u);
    return (AS(uint, x) >> 16 & 0x8000) | (isnan(x) ? 0x7e00 : bits);
}

#endif
