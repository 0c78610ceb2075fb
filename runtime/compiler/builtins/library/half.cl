/* Conversions between floats and the bits of halves, and the functions of halves that differ from
 * those of floats. */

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

/* A function named for_half_NAME stands in for NAME. It gets halves as floats, and its result is
 * rounded to a half. */

/* The product is exact. The sum is rounded to odd, so that rounding it again does no harm. */
BUILTIN float for_half_fma(float a, float b, float c)
{
    float product = a * b, sum = product + c, share = sum - product;
    float error = (product - (sum - share)) + (c - share);
    int truncated = AS(int, sum) + ((AS(int, sum) ^ AS(int, error)) >> 31);
    return islessgreater(error, 0) ? AS(float, truncated | 1) : sum;
}

BUILTIN float for_half_fract(float x, float *whole)
{
    *whole = floor(x);
    float rest = min(x - *whole, 0x1.ffcp-1f);
    return (x == 0) | isinf(x) ? copysign(0, x) : rest;
}

BUILTIN int for_half_isnormal(float x)
{
    return (fabs(x) >= 0x1p-14f) & isfinite(x);
}

BUILTIN float for_half_nextafter(float x, float y)
{
    ushort bits = __clscope_float_to_half(x) + ((x < y) == (x > 0) ? 1 : -1);
    float next = x == 0 ? copysign(0x1p-24f, y) : __clscope_half_to_float(bits);
    return isunordered(x, y) ? x + y : x == y ? y : next;
}
