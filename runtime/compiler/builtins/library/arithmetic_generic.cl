/* The math, common and relational functions of T that need no approximation. */

UNARY(ceil, __builtin_elementwise_ceil(x))
UNARY(fabs, __builtin_elementwise_abs(x))
UNARY(floor, __builtin_elementwise_floor(x))
UNARY(rint, __builtin_elementwise_rint(x))
UNARY(round, __builtin_elementwise_round(x))
UNARY(trunc, __builtin_elementwise_trunc(x))
UNARY(sqrt, __builtin_elementwise_sqrt(x))
UNARY(sign, fabs(x) > 0 ? copysign((T)1, x) : x == 0 ? x : 0)
BINARY(copysign, __builtin_elementwise_copysign(x, y))
BINARY(fmax, __builtin_elementwise_max(x, y))
BINARY(fmin, __builtin_elementwise_min(x, y))
BINARY(max, x < y ? y : x)
BINARY(min, y < x ? y : x)

/* Horner's rule. The terms of a long polynomial, but for the first few, which decide its accuracy,
 * are summed as two chains that run side by side. */
HELPER T polynomial(T x, const T *coefficients, int degree)
{
    T sum = coefficients[degree--];
    if (degree >= 9) {
        T square = x * x, other = coefficients[degree--];
#pragma unroll
        for (; degree >= 3; degree -= 2) {
            sum = sum * square + coefficients[degree];
            other = other * square + coefficients[degree - 1];
        }
        sum = sum * x + other;
    }
#pragma unroll
    for (; degree >= 0; degree--)
        sum = sum * x + coefficients[degree];
    return sum;
}

/* Whether x is finite and at least `least`, which is positive. It takes one comparison. */
HELPER bool is_within(T x, T least)
{
    return AS(U, x) - AS(U, least) < AS(U, (T)INFINITY) - AS(U, least);
}

BUILTIN T rsqrt(T x)
{
#if HAS_AVX512
    T estimate = AVX512(rsqrt14, x), error = 1 - x * estimate * estimate;
    T series = BY_TYPE(0.5f, POLYNOMIAL(error, 1.0 / 2, 3.0 / 8, 5.0 / 16, 35.0 / 128));
    T refined = estimate * series * error + estimate;
    return isnan(error) ? estimate : refined;
#else
    return 1 / sqrt(x);
#endif
}

BUILTIN T fma(T a, T b, T c)
{
    return __builtin_elementwise_fma(a, b, c);
}

BUILTIN T mad(T a, T b, T c)
{
    return a * b + c;
}

BUILTIN T clamp(T x, T low, T high)
{
    return fmin(fmax(x, low), high);
}

BUILTIN T mix(T x, T y, T share)
{
    return x + (y - x) * share;
}

BUILTIN T bitselect(T a, T b, T mask)
{
    return AS(T, bitselect(AS(U, a), AS(U, b), AS(U, mask)));
}

BUILTIN T nan(U code)
{
    return AS(T, AS(U, (T)INFINITY) | (U)1 << (MANTISSA_BITS - 1) | code);
}

BUILTIN T remainder(T x, T y)
{
    int quotient;
    return remquo(x, y, &quotient);
}

BUILTIN T fmod(T x, T y)
{
    T size = fabs(x), divisor = fabs(y), quotient = trunc(size / divisor);
    /* The rest must be exact, which without a fused multiply-add it is only for a float's sizes. */
    T rest = HAS_FMA ? fma(-quotient, divisor, size) : size - (double)quotient * divisor;
    if (RARELY((quotient >= BY_TYPE(0x1p23f, (HAS_FMA ? 0x1p52 : 2))) | isnan(rest)))
        rest = remainder(size, divisor);
    return copysign(rest < 0 ? rest + divisor : rest, x);
}

#define TEST(name, expression) \
    BUILTIN int name(T x)      \
    {                          \
        return expression;     \
    }
#define COMPARISON(name, expression) \
    BUILTIN int name(T x, T y)       \
    {                                \
        return expression;           \
    }

TEST(isfinite, __builtin_isfinite(x))
TEST(isinf, __builtin_isinf(x))
TEST(isnan, __builtin_isnan(x))
TEST(isnormal, __builtin_isnormal(x))
TEST(signbit, AS(U, x) >> (8 * sizeof(T) - 1))
COMPARISON(isequal, x == y)
COMPARISON(isnotequal, x != y)
COMPARISON(isgreater, x > y)
COMPARISON(isgreaterequal, x >= y)
COMPARISON(isless, x < y)
COMPARISON(islessequal, x <= y)
COMPARISON(islessgreater, __builtin_islessgreater(x, y))
COMPARISON(isordered, !__builtin_isunordered(x, y))
COMPARISON(isunordered, __builtin_isunordered(x, y))
