/* The rarest functions of T. They are SLEEF's, mended where its range or its special values fall
 * short of OpenCL's. */

/* Beyond this, adding 1 to a square changes nothing. */
#define IS_HUGE(x) RARELY((x) > 0x1p30f)

UNARY(acosh, IS_HUGE(x) ? log(x) + CONSTANT(M_LN2) : SLEEF(acosh, 10, x))
UNARY(asinh, IS_HUGE(fabs(x)) ? copysign(log(fabs(x)) + CONSTANT(M_LN2), x) : SLEEF(asinh, 10, x))
UNARY(tgamma, copysign(SLEEF(tgamma, 10, x), x < 0 ? modulo_two(x) : x))
UNARY(lgamma, SLEEF(lgamma, 10, x))

BUILTIN T lgamma_r(T x, int *sign)
{
    bool pole = x <= 0 && x == floor(x);
    *sign = pole ? 0 : x < 0 && modulo_two(x) < 0 ? -1 : 1;
    return lgamma(x);
}
