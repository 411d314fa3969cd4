/* What the kernel files share: reading and writing stored dtypes, and settling a vector of
 * statistics, one in each lane. */
#ifndef KOPS_NORMALIZE_CPU_LANES_H
#define KOPS_NORMALIZE_CPU_LANES_H

#include "normalize/cpu/kernels.h"
#include "normalize/lines.h"
#include "reduce/cpu/rows.h"

/* Terms that one lane may add in a chain, before the sum joins a more careful total. */
enum { KOPS_CHAIN = 8 };

/* `stored` is a constant: u8, or floating. */
KOPS_INLINE vec vec_read(kops_dtype stored, const void *array, int64_t i, int64_t n) {
    return vec_widen(stored, vec_load(stored, array, i, n));
}

KOPS_INLINE void vec_write(kops_dtype stored, void *array, int64_t i, int64_t n, vec v,
                           bool stream) {
    if (stored == KOPS_F16) v = vec_cast(KOPS_F16, KOPS_F32, v);
    if (stored == KOPS_BF16)
        v = vec_cast(KOPS_U16, KOPS_I32, vec_shift_right(KOPS_I32, vec_round_to_bf16(v), 16));
    vec_put(stored, array, i, n, v, stream);
}

/* Lane i of a vector that is in memory, in every lane. */
KOPS_INLINE vec vec_lane(kops_dtype work, const vec *v, int64_t i) {
    return vec_splat(work, (const char *)v + i * kops_size(work));
}

KOPS_INLINE double kops_get_real(kops_dtype work, const void *array, int64_t i) {
    return work == KOPS_F32 ? (double)((const float *)array)[i] : ((const double *)array)[i];
}

KOPS_INLINE void kops_set_real(kops_dtype work, void *array, int64_t i, double x) {
    const kops_value value = kops_value_of(work, x);
    memcpy((char *)array + i * kops_size(work), &value, (size_t)kops_size(work));
}

/* Whether lane i of a mask is set. */
KOPS_INLINE bool vec_is_set(kops_dtype work, vec mask, int64_t i) {
    return ((vec_u32)mask)[i * kops_size(work) / 4];
}

/* Moves the centres that were too far from their means, and gives their lanes. Each move cuts the
 * error by a factor near epsilon, so lanes that still move after a few are doubtful. */
enum { KOPS_MOST_MOVES = 3 };

KOPS_INLINE vec vec_move_centres(kops_dtype work, const kops_divisors *d, vec *centres,
                                 vec_pair sums) {
    const vec old = *centres;
    *centres = vec_better_centre(work, d, old, sums);
    return vec_less(work, vec_zero(), vec_abs(work, vec_sub(work, *centres, old)));
}

#endif
