/* Sums, means, dot products, norm1 and norm2. Compiled once for each code path.
 *
 * A state is a total in two planes. Where NaN is left out, a second total counts the terms. */
#include "reduce/cpu/sums.h"

enum { SUM = 0, COUNT = 2 };

#define DEFINE_ADD(form, type)                                                             \
    static void add_##form##_##type(const kops_reducer *r, const kops_reduce_tile *tile) { \
        kops_walker w = sum_walker(KOPS_##type, KOPS_FORM_##form, tile);                   \
        (void)r;                                                                           \
        sum_tile(&w);                                                                      \
    }
#define EACH_OF_HALF(X, type) X(PLAIN, type) X(SQUARE, type)
#define EACH_OF_INTEGER(X, type) \
    X(PLAIN, type) X(TIMES_ARRAY, type) X(TIMES_SPLAT, type) X(MAGNITUDE, type)
#define EACH_OF_FLOATING(X, type) \
    EACH_OF_INTEGER(X, type)      \
    X(SQUARE, type) X(EXP, type) X(NUMBERS, type) X(DEVIATION, type) X(NAN_DEVIATION, type)
#define EACH_ADD(X)          \
    EACH_OF_HALF(X, F16)     \
    EACH_OF_HALF(X, BF16)    \
    EACH_OF_INTEGER(X, I64)  \
    EACH_OF_FLOATING(X, F32) \
    EACH_OF_FLOATING(X, F64)
EACH_ADD(DEFINE_ADD)

static const kops_sum_kernels_of_type *kernels_of(kops_dtype dtype) {
    return &VEC_TARGET(kops_sum_kernels).of[dtype];
}

static void add_products(const kops_reducer *r, const kops_reduce_tile *tile) {
    const kops_panel b = tile->terms.b;
    const kops_sum_form product = b.splat ? KOPS_FORM_TIMES_SPLAT : KOPS_FORM_TIMES_ARRAY;
    kernels_of(r->reads)->add[b.data ? product : KOPS_FORM_PLAIN](r, tile);
}

KOPS_INLINE void multiply_step(kops_dtype work, void *out, const char *a, const char *b, bool splat,
                               vec factor, int64_t i, int64_t n, bool stream) {
    vec x = vec_load(work, a, i, n);
    if (b) x = vec_mul(work, x, splat ? vec_splat(work, b) : vec_load(work, b, i, n));
    vec_put(work, out, i, n, work == KOPS_I64 ? x : vec_mul(work, x, factor), stream);
}

KOPS_INLINE void multiply(kops_dtype work, char *out, const kops_reduce_tile *tile, double factor) {
    const kops_terms terms = tile->terms;
    const int64_t rows = tile->rows, cols = tile->cols;
    for (int64_t row = 0; row < rows; row++, out += cols * kops_size(work))
        VEC_FOR_EACH(work, out, cols, vec_lanes(work), false, false, multiply_step, work, out,
                     kops_panel_row(terms.a, row),
                     terms.b.data ? kops_panel_row(terms.b, row) : NULL, terms.b.splat,
                     vec_real(work, factor));
}

KOPS_INLINE void merge_totals(kops_dtype work, kops_totals into, kops_totals from, int64_t count) {
    const kops_dtype type = work == KOPS_I64 ? work : KOPS_F64;
    for (int64_t i = 0; i < count; i += vec_lanes(type)) {
        const int64_t n = kops_min(count - i, vec_lanes(type));
        const vec high = vec_load(type, into.high, i, n), more = vec_load(type, from.high, i, n);
        vec_total t = {vec_add(type, high, more), vec_zero()};
        if (work == KOPS_F64) {
            t = vec_merge_totals((vec_total){high, vec_load(type, into.low, i, n)},
                                 (vec_total){more, vec_load(type, from.low, i, n)});
            vec_store(type, into.low, i, n, t.b);
        }
        vec_store(type, into.high, i, n, t.a);
    }
}

#define DEFINE_TOTALS(type)                                                               \
    static void multiply_##type(void *out, const kops_reduce_tile *tile, double factor) { \
        multiply(KOPS_##type, out, tile, factor);                                         \
    }                                                                                     \
    static void merge_##type(kops_totals into, kops_totals from, int64_t count) {         \
        merge_totals(KOPS_##type, into, from, count);                                     \
    }
#define EACH_WORK(X) X(I64) X(F32) X(F64)
EACH_WORK(DEFINE_TOTALS)

static void merge(const kops_reducer *r, kops_states into, kops_states from, int64_t count) {
    for (int plane = 0; plane < r->planes; plane += 2)
        kernels_of(r->task->work)
            ->merge((kops_totals){kops_plane(into, plane), kops_plane(into, plane + 1)},
                    (kops_totals){kops_plane(from, plane), kops_plane(from, plane + 1)}, count);
}

static unsigned finish(const kops_reducer *reducer, kops_states states, int64_t count,
                       kops_scale scale) {
    const kops_reducer r = *reducer;
    const kops_reduce_op op = r.task->op;
    const kops_dtype work = r.task->work;
    const bool counted = r.task->skip_nan;
    const vec depth = vec_real(KOPS_F64, (double)r.task->depth);
    const vec unscale = vec_real(KOPS_F64, 1 / kops_scale_factor(op, work, scale));
    vec all = vec_zero();
    for (int64_t i = 0; i < count; i += VEC_SLOTS) {
        const vec_total total = vec_get_pairs(states, SUM, i);
        vec value = vec_total_value(total), wishes = vec_wish_of_sum(total);
        if (op == KOPS_REDUCE_MEAN) {
            value = vec_div(KOPS_F64, value, counted ? vec_get_slots(states, COUNT, i) : depth);
        } else if (op == KOPS_REDUCE_NORM2) {
            wishes = vec_or(wishes, vec_wish_of_squares(work, value, depth));
            value = vec_sqrt(KOPS_F64, value);
        }
        vec_set_slots(states, SUM, i, vec_mul(KOPS_F64, value, unscale));
        all = vec_note_wishes(&r, states, i, count, wishes, all);
    }
    return vec_all_wishes(all);
}

static void describe(kops_reducer *r) {
    const kops_reduce_task *task = r->task;
    kops_sum_form form = task->skip_nan ? KOPS_FORM_NUMBERS : KOPS_FORM_PLAIN;
    if (task->op == KOPS_REDUCE_NORM1) form = KOPS_FORM_MAGNITUDE;
    if (task->op == KOPS_REDUCE_NORM2) form = KOPS_FORM_SQUARE;
    r->takes_products = form == KOPS_FORM_PLAIN;
    r->clear = kops_clear_to_zero;
    r->add = r->takes_products ? add_products : kernels_of(r->reads)->add[form];
    r->merge = merge;
    r->finish = task->work == KOPS_I64 ? NULL : finish;
    r->planes = task->skip_nan ? 4 : 2;
    r->gives = task->work == KOPS_I64 ? KOPS_I64 : KOPS_F64;
}

#define ADD(form, type) .of[KOPS_##type].add[KOPS_FORM_##form] = add_##form##_##type,
#define TOTALS(type) \
    .of[KOPS_##type].multiply = multiply_##type, .of[KOPS_##type].merge = merge_##type,
const struct kops_sum_kernels VEC_TARGET(kops_sum_kernels) = {.describe = describe,
                                                              EACH_ADD(ADD) EACH_WORK(TOTALS)};
