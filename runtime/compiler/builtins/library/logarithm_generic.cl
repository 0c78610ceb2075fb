/* Logarithms and inverse hyperbolic functions of T. */

/* Splits x into 2^exponent (1 + fraction), with 1 + fraction within a factor of sqrt(2) of 1, and
 * returns the fraction. Where the logarithm is not finite, one of the two makes it so. */
HELPER T split_for_logarithm(T x, T *exponent)
{
#if HAS_AVX512
    T mantissa = AVX512(getmant, x), whole = AVX512(getexp, x);
    bool high = mantissa > CONSTANT(M_SQRT2);
    *exponent = high ? whole + 1 : whole;
    return mantissa * (high ? 0.5f : 1) - 1;
#else
    T adjustment = -0.0f;
    if (RARELY(!is_within(x, SMALLEST_NORMAL))) {
        adjustment = x == 0 ? -INFINITY : x < 0 ? NAN : x < 1 ? -MANTISSA_BITS : x;
        x *= (U)1 << MANTISSA_BITS;
    }
    U offset = AS(U, x) - AS(U, CONSTANT(M_SQRT1_2));
    *exponent = (AS(int, (uint)(offset >> BY_TYPE(0, 32))) >> MANTISSA_BITS % 32) + adjustment;
    return AS(T, (offset & (((U)1 << MANTISSA_BITS) - 1)) + AS(U, CONSTANT(M_SQRT1_2))) - 1;
#endif
}

/* (atanh(s) / s - 1) / s^2, given s^2, for s = fraction / (fraction + 2). */
HELPER T atanh_series(T square)
{
    return BY_TYPE(POLYNOMIAL(square, 0x1.55557ap-2f, 0x1.995ed6p-3f, 0x1.31e086p-3f),
                   POLYNOMIAL(square, 0x1.5555555555592p-2, 0x1.999999997fdb8p-3,
                              0x1.24924941f1161p-3, 0x1.c71c5209698e7p-4, 0x1.74663ee5e8016p-4,
                              0x1.39a1baf5eb19dp-4, 0x1.2f05612f138eep-4));
}

/* log(1 + fraction) - fraction, plus a small `addend`. */
HELPER T log1p_tail(T fraction, T addend)
{
#if IS_FLOAT
    return fraction * fraction *
               POLYNOMIAL(fraction, -0x1.fffffap-2f, 0x1.5556f4p-2f, -0x1.00049ap-2f, 0x1.98d2cp-3f,
                          -0x1.535d3p-3f, 0x1.31851cp-3f, -0x1.25048ep-3f, 0x1.65c772p-4f) +
           addend;
#else
    T s = fraction / (fraction + 2), square = s * s;
    return addend - s * (fraction - 2 * square * atanh_series(square));
#endif
}

HELPER T reduced_log1p(T fraction)
{
    return log1p_tail(fraction, fraction);
}

BUILTIN T log1p(T x)
{
    T sum = 1 + x, exponent, fraction = split_for_logarithm(sum, &exponent);
    T lost = (x - (sum - 1)) / sum;
    T tail = log1p_tail(fraction, is_within(sum, SMALLEST_NORMAL) ? lost : 0);
    return copysign(exponent * CONSTANT(M_LN2) + fraction + tail, x);
}

UNARY(atanh, copysign(log1p(2 * fabs(x) / (1 - fabs(x))) / 2, x))

/* Beyond this, adding 1 to a square changes nothing, and the square may overflow. */
#define IS_HUGE(x) ((x) > 0x1p30f)

BUILTIN T asinh(T x)
{
    T size = fabs(x), excess = size + size * size / (1 + sqrt(size * size + 1));
    return copysign(
        log1p(IS_HUGE(size) ? size - 1 : excess) + (IS_HUGE(size) ? CONSTANT(M_LN2) : 0), x);
}

BUILTIN T acosh(T x)
{
    T less = x - 1, excess = less + sqrt(less * (x + 1));
    T result = log1p(IS_HUGE(x) ? less : excess) + (IS_HUGE(x) ? CONSTANT(M_LN2) : 0);
    return x < 1 ? NAN : result;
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
