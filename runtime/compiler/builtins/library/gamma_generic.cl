/* The gamma functions of T, from SLEEF's. */

/* SLEEF's loses precision, and then its sign, as it underflows, so it is asked further up. */
BUILTIN T tgamma(T x)
{
    T raised = x, divisor = 1;
    if (RARELY(x < BY_TYPE(-33, -168))) {
        for (int i = 0; i < BY_TYPE(10, 18); i++)
            divisor *= raised++;
    }
    return copysign(SLEEF(tgamma, 10, raised) / divisor, x < 0 ? modulo_two(x) : x);
}

UNARY(lgamma, SLEEF(lgamma, 10, x))

BUILTIN T lgamma_r(T x, int *sign)
{
    bool pole = x <= 0 && x == floor(x);
    *sign = pole ? 0 : x < 0 && modulo_two(x) < 0 ? -1 : 1;
    return lgamma(x);
}
