/* The geometric functions of T and its vectors. */

#define T2 JOIN(T, 2)
#define T3 JOIN(T, 3)
#define T4 JOIN(T, 4)

UNARY(length, fabs(x))
BINARY(distance, fabs(x - y))
UNARY(normalize, fabs(x) > 0 ? copysign((T)1, x) : x)

BUILTIN T dot(T p, T q)
{
    return p * q;
}

BUILTIN T dot(T2 p, T2 q)
{
    return p.x * q.x + p.y * q.y;
}

BUILTIN T dot(T3 p, T3 q)
{
    return dot(p.xy, q.xy) + p.z * q.z;
}

BUILTIN T dot(T4 p, T4 q)
{
    return dot(p.xyz, q.xyz) + p.w * q.w;
}

BUILTIN T3 cross(T3 p, T3 q)
{
    return p.yzx * q.zxy - p.zxy * q.yzx;
}

BUILTIN T4 cross(T4 p, T4 q)
{
    return (T4)(cross(p.xyz, q.xyz), 0);
}

/* Whether a sum of squares is not finite, or may have lost bits to underflow. */
HELPER bool needs_scaling(T squares)
{
    return !is_within(squares, BY_TYPE(0x1p-100f, 0x1p-960));
}

/* A power of two that brings such a vector's squares into range. */
HELPER T scale_for(T squares)
{
    return squares < 1 ? BY_TYPE(0x1p100f, 0x1p600) : BY_TYPE(0x1p-66f, 0x1p-514);
}

HELPER T unscale_for(T squares)
{
    return squares < 1 ? BY_TYPE(0x1p-100f, 0x1p-600) : BY_TYPE(0x1p66f, 0x1p514);
}

#define DEFINE_LENGTHS(V)                                                        \
    BUILTIN T length(V p)                                                        \
    {                                                                            \
        T squares = dot(p, p);                                                   \
        if (!RARELY(needs_scaling(squares)))                                     \
            return sqrt(squares);                                                \
        p *= scale_for(squares);                                                 \
        return sqrt(dot(p, p)) * unscale_for(squares);                           \
    }                                                                            \
    BUILTIN T distance(V p, V q)                                                 \
    {                                                                            \
        return length(p - q);                                                    \
    }                                                                            \
    BUILTIN V normalize(V p)                                                     \
    {                                                                            \
        T squares = dot(p, p);                                                   \
        if (RARELY(needs_scaling(squares))) {                                    \
            p *= scale_for(squares);                                             \
            V infinite = __builtin_elementwise_abs(p) == INFINITY ? (V)1 : (V)0; \
            if (dot(infinite, infinite) > 0)                                     \
                p = __builtin_elementwise_copysign(infinite, p);                 \
            squares = dot(p, p);                                                 \
            squares = squares == 0 ? 1 : squares;                                \
        }                                                                        \
        return p * rsqrt(squares);                                               \
    }

DEFINE_LENGTHS(T2)
DEFINE_LENGTHS(T3)
DEFINE_LENGTHS(T4)

BUILTIN T hypot(T x, T y)
{
    T2 sides = (T2)(x, y);
    T squares = dot(sides, sides);
    if (!RARELY(needs_scaling(squares)))
        return sqrt(squares);
    return isinf(x) | isinf(y) ? INFINITY : length(sides);
}
