/* sin, cos and tan of T. */

/* What T's nearest value to pi leaves out. */
#define PI_REST BY_TYPE(-0x1.777a5cp-24f, 0x1.1a62633145c07p-53)

/* For |x| up to a little over pi / 2. */
HELPER T reduced_sin(T x)
{
    T square = x * x;
    T sine = x * square *
                 BY_TYPE(POLYNOMIAL(square, -0x1.55554ap-3f, 0x1.110e86p-7f, -0x1.9f6116p-13f,
                                    0x1.5ce376p-19f),
                         POLYNOMIAL(square, -0x1.5555555555555p-3, 0x1.11111111110c1p-7,
                                    -0x1.a01a01a0148a1p-13, 0x1.71de3a528709p-19,
                                    -0x1.ae6454cafddf6p-26, 0x1.6123cb11fdad6p-33,
                                    -0x1.ae431777bbc58p-41, 0x1.8828fa396471cp-49)) +
             x;
    /* Rounding could carry it past 1, and sqrt(1 - sine * sine) would be NaN. */
    return confine(sine, (T)-1, (T)1);
}

/* For |x| up to a little over pi / 4. */
HELPER T reduced_tan(T x)
{
    T square = x * x;
    return x * square *
               BY_TYPE(POLYNOMIAL(square, 0x1.5554b8p-2f, 0x1.1135ap-3f, 0x1.b485b2p-5f,
                                  0x1.97903p-6f, 0x1.3b63f6p-9f, 0x1.4159dp-7f),
                       POLYNOMIAL(
                           square, 0x1.55555555554eep-2, 0x1.1111111118687p-3, 0x1.ba1ba1b43fdf5p-5,
                           0x1.664f49b0855bfp-6, 0x1.226e117786ea0p-7, 0x1.d6d953970500cp-9,
                           0x1.7d59da6660959p-10, 0x1.3807369b671a6p-11, 0x1.d1db7e60c0553p-13,
                           0x1.1f5c919c1a9fcp-13, -0x1.c685858d540dbp-16, 0x1.79eab91bf362fp-14,
                           -0x1.7b675626f971dp-15, 0x1.5f7376db819f3p-16)) +
           x;
}

/* Exact, and in [-1, 1]. */
HELPER T modulo_two(T x)
{
    return x - 2 * rint(x / 2);
}

BUILTIN T sinpi(T x)
{
    T turn = modulo_two(x), rest = min(fabs(turn), 1 - fabs(turn));
    return copysign(reduced_sin(rest * CONSTANT(M_PI)), rest == 0 ? x : turn);
}

UNARY(cospi, reduced_sin((0.5f - fabs(modulo_two(x))) * CONSTANT(M_PI)))

BUILTIN T tanpi(T x)
{
    T turn = modulo_two(x), rest = min(fabs(turn), 1 - fabs(turn));
    T tangent = reduced_tan(min(rest, 0.5f - rest) * CONSTANT(M_PI)), cotangent = 1 / tangent;
    T size = rest > 0.25f ? cotangent : rest == 0.25f ? 1 : tangent;
    T result = copysign(size, rest == 0 ? x : turn);
    return fabs(turn) > 0.5f ? -result : result;
}

/* Reducing an angle in radians quickly takes a fused multiply-add. */
#if HAS_FMA

/* Up to here, three terms of pi are enough. */
#define LARGE_ANGLE BY_TYPE(0x1p18f, 0x1p38)

/* Finds the nearest n for x = (n + offset) pi / parts + rest, and returns the rest. The lowest bit
 * of `parity` is that of n. */
HELPER T reduce_moderate_angle(T x, T parts, T offset, U *parity)
{
    T steps = parts * CONSTANT(M_1_PI);
    T rounded = offset == 0 ? fma(x, steps, ROUNDER) : fma(x, steps, -offset) + ROUNDER;
    T count = offset == 0 ? rounded - ROUNDER : rounded - ROUNDER + offset;
    *parity = AS(U, rounded);
    x = fma(count, -CONSTANT(M_PI) / parts, x);
    x = fma(count, -PI_REST / parts, x);
    return fma(count, BY_TYPE(0x1.ee59dap-49f, 0x1.f1976b7ed8fbcp-109) / parts, x);
}

HELPER T flip_sign(T x, U lowest_bit)
{
    return AS(T, AS(U, x) ^ lowest_bit << (8 * sizeof(T) - 1));
}

/* An odd function's result for x, from that for |x|. */
HELPER T times_sign(T result, T x)
{
    return flip_sign(result, signbit(x));
}

#if IS_FLOAT

/* 1 / pi in pieces of 29 bits, whose products with a float are exact. */
static constant double inverse_pi_pieces[] = {0x1.45f306dp-2,  0x1.9391054p-31,  0x1.4fe13abp-60,
                                              0x1.d1f534dp-89, 0x1.b81b6c5p-118, 0x1.5993c4p-149,
                                              0x1.c820ff2p-176};

HELPER float reduce_large_angle(float x, float parts, float offset, uint *parity)
{
    double whole = 0, rest = -offset;
#pragma nounroll
    for (uint i = 0; i < sizeof inverse_pi_pieces / sizeof(double); i++) {
        double term = (double)x * parts * inverse_pi_pieces[i];
        term -= 2 * __builtin_elementwise_rint(term / 2);
        double carry = __builtin_elementwise_rint(rest + term);
        rest = rest - carry + term;
        whole += carry;
    }
    *parity = AS(uint, (float)whole + ROUNDER);
    return rest * (M_PI / parts);
}

HELPER float reduce_angle(float x, float parts, float offset, uint *parity)
{
    float rest = reduce_moderate_angle(x, parts, offset, parity);
    return RARELY(x > LARGE_ANGLE) ? reduce_large_angle(x, parts, offset, parity) : rest;
}

#define UNLESS_LARGE(name, x, result) (result)

#else

#define reduce_angle reduce_moderate_angle
#define UNLESS_LARGE(name, x, result) \
    (RARELY(fabs(x) > LARGE_ANGLE) ? SLEEF(name, 35, x) : (result))

#endif

BUILTIN T sin(T x)
{
    U parity;
    T rest = reduce_angle(fabs(x), (T)1, (T)0, &parity);
    T result = times_sign(flip_sign(reduced_sin(rest), parity), x);
    return UNLESS_LARGE(sin, x, result);
}

BUILTIN T cos(T x)
{
    U parity;
    T rest = reduce_angle(fabs(x), (T)1, (T)-0.5f, &parity);
    T result = flip_sign(reduced_sin(rest), parity);
    return UNLESS_LARGE(cos, x, result);
}

BUILTIN T tan(T x)
{
    U parity;
    T rest = reduce_angle(fabs(x), (T)2, (T)0, &parity), tangent = reduced_tan(rest);
    T cotangent = -1 / tangent;
    T result = times_sign(parity & 1 ? cotangent : tangent, x);
    return UNLESS_LARGE(tan, x, result);
}

#undef UNLESS_LARGE

#else

UNARY(cos, SLEEF(cos, 35, x))
UNARY(sin, SLEEF(sin, 35, x))
UNARY(tan, SLEEF(tan, 35, x))

#endif

BUILTIN T sincos(T x, T *cosine)
{
    *cosine = cos(x);
    return sin(x);
}
