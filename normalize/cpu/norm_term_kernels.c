/* Kernels that make terms: from x and an addend, or at a scale that rescues a fused kernel's
 * statistic. Compiled once for each code path. */
#include "normalize/cpu/lanes.h"
#include "normalize/record.h"

KOPS_INLINE void term_step(kops_dtype stored, bool selects, const kops_map_args *t, int64_t row,
                           vec gain, int64_t i, int64_t n) {
    const vec x = vec_read(stored, kops_panel_row(t->in[0], row), i, n);
    const vec addend = vec_read(stored, kops_panel_row(t->in[1], row), i, n);
    vec_write(stored, kops_panel_row(t->out, row), i, n,
              vec_term(kops_lane_type(stored), x, gain, addend, selects), false);
}

KOPS_INLINE void make_terms(kops_dtype stored, bool selects, const kops_map_args *args) {
    const kops_map_args t = *args; /* which no store can alias */
    const kops_dtype work = kops_lane_type(stored);
    const vec gain = vec_real(work, t.parameter.f64);
    const int64_t lanes = vec_lanes(work);
    for (int64_t row = 0; row < t.rows; row++) {
        int64_t i = 0;
        for (; i + lanes <= t.cols; i += lanes) term_step(stored, selects, &t, row, gain, i, lanes);
        if (i < t.cols) term_step(stored, selects, &t, row, gain, i, t.cols - i);
    }
}

#define DEFINE(name, type, selects)                        \
    static void name##_##type(const kops_map_args *args) { \
        make_terms(KOPS_##type, selects, args);            \
    }
DEFINE(add, F16, false)
DEFINE(add, BF16, false)
DEFINE(add, F32, false)
DEFINE(add, F64, false)
DEFINE(select, F32, true)
DEFINE(select, F64, true)

/* ---- The rescue ------------------------------------------------------------------------------ */

/* A panel from a row or column on, as a block with a row for each of those. */
static kops_block part_of(const kops_fused_tile *t, kops_panel panel, kops_dtype dtype,
                          int64_t first) {
    const kops_block all = {panel.data, panel.pitch, panel.splat ? 0 : kops_size(dtype)};
    return kops_block_at(t->by_rows ? all : kops_flipped(all), first, 0);
}

/* Leaves the terms scaled. */
KOPS_INLINE kops_summary summarize(kops_dtype work, const kops_fused_tile *t, char *terms) {
    const int64_t n = t->depth * t->parts, lanes = vec_lanes(work);
    const double scale =
        kops_unit_scale(work, kops_row_extreme(work, KOPS_REDUCE_NORM_INF, terms, n));
    for (int64_t i = 0; i < n; i += lanes)
        vec_store(
            work, terms, i, lanes,
            vec_mul(work, vec_load(work, terms, i, kops_min(lanes, n - i)), vec_real(work, scale)));
    if (t->task->kind == KOPS_NORM_RMS)
        return (kops_summary){
            (double)n, scale, {0}, {kops_row_sum(work, KOPS_FORM_SQUARE, terms, n)}};
    const kops_row_spread s = kops_row_spread_of(
        work, terms, n, kops_row_sum(work, KOPS_FORM_PLAIN, terms, n) / (double)n);
    return (kops_summary){(double)n, scale, {s.centre, s.offset}, {s.squares}};
}

/* n weights or biases from i on. */
KOPS_INLINE vec weights_of(kops_dtype work, const kops_fused_tile *t, kops_block part, int64_t step,
                           int64_t i, int64_t n) {
    if (part.col_stride == kops_size(work)) return vec_load(work, part.data, i, n);
    if (!part.col_stride && !step) return vec_splat(work, part.data);
    vec v = vec_zero();
    for (int64_t j = 0; j < n; j++)
        memcpy((char *)&v + j * kops_size(work),
               part.data + (i + j) * part.col_stride + (i + j) / t->run * step,
               (size_t)kops_size(work));
    return v;
}

KOPS_INLINE void rescue_in(kops_dtype work, const kops_fused_tile *t, int64_t first) {
    const kops_block terms = {t->spare, t->depth * kops_size(work), kops_size(work)};
    const kops_block in = part_of(t, t->in, t->stored, first);
    char *stage = t->spare + kops_terms_bytes(t); /* which only a sheet of halves uses */
    kops_transfer(t->isa, work, terms, t->stored, in, t->parts, t->depth, stage);
    const kops_summary summary = summarize(work, t, terms.data);
    const kops_statistic s = kops_statistic_of(t->task, &summary, 0);
    const vec_coefficients c = vec_coefficients_of(work, kops_from_measured(t->task, &s));

    kops_transfer(t->isa, work, terms, t->stored, in, t->parts, t->depth, stage);
    for (int64_t part = 0; part < t->parts; part++) {
        const kops_block weight = part_of(t, t->weight, work, first + part);
        const kops_block bias = part_of(t, t->bias, work, first + part);
        char *own = kops_block_at(terms, part, 0).data;
        for (int64_t i = 0; i < t->depth; i += vec_lanes(work)) {
            const int64_t n = kops_min(vec_lanes(work), t->depth - i);
            vec_store(work, own, i, n,
                      vec_careful_result(work, t->task, vec_load(work, own, i, n), c, false,
                                         vec_zero(),
                                         weights_of(work, t, weight, t->weight_step, i, n),
                                         weights_of(work, t, bias, t->bias_step, i, n)));
        }
    }
    kops_transfer(t->isa, t->stored, part_of(t, t->out, t->stored, first), work, terms, t->parts,
                  t->depth, stage);
}

static void rescue(const kops_fused_tile *tile, int64_t first) {
    if (tile->task->work == KOPS_F32)
        rescue_in(KOPS_F32, tile, first);
    else
        rescue_in(KOPS_F64, tile, first);
}

const struct kops_norm_term_kernels VEC_TARGET(kops_norm_term_kernels) = {
    {[KOPS_F16] = add_F16, add_BF16, add_F32, add_F64},
    {[KOPS_F32] = select_F32, select_F64},
    rescue};
