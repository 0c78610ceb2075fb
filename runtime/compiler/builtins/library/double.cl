/* The functions that doubles compute in a way of their own. */

UNARY(cbrt, SLEEF(cbrt, 10, x))

BUILTIN double pown(double x, int n)
{
    return pow(x, (double)n);
}

/* In up to three steps, of which only the last can round. */
BUILTIN double ldexp(double x, int exponent)
{
    for (int i = 0; i < 2; i++) {
        int step = exponent > BIAS ? BIAS : exponent < 1 - BIAS ? DBL_MANT_DIG + 1 - BIAS : 0;
        x *= power_of_two(step);
        exponent -= step;
    }
    return x * power_of_two(clamp(exponent, 1 - BIAS, BIAS));
}
