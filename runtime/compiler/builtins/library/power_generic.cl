/* pow and powr of T. */

/* SLEEF's overflows a little too soon. */
HELPER T sleef_power(T x, T y)
{
    T power = SLEEF2(pow, 10, x, y);
    if (!RARELY(isinf(power)))
        return power;
    T root = SLEEF2(pow, 10, fabs(x), y / 2);
    return isinf(x) || x == 0 ? power : copysign(root * root, power);
}

#if HAS_FMA

/* For finite y and finite x > 0. Since y magnifies the logarithm's error, that is kept as the sum
 * of two terms. */
HELPER T positive_power(T x, T y)
{
    const T factor = 2 * CONSTANT(M_LOG2E),
            factor_rest = BY_TYPE(0x1.4ae0cp-25f, 0x1.777d0ffda0d24p-55);
    T exponent, fraction = split_for_logarithm(x, &exponent);
    T inverse = 1 / (fraction + 2), s = fraction * inverse;
    T s_rest = fma(-s, fraction, fma((T)-2, s, fraction)) * inverse;
    T tail = fma(s * s * s, atanh_series(s * s), s_rest);
    T high = fma(factor, s, exponent);
    T low = fma(factor, tail, fma(factor_rest, s, fma(factor, s, exponent - high)));

    T product = fma(y, high, y * low);
#if HAS_AVX512 && !IS_FLOAT
    /* mend_power takes over for large y, so the product is moderate. */
    T whole = rint(product);
    return AVX512(scalef, reduced_exp2(fma(y, low, fma(y, high, -whole))), whole);
#else
    T rounded = confine(product, -EXP2_LIMIT, EXP2_LIMIT) + POWER_ROUNDER;
    T rest = fma(y, low, fma(y, high, POWER_ROUNDER - rounded));
    return scale_by_power(reduced_exp2(confine(rest, (T)-1, (T)1)), rounded);
#endif
}

#else

HELPER T positive_power(T x, T y)
{
    return sleef_power(x, y);
}

#endif

/* Small whole exponents are multiplied out. That is exact wherever the result can be, and with a
 * constant exponent nothing else is left of pow. */
HELPER bool is_small_and_whole(T y)
{
    return y == confine(rint(y), (T)0, (T)15);
}

HELPER T multiply_out(T x, int exponent)
{
    T power = 1;
#pragma unroll
    for (int bit = 1; bit < 16; bit *= 2, x *= x)
        power *= exponent & bit ? x : 1;
    return power;
}

/* Makes pow(x, y) from |x| to the y, which need be right only where both are finite and not 0. */
HELPER T mend_power(T power, T x, T y)
{
    /* A double's range allows exponents that magnify positive_power's error past the bound. */
    T largest = BY_TYPE(FLT_MAX, 256), size = fabs(x);
    if (!RARELY(!is_within(x, SMALLEST_NORMAL) | !(fabs(y) <= largest) | (y == rint(y))))
        return power;
    if (is_small_and_whole(y))
        return multiply_out(x, (int)y);
    if (!IS_FLOAT && fabs(y) > largest)
        return sleef_power(x, y);
    bool whole = y == rint(y), odd = whole & (y / 2 != rint(y / 2));
    T extreme = size == 1 ? 1 : (size < 1) == (y < 0) ? INFINITY : 0;
    power = (size == 0) | isinf(size) | isinf(y) ? extreme : power;
    power = odd ? copysign(power, x) : power;
    power = isunordered(x, y) | ((x < 0) & !isinf(x) & !whole) ? NAN : power;
    return x == 1 ? 1 : power;
}

BINARY(pow, mend_power(positive_power(fabs(x), y), x, y))

/* Its error grows with the result's exponent, but it has all of powr's special values. */
HELPER T rough_power(T x, T y)
{
    return exp2(y * log2(x));
}

BUILTIN T powr(T x, T y)
{
    T power = pow(x, y);
    return RARELY(!isfinite(y) | !(x > 0) | isinf(x)) ? rough_power(x, y) : power;
}
