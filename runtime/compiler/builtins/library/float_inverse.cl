/* The inverse trigonometric functions of floats. */

/* For x from 0 to 1. */
HELPER float reduced_atan(float x)
{
    float square = x * x;
    return x * square *
               POLYNOMIAL(square, -0x1.5554dcp-2f, 0x1.9978ecp-3f, -0x1.230a9p-3f, 0x1.b4de82p-4f,
                          -0x1.355058p-4f, 0x1.61ed4p-5f, -0x1.0c15cap-6f, 0x1.7ea1f4p-9f) +
           x;
}

BUILTIN float atan(float x)
{
    float size = fabs(x), angle = reduced_atan(min(size, 1 / size));
    return copysign(size > 1 ? M_PI_2_F - angle : angle, x);
}

BUILTIN float atan2(float y, float x)
{
    float height = fabs(y), width = fabs(x);
    float slope = min(height, width) / max(width, height);
    /* These are the two cases in which the quotient is NaN. */
    float angle = reduced_atan(height == width ? (width == 0 ? 0 : 1) : slope);
    angle = height > width ? M_PI_2_F - angle : angle;
    return copysign(signbit(x) ? M_PI_F - angle : angle, y);
}

/* asin(x) up to 1 / 2, and above that half of acos(x). */
HELPER float reduced_asin(float x)
{
    float square = min(x * x, 0.5f - 0.5f * x);
    float root = sqrt(square), sine = x > 0.5f ? root : x;
    return sine * square *
               POLYNOMIAL(square, 0x1.5555cap-3f, 0x1.33016ap-4f, 0x1.748a28p-5f, 0x1.8bb56ap-6f,
                          0x1.59cc5ap-5f) +
           sine;
}

BUILTIN float asin(float x)
{
    float angle = reduced_asin(fabs(x));
    return copysign(fabs(x) > 0.5f ? M_PI_2_F - 2 * angle : angle, x);
}

BUILTIN float acos(float x)
{
    float angle = copysign(reduced_asin(fabs(x)), x);
    float outer = 2 * angle + (x < 0 ? M_PI_F : 0), inner = M_PI_2_F - angle;
    return fabs(x) > 0.5f ? outer : inner;
}
