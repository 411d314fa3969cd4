/* Picks the family of kernels for a reduction, and the dtype in which it reads terms. Where that
 * cannot change the result, an array is read as it is, and not in the compute type. */
#include "reduce/cpu/kernels.h"
#include "reduce/cpu/shallow.h"

/* The dtype of the terms before they are converted, if that keeps their values. */
static kops_dtype own_type(const kops_reduce_task *task) {
    if (task->expr != &kops_expr_identity) return task->work;
    const kops_dtype x = task->inputs[0]->dtype;
    return kops_size(x) > kops_size(task->work) ? task->work : x;
}

/* Whether the terms are narrow integers, whose sum in int64 serves. */
static bool is_tallied(const kops_reduce_task *task, kops_dtype own) {
    if (own >= KOPS_I64) return false;
    if (task->op == KOPS_REDUCE_MEAN) return task->depth >> (63 - 8 * kops_size(own)) == 0;
    return task->op == KOPS_REDUCE_SUM || (task->op == KOPS_REDUCE_NORM1 && kops_is_unsigned(own));
}

static void describe_sum(kops_reducer *r, kops_dtype own, kops_isa isa) {
    const kops_reduce_task *task = r->task;
    if (is_tallied(task, own)) {
        r->reads = own;
        kops_tally_kernels_for(isa)->describe(r);
        return;
    }
    if (kops_is_half(own) && task->work == KOPS_F32 && !task->skip_nan &&
        task->op != KOPS_REDUCE_NORM1)
        r->reads = own;
    kops_sum_kernels_for(isa)->describe(r);
}

void kops_reducer_suit_rows(kops_reducer *r, kops_isa isa) {
    const kops_dtype own = own_type(r->task);
    if (!kops_gives_index(r->task->op) || own < KOPS_U8 || own >= KOPS_I32) return;
    r->reads = own;
    kops_index_kernels_for(isa)->describe(r);
}

void kops_reducer_init(kops_reducer *r, const kops_reduce_task *task, kops_isa isa) {
    kops_dtype own = own_type(task);
    *r = (kops_reducer){.task = task, .reads = task->work, .slot = sizeof(double)};
    if (kops_has_shallow_kernel(task) && kops_is_floating(own) &&
        task->outputs >= KOPS_SWEEP_LANES) {
        r->shallow_row = kops_shallow_kernels_for(isa)->longest_row(task);
        r->shallow_column = KOPS_SHALLOW_COLUMN;
        if (task->depth <= kops_max(r->shallow_row, r->shallow_column)) own = task->work;
    }
    switch (task->op) {
    case KOPS_REDUCE_MIN:
    case KOPS_REDUCE_MAX:
    case KOPS_REDUCE_MINMAX:
    case KOPS_REDUCE_NORM_INF:
        /* A narrow signed dtype cannot hold the magnitude of its least value. */
        if (task->op != KOPS_REDUCE_NORM_INF || kops_is_floating(own) || kops_is_unsigned(own))
            r->reads = own;
        kops_extreme_kernels_for(isa)->describe(r);
        break;
    case KOPS_REDUCE_ARGMIN:
    case KOPS_REDUCE_ARGMAX:
        r->reads = own < KOPS_I32 ? KOPS_I32 : kops_lane_type(own);
        kops_index_kernels_for(isa)->describe(r);
        break;
    case KOPS_REDUCE_ANY:
    case KOPS_REDUCE_ALL:
    case KOPS_REDUCE_COUNT:
        r->reads = own;
        kops_tally_kernels_for(isa)->describe(r);
        break;
    case KOPS_REDUCE_PROD: kops_product_kernels_for(isa)->describe(r); break;
    case KOPS_REDUCE_LOGSUMEXP:
    case KOPS_REDUCE_SOFTMAX: kops_logsumexp_kernels_for(isa)->describe(r); break;
    case KOPS_REDUCE_MOMENTS:
    case KOPS_REDUCE_SPREAD: kops_moment_kernels_for(isa)->describe(r); break;
    default: describe_sum(r, own, isa);
    }
    if (kops_has_shallow_integers(r)) r->shallow_column = KOPS_SHALLOW_COLUMN;
}
