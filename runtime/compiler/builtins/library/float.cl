/* The functions that only floats have, or that they compute in a way of their own. */

HELPER double power_of_two(int exponent)
{
    return AS(double, (long)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1));
}

BUILTIN float ldexp(float x, int exponent)
{
    return x * power_of_two(clamp(exponent, -300, 300));
}

BUILTIN float remquo(float x, float y, int *quotient)
{
    return remquo((double)x, (double)y, quotient);
}

BUILTIN float pown(float x, int n)
{
    if (is_small_and_whole((float)n))
        return multiply_out(x, n);
    double power = 1, square = x;
    for (uint bits = abs(n); bits; bits >>= 1) {
        power *= bits & 1 ? square : 1;
        square *= square;
    }
    return n < 0 ? 1 / power : power;
}

BUILTIN float rootn(float x, int n)
{
    return rootn((double)x, n);
}

/* For x well inside the range of normal numbers. */
HELPER float positive_cbrt(float x)
{
    /* A third of the bits gives x^(-1/3) within 4%, and a series mends that. */
    float inverse = AS(float, 0x54a2fa8c - (int)(AS(int, x) * (1.0f / 3)));
    float error = 1 - x * inverse * inverse * inverse;
    inverse *= POLYNOMIAL(error, 1, 1.0f / 3, 2.0f / 9, 14.0f / 81);
    float square = inverse * inverse, root = x * square;
    return root - (root * root * root - x) * (square * (1.0f / 3));
}

BUILTIN float cbrt(float x)
{
    float size = fabs(x);
    float root =
        positive_cbrt(size * (size < 1 ? 0x1p48f : 0x1p-48f)) * (size < 1 ? 0x1p-16f : 0x1p16f);
    return size > 0 && size < INFINITY ? copysign(root, x) : x;
}

/* These are the forms that the specification gives for relaxed math. */
BUILTIN float relaxed_exp(float x)
{
    return exp2(x * M_LOG2E_F);
}

BUILTIN float relaxed_exp10(float x)
{
    return exp2(x * (float)(M_LN10 * M_LOG2E));
}

BINARY(relaxed_pow, mend_power(rough_power(fabs(x), y), x, y))

#define DEFINE_IMPRECISE(prefix)           \
    UNARY(prefix##cos, cos(x))             \
    UNARY(prefix##sin, sin(x))             \
    UNARY(prefix##tan, tan(x))             \
    UNARY(prefix##exp, relaxed_exp(x))     \
    UNARY(prefix##exp2, exp2(x))           \
    UNARY(prefix##exp10, relaxed_exp10(x)) \
    UNARY(prefix##log, log(x))             \
    UNARY(prefix##log2, log2(x))           \
    UNARY(prefix##log10, log10(x))         \
    UNARY(prefix##recip, 1 / x)            \
    UNARY(prefix##rsqrt, rsqrt(x))         \
    UNARY(prefix##sqrt, sqrt(x))           \
    BINARY(prefix##divide, x / y)          \
    BINARY(prefix##powr, rough_power(x, y))

DEFINE_IMPRECISE(half_)
DEFINE_IMPRECISE(native_)

#define DEFINE_FAST_LENGTHS(V)                        \
    BUILTIN float fast_length(V p)                    \
    {                                                 \
        return sqrt(dot(p, p));                       \
    }                                                 \
    BUILTIN float fast_distance(V p, V q)             \
    {                                                 \
        return fast_length(p - q);                    \
    }                                                 \
    BUILTIN V fast_normalize(V p)                     \
    {                                                 \
        float squares = dot(p, p);                    \
        return p * rsqrt(squares == 0 ? 1 : squares); \
    }

DEFINE_FAST_LENGTHS(float)
DEFINE_FAST_LENGTHS(float2)
DEFINE_FAST_LENGTHS(float3)
DEFINE_FAST_LENGTHS(float4)
