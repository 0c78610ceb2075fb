/* The integer functions for the type T, whose unsigned twin is U. Arithmetic that may wrap is done
 * in U, since LLVM takes it that signed values never overflow. */

#define BITS (8 * (int)sizeof(T))

BUILTIN T min(T a, T b)
{
    return b < a ? b : a;
}

BUILTIN T max(T a, T b)
{
    return a < b ? b : a;
}

BUILTIN T clamp(T x, T low, T high)
{
    return min(max(x, low), high);
}

BUILTIN U abs(T x)
{
    return x < 0 ? -(U)x : (U)x;
}

BUILTIN U abs_diff(T a, T b)
{
    return (U)max(a, b) - (U)min(a, b);
}

BUILTIN T hadd(T a, T b)
{
    return (a & b) + ((a ^ b) >> 1);
}

BUILTIN T rhadd(T a, T b)
{
    return (a | b) - ((a ^ b) >> 1);
}

BUILTIN T clz(T x)
{
    return __builtin_clzg((U)x, BITS);
}

BUILTIN T ctz(T x)
{
    return __builtin_ctzg((U)x, BITS);
}

BUILTIN T popcount(T x)
{
    return __builtin_popcountg((U)x);
}

BUILTIN T rotate(T x, T count)
{
    return (U)x << (count & (BITS - 1)) | (U)x >> (-(U)count & (BITS - 1));
}

BUILTIN T mad_hi(T a, T b, T c)
{
    return (U)mul_hi(a, b) + (U)c;
}

BUILTIN T bitselect(T a, T b, T mask)
{
    return (a & ~mask) | (b & mask);
}

#undef BITS
#undef T
#undef U
