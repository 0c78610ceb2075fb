/* The less common functions of T. They are SLEEF's, mended where its range or its special values
 * fall short of OpenCL's. */

UNARY(acospi, SLEEF(acos, 10, x) * CONSTANT(M_1_PI))
UNARY(asinpi, SLEEF(asin, 10, x) * CONSTANT(M_1_PI))
UNARY(atanpi, SLEEF(atan, 10, x) * CONSTANT(M_1_PI))
BINARY(atan2pi, SLEEF2(atan2, 10, x, y) * CONSTANT(M_1_PI))
UNARY(atanh, SLEEF(atanh, 10, x))
UNARY(cbrt, SLEEF(cbrt, 10, x))
UNARY(erfc, SLEEF(erfc, 15, x))
UNARY(lgamma, SLEEF(lgamma, 10, x))
BINARY(hypot, isinf(x) || isinf(y) ? INFINITY : length((T2)(x, y)))

/* Beyond this, adding 1 to a square changes nothing. */
#define HUGE_ARGUMENT ((T)0x1p30f)

UNARY(acosh, RARELY(x > HUGE_ARGUMENT) ? log(x) + CONSTANT(M_LN2) : SLEEF(acosh, 10, x))
UNARY(asinh, RARELY(fabs(x) > HUGE_ARGUMENT) ? copysign(log(fabs(x)) + CONSTANT(M_LN2), x)
                                             : SLEEF(asinh, 10, x))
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

UNARY(tgamma, copysign(SLEEF(tgamma, 10, x), x < 0 ? modulo_two(x) : x))

BUILTIN T lgamma_r(T x, int *sign)
{
    T turn = modulo_two(x);
    bool pole = x <= 0 && x == floor(x);
    *sign = pole ? 0 : x < 0 && turn < 0 ? -1 : 1;
    return lgamma(x);
}
