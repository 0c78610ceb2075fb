/* Exponential and hyperbolic functions of T. Inlined, these take a fraction of the time of a call,
 * which would spill every vector register. */

/* Adding this to a small number rounds it to an integer n, and leaves n + 2 * BIAS in the low bits.
 */
#define POWER_ROUNDER (ROUNDER + 2 * BIAS)

/* x times 2 to the n, where the result may be denormal or infinite. */
HELPER T scale_by_power(T x, T rounded)
{
#if HAS_AVX512
    return AVX512(scalef, x, rounded - POWER_ROUNDER);
#else
    U first = AS(U, rounded) >> 1 << MANTISSA_BITS;
    U second = (AS(U, rounded) << MANTISSA_BITS) - first;
    return x * AS(T, first) * AS(T, second);
#endif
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

/* (expm1(x) - x) / x^2, for |x| up to ln(2) / 2. */
HELPER T expm1_series(T x)
{
    return BY_TYPE(POLYNOMIAL(x, 0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.555674p-5f, 0x1.1227f6p-7f,
                              0x1.6bebf8p-10f),
                   POLYNOMIAL(x, 0x1.000000000000ap-1, 0x1.55555555554f9p-3, 0x1.55555555507fp-5,
                              0x1.1111111127e77p-7, 0x1.6c16c1844b3d2p-10, 0x1.a01a0129b9766p-13,
                              0x1.a01999ad2bdcfp-16, 0x1.71df261f915cbp-19, 0x1.28adcf027da6p-22,
                              0x1.ad7f17ec9cd53p-26));
}

HELPER T reduced_exp(T x)
{
    return POLYNOMIAL(x, 1, 1, expm1_series(x));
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

/* e to the sum of two terms, which must be within the range that exp confines x to. */
HELPER T exp_of_sum(T high, T low)
{
    T rounded = (high + low) * CONSTANT(M_LOG2E) + POWER_ROUNDER;
    T rest = subtract_ln2s(high, rounded - POWER_ROUNDER) + low;
    T power = BY_TYPE(
        POLYNOMIAL(rest, 1, 1, 0x1.fffdfap-2f, 0x1.5557bp-3f, 0x1.572adap-5f, 0x1.106224p-7f),
        reduced_exp(rest));
    return scale_by_power(power, rounded);
}

UNARY(exp, exp_of_sum(confine(x, BY_TYPE(-105.0f, -746.0), BY_TYPE(89.0f, 710.0)), (T)-0.0f))

#define EXP2_LIMIT ((T)(BIAS + MANTISSA_BITS + 2))

BUILTIN T exp2(T x)
{
#if HAS_AVX512
    /* An infinite scale overrides the NaN that it is applied to. */
    return AVX512(scalef, reduced_exp2(x - rint(x)), rint(x));
#else
    x = confine(x, -EXP2_LIMIT, EXP2_LIMIT);
    T rounded = x + POWER_ROUNDER;
    return scale_by_power(reduced_exp2(x - (rounded - POWER_ROUNDER)), rounded);
#endif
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
    return scale_by_power(reduced_exp(rest * CONSTANT(M_LN10)), rounded);
}

/* expm1(x) / 2^shift. The shift gives room for x up to ln(2) (BIAS + shift). */
HELPER T shifted_expm1(T x, int shift)
{
    T rounder = ROUNDER + BIAS - shift, rounded = x * CONSTANT(M_LOG2E) + rounder;
    T power = AS(T, AS(U, rounded) << MANTISSA_BITS);
    T rest = subtract_ln2s(x, rounded - rounder);
    return power * (rest * rest * expm1_series(rest) + rest) + (power - (T)1 / (1 << shift));
}

UNARY(expm1, copysign(2 * shifted_expm1(confine(x, (T)-40, BY_TYPE(88.8f, 709.9)), 1), x))

#define HYPERBOLIC_LIMIT BY_TYPE(89.5f, 710.6)

BUILTIN T sinh(T x)
{
    T quarter = shifted_expm1(min(fabs(x), HYPERBOLIC_LIMIT), 2);
    return copysign(2 * quarter + quarter / (2 * quarter + 0.5f), x);
}

BUILTIN T cosh(T x)
{
    T half_power = 2 * shifted_expm1(min(fabs(x), HYPERBOLIC_LIMIT), 2) + 0.5f;
    return half_power + 0.25f / half_power;
}

BUILTIN T tanh(T x)
{
    T excess = shifted_expm1(min(2 * fabs(x), (T)40), 0);
    return copysign(excess / (excess + 2), x);
}
