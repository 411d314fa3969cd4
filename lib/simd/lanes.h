/* The register types, and plain-C forms of operations that some targets have no instruction for.
 * A target header defines VEC_BYTES and then includes this. */
#ifndef KOPS_SIMD_LANES_H
#define KOPS_SIMD_LANES_H

#include "tensor/dtype.h"

#include <math.h>
#include <string.h>

#ifndef VEC_BYTES
#error "include simd/vec.h instead"
#endif

#ifndef VEC_HAS_PICK
#define VEC_HAS_PICK 1
#endif

#define VEC_OF(element) element __attribute__((vector_size(VEC_BYTES)))
typedef VEC_OF(uint8_t) vec_u8;
typedef VEC_OF(int8_t) vec_i8;
typedef VEC_OF(uint16_t) vec_u16;
typedef VEC_OF(int16_t) vec_i16;
typedef VEC_OF(uint32_t) vec_u32;
typedef VEC_OF(int32_t) vec_i32;
typedef VEC_OF(uint64_t) vec_u64;
typedef VEC_OF(int64_t) vec_i64;
typedef VEC_OF(float) vec_f32;
typedef VEC_OF(double) vec_f64;
typedef vec_f32 vec;

/* One number for a pair of dtypes, to switch on. */
#define VEC_PAIR(to, from) ((int)(to)*KOPS_DTYPE_END + (int)(from))

KOPS_INLINE vec lanes_load_bytes(const void *p, int64_t bytes) {
    vec v = {0};
    memcpy(&v, p, (size_t)bytes);
    return v;
}

#define LANES_CAST(to, from, element, lanes, function)                                 \
    {                                                                                  \
        to result = {0};                                                               \
        KOPS_UNROLL                                                                    \
        for (int i = 0; i < (lanes); i++) result[i] = (element)function(((from)v)[i]); \
        return (vec)result;                                                            \
    }

/* vec_cast for every pair but those with f16. */
KOPS_INLINE vec lanes_cast(kops_dtype to, kops_dtype from, vec v) {
    enum { N16 = VEC_BYTES / 2, N32 = VEC_BYTES / 4, N64 = VEC_BYTES / 8 };
    switch (VEC_PAIR(to, from)) {
    case VEC_PAIR(KOPS_I32, KOPS_U8): LANES_CAST(vec_i32, vec_u8, int32_t, N32, +)
    case VEC_PAIR(KOPS_I32, KOPS_I8): LANES_CAST(vec_i32, vec_i8, int32_t, N32, +)
    case VEC_PAIR(KOPS_I32, KOPS_U16): LANES_CAST(vec_i32, vec_u16, int32_t, N32, +)
    case VEC_PAIR(KOPS_I32, KOPS_I16): LANES_CAST(vec_i32, vec_i16, int32_t, N32, +)
    case VEC_PAIR(KOPS_I32, KOPS_I64): LANES_CAST(vec_u32, vec_u64, uint32_t, N64, +)
    case VEC_PAIR(KOPS_I32, KOPS_F32): LANES_CAST(vec_i32, vec_f32, int32_t, N32, llrintf)
    case VEC_PAIR(KOPS_I32, KOPS_F64): LANES_CAST(vec_i32, vec_f64, int32_t, N64, llrint)
    case VEC_PAIR(KOPS_U8, KOPS_I32): LANES_CAST(vec_u8, vec_u32, uint8_t, N32, +)
    case VEC_PAIR(KOPS_U16, KOPS_I32): LANES_CAST(vec_u16, vec_u32, uint16_t, N32, +)
    case VEC_PAIR(KOPS_U8, KOPS_U16): LANES_CAST(vec_u8, vec_u16, uint8_t, N16, +)
    case VEC_PAIR(KOPS_U16, KOPS_U8): LANES_CAST(vec_u16, vec_u8, uint16_t, N16, +)
    case VEC_PAIR(KOPS_I64, KOPS_I32): LANES_CAST(vec_i64, vec_i32, int64_t, N64, +)
    case VEC_PAIR(KOPS_I64, KOPS_F64): LANES_CAST(vec_i64, vec_f64, int64_t, N64, llrint)
    case VEC_PAIR(KOPS_F32, KOPS_I32): return __builtin_convertvector((vec_i32)v, vec_f32);
    case VEC_PAIR(KOPS_F32, KOPS_I64): LANES_CAST(vec_f32, vec_i64, float, N64, +)
    case VEC_PAIR(KOPS_F32, KOPS_F64): LANES_CAST(vec_f32, vec_f64, float, N64, +)
    case VEC_PAIR(KOPS_F64, KOPS_I32): LANES_CAST(vec_f64, vec_i32, double, N64, +)
    case VEC_PAIR(KOPS_F64, KOPS_I64): return (vec) __builtin_convertvector((vec_i64)v, vec_f64);
    default: LANES_CAST(vec_f64, vec_f32, double, N64, +)
    }
}

#endif
