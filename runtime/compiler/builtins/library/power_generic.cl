/* pow and powr of T. */

#if BY_TYPE(MODERN_TARGET, 0)

/* For finite y and finite x > 0. Since y magnifies the logarithm's error, that is kept as the sum
 * of two floats. */
HELPER float positive_power(float x, float y)
{
    const float factor = 0x1.715476p1f, factor_rest = 0x1.4ae0cp-25f; /* 2 / ln(2) */
    float exponent, fraction = split_for_logarithm(x, &exponent);
    float inverse = 1 / (fraction + 2), s = fraction * inverse;
    float s_rest = fma(-s, fraction, fma(-2.0f, s, fraction)) * inverse;
    float tail = fma(s * s * s, atanh_series(s * s), s_rest);
    float high = fma(factor, s, exponent);
    float low = fma(factor, tail, fma(factor_rest, s, fma(factor, s, exponent - high)));

    float product = fma(y, high, y * low);
    float rounded = confine(product, -EXP2_LIMIT, EXP2_LIMIT) + POWER_ROUNDER;
    float rest = fma(y, low, fma(y, high, POWER_ROUNDER - rounded));
    return scale_by_power(reduced_exp2(confine(rest, -1.0f, 1.0f)), rounded);
}

/* For y other than 0. */
HELPER float general_power(float x, float y)
{
    float size = fabs(x), power = positive_power(size, y);
    if (RARELY(!(x > 0 && x < INFINITY && isfinite(y)))) {
        bool whole = y == rint(y), odd = whole && y / 2 != rint(y / 2);
        if (size == 0 || isinf(size) || isinf(y))
            power = size == 1 ? 1 : (size < 1) == (y < 0) ? INFINITY : 0;
        power = odd ? copysign(power, x) : power;
        power = isunordered(x, y) || (x < 0 && !isinf(x) && !whole) ? NAN : power;
        power = x == 1 ? 1 : power;
    }
    return power;
}

#else

HELPER T general_power(T x, T y)
{
    return SLEEF2(pow, 10, x, y);
}

#endif

/* Small whole exponents are the commonest, and mostly constants, which leaves only the products. */
BUILTIN T pow(T x, T y)
{
    if (y != confine(rint(y), (T)0, (T)7))
        return general_power(x, y);
    int bits = y;
    T square = x * x;
    return (bits & 1 ? x : 1) * (bits & 2 ? square : 1) * (bits & 4 ? square * square : 1);
}

BUILTIN T powr(T x, T y)
{
    bool undefined =
        !(x >= 0) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    T result = pow(fabs(x), y);
    return undefined ? NAN : result;
}
