/* Written by fit.py; change that, not this. Coefficients start from the constant term. */
#ifndef KOPS_SIMD_POLYNOMIALS_H
#define KOPS_SIMD_POLYNOMIALS_H

/* clang-format off */

/* 1 / ln 2. */
#define FIT_LOG2_E_F32 (0x1.715476p+0)
#define FIT_LOG2_E_F64 (0x1.71547652b82fep+0)

/* ln 2. */
#define FIT_LN2_F32 (0x1.62e43p-1)
#define FIT_LN2_REST_F32 (-0x1.05c61p-29)
#define FIT_LN2_F64 (0x1.62e42fefa39efp-1)
#define FIT_LN2_REST_F64 (0x1.abc9e3b39803fp-56)

/* The same. Its high part times any exponent is exact. */
#define FIT_LN2_HIGH_F32 (0x1.62ep-1)
#define FIT_LN2_LOW_F32 (0x1.0bfbe8p-15)
#define FIT_LN2_HIGH_F64 (0x1.62e42fefa38p-1)
#define FIT_LN2_LOW_F64 (0x1.ef35793c7673p-45)

/* 1 / 3. */
#define FIT_THIRD_HIGH_F32 (0x1.555556p-2)
#define FIT_THIRD_LOW_F32 (-0x1.555556p-27)
#define FIT_THIRD_HIGH_F64 (0x1.5555555555555p-2)
#define FIT_THIRD_LOW_F64 (0x1.5555555555555p-56)

/* 2 / pi. */
#define FIT_QUADRANTS_F32 (0x1.45f306p-1)
#define FIT_QUADRANTS_F64 (0x1.45f306dc9c883p-1)

/* pi / 2. */
#define FIT_HALF_PI_HIGH_F32 (0x1.921fb6p+0)
#define FIT_HALF_PI_MIDDLE_F32 (-0x1.777a5cp-25)
#define FIT_HALF_PI_LOW_F32 (-0x1.ee59dap-50)
#define FIT_HALF_PI_HIGH_F64 (0x1.921fb54442d18p+0)
#define FIT_HALF_PI_MIDDLE_F64 (0x1.1a62633145c07p-54)
#define FIT_HALF_PI_LOW_F64 (-0x1.f1976b7ed8fbcp-110)

/* pi / 4. Its high part times 3 is exact. */
#define FIT_QUARTER_PI_HIGH_F32 (0x1.921fbp-1)
#define FIT_QUARTER_PI_LOW_F32 (0x1.5110b4p-23)
#define FIT_QUARTER_PI_HIGH_F64 (0x1.921fb54442d18p-1)
#define FIT_QUARTER_PI_LOW_F64 (0x1.1a62633145c07p-55)

/* 2 sqrt(2 / pi). */
#define FIT_GELU_LINEAR_F32 (0x1.988454p+0)
#define FIT_GELU_LINEAR_F64 (0x1.9884533d43651p+0)

/* That times 0.044715. */
#define FIT_GELU_CUBIC_F32 (0x1.2444f2p-4)
#define FIT_GELU_CUBIC_F64 (0x1.2444f2a4d8b4bp-4)

/* The bits of 1 / (2 pi), after a word of zeros. */
#define FIT_TURNS 0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, \
    0x7f9458eaf7aef158, 0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf, \
    0xba208d7d4baed121, 0x3a671c09ad17df90, 0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e, \
    0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b, \
    0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea, \
    0xfc33ef0826bd0d87

/* e^r. */
/* Off by 0.05 * 2^-24. */
#define FIT_EXP_F32 0x1p+0, 0x1p+0, 0x1.fffffcp-2, 0x1.555492p-3, 0x1.5558aap-5, 0x1.12397ep-7, \
    0x1.6a53d6p-10
/* Off by 0.03 * 2^-53. */
#define FIT_EXP_F64 0x1p+0, 0x1p+0, 0x1.000000000000ap-1, 0x1.5555555555501p-3, \
    0x1.55555555506b5p-5, 0x1.1111111125febp-7, 0x1.6c16c184790e9p-10, 0x1.a01a013394188p-13, \
    0x1.a0199959004dep-16, 0x1.71df11169bb46p-19, 0x1.28ae027a76931p-22, 0x1.ad9ef5e83d57ap-26

/* (e^r - 1 - r) / r^2. */
/* Off by 0.23 * 2^-24. */
#define FIT_EXP_TAIL_F32 0x1.fffffep-2, 0x1.5554bp-3, 0x1.555716p-5, 0x1.122792p-7, 0x1.6b7342p-10
/* Off by 0.17 * 2^-53. */
#define FIT_EXP_TAIL_F64 0x1.0000000000005p-1, 0x1.555555555553fp-3, 0x1.5555555552114p-5, \
    0x1.11111111177ddp-7, 0x1.6c16c17f2ca41p-10, 0x1.a01a017d86efdp-13, 0x1.a019a6a8e1f5bp-16, \
    0x1.71de7482d8594p-19, 0x1.28a2881e27227p-22, 0x1.ae8b56e41e93cp-26

/* (2 atanh(s) - 2s) / s^3, in s^2. */
/* Off by 0.05 * 2^-24. */
#define FIT_LOG_F32 0x1.5555b4p-1, 0x1.992ac6p-2, 0x1.36e8dcp-2
/* Off by 0.13 * 2^-53. */
#define FIT_LOG_F64 0x1.5555555555776p-1, 0x1.99999998f0bd8p-2, 0x1.249249b222c72p-2, \
    0x1.c71c01657464dp-3, 0x1.7474e262df476p-3, 0x1.3852e0a1898f9p-3, 0x1.3abdcb7756fe5p-3

/* (atanh(s) - s - s^3 / 3) / s^5, in s^2. The weight allows for the largest powers. */
/* Off by 0.50 * 2^-24. */
#define FIT_POW_F32 0x1.999aap-3, 0x1.241a4ep-3, 0x1.e8e492p-4
/* Off by 0.01 * 2^-53. */
#define FIT_POW_F64 0x1.9999999999968p-3, 0x1.2492492498d37p-3, 0x1.c71c71bc78f36p-4, \
    0x1.745d1bc26d5fdp-4, 0x1.3b12992ad9cbdp-4, 0x1.113a024afd037p-4, 0x1.dad2fe17604f5p-5, \
    0x1.0175a19cd4a34p-4

/* 2^r. */
/* Off by 1.58 * 2^-24. */
#define FIT_EXP2_F32 0x1p+0, 0x1.62e42ap-1, 0x1.ebf9bcp-3, 0x1.c6b6a2p-5, 0x1.3cea66p-7, \
    0x1.5bf8c2p-10
/* Off by 0.05 * 2^-53. */
#define FIT_EXP2_F64 0x1p+0, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a4p-3, 0x1.c6b08d704a127p-5, \
    0x1.3b2ab6fba01b2p-7, 0x1.5d87fe78a000dp-10, 0x1.4309130ebe986p-13, 0x1.ffcbfc5e6bf5dp-17, \
    0x1.62bfc7d7dd592p-20, 0x1.b5253544da25ep-24, 0x1.e61af3c676de7p-28, 0x1.e9559a01914f7p-32

/* (tanh(r) - r) / r^3, in r^2. */
/* Off by 0.00 * 2^-24. */
#define FIT_TANH_F32 -0x1.55554ep-2, 0x1.1105a4p-3, -0x1.afe2d6p-5
/* Off by 0.04 * 2^-53. */
#define FIT_TANH_F64 -0x1.55555555554bdp-2, 0x1.11111110e0d67p-3, -0x1.ba1ba11758a12p-5, \
    0x1.664eca252aa2ap-6, -0x1.223c868f78363p-7, 0x1.c387232dca763p-9

/* -log(erfc(t)) / t - 1. */
/* Off by 0.08 * 2^-24. */
#define FIT_ERF_F32 0x1.06eba8p-3, 0x1.45f2fep-1, 0x1.a4f96ep-4, -0x1.39c1e2p-6, -0x1.5a37f4p-13, \
    0x1.b621dep-10, -0x1.4cf208p-11, 0x1.efdfccp-14, -0x1.38ad44p-17
/* Off by 0.20 * 2^-53. */
#define FIT_ERF_F64 0x1.06eba8214db68p-3, 0x1.45f306dc9c8cfp-1, 0x1.a4f4e2a1aa77ap-4, \
    -0x1.39668590c2a2ap-6, -0x1.b6b6a0c1e5856p-13, 0x1.bca6910f65b95p-10, -0x1.356634df32c52p-11, \
    0x1.b2984482881ddp-16, 0x1.0e34820d942bap-14, -0x1.f03d5afa6f17bp-16, 0x1.a9e231732b5e2p-19, \
    0x1.a403717d8088ep-19, -0x1.11049fad03d48p-19, 0x1.31422b37910a6p-21, -0x1.6c97523a8a861p-27, \
    -0x1.1c582ed5ea32fp-24, 0x1.2a75f3c9d0999p-25, -0x1.73a76eb830defp-27, 0x1.45ab43576ea65p-29, \
    -0x1.9f132e7ab9a4dp-32, 0x1.7bdcfcc64a1ebp-35, -0x1.db63a9a9a51f6p-39, 0x1.6d25057a4a98ep-43, \
    -0x1.03f4bdf0f1669p-48

/* -log2(2 Phi(-t)) / t - t / (2 ln 2), for the normal distribution Phi. */
/* Off by 0.57 * 2^-24. */
#define FIT_GELU_F32 0x1.26aeaap+0, 0x1.a8923ap-2, 0x1.3b1126p-4, 0x1.1c2bc6p-9
#define FIT_GELU_BELOW_F32 0x1p+0, 0x1.2d00ecp-1, 0x1.3dd1e2p-3, 0x1.0cd148p-6, 0x1.0f7a0cp-12
/* Off by 1.09 * 2^-53. */
#define FIT_GELU_F64 0x1.26aec21bce6f7p+0, 0x1.5b185836cad0ep+0, 0x1.7e47047e5eeffp-1, \
    0x1.f71ef6e280a31p-3, 0x1.a291edb6ba4ap-5, 0x1.b43ae2de96134p-8, 0x1.09170ff24701fp-11, \
    0x1.51db76227a798p-16, 0x1.88e2918aff246p-22, 0x1.4c8b107e4917ap-29, 0x1.e9d9be671e1f3p-39
#define FIT_GELU_BELOW_F64 0x1p+0, 0x1.67d3caae819bdp+0, 0x1.d8a7e660276ep-1, \
    0x1.76642473d1e47p-2, 0x1.81540062832f8p-4, 0x1.044a5493a5eddp-6, 0x1.bd517e8dd08b3p-10, \
    0x1.bd4642da35657p-14, 0x1.d34ad85d55544p-19, 0x1.bcf7934bdfb6bp-25, 0x1.2d3afc3ed0403p-32, \
    0x1.456e7191b0742p-42

/* (sin(r) - r) / r^3, in r^2. */
/* Off by 0.00 * 2^-24. */
#define FIT_SIN_F32 -0x1.555556p-3, 0x1.111164p-7, -0x1.a047f6p-13, 0x1.77aaeep-19
/* Off by 0.00 * 2^-53. */
#define FIT_SIN_F64 -0x1.5555555555555p-3, 0x1.111111111108cp-7, -0x1.a01a01a0072fcp-13, \
    0x1.71de3a40b6994p-19, -0x1.ae643e3f4554bp-26, 0x1.61155e92c07e4p-33, -0x1.a5c25bc6d3483p-41

/* (cos(r) - 1) / r^2, in r^2. */
/* Off by 0.00 * 2^-24. */
#define FIT_COS_F32 -0x1p-1, 0x1.55554ap-5, -0x1.6c0c16p-10, 0x1.99df46p-16
/* Off by 0.00 * 2^-53. */
#define FIT_COS_F64 -0x1p-1, 0x1.5555555555549p-5, -0x1.6c16c16c14bf2p-10, 0x1.a01a019c2ab1ap-16, \
    -0x1.27e4f7aa54c4fp-22, 0x1.1ee9abf87a688p-29, -0x1.8f8df1ebc23a6p-37

/* (atan(t) - t) / t^3, in t^2. */
/* Off by 0.09 * 2^-24. */
#define FIT_ATAN_F32 -0x1.555514p-2, 0x1.997bb2p-3, -0x1.22527p-3, 0x1.a053dap-4, -0x1.a50a3ep-5
/* Off by 0.04 * 2^-53. */
#define FIT_ATAN_F64 -0x1.5555555555518p-2, 0x1.99999999914d8p-3, -0x1.249249216fdb4p-3, \
    0x1.c71c7096888aap-4, -0x1.745cf54e43284p-4, 0x1.3b1145427cda7p-4, -0x1.10f367390d141p-4, \
    0x1.dfed117f4a6a4p-5, -0x1.a3a7905d2858bp-5, 0x1.571e3a0afee7ep-5, -0x1.c1fbab5b01bc5p-6, \
    0x1.4c29d05e77143p-7

/* clang-format on */

#endif
