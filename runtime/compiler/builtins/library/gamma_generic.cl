/* The gamma functions of T. They are SLEEF's, whose tgamma loses the sign where it underflows. */

UNARY(tgamma, copysign(SLEEF(tgamma, 10, x), x < 0 ? modulo_two(x) : x))
UNARY(lgamma, SLEEF(lgamma, 10, x))

BUILTIN T lgamma_r(T x, int *sign)
{
    bool pole = x <= 0 && x == floor(x);
    *sign = pole ? 0 : x < 0 && modulo_two(x) < 0 ? -1 : 1;
    return lgamma(x);
}
