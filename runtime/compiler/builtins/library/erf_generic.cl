/* The error functions of T. */

/* The polynomial is ln(erfc(x)) / x, up to where erf rounds to 1. */
BUILTIN T erf(T x)
{
    T size = min(fabs(x), BY_TYPE(4.0f, 6.0));
    T logarithm =
        size *
        BY_TYPE(POLYNOMIAL(size, -0x1.20dd76p0f, -0x1.45f26cp-1f, -0x1.a53082p-4f, 0x1.3d892ep-6f,
                           -0x1.45feb4p-12f, -0x1.30152p-10f, 0x1.678f72p-12f, -0x1.234a18p-15f),
                POLYNOMIAL(size, -0x1.20dd750429b6cp0, -0x1.45f306dc9cc18p-1, -0x1.a4f4e2a14c5f3p-4,
                           0x1.3966856fa3387p-6, 0x1.b6b7643dab3b4p-13, -0x1.bca73fd548b4dp-10,
                           0x1.356caa16aae14p-11, -0x1.b544d76e64b08p-16, -0x1.0c972f11e34bcp-14,
                           0x1.e4895b3044ad4p-16, -0x1.27e02bb70bec8p-19, -0x1.183ce2da3c607p-18,
                           0x1.885dabb3637eap-19, -0x1.393bc66dead14p-20, 0x1.62d95704787fbp-22,
                           -0x1.2b42a56cb4025p-24, 0x1.78382dbb70613p-27, -0x1.577eb884a6dd9p-30,
                           0x1.ae98e93a092d1p-34, -0x1.4af7efbf478a4p-38, 0x1.d53332c4c0a17p-44));
    return copysign(shifted_expm1(logarithm, 0), x);
}

/* The polynomial is erfc(x) exp(x^2) / t, up to where erfc underflows. */
BUILTIN T erfc(T x)
{
    T size = min(fabs(x), BY_TYPE(10.1f, 27.3)), t = BY_TYPE(2, 4) / (size + BY_TYPE(2, 4));
    T high = AS(T, AS(U, size) & ~(U)0 << (MANTISSA_BITS / 2 + 1)); /* whose square is exact */
    T tail =
        exp_of_sum(-high * high, (high - size) * (high + size)) *
        (t * BY_TYPE(POLYNOMIAL(t - 0.5f, 0x1.058674p-1f, 0x1.5fd39p-1f, 0x1.1e2d48p-1f,
                                0x1.2a7a34p-3f, -0x1.5ffc5cp-3f, -0x1.a5e3ecp-4f, 0x1.86776ep-4f,
                                0x1.8be064p-5f, -0x1.e42118p-5f),
                     POLYNOMIAL(t - 0.5f, 0x1.18932bf08e156p-2, 0x1.f3fe31ecb49c3p-2,
                                0x1.8be202d26c726p-1, 0x1.14eacb1ad0195p0, 0x1.52cac2370f235p0,
                                0x1.645fd8a4c9a29p0, 0x1.38dbd2c935565p0, 0x1.b00c0525abc5ap-1,
                                0x1.908f46ebf5d3fp-2, 0x1.269b605a471a5p-5, -0x1.dd282fe3e0603p-4,
                                -0x1.72ce3fd63a942p-4, -0x1.e80f3fa9a87c8p-9, 0x1.3c7f1282c1f50p-5,
                                0x1.3b31a7df0040cp-6, -0x1.8087ff14a2310p-7, -0x1.c78e29b79be79p-7,
                                0x1.751dcb1673901p-9, 0x1.0b0c12fe57d7ep-7, -0x1.4a5e2c55c37d2p-10,
                                -0x1.db8c851ce1e72p-9, 0x1.7c39316df6390p-10)));
    return x < 0 ? 2 - tail : tail;
}
