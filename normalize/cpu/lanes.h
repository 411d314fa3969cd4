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

/* Kahan's sum: `total` is a sum, and what its roundings have added to it. */
KOPS_INLINE vec_pair vec_add_chain(kops_dtype work, vec_pair total, vec x) {
    const vec term = vec_sub(work, x, total.b), sum = vec_add(work, total.a, term);
    return (vec_pair){sum, vec_sub(work, vec_sub(work, sum, total.a), term)};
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

/* A run of terms in a row of a tile, with their weights, their biases and the place of results. */
typedef struct kops_row_map {
    const char *x, *weight, *bias;
    int64_t weight_mask, bias_mask; /* of an index: 0 keeps a splat's vector */
    char *out;
} kops_row_map;

/* `splats` has room for two vectors, and has to outlast the result. */
KOPS_INLINE kops_row_map kops_row_map_at(kops_dtype stored, const kops_fused_tile *t, int64_t row,
                                         int64_t col, const char *weight, const char *bias,
                                         vec *splats) {
    splats[0] = vec_splat(kops_lane_type(stored), weight);
    splats[1] = vec_splat(kops_lane_type(stored), bias);
    return (kops_row_map){kops_panel_row(t->in, row) + col * kops_size(stored),
                          t->weight.splat ? (const char *)&splats[0] : weight,
                          t->bias.splat ? (const char *)&splats[1] : bias,
                          t->weight.splat ? 0 : -1,
                          t->bias.splat ? 0 : -1,
                          kops_panel_row(t->out, row) + col * kops_size(stored)};
}

KOPS_INLINE void kops_map_terms(kops_dtype stored, const kops_row_map *m, vec_line line, int64_t i,
                                int64_t n, bool stream) {
    const kops_dtype work = kops_lane_type(stored);
    const vec z = vec_on_line(work, vec_read(stored, m->x, i, n), line);
    const vec weight = vec_load(work, m->weight, i & m->weight_mask, n);
    const vec bias = vec_load(work, m->bias, i & m->bias_mask, n);
    vec_write(stored, m->out, i, n, vec_muladd(work, z, weight, bias), stream);
}

#endif
