/* cl_khr_integer_dot_product. The sum of four products of bytes cannot overflow, so only adding the
 * accumulator saturates. */

#define DEFINE_DOT(RESULT, A, B, signs)                                                 \
    BUILTIN RESULT dot(A##4 a, B##4 b)                                                  \
    {                                                                                   \
        return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                           \
    }                                                                                   \
    BUILTIN RESULT dot_acc_sat(A##4 a, B##4 b, RESULT sum)                              \
    {                                                                                   \
        return add_sat(dot(a, b), sum);                                                 \
    }                                                                                   \
    BUILTIN RESULT dot_4x8packed_##signs##_##RESULT(uint a, uint b)                     \
    {                                                                                   \
        return (A)a * (B)b + (A)(a >> 8) * (B)(b >> 8) + (A)(a >> 16) * (B)(b >> 16) +  \
               (A)(a >> 24) * (B)(b >> 24);                                             \
    }                                                                                   \
    BUILTIN RESULT dot_acc_sat_4x8packed_##signs##_##RESULT(uint a, uint b, RESULT sum) \
    {                                                                                   \
        return add_sat(dot_4x8packed_##signs##_##RESULT(a, b), sum);                    \
    }

DEFINE_DOT(uint, uchar, uchar, uu)
DEFINE_DOT(int, char, char, ss)
DEFINE_DOT(int, uchar, char, us)
DEFINE_DOT(int, char, uchar, su)
