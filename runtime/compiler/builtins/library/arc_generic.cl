/* The inverse trigonometric functions of T. */

/* For x from 0 to 1. */
HELPER T reduced_atan(T x)
{
    T square = x * x;
    return x * square *
               BY_TYPE(
                   POLYNOMIAL(square, -0x1.5554dcp-2f, 0x1.9978ecp-3f, -0x1.230a9p-3f,
                              0x1.b4de82p-4f, -0x1.355058p-4f, 0x1.61ed4p-5f, -0x1.0c15cap-6f,
                              0x1.7ea1f4p-9f),
                   POLYNOMIAL(square, -0x1.555555555544cp-2, 0x1.99999999840d8p-3,
                              -0x1.2492491fa1877p-3, 0x1.c71c709e02179p-4, -0x1.745d022fc06ddp-4,
                              0x1.3b12b2dd406e6p-4, -0x1.11089cb72d10cp-4, 0x1.e17814623ba2cp-5,
                              -0x1.ad32b024b2181p-5, 0x1.7ee3da40ccfb6p-5, -0x1.4f44e69951382p-5,
                              0x1.171579e9592f1p-5, -0x1.a725b3481fefbp-6, 0x1.162b4fc2db02ep-6,
                              -0x1.2cf612d1c559ep-7, 0x1.f969f04f88abcp-9, -0x1.312832ab3c0c7p-10,
                              0x1.d3b77245d3b19p-13, -0x1.53e2d460ba237p-16)) +
           x;
}

BUILTIN T atan(T x)
{
    T size = fabs(x), angle = reduced_atan(min(size, 1 / size));
    return copysign(size > 1 ? CONSTANT(M_PI_2) + (PI_REST / 2 - angle) : angle, x);
}

BUILTIN T atan2(T y, T x)
{
    T height = fabs(y), width = fabs(x);
    T slope = min(height, width) / max(width, height);
    /* These are the two cases in which the quotient is NaN. */
    T angle = reduced_atan(height == width ? (width == 0 ? 0 : 1) : slope);
    angle = height > width ? CONSTANT(M_PI_2) - angle : angle;
    return copysign(signbit(x) ? CONSTANT(M_PI) - angle : angle, y);
}

/* asin(x) up to 1 / 2, and above that half of acos(x). */
HELPER T reduced_asin(T x)
{
    T square = min(x * x, 0.5f - 0.5f * x);
    T root = sqrt(square), sine = x > 0.5f ? root : x;
    return sine * square *
               BY_TYPE(POLYNOMIAL(square, 0x1.5555cap-3f, 0x1.33016ap-4f, 0x1.748a28p-5f,
                                  0x1.8bb56ap-6f, 0x1.59cc5ap-5f),
                       POLYNOMIAL(square, 0x1.5555555555387p-3, 0x1.333333336f8c4p-4,
                                  0x1.6db6db41d1f1cp-5, 0x1.f1c72c6dd274ep-6, 0x1.6e89ef6f4afe6p-6,
                                  0x1.1c6c2848b6023p-6, 0x1.c6f8745ee75c2p-7, 0x1.8ee4dce73c9f3p-7,
                                  0x1.aab20a38da4cfp-8, 0x1.40b2e0d8f4c57p-6, -0x1.0af63c86059fep-6,
                                  0x1.05cec8a73d13dp-5)) +
           sine;
}

BUILTIN T asin(T x)
{
    T angle = reduced_asin(fabs(x));
    return copysign(fabs(x) > 0.5f ? CONSTANT(M_PI_2) - 2 * angle : angle, x);
}

BUILTIN T acos(T x)
{
    T angle = copysign(reduced_asin(fabs(x)), x);
    T outer = 2 * angle + (x < 0 ? CONSTANT(M_PI) : 0), inner = CONSTANT(M_PI_2) - angle;
    return fabs(x) > 0.5f ? outer : inner;
}

UNARY(acospi, acos(x) / CONSTANT(M_PI))
UNARY(asinpi, asin(x) / CONSTANT(M_PI))
UNARY(atanpi, atan(x) / CONSTANT(M_PI))
BINARY(atan2pi, atan2(x, y) / CONSTANT(M_PI))
