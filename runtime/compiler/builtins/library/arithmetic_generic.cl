/* The math, common and relational functions of T that need no approximation. */

UNARY(ceil, __builtin_elementwise_ceil(x))
UNARY(fabs, __builtin_elementwise_abs(x))
UNARY(floor, __builtin_elementwise_floor(x))
UNARY(rint, __builtin_elementwise_rint(x))
UNARY(round, __builtin_elementwise_round(x))
UNARY(trunc, __builtin_elementwise_trunc(x))
UNARY(sqrt, __builtin_elementwise_sqrt(x))
UNARY(rsqrt, 1 / sqrt(x))
UNARY(sign, fabs(x) > 0 ? copysign((T)1, x) : x == 0 ? x : 0)
BINARY(copysign, __builtin_elementwise_copysign(x, y))
BINARY(fmax, __builtin_elementwise_max(x, y))
BINARY(fmin, __builtin_elementwise_min(x, y))
BINARY(max, x < y ? y : x)
BINARY(min, y < x ? y : x)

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

HELPER T modulo_from_remainder(T x, T y)
{
    T rest = remainder(fabs(x), y);
    return copysign(rest < 0 ? rest + fabs(y) : rest, x);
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
