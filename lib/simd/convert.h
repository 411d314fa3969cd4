/* The library's rules for converting between any two dtypes, in registers: one rounding, floating
 * to integer saturates with NaN giving 0, integer to integer wraps, and true is 1. */
#ifndef KOPS_SIMD_CONVERT_H
#define KOPS_SIMD_CONVERT_H

#include "simd/vec.h"

/* How many low lanes vec_convert handles. All but a plain copy pass through 32-bit lanes. */
KOPS_INLINE int64_t vec_convert_lanes(kops_dtype to, kops_dtype from) {
    if (to == from) return vec_lanes(to);
    return kops_size(to) == 8 || kops_size(from) == 8 ? VEC_BYTES / 8 : VEC_BYTES / 4;
}

/* The integer dtype with lanes as wide as those of a type of 32 or 64 bits. */
KOPS_INLINE kops_dtype vec_integer_like(kops_dtype type) {
    return kops_size(type) == 8 ? KOPS_I64 : KOPS_I32;
}

/* 1 in each lane that is not zero. */
KOPS_INLINE vec vec_truth(kops_dtype type, vec v) {
    return vec_unless(vec_equal(type, v, vec_zero()), vec_bits(type, 1));
}

/* The type of 32 or 64 bits that holds every value of a dtype. */
KOPS_INLINE kops_dtype vec_promoted(kops_dtype dtype) {
    if (kops_size(dtype) >= 4) return dtype;
    return kops_is_floating(dtype) ? KOPS_F32 : KOPS_I32;
}

KOPS_INLINE vec vec_promote(kops_dtype from, vec v) {
    if (from == KOPS_BOOL) return vec_cast(KOPS_I32, KOPS_U8, vec_truth(from, v));
    if (from == KOPS_BF16) return (vec)((vec_u32)vec_cast(KOPS_I32, KOPS_U16, v) << 16);
    return kops_size(from) >= 4 ? v : vec_cast(vec_promoted(from), from, v);
}

/* From i32 or i64 lanes to any integer dtype. */
KOPS_INLINE vec vec_wrap(kops_dtype to, kops_dtype from, vec v) {
    if (to == from) return v;
    if (to == KOPS_I64) return vec_cast(to, from, v);
    if (from == KOPS_I64) v = vec_cast(KOPS_I32, from, v);
    return to == KOPS_I32 ? v : vec_cast(kops_size(to) == 1 ? KOPS_U8 : KOPS_U16, KOPS_I32, v);
}

/* From f32 or f64 lanes to the range of any integer dtype, in lanes of at least 32 bits. */
KOPS_INLINE vec vec_saturate(kops_dtype to, kops_dtype from, vec v) {
    if (to == KOPS_I64 && from == KOPS_F32) v = vec_cast(from = KOPS_F64, KOPS_F32, v);
    const kops_dtype whole = to == KOPS_I64 ? KOPS_I64 : KOPS_I32;
    const bool is_signed = to != KOPS_U8 && to != KOPS_U16;
    const uint64_t top = UINT64_MAX >> (64 - 8 * kops_size(to) + is_signed);
    v = vec_and(v, vec_equal(from, v, v));
    v = vec_max(from, v, vec_real(from, is_signed ? -(double)top - 1 : 0));

    const vec limit = vec_real(from, (double)top);
    if (kops_size(to) < kops_size(from)) return vec_cast(whole, from, vec_min(from, v, limit));
    /* The limit rounded up, out of range, so put the largest integer in after the cast. */
    const vec fits = vec_less(from, v, limit);
    return vec_select(fits, vec_cast(whole, from, vec_and(v, fits)), vec_bits(whole, top));
}

/* Drops the bits below `place`, and sets that bit if any of them was set. A later rounding to at
 * least two bits fewer then gives what one rounding would have. */
KOPS_INLINE vec vec_round_to_odd(kops_dtype whole, vec v, int place) {
    const vec low = vec_bits(whole, ((uint64_t)1 << place) - 1);
    return vec_unless(low, vec_or(v, vec_add(whole, vec_and(v, low), low)));
}

/* From lanes of 32 or 64 bits to f32 lanes that round to f16 or bf16 as the originals would. */
KOPS_INLINE vec vec_toward_half(kops_dtype from, vec v) {
    if (!kops_is_floating(from)) {
        const bool wide = from == KOPS_I64;
        const uint64_t exact = (uint64_t)1 << (wide ? 53 : 24);
        const vec large = vec_or(vec_less(from, v, vec_bits(from, -exact)),
                                 vec_less(from, vec_bits(from, exact), v));
        v = vec_select(large, vec_round_to_odd(from, v, wide ? 11 : 8), v);
        v = vec_cast(wide ? KOPS_F64 : KOPS_F32, from, v);
    }
    if (kops_size(from) == 4) return v;
    /* Keeping only 13 bits makes the cast exact among bf16's subnormals too. */
    return vec_cast(KOPS_F32, KOPS_F64, vec_round_to_odd(KOPS_I64, v, 40));
}

/* Rounds to even in the high half of each lane that is not NaN. */
KOPS_INLINE vec vec_round_number_to_bf16(vec v) {
    return (vec)((vec_u32)v + 0x7fff + ((vec_u32)v >> 16 & 1));
}

/* A NaN stays one, whatever it carries into. */
KOPS_INLINE vec vec_round_to_bf16(vec v) {
    const vec nan = vec_unless(vec_equal(KOPS_F32, v, v), vec_bits(KOPS_I32, 0x7fc00000));
    return vec_or(vec_round_number_to_bf16(v), nan);
}

/* A whole vector of bf16 is two of f32, its even and its odd elements, with no shuffle. */
KOPS_INLINE vec vec_split_bf16(vec pairs, bool odd) {
    return (vec)(odd ? (vec_u32)pairs & 0xffff0000 : (vec_u32)pairs << 16);
}

/* The inverse, for lanes that are rounded. */
KOPS_INLINE vec vec_pair_bf16(vec even, vec odd) {
    return vec_or((vec)((vec_u32)even >> 16), vec_split_bf16(odd, true));
}

KOPS_INLINE vec vec_join_bf16(vec even, vec odd) {
    return vec_pair_bf16(vec_round_to_bf16(even), vec_round_to_bf16(odd));
}

/* Whether vec_convert_unpacked leaves a dtype's elements in the low bits of 32-bit lanes. */
KOPS_INLINE bool vec_needs_packing(kops_dtype to) {
    return kops_size(to) < 4 && to != KOPS_F16;
}

/* All of a conversion between different dtypes but that packing. */
KOPS_INLINE vec vec_convert_unpacked(kops_dtype to, kops_dtype from, vec v) {
    const kops_dtype type = vec_promoted(from), whole = to == KOPS_I64 ? KOPS_I64 : KOPS_I32;
    v = vec_promote(from, v);
    if (to == type) return v;
    if (to == KOPS_BOOL) return vec_wrap(whole, vec_integer_like(type), vec_truth(type, v));
    if (!kops_is_floating(to))
        return kops_is_floating(type) ? vec_saturate(to, type, v) : vec_wrap(whole, type, v);
    if (!kops_is_half(to)) return vec_cast(to, type, v);

    v = kops_size(from) < 4 && type == KOPS_I32 ? vec_cast(KOPS_F32, type, v)
                                                : vec_toward_half(type, v);
    return to == KOPS_F16 ? vec_cast(to, KOPS_F32, v) : (vec)((vec_u32)vec_round_to_bf16(v) >> 16);
}

KOPS_INLINE vec vec_convert(kops_dtype to, kops_dtype from, vec v) {
    if (to == from) return to == KOPS_BOOL ? vec_truth(to, v) : v;
    v = vec_convert_unpacked(to, from, v);
    if (!vec_needs_packing(to)) return v;
    return vec_cast(kops_size(to) == 1 ? KOPS_U8 : KOPS_U16, KOPS_I32, v);
}

/* Sorts a vector whose lanes, of 2 or 4 bytes, each hold `size` bytes from each of several parts.
 */
KOPS_INLINE vec vec_sort_parts(int64_t size, int64_t lane, vec merged) {
    static const uint8_t by_part[3][16] = {{0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15},
                                           {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15},
                                           {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15}};
    const vec bytes = vec_load_blocks((const char *)by_part[lane == 2 ? 0 : size], 0);
    const vec sorted = vec_pick_bytes(merged, bytes);
    if (VEC_BYTES == 16) return sorted;
    static const uint32_t places[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const vec_u32 words = (vec_u32)vec_load_bytes(places, VEC_BYTES);
    const uint32_t count = (uint32_t)(lane / size);
    const uint32_t per_part = VEC_BYTES / 4 / count, in_block = 4 / count;
    const vec_u32 part = words / per_part, within = words % per_part;
    return vec_pick(sorted, (vec)(within / in_block * 4 + part * in_block + within % in_block));
}

/* One whole vector from the low `size` bytes of each lane of `lane` / `size` vectors, whose lanes
 * have 2 or 4 bytes. They merge lane by lane, and two picks then sort the result, instead of two
 * for each. */
KOPS_INLINE vec vec_pack(int64_t size, int64_t lane, const vec *parts) {
    const int count = (int)(lane / size), bits = 8 * (int)size;
    const uint32_t low = ((1u << bits) - 1) * (lane == 2 ? 0x10001 : 1);
    vec_u32 merged = ((vec_u32)parts[count - 1] & (lane == 2 ? low : ~0u)) << (count - 1) * bits;
    KOPS_UNROLL
    for (int i = 0; i < count - 1; i++) merged |= ((vec_u32)parts[i] & low) << i * bits;
    return vec_sort_parts(size, lane, (vec)merged);
}

/* vec_convert to f32 from the dtypes that kernels read in place; others stay as they are. Unrolled
 * loops use this, since compilers inline all of vec_convert before they drop most of it. */
KOPS_INLINE vec vec_widen(kops_dtype from, vec v) {
    switch (from) {
    case KOPS_U8: return vec_convert(KOPS_F32, KOPS_U8, v);
    case KOPS_I8: return vec_convert(KOPS_F32, KOPS_I8, v);
    case KOPS_F16: return vec_convert(KOPS_F32, KOPS_F16, v);
    case KOPS_BF16: return vec_convert(KOPS_F32, KOPS_BF16, v);
    default: return v;
    }
}

/* Elements i to i + n - 1 of an array of `stored`, as lanes of `type`. */
KOPS_INLINE vec vec_load_as(kops_dtype type, kops_dtype stored, const void *array, int64_t i,
                            int64_t n) {
    return vec_convert(type, stored, vec_load(stored, array, i, n));
}

#endif
