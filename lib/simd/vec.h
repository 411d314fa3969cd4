/* The vector layer. Kernels are written once over it, and compiled once for each code path.
 *
 * There is one register type, `vec`. Each operation takes the dtype of the lanes as its first
 * argument, which is a constant wherever a kernel is instantiated, so one function body serves all
 * dtypes at no cost. Comparisons give lanes of all ones or all zeros.
 *
 * A target header supplies what the compiler's vector extension cannot say; portable.h documents
 * that list. An operation under `#ifndef VEC_OWN_...` is one that a target may replace, with the
 * same results. The build names the target, so that -march=native cannot change it. */
#ifndef KOPS_SIMD_VEC_H
#define KOPS_SIMD_VEC_H

#include "runtime/machine.h"
#include "tensor/dtype.h"

#include <string.h>

typedef enum vec_rounding { VEC_NEAREST, VEC_DOWN, VEC_UP, VEC_TOWARD_ZERO } vec_rounding;

#if defined(__cplusplus) /* only GPU kernels are C++ */
#include "simd/cuda.h"
#elif defined(KOPS_TARGET_AVX512)
#include "simd/avx512.h"
#elif defined(KOPS_TARGET_AVX2)
#include "simd/avx2.h"
#elif defined(KOPS_TARGET_NEON)
#include "simd/neon.h"
#else
#include "simd/portable.h"
#endif

#ifndef VEC_ONE_LANE
#define VEC_ONE_LANE 0
#endif

/* For the way of rare lanes, which is kept out of the kernels' loops. */
#ifndef VEC_RARE
#define VEC_RARE static __attribute__((noinline, cold, unused))
#endif

KOPS_INLINE int64_t vec_lanes(kops_dtype type) {
    return VEC_ONE_LANE ? 1 : VEC_BYTES / kops_size(type);
}

/* ---- Values ---------------------------------------------------------------------------------- */

KOPS_INLINE vec vec_zero(void) {
    const vec zero = {0};
    return zero;
}

/* The low bits of `bits` in every lane. */
KOPS_INLINE vec vec_bits(kops_dtype type, uint64_t bits) {
    switch (kops_size(type)) {
    case 1: return (vec)((vec_u8)vec_zero() + (uint8_t)bits);
    case 2: return (vec)((vec_u16)vec_zero() + (uint16_t)bits);
    case 4: return (vec)((vec_u32)vec_zero() + (uint32_t)bits);
    default: return (vec)((vec_u64)vec_zero() + bits);
    }
}

/* Subtracting zero, unlike adding it, keeps the sign of -0. */
KOPS_INLINE vec vec_real(kops_dtype type, double x) {
    return type == KOPS_F32 ? (float)x - (vec_f32)vec_zero() : (vec)(x - (vec_f64)vec_zero());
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
    if (type == KOPS_F32) return x.f32 - (vec_f32)vec_zero();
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

#ifndef VEC_OWN_STREAM_EDGE
/* vec_stream_bytes at any address. */
KOPS_INLINE void vec_stream_edge(char *p, vec v, int64_t bytes) {
    vec_store_bytes(p, v, bytes);
}
#endif

/* As vec_store, or past the caches if `stream`. Only vec_plan_run knows when that is allowed. */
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

KOPS_INLINE vec vec_xor(vec a, vec b) {
    return (vec)((vec_u32)a ^ (vec_u32)b);
}

KOPS_INLINE vec vec_not(vec a) {
    return (vec) ~(vec_u32)a;
}

/* a where mask is clear, and 0 where it is set. */
KOPS_INLINE vec vec_unless(vec mask, vec a) {
    return (vec)((vec_u32)a & ~(vec_u32)mask);
}

KOPS_INLINE vec vec_select(vec mask, vec if_set, vec if_clear) {
    return vec_or(vec_and(mask, if_set), vec_unless(mask, if_clear));
}

/* An operator that minds the sign of integer lanes. Bool counts as u8. */
#define VEC_SIGNED_CASES(operator)                               \
    case KOPS_I8: return (vec)((vec_i8)a operator(vec_i8) b);    \
    case KOPS_U16: return (vec)((vec_u16)a operator(vec_u16) b); \
    case KOPS_I16: return (vec)((vec_i16)a operator(vec_i16) b); \
    case KOPS_I32: return (vec)((vec_i32)a operator(vec_i32) b); \
    case KOPS_I64: return (vec)((vec_i64)a operator(vec_i64) b); \
    default: return (vec)((vec_u8)a operator(vec_u8) b)

/* Clear where a lane is NaN. */
#define VEC_ORDER(name, operator)                                                                \
    KOPS_INLINE vec name(kops_dtype type, vec a, vec b) {                                        \
        switch (type) {                                                                          \
        case KOPS_F32: return (vec)(a operator b);                                               \
        case KOPS_F64: return (vec)((vec_f64)a operator(vec_f64) b); VEC_SIGNED_CASES(operator); \
        }                                                                                        \
    }

VEC_ORDER(vec_less, <)
VEC_ORDER(vec_less_equal, <=)

#ifndef VEC_OWN_WHERE
/* vec_select for a mask of whole lanes of `type`, which compilers can turn into a blend. */
KOPS_INLINE vec vec_where(kops_dtype type, vec mask, vec if_set, vec if_clear) {
#define VEC_WHERE(lanes) (vec)(((lanes)mask & (lanes)if_set) | (~(lanes)mask & (lanes)if_clear))
    switch (kops_size(type)) {
    case 1: return VEC_WHERE(vec_i8);
    case 2: return VEC_WHERE(vec_i16);
    case 4: return VEC_WHERE(vec_i32);
    default: return VEC_WHERE(vec_i64);
    }
}
#endif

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

/* ---- Integer lanes. A shift's count is less than a lane's bits. ------------------------------ */

/* These two see lanes of 32 or 64 bits as unsigned, whatever their type. */
KOPS_INLINE vec vec_shift_left(kops_dtype type, vec v, unsigned count) {
    return kops_size(type) == 4 ? (vec)((vec_u32)v << count) : (vec)((vec_u64)v << count);
}

KOPS_INLINE vec vec_shift_right(kops_dtype type, vec v, unsigned count) {
    return kops_size(type) == 4 ? (vec)((vec_u32)v >> count) : (vec)((vec_u64)v >> count);
}

/* These two take a count for each lane. Signed lanes keep their sign to the right. */
KOPS_INLINE vec vec_shift_left_by(kops_dtype type, vec a, vec b) {
    switch (kops_size(type)) {
    case 1: return (vec)((vec_u8)a << (vec_u8)b);
    case 2: return (vec)((vec_u16)a << (vec_u16)b);
    case 4: return (vec)((vec_u32)a << (vec_u32)b);
    default: return (vec)((vec_u64)a << (vec_u64)b);
    }
}

KOPS_INLINE vec vec_shift_right_by(kops_dtype type, vec a, vec b) {
    switch (type) { VEC_SIGNED_CASES(>>); }
}

/* Of i64 lanes, truncated. No divisor may be 0 or -1. */
KOPS_INLINE vec vec_quotient(vec a, vec b) {
    return (vec)((vec_i64)a / (vec_i64)b);
}

/* ---- Loops ----------------------------------------------------------------------------------- */

/* How a run of stores starts: `head` elements bring it to a whole store's alignment. */
typedef struct vec_run {
    int64_t head;
    bool stream;
} vec_run;

KOPS_INLINE vec_run vec_plan_run(kops_dtype type, const void *out, int64_t n, int64_t lanes,
                                 bool may_stream) {
    /* Aligning costs one more store. A line that is only partly streamed may cost a trip to memory,
     * and one that is also stored to, as at an edge within a word, costs several. */
    enum { WORTH_ALIGNING = 8, WORTH_PARTIAL_LINES = 512, WORTH_MIXED_LINES = 8 << 10 };
    const int64_t size = kops_size(type), bytes = n * size;
    const uintptr_t edges = (uintptr_t)out | (uintptr_t)bytes;
    const int64_t least = edges % KOPS_CACHE_LINE == 0 ? 0
                          : edges % 4                  ? WORTH_MIXED_LINES
                                                       : WORTH_PARTIAL_LINES;
    const int64_t head = (int64_t)(-(uintptr_t)out % (uintptr_t)(lanes * size)) / size;
    return (vec_run){n >= WORTH_ALIGNING * lanes ? head : 0,
                     may_stream && lanes * size >= 16 && bytes >= least};
}

/* Whether loads from `in` would chase the stores to `out`, in a loop that runs forwards. Intel's
 * cores hold a load until a store has its data, if their physical addresses agree in the low 20
 * bits. Arrays of 2^k bytes on huge pages often lie just so, and each step then waits for the last,
 * at up to ten times the cost. AMD's cores wait only for a streamed store, but then 12 bits are
 * enough. Backwards, such a store comes after the load. */
static inline bool vec_chases(const void *in, const void *out, bool stream) {
    enum { PERIOD = 1 << 20, REACH = 8 * KOPS_CACHE_LINE, PAGE = 4096, STREAMED_REACH = 128 };
    const uintptr_t lead = (uintptr_t)out - (uintptr_t)in - 1;
    if (kops_loads_chase_stores) return in && lead % PERIOD < REACH;
    return stream && in && lead % PAGE < STREAMED_REACH;
}

/* The indices of a loop: for (; s.at != s.past; s.at += s.by). */
typedef struct vec_sweep {
    int64_t at, past, by;
} vec_sweep;

/* Takes the whole steps from *i to stop, and moves *i past them. A step is a power of two. */
KOPS_INLINE vec_sweep vec_take_steps(int64_t *i, int64_t stop, int64_t step, bool backwards) {
    const int64_t first = *i, end = *i += (stop - first) & -step;
    return backwards ? (vec_sweep){end - step, first - step, -step} : (vec_sweep){first, end, step};
}

/* Calls step(..., i, count, stream) over the n elements of `out`. In the inner loops count is a
 * constant; the head and the tail share one more copy of the step. */
#define VEC_FOR_EACH(type, out, n, lanes, may_stream, backwards, step, ...)                   \
    do {                                                                                      \
        const vec_run run_ = vec_plan_run(type, out, n, lanes, may_stream);                   \
        for (int64_t i_ = 0, stop_ = run_.head ? run_.head : (n);; i_ = stop_, stop_ = (n)) { \
            const int64_t last_ = stop_ - (lanes);                                            \
            if (run_.stream || (backwards))                                                   \
                for (vec_sweep s_ = vec_take_steps(&i_, stop_, lanes, backwards);             \
                     s_.at != s_.past; s_.at += s_.by)                                        \
                    step(__VA_ARGS__, s_.at, lanes, run_.stream);                             \
            for (; i_ <= last_ - (lanes); i_ += 2 * (lanes)) {                                \
                step(__VA_ARGS__, i_, lanes, false);                                          \
                step(__VA_ARGS__, i_ + (lanes), lanes, false);                                \
            }                                                                                 \
            if (i_ <= last_) step(__VA_ARGS__, i_, lanes, false), i_ += (lanes);              \
            if (i_ < stop_) step(__VA_ARGS__, i_, stop_ - i_, run_.stream);                   \
            if (stop_ == (n)) break;                                                          \
        }                                                                                     \
    } while (0)

#endif
