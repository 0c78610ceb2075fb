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

BUILTIN float fmod(float x, float y)
{
    double quotient = trunc((double)x / y);
    if (RARELY(!(fabs(quotient) < 0x1p24) || isinf(y)))
        return modulo_from_remainder(x, y);
    return copysign((float)(x - quotient * y), x);
}

BUILTIN float pown(float x, int n)
{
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

/* The polynomial is ln(erfc(x)) / x, up to where erf rounds to 1. */
BUILTIN float erf(float x)
{
    float size = min(fabs(x), 4.0f);
    float logarithm =
        size * POLYNOMIAL(size, -0x1.20dd76p0f, -0x1.45f26cp-1f, -0x1.a53082p-4f, 0x1.3d892ep-6f,
                          -0x1.45feb4p-12f, -0x1.30152p-10f, 0x1.678f72p-12f, -0x1.234a18p-15f);
    return copysign(shifted_expm1(logarithm, 0), x);
}

/* The polynomial is erfc(x) exp(x^2) / t, up to where erfc underflows. */
BUILTIN float erfc(float x)
{
    float size = min(fabs(x), 10.1f), t = 2 / (size + 2);
    float high = AS(float, AS(uint, size) & 0xfffff000); /* whose square is exact */
    float tail = exp_of_sum(-high * high, (high - size) * (high + size)) *
                 (t * POLYNOMIAL(t - 0.5f, 0x1.058674p-1f, 0x1.5fd39p-1f, 0x1.1e2d48p-1f,
                                 0x1.2a7a34p-3f, -0x1.5ffc5cp-3f, -0x1.a5e3ecp-4f, 0x1.86776ep-4f,
                                 0x1.8be064p-5f, -0x1.e42118p-5f));
    return x < 0 ? 2 - tail : tail;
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

#define DEFINE_IMPRECISE(prefix)   \
    UNARY(prefix##cos, cos(x))     \
    UNARY(prefix##sin, sin(x))     \
    UNARY(prefix##tan, tan(x))     \
    UNARY(prefix##exp, exp(x))     \
    UNARY(prefix##exp2, exp2(x))   \
    UNARY(prefix##exp10, exp10(x)) \
    UNARY(prefix##log, log(x))     \
    UNARY(prefix##log2, log2(x))   \
    UNARY(prefix##log10, log10(x)) \
    UNARY(prefix##recip, 1 / x)    \
    UNARY(prefix##rsqrt, rsqrt(x)) \
    UNARY(prefix##sqrt, sqrt(x))   \
    BINARY(prefix##divide, x / y)  \
    BINARY(prefix##powr, powr(x, y))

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
