/* The functions on floats and doubles. The *_generic.cl files are read once for each, with these:
 * T, the type; U, the unsigned integer of its size; BY_TYPE, which picks one of two expressions. */

/* Calls one of SLEEF's scalar functions, which the vectoriser swaps for its vector twin. `bound` is
 * its error, in tenths of an ulp. */
#define SLEEF_NAME(name, bound) JOIN(JOIN(Sleef_##name, BY_TYPE(f_u, _u)), bound)
#define SLEEF(name, bound, x)                                         \
    ({                                                                \
        __attribute__((const, nothrow)) T SLEEF_NAME(name, bound)(T); \
        SLEEF_NAME(name, bound)(x);                                   \
    })
#define SLEEF2(name, bound, x, y)                                        \
    ({                                                                   \
        __attribute__((const, nothrow)) T SLEEF_NAME(name, bound)(T, T); \
        SLEEF_NAME(name, bound)(x, y);                                   \
    })

/* Calls one of the instructions of avx512.c. */
#define AVX512_NAME(name) JOIN(__clscope_avx512_##name, BY_TYPE(_float, _double))
#define AVX512(name, ...) AVX512_NAME(name)(__VA_ARGS__)

#define IS_FLOAT BY_TYPE(1, 0)
#define CONSTANT(name) BY_TYPE(name##_F, name)
#define MANTISSA_BITS (BY_TYPE(FLT_MANT_DIG, DBL_MANT_DIG) - 1)
#define BIAS (BY_TYPE(FLT_MAX_EXP, DBL_MAX_EXP) - 1)
#define SMALLEST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)
/* Adding this to a small number rounds it to an integer, which is left in the sum's low bits. */
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

/* The coefficients start from the constant term. Each list is a minimax fit, by Remez's algorithm,
 * for the least relative error of its function over the stated range. */
#define POLYNOMIAL(x, ...)                                                \
    ({                                                                    \
        const T coefficients[] = {__VA_ARGS__};                           \
        polynomial(x, coefficients, sizeof coefficients / sizeof(T) - 1); \
    })

#define UNARY(name, expression) \
    BUILTIN T name(T x)         \
    {                           \
        return expression;      \
    }
#define BINARY(name, expression) \
    BUILTIN T name(T x, T y)     \
    {                            \
        return expression;       \
    }

#define T float
#define U uint
#define BY_TYPE(for_float, for_double) for_float
#include "real_generic.cl"

#include "float.cl"
#undef T
#undef U
#undef BY_TYPE

#define T double
#define U ulong
#define BY_TYPE(for_float, for_double) for_double
#include "real_generic.cl"

#include "double.cl"
#undef T
#undef U
#undef BY_TYPE
