/* Exponentials and logarithms of T. Inlined, these take a fraction of the time of a call, which
 * would spill every vector register. */

/* Adding this to a small number rounds it to an integer n, and leaves n + 2 * BIAS in the low bits.
 */
#define POWER_ROUNDER (ROUNDER + 2 * BIAS)

/* x times 2 to the n, in two steps so that the result may be denormal or infinite. */
HELPER T scale_by_power(T x, T rounded)
{
    U first = AS(U, rounded) >> 1 << MANTISSA_BITS;
    U second = (AS(U, rounded) << MANTISSA_BITS) - first;
    return x * AS(T, first) * AS(T, second);
}

/* Unlike clamp, this keeps a NaN, and takes one instruction a side. */
HELPER T confine(T x, T low, T high)
{
    return min(max(x, low), high);
}

/* The product with the first half of the constant is exact. */
HELPER T subtract_ln2s(T x, T count)
{
    x -= count * BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefa4p-1);
    return x - count * BY_TYPE(0x1.7f7d1cp-20f, -0x1.8432a1b0e2634p-43);
}

/* For |x| up to ln(2) / 2. */
HELPER T reduced_expm1(T x)
{
    return x * x *
               BY_TYPE(POLYNOMIAL(x, 0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.555674p-5f, 0x1.1227f6p-7f,
                                  0x1.6bebf8p-10f),
                       POLYNOMIAL(x, 0x1.000000000000ap-1, 0x1.55555555554f9p-3,
                                  0x1.55555555507fp-5, 0x1.1111111127e77p-7, 0x1.6c16c1844b3d2p-10,
                                  0x1.a01a0129b9766p-13, 0x1.a01999ad2bdcfp-16,
                                  0x1.71df261f915cbp-19, 0x1.28adcf027da6p-22,
                                  0x1.ad7f17ec9cd53p-26)) +
           x;
}

/* For |x| up to 1 / 2. */
HELPER T reduced_exp2(T x)
{
    return BY_TYPE(POLYNOMIAL(x, 1, 0x1.62e42ap-1f, 0x1.ebf9bcp-3f, 0x1.c6b752p-5f, 0x1.3cea86p-7f,
                              0x1.5bba1p-10f),
                   POLYNOMIAL(x, 1, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a4p-3,
                              0x1.c6b08d7049fe8p-5, 0x1.3b2ab6fba011ap-7, 0x1.5d87fe78cd6c8p-10,
                              0x1.4309130ed8ab6p-13, 0x1.ffcbfba98274dp-17, 0x1.62bfc79da08a9p-20,
                              0x1.b5267cdeb2e19p-24, 0x1.e61b4f0659ff5p-28, 0x1.e79bb5effee2cp-32));
}

BUILTIN T exp(T x)
{
    x = confine(x, BY_TYPE(-105.0f, -746.0), BY_TYPE(89.0f, 710.0));
    T rounded = x * CONSTANT(M_LOG2E) + POWER_ROUNDER;
    T rest = subtract_ln2s(x, rounded - POWER_ROUNDER);
    T power = BY_TYPE(
        POLYNOMIAL(rest, 1, 1, 0x1.fffdfap-2f, 0x1.5557bp-3f, 0x1.572adap-5f, 0x1.106224p-7f),
        1 + reduced_expm1(rest));
    return scale_by_power(power, rounded);
}

#define EXP2_LIMIT ((T)(BIAS + MANTISSA_BITS + 2))

BUILTIN T exp2(T x)
{
    x = confine(x, -EXP2_LIMIT, EXP2_LIMIT);
    T rounded = x + POWER_ROUNDER;
    return scale_by_power(reduced_exp2(x - (rounded - POWER_ROUNDER)), rounded);
}

/* Adds `count` times log10(2), by halves as above. */
HELPER T add_log10_2s(T x, T count)
{
    x += count * BY_TYPE(0x1.344p-2f, 0x1.34413509f8p-2);
    return x + count * BY_TYPE(0x1.3509f8p-18f, -0x1.80433b83b532ap-44);
}

BUILTIN T exp10(T x)
{
    x = confine(x, BY_TYPE(-46.0f, -324.0), BY_TYPE(39.0f, 309.0));
    T rounded = x * (T)(M_LN10 * M_LOG2E) + POWER_ROUNDER;
    T rest = add_log10_2s(x, POWER_ROUNDER - rounded);
    return scale_by_power(1 + reduced_expm1(rest * CONSTANT(M_LN10)), rounded);
}

/* Half of expm1(x), for x from where that rounds to -1 to where it overflows. */
HELPER T half_expm1(T x)
{
    const T rounder = ROUNDER + BIAS - 1;
    T rounded = x * CONSTANT(M_LOG2E) + rounder;
    T half_power = AS(T, AS(U, rounded) << MANTISSA_BITS);
    return half_power * reduced_expm1(subtract_ln2s(x, rounded - rounder)) + (half_power - 0.5f);
}

BUILTIN T expm1(T x)
{
    return copysign(2 * half_expm1(confine(x, (T)-40, BY_TYPE(88.8f, 709.9))), x);
}

BUILTIN T tanh(T x)
{
    T excess = half_expm1(min(2 * fabs(x), (T)40));
    return copysign(excess / (excess + 1), x);
}

HELPER bool is_positive_normal(T x)
{
    return AS(U, x) - AS(U, SMALLEST_NORMAL) < AS(U, (T)INFINITY) - AS(U, SMALLEST_NORMAL);
}

/* Splits x into 2^exponent (1 + fraction), with 1 + fraction within a factor of sqrt(2) of 1, and
 * returns the fraction. Where the logarithm is not finite, the exponent is that logarithm. */
HELPER T split_for_logarithm(T x, T *exponent)
{
    T adjustment = -0.0f;
    if (RARELY(!is_positive_normal(x))) {
        adjustment = x == 0 ? -INFINITY : x < 0 ? NAN : x < 1 ? -MANTISSA_BITS : x;
        x *= (U)1 << MANTISSA_BITS;
    }
    U offset = AS(U, x) - AS(U, CONSTANT(M_SQRT1_2));
    *exponent = (AS(int, (uint)(offset >> BY_TYPE(0, 32))) >> MANTISSA_BITS % 32) + adjustment;
    return AS(T, (offset & (((U)1 << MANTISSA_BITS) - 1)) + AS(U, CONSTANT(M_SQRT1_2))) - 1;
}

/* (atanh(s) / s - 1) / s^2, given s^2, for s = fraction / (fraction + 2). */
HELPER T atanh_series(T square)
{
    return BY_TYPE(POLYNOMIAL(square, 0x1.55557ap-2f, 0x1.995ed6p-3f, 0x1.31e086p-3f),
                   POLYNOMIAL(square, 0x1.5555555555592p-2, 0x1.999999997fdb8p-3,
                              0x1.24924941f1161p-3, 0x1.c71c5209698e7p-4, 0x1.74663ee5e8016p-4,
                              0x1.39a1baf5eb19dp-4, 0x1.2f05612f138eep-4));
}

HELPER T reduced_log1p(T fraction)
{
#if BY_TYPE(1, 0)
    return fraction * fraction *
               POLYNOMIAL(fraction, -0x1.fffffap-2f, 0x1.5556f4p-2f, -0x1.00049ap-2f, 0x1.98d2cp-3f,
                          -0x1.535d3p-3f, 0x1.31851cp-3f, -0x1.25048ep-3f, 0x1.65c772p-4f) +
           fraction;
#else
    T s = fraction / (fraction + 2), square = s * s;
    return fraction - s * (fraction - 2 * square * atanh_series(square));
#endif
}

BUILTIN T log(T x)
{
    T exponent, fraction = split_for_logarithm(x, &exponent);
    return exponent * CONSTANT(M_LN2) + reduced_log1p(fraction);
}

BUILTIN T log2(T x)
{
    T exponent, fraction = split_for_logarithm(x, &exponent);
    return reduced_log1p(fraction) * CONSTANT(M_LOG2E) + exponent;
}

BUILTIN T log10(T x)
{
    T exponent, fraction = split_for_logarithm(x, &exponent);
    /* Both halves of log10(2) are positive, so that an infinite exponent gives no NaN. */
    T small = reduced_log1p(fraction) * CONSTANT(M_LOG10E) +
              exponent * BY_TYPE(0x1.3509f8p-18f, 0x1.3509f79fef312p-18);
    return exponent * 0x1.344p-2f + small;
}
