/* The integer functions. Those that are alike for all types are in integer_generic.cl. */

BUILTIN ulong mul_hi(ulong a, ulong b)
{
    /* By halves, since vector units multiply no more than 32 bits by 32. */
    ulong a_low = a & UINT_MAX, a_high = a >> 32, b_low = b & UINT_MAX, b_high = b >> 32;
    ulong first = a_high * b_low + (a_low * b_low >> 32);
    ulong second = a_low * b_high + (first & UINT_MAX);
    return a_high * b_high + (first >> 32) + (second >> 32);
}

BUILTIN long mul_hi(long a, long b)
{
    return mul_hi((ulong)a, (ulong)b) - (a >> 63 & b) - (b >> 63 & a);
}

BUILTIN ulong mad_sat(ulong a, ulong b, ulong c)
{
    return mul_hi(a, b) ? ULONG_MAX : add_sat(a * b, c);
}

BUILTIN long mad_sat(long a, long b, long c)
{
    ulong low = (ulong)a * b + c;
    long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
    return high == (long)low >> 63 ? low : high >> 63 ^ LONG_MAX;
}

/* LLVM's own, since clang's builtins for them would promote narrow types to int. */
#define DEFINE_SATURATING(T, sign, bits)                          \
    T T##_add_sat(T, T) __asm__("llvm." #sign "add.sat.i" #bits); \
    T T##_sub_sat(T, T) __asm__("llvm." #sign "sub.sat.i" #bits); \
    BUILTIN T add_sat(T a, T b)                                   \
    {                                                             \
        return T##_add_sat(a, b);                                 \
    }                                                             \
    BUILTIN T sub_sat(T a, T b)                                   \
    {                                                             \
        return T##_sub_sat(a, b);                                 \
    }

DEFINE_SATURATING(char, s, 8)
DEFINE_SATURATING(uchar, u, 8)
DEFINE_SATURATING(short, s, 16)
DEFINE_SATURATING(ushort, u, 16)
DEFINE_SATURATING(int, s, 32)
DEFINE_SATURATING(uint, u, 32)
DEFINE_SATURATING(long, s, 64)
DEFINE_SATURATING(ulong, u, 64)

/* Beyond 24 bits the result is ours to define, and a full product is the quickest. */
#define DEFINE_24_BIT(T)           \
    BUILTIN T mul24(T a, T b)      \
    {                              \
        return (uint)a * b;        \
    }                              \
    BUILTIN T mad24(T a, T b, T c) \
    {                              \
        return (uint)a * b + c;    \
    }

DEFINE_24_BIT(int)
DEFINE_24_BIT(uint)

#define DEFINE_MUL_HI(T, WIDE)               \
    BUILTIN T mul_hi(T a, T b)               \
    {                                        \
        return (WIDE)a * b >> 8 * sizeof(T); \
    }

DEFINE_MUL_HI(char, int)
DEFINE_MUL_HI(uchar, uint)
DEFINE_MUL_HI(short, int)
DEFINE_MUL_HI(ushort, uint)
DEFINE_MUL_HI(int, long)

/* Random number generators spend their time here. */
#if HAS_AVX512
BUILTIN uint mul_hi(uint a, uint b)
{
    __attribute__((const, nothrow)) uint __clscope_avx512_mul_hi(uint, uint);
    return __clscope_avx512_mul_hi(a, b);
}
#else
DEFINE_MUL_HI(uint, ulong)
#endif

/* For the types whose products fit in a wider one. */
#define DEFINE_WIDENING(T, U, WIDE, LOWEST, HIGHEST)                        \
    BUILTIN T mad_sat(T a, T b, T c)                                        \
    {                                                                       \
        return clamp((WIDE)((WIDE)a * b + c), (WIDE)LOWEST, (WIDE)HIGHEST); \
    }                                                                       \
    BUILTIN WIDE upsample(T high, U low)                                    \
    {                                                                       \
        return (WIDE)high << 8 * sizeof(T) | low;                           \
    }

DEFINE_WIDENING(char, uchar, short, CHAR_MIN, CHAR_MAX)
DEFINE_WIDENING(uchar, uchar, ushort, 0, UCHAR_MAX)
DEFINE_WIDENING(short, ushort, int, SHRT_MIN, SHRT_MAX)
DEFINE_WIDENING(ushort, ushort, uint, 0, USHRT_MAX)
DEFINE_WIDENING(int, uint, long, INT_MIN, INT_MAX)
DEFINE_WIDENING(uint, uint, ulong, 0, UINT_MAX)

#define T char
#define U uchar
#include "integer_generic.cl"
#define T uchar
#define U uchar
#include "integer_generic.cl"
#define T short
#define U ushort
#include "integer_generic.cl"
#define T ushort
#define U ushort
#include "integer_generic.cl"
#define T int
#define U uint
#include "integer_generic.cl"
#define T uint
#define U uint
#include "integer_generic.cl"
#define T long
#define U ulong
#include "integer_generic.cl"
#define T ulong
#define U ulong
#include "integer_generic.cl"
