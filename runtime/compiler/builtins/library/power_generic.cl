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

#if MODERN_TARGET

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
    T rounded = confine(product, -EXP2_LIMIT, EXP2_LIMIT) + POWER_ROUNDER;
    T rest = fma(y, low, fma(y, high, POWER_ROUNDER - rounded));
    return scale_by_power(reduced_exp2(confine(rest, (T)-1, (T)1)), rounded);
}

/* For y other than 0. */
HELPER T general_power(T x, T y)
{
    /* A double's range allows exponents that magnify the error past the bound. */
    if (BY_TYPE(false, RARELY(fabs(y) > 256)))
        return sleef_power(x, y);
    T size = fabs(x), power = positive_power(size, y);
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
    return sleef_power(x, y);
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
