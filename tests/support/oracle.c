/* Scalar oracles for conversions and the compute type. */
#include "tests/support/oracle.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the oracles need a long double that holds any int64");

static const struct {
    const char *name;
    int bytes;
    int fraction_bits, least_exponent; /* of normal numbers */
    real least, most;
} facts[] = {
    [KOPS_BOOL] = {"bool", 1, 0, 0, 0, 1},
    [KOPS_U8] = {"u8", 1, 0, 0, 0, UINT8_MAX},
    [KOPS_I8] = {"i8", 1, 0, 0, INT8_MIN, INT8_MAX},
    [KOPS_U16] = {"u16", 2, 0, 0, 0, UINT16_MAX},
    [KOPS_I16] = {"i16", 2, 0, 0, INT16_MIN, INT16_MAX},
    [KOPS_I32] = {"i32", 4, 0, 0, INT32_MIN, INT32_MAX},
    [KOPS_I64] = {"i64", 8, 0, 0, INT64_MIN, INT64_MAX},
    [KOPS_F16] = {"f16", 2, 10, -14, -65504, 65504},
    [KOPS_BF16] = {"bf16", 2, 7, -126, -0x1.fep127, 0x1.fep127},
    [KOPS_F32] = {"f32", 4, 23, -126, -FLT_MAX, FLT_MAX},
    [KOPS_F64] = {"f64", 8, 52, -1022, -DBL_MAX, DBL_MAX},
};

const char *dtype_name(kops_dtype dtype) {
    return facts[dtype].name;
}

int64_t dtype_bytes(kops_dtype dtype) {
    return facts[dtype].bytes;
}

bool is_floating(kops_dtype dtype) {
    return facts[dtype].fraction_bits > 0;
}

real least_of(kops_dtype dtype) {
    return facts[dtype].least;
}

real most_of(kops_dtype dtype) {
    return facts[dtype].most;
}

real epsilon_of(kops_dtype floating) {
    return ldexp(1, -facts[floating].fraction_bits);
}

real tiniest_of(kops_dtype floating) {
    return ldexp(1, facts[floating].least_exponent - facts[floating].fraction_bits);
}

static unsigned infinity_bits(kops_dtype half) {
    return 0x8000u - (1u << facts[half].fraction_bits);
}

static double decode_half(kops_dtype half, unsigned bits) {
    const int width = facts[half].fraction_bits;
    const unsigned body = bits & 0x7fff;
    const int binade = body >> width ? (int)(body >> width) - 1 : 0;
    double size =
        ldexp(body - (unsigned)(binade << width), binade + facts[half].least_exponent - width);
    if (body >= infinity_bits(half)) size = body == infinity_bits(half) ? INFINITY : NAN;
    return bits & 0x8000 ? -size : size;
}

/* Counts the value in steps of its binade. A count that rounds up carries into the exponent. */
static uint16_t encode_half(kops_dtype half, real value) {
    if (isnan(value)) return 0x7fff;
    const int width = facts[half].fraction_bits, least = facts[half].least_exponent;
    const real size = fabsl(value);
    unsigned body = infinity_bits(half);
    if (size < 2 * facts[half].most) {
        const int exponent = size < ldexp(1, least) ? least : ilogbl(size);
        const double steps = (double)rintl(size * ldexp(1, width - exponent));
        body = (unsigned)fmin(body, ((exponent - least) << width) + steps);
    }
    return (uint16_t)(signbit(value) ? body | 0x8000 : body);
}

real load(kops_dtype dtype, const void *element) {
    switch (dtype) {
    case KOPS_BOOL: return *(const uint8_t *)element != 0;
    case KOPS_U8: return *(const uint8_t *)element;
    case KOPS_I8: return *(const int8_t *)element;
    case KOPS_U16: return *(const uint16_t *)element;
    case KOPS_I16: return *(const int16_t *)element;
    case KOPS_I32: return *(const int32_t *)element;
    case KOPS_I64: return *(const int64_t *)element;
    case KOPS_F32: return *(const float *)element;
    case KOPS_F64: return *(const double *)element;
    default: return decode_half(dtype, *(const uint16_t *)element);
    }
}

void store(kops_dtype dtype, void *element, real value) {
    if (dtype == KOPS_F64) {
        *(double *)element = (double)value;
    } else if (dtype == KOPS_F32) {
        *(float *)element = (float)value;
    } else if (is_floating(dtype)) {
        *(uint16_t *)element = encode_half(dtype, value);
    } else {
        const int64_t whole = (int64_t)rounded(dtype, value);
        memcpy(element, &whole, (size_t)dtype_bytes(dtype)); /* little-endian */
    }
}

real rounded(kops_dtype dtype, real value) {
    if (dtype == KOPS_F64) return (double)value;
    if (dtype == KOPS_F32) return (float)value;
    if (is_floating(dtype)) return decode_half(dtype, encode_half(dtype, value));
    if (dtype == KOPS_BOOL) return value != 0;
    if (isnan(value)) return 0;
    if (value <= least_of(dtype)) return least_of(dtype);
    return value >= most_of(dtype) ? most_of(dtype) : (real)llrintl(value);
}

real wrapped(kops_dtype dtype, int64_t value) {
    if (is_floating(dtype) || dtype == KOPS_BOOL || dtype == KOPS_I64) return rounded(dtype, value);
    const int64_t modulus = (int64_t)1 << 8 * dtype_bytes(dtype), low = value & (modulus - 1);
    return low > most_of(dtype) ? low - modulus : low;
}

kops_dtype compute_type(const kops_tensor *operands, int count, int outputs, bool floating) {
    bool narrow = false, wide = false;
    for (int i = 0; i < count; i++) {
        if (!is_floating(operands[i].dtype)) continue;
        floating |= i >= outputs;
        if (i < outputs || operands[i].ndim > 0)
            *(operands[i].dtype == KOPS_F64 ? &wide : &narrow) = true;
    }
    if (!floating) return KOPS_I64;
    return narrow && !wide ? KOPS_F32 : KOPS_F64;
}

bool is_whole(double factor) {
    return factor == floor(factor) && factor >= -0x1p63 && factor < 0x1p63;
}

real fused(kops_dtype compute, real a, real b, real c) {
    if (compute == KOPS_F32) return fmaf((float)b, (float)c, (float)a);
    if (compute == KOPS_F64) return fma((double)b, (double)c, (double)a);
    return (int64_t)((int64_t)a + (__int128)(int64_t)b * (int64_t)c);
}

range exactly(real value) {
    return (range){value, value};
}

range stored(kops_dtype dtype, kops_dtype compute, real value) {
    return exactly(is_floating(compute) ? rounded(dtype, value) : wrapped(dtype, (int64_t)value));
}

range stored_within(kops_dtype dtype, real value, real error) {
    if (!isfinite(value)) return exactly(rounded(dtype, value));
    if (dtype == KOPS_BOOL) return (range){fabsl(value) > error, value != 0 || error > 0};
    const real least = rounded(dtype, value - error), most = rounded(dtype, value + error);
    return (range){least == 0 ? -0.0L : least, most == 0 ? 0.0L : most};
}

/* The order in which -0 is below +0. */
static bool at_most(real a, real b) {
    return a < b || (a == b && (signbit(a) || !signbit(b)));
}

bool in_range(range allowed, real value) {
    if (isnan(allowed.least)) return isnan(value);
    return at_most(allowed.least, value) && at_most(value, allowed.most);
}
