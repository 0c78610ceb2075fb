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
#include "arithmetic_generic.cl"
#include "geometric_generic.cl"
#include "transcendental_generic.cl"

#include "float.cl"
#undef T
#undef U
#undef BY_TYPE

#define T double
#define U ulong
#define BY_TYPE(for_float, for_double) for_double
#include "arithmetic_generic.cl"
#include "geometric_generic.cl"
#include "transcendental_generic.cl"

#include "double.cl"
#undef T
#undef U
#undef BY_TYPE
