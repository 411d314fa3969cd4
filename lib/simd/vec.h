/* The vector layer. Kernels are written once over it, and compiled once for each code path.
 *
 * There is one register type, `vec`. Each operation takes the dtype of the lanes as its first
 * argument, which is a constant wherever a kernel is instantiated, so one function body serves all
 * dtypes at no cost. Comparisons give lanes of all ones or all zeros.
 *
 * A target header supplies what the compiler's vector extension cannot say; portable.h documents
 * that list. The build names the target, so that -march=native cannot change it. */
#ifndef KOPS_SIMD_VEC_H
#define KOPS_SIMD_VEC_H

#include "tensor/dtype.h"

#include <string.h>

#if defined(KOPS_TARGET_AVX512)
#include "simd/avx512.h"
#elif defined(KOPS_TARGET_AVX2)
#include "simd/avx2.h"
#else
#include "simd/portable.h"
#endif

KOPS_INLINE int64_t vec_lanes(kops_dtype type) {
    return VEC_BYTES / kops_size(type);
}

/* ---- Values ---------------------------------------------------------------------------------- */

KOPS_INLINE vec vec_zero(void) {
    return (vec){0};
}

/* The low bits of `bits` in every lane. */
KOPS_INLINE vec vec_bits(kops_dtype type, uint64_t bits) {
    switch (kops_size(type)) {
    case 1: return (vec)((vec_u8){0} + (uint8_t)bits);
    case 2: return (vec)((vec_u16){0} + (uint16_t)bits);
    case 4: return (vec)((vec_u32){0} + (uint32_t)bits);
    default: return (vec)((vec_u64){0} + bits);
    }
}

/* Subtracting zero, unlike adding it, keeps the sign of -0. */
KOPS_INLINE vec vec_real(kops_dtype type, double x) {
    return type == KOPS_F32 ? (float)x - (vec_f32){0} : (vec)(x - (vec_f64){0});
}

/* The element at p in every lane. */
KOPS_INLINE vec vec_splat(kops_dtype type, const void *p) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } x;
    memcpy(&x, p, (size_t)kops_size(type));
    if (type == KOPS_F32) return x.f32 - (vec_f32){0};
    if (type == KOPS_F64) return vec_real(type, x.f64);
    switch (kops_size(type)) {
    case 1: return vec_bits(type, x.u8);
    case 2: return vec_bits(type, x.u16);
    case 4: return vec_bits(type, x.u32);
    default: return vec_bits(type, x.u64);
    }
}

/* ---- Memory. n is at most a vector's lanes, and nothing past n elements is touched. ---------- */

/* Elements i to i + n - 1 of an array. The other lanes are 0. */
KOPS_INLINE vec vec_load(kops_dtype type, const void *array, int64_t i, int64_t n) {
    return vec_load_bytes((const char *)array + i * kops_size(type), n * kops_size(type));
}

KOPS_INLINE void vec_store(kops_dtype type, void *array, int64_t i, int64_t n, vec v) {
    vec_store_bytes((char *)array + i * kops_size(type), v, n * kops_size(type));
}

/* As vec_store, or past the caches if `stream`. Only VEC_FOR_EACH knows when that is allowed. */
KOPS_INLINE void vec_put(kops_dtype type, void *array, int64_t i, int64_t n, vec v, bool stream) {
    if (stream)
        vec_stream_bytes((char *)array + i * kops_size(type), v, n * kops_size(type));
    else
        vec_store(type, array, i, n, v);
}

/* ---- Arithmetic. Integer lanes wrap. --------------------------------------------------------- */

#define VEC_ARITHMETIC(name, operator)                                      \
    KOPS_INLINE vec name(kops_dtype type, vec a, vec b) {                   \
        if (type == KOPS_F32) return (vec)(a operator b);                   \
        if (type == KOPS_F64) return (vec)((vec_f64)a operator(vec_f64) b); \
        switch (kops_size(type)) {                                          \
        case 1: return (vec)((vec_u8)a operator(vec_u8) b);                 \
        case 2: return (vec)((vec_u16)a operator(vec_u16) b);               \
        case 4: return (vec)((vec_u32)a operator(vec_u32) b);               \
        default: return (vec)((vec_u64)a operator(vec_u64) b);              \
        }                                                                   \
    }

VEC_ARITHMETIC(vec_add, +)
VEC_ARITHMETIC(vec_sub, -)
VEC_ARITHMETIC(vec_mul, *)
VEC_ARITHMETIC(vec_equal, ==)

/* Of floating lanes. */
KOPS_INLINE vec vec_div(kops_dtype type, vec a, vec b) {
    return type == KOPS_F32 ? a / b : (vec)((vec_f64)a / (vec_f64)b);
}

/* a * b + c, with one rounding on every target. */
KOPS_INLINE vec vec_fma(kops_dtype type, vec a, vec b, vec c) {
    return kops_is_floating(type) ? vec_fused(type, a, b, c)
                                  : vec_add(type, vec_mul(type, a, b), c);
}

/* a * b + c, with one rounding or two, whichever is faster. */
KOPS_INLINE vec vec_muladd(kops_dtype type, vec a, vec b, vec c) {
    return VEC_HAS_FMA ? vec_fma(type, a, b, c) : vec_add(type, vec_mul(type, a, b), c);
}

/* ---- Masks ----------------------------------------------------------------------------------- */

KOPS_INLINE vec vec_and(vec a, vec b) {
    return (vec)((vec_u32)a & (vec_u32)b);
}

KOPS_INLINE vec vec_or(vec a, vec b) {
    return (vec)((vec_u32)a | (vec_u32)b);
}

/* a where mask is clear, and 0 where it is set. */
KOPS_INLINE vec vec_unless(vec mask, vec a) {
    return (vec)((vec_u32)a & ~(vec_u32)mask);
}

KOPS_INLINE vec vec_select(vec mask, vec if_set, vec if_clear) {
    return vec_or(vec_and(mask, if_set), vec_unless(mask, if_clear));
}

/* Of floating or signed lanes of 32 or 64 bits. */
KOPS_INLINE vec vec_less(kops_dtype type, vec a, vec b) {
    switch (type) {
    case KOPS_F32: return (vec)(a < b);
    case KOPS_F64: return (vec)((vec_f64)a < (vec_f64)b);
    case KOPS_I32: return (vec)((vec_i32)a < (vec_i32)b);
    default: return (vec)((vec_i64)a < (vec_i64)b);
    }
}

/* Set in the first n lanes. */
KOPS_INLINE vec vec_first(kops_dtype type, int64_t n) {
    static const int32_t positions[] = {0,  4,  8,  12, 16, 20, 24, 28,
                                        32, 36, 40, 44, 48, 52, 56, 60};
    return vec_less(KOPS_I32, vec_load_bytes(positions, VEC_BYTES),
                    vec_bits(KOPS_I32, (uint64_t)(n * kops_size(type))));
}

/* Of floating lanes. */
KOPS_INLINE vec vec_abs(kops_dtype type, vec v) {
    return vec_unless(vec_real(type, -0.0), v);
}

/* ---- Loops ----------------------------------------------------------------------------------- */

/* How a run of stores starts: `head` elements bring it to a whole store's alignment. */
typedef struct vec_run {
    int64_t head;
    bool stream;
} vec_run;

KOPS_INLINE vec_run vec_plan_run(kops_dtype type, const void *out, int64_t n, int64_t lanes,
                                 bool may_stream) {
    /* Aligning costs one more store. A line that is only partly streamed costs a trip to memory. */
    enum { WORTH_ALIGNING = 8, WORTH_PARTIAL_LINES = 2048 };
    const int64_t size = kops_size(type);
    const bool whole_lines = ((uintptr_t)out | (uintptr_t)(n * size)) % KOPS_CACHE_LINE == 0;
    const int64_t head = (int64_t)(-(uintptr_t)out % (uintptr_t)(lanes * size)) / size;
    return (vec_run){n >= WORTH_ALIGNING * lanes ? head : 0,
                     may_stream && (whole_lines || n * size >= WORTH_PARTIAL_LINES)};
}

/* Calls step(..., i, count, stream) over the n elements of `out`. In the inner loops count and
 * stream are constants; the head and the tail share one more copy of the step. */
#define VEC_FOR_EACH(type, out, n, lanes, may_stream, step, ...)                              \
    do {                                                                                      \
        const vec_run run_ = vec_plan_run(type, out, n, lanes, may_stream);                   \
        for (int64_t i_ = 0, stop_ = run_.head ? run_.head : (n);; i_ = stop_, stop_ = (n)) { \
            const int64_t last_ = stop_ - (lanes);                                            \
            if (run_.stream)                                                                  \
                for (; i_ <= last_; i_ += (lanes)) step(__VA_ARGS__, i_, lanes, true);        \
            for (; i_ <= last_ - (lanes); i_ += 2 * (lanes)) {                                \
                step(__VA_ARGS__, i_, lanes, false);                                          \
                step(__VA_ARGS__, i_ + (lanes), lanes, false);                                \
            }                                                                                 \
            if (i_ <= last_) step(__VA_ARGS__, i_, lanes, false), i_ += (lanes);              \
            if (i_ < stop_) step(__VA_ARGS__, i_, stop_ - i_, false);                         \
            if (stop_ == (n)) break;                                                          \
        }                                                                                     \
    } while (0)

#endif
