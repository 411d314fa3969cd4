/* Reduces each of a vector's worth of vectors to one lane. */
#ifndef KOPS_REDUCE_CPU_ACROSS_H
#define KOPS_REDUCE_CPU_ACROSS_H

#include "reduce/cpu/walker.h"

enum { VEC_MOST_LANES = VEC_BYTES / 4 };

KOPS_INLINE vec vec_swap_pieces(vec v, int bytes) {
    return bytes >= 8 ? vec_swap(v, bytes) : (vec)((vec_u64)v << 32 | (vec_u64)v >> 32);
}

/* Lane i gets the sum, or the maximum, of all lanes of rows[i]. Rows pair off at each step, so this
 * takes one shuffle for each, where a row alone would take one for each step. */
KOPS_INLINE vec vec_across(kops_dtype work, bool maximum, const vec *rows) {
    const int size = (int)kops_size(work), lanes = VEC_BYTES / size;
    const kops_dtype whole = vec_integer_like(work);
    const vec numbers = vec_lane_numbers(whole);
    vec v[VEC_MOST_LANES];
    KOPS_UNROLL
    for (int i = 0; i < lanes; i++) v[i] = rows[i];
    KOPS_UNROLL
    for (int step = 1; step <= __builtin_ctz((unsigned)lanes); step++) {
        const int half = lanes >> step;
        const vec low =
            vec_equal(whole, vec_and(numbers, vec_bits(work, (uint64_t)half)), vec_zero());
        KOPS_UNROLL
        for (int i = 0; i < half; i++) {
            const vec own = vec_select(low, v[i], v[i + half]);
            const vec other = vec_swap_pieces(vec_select(low, v[i + half], v[i]), half * size);
            v[i] = maximum ? vec_max(work, own, other) : vec_add(work, own, other);
        }
    }
    return v[0];
}

#endif
