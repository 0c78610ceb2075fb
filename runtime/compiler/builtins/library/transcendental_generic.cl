/* The transcendental functions of T. They are SLEEF's, mended where its range or its special values
 * fall short of OpenCL's. */

#define LN2 BY_TYPE(M_LN2_F, M_LN2)
#define INVERSE_PI BY_TYPE(M_1_PI_F, M_1_PI)

UNARY(acos, SLEEF(acos, 35, x))
UNARY(asin, SLEEF(asin, 35, x))
UNARY(atan, SLEEF(atan, 35, x))
BINARY(atan2, SLEEF2(atan2, 35, x, y))
UNARY(acospi, SLEEF(acos, 10, x) * INVERSE_PI)
UNARY(asinpi, SLEEF(asin, 10, x) * INVERSE_PI)
UNARY(atanpi, SLEEF(atan, 10, x) * INVERSE_PI)
BINARY(atan2pi, SLEEF2(atan2, 10, x, y) * INVERSE_PI)
UNARY(atanh, SLEEF(atanh, 10, x))
UNARY(cbrt, SLEEF(cbrt, 10, x))
UNARY(erf, SLEEF(erf, 10, x))
UNARY(erfc, SLEEF(erfc, 15, x))
UNARY(expm1, SLEEF(expm1, 10, x))
UNARY(tan, SLEEF(tan, 35, x))
UNARY(tanh, SLEEF(tanh, 35, x))
UNARY(tgamma, SLEEF(tgamma, 10, x))
UNARY(lgamma, SLEEF(lgamma, 10, x))
UNARY(cos, SLEEF(cos, 35, x))
UNARY(sin, SLEEF(sin, 35, x))
UNARY(exp, SLEEF(exp, 10, x))
UNARY(exp2, SLEEF(exp2, 10, x))
UNARY(exp10, SLEEF(exp10, 10, x))
UNARY(log, SLEEF(log, 10, x))
UNARY(log2, SLEEF(log2, 10, x))
UNARY(log10, SLEEF(log10, 10, x))
BINARY(pow, y == 2 ? x * x : SLEEF2(pow, 10, x, y))
BINARY(hypot, isinf(x) || isinf(y) ? INFINITY : length((T2)(x, y)))

BUILTIN T sincos(T x, T *cosine)
{
    *cosine = cos(x);
    return sin(x);
}

/* Beyond this, adding 1 to a square changes nothing. */
#define HUGE_ARGUMENT ((T)0x1p30f)

UNARY(acosh, RARELY(x > HUGE_ARGUMENT) ? log(x) + LN2 : SLEEF(acosh, 10, x))
UNARY(asinh,
      RARELY(fabs(x) > HUGE_ARGUMENT) ? copysign(log(fabs(x)) + LN2, x) : SLEEF(asinh, 10, x))
UNARY(log1p, RARELY(x > HUGE_ARGUMENT * HUGE_ARGUMENT) ? log(x) : SLEEF(log1p, 10, x))

/* Half of e to the |x|, also where the whole would overflow. */
HELPER T half_exponential(T x)
{
    T root = SLEEF(exp, 10, fabs(x) / 2);
    return root / 2 * root;
}

#define NEAR_OVERFLOW(x) RARELY(fabs(x) > BY_TYPE(88, 709))
UNARY(cosh, NEAR_OVERFLOW(x) ? half_exponential(x) : SLEEF(cosh, 35, x))
UNARY(sinh, NEAR_OVERFLOW(x) ? copysign(half_exponential(x), x) : SLEEF(sinh, 35, x))

/* Exact, and in [-1, 1]. */
HELPER T modulo_two(T x)
{
    return x - 2 * rint(x / 2);
}

BUILTIN T sinpi(T x)
{
    T result = SLEEF(sinpi, 05, modulo_two(x));
    return result == 0 ? copysign((T)0, x) : result;
}

UNARY(cospi, SLEEF(cospi, 05, modulo_two(x)) + 0)
UNARY(tanpi, sinpi(x) / cospi(x))

BUILTIN T lgamma_r(T x, int *sign)
{
    T turn = modulo_two(x);
    bool pole = x <= 0 && x == floor(x);
    *sign = pole ? 0 : x < 0 && turn < 0 ? -1 : 1;
    return lgamma(x);
}

BUILTIN T powr(T x, T y)
{
    bool undefined =
        !(x >= 0) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    T result = pow(fabs(x), y);
    return undefined ? NAN : result;
}
