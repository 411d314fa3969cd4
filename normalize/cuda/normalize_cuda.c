/* Chooses a GPU's way through a normalization, and fills the table for those that need one. */
#include "cuda/launch.h"
#include "normalize/cuda/ways.h"
#include "tile/copy.h"

typedef struct table {
    kops_record *records; /* of one sample after another; or the pool's, and then a sample's */
    double *saved;        /* two values for each record, or NULL */
} table;

/* The host cannot see which scales the findings want, so it asks for all that they might. */
static kops_status find(kops_call *call, const kops_normalization *task, int64_t sample,
                        kops_record *records) {
    const struct kops_gpu_block *mark = call->gpu_blocks;
    for (kops_scale scale = KOPS_AS_THEY_ARE; scale <= KOPS_GROWN; scale++) {
        if (scale && !(kops_other_scales(task) & scale)) continue;
        KOPS_TRY(kops_find(call, task, sample, scale, records));
        KOPS_TRY(kops_gpu_scratch_release(call, mark));
    }
    return KOPS_OK;
}

static kops_status summarize(kops_call *call, const kops_normalization *task, int64_t sample,
                             table t) {
    const kops_tensor *in = &task->in.samples[sample];
    const int64_t records = kops_record_count(task, sample);
    if (!records) return KOPS_OK;
    const int64_t parts = kops_extent_of(in, task->part_axis);
    const kops_summary_arguments p = {.task = *task,
                                      .records = t.records + (task->pool ? records : 0),
                                      .count = records / parts,
                                      .parts = parts,
                                      .depth = (double)kops_extent_of(in, kops_record_axes(task)),
                                      .pool = task->pool ? t.records : NULL,
                                      .first = sample == 0,
                                      .saved = t.saved};
    if (p.depth > 0) KOPS_TRY(find(call, task, sample, p.records));
    kops_kernel *kernel = kops_summary_kernel();
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    return kops_launch(call, kernel, kops_ceil_div(p.count, fit.threads), fit.threads, &p);
}

static table after(table t, const kops_normalization *task, int64_t sample) {
    const int64_t count = task->pool || !t.records ? 0 : kops_record_count(task, sample);
    return count ? (table){t.records + count, t.saved ? t.saved + 2 * count : NULL} : t;
}

static kops_status fill_table(kops_call *call, const kops_normalization *task, table *t) {
    int64_t count = 0;
    for (int64_t i = 0; i < (task->pool ? 2 : task->in.count); i++)
        count += kops_record_count(task, task->pool ? 0 : i);
    KOPS_TRY(kops_gpu_scratch(call, kops_mul_capped(count, sizeof *t->records), &t->records));
    if (kops_saves_statistics(task))
        KOPS_TRY(kops_gpu_scratch(call, kops_mul_capped(count, 2 * sizeof *t->saved), &t->saved));
    table own = *t;
    for (int64_t i = 0; i < task->in.count; own = after(own, task, i++))
        KOPS_TRY(summarize(call, task, i, own));
    return KOPS_OK;
}

/* `which` is 0 for the means, and 1 for the stddevs. */
static kops_status save(kops_call *call, const kops_normalization *task, kops_batch to, table t,
                        int which) {
    for (int64_t i = 0; i < to.count; t = after(t, task, i++)) {
        const kops_tensor *out = &to.samples[i];
        const int64_t count = kops_record_count(task, i);
        if (!count) continue;
        const kops_tensor values = kops_on(
            kops_row_major(t.saved + which * count, KOPS_F64, out->ndim, out->shape), call->device);
        KOPS_TRY(kops_copy_within(call, out, &values));
    }
    return KOPS_OK;
}

static kops_status run_by_table(kops_call *call, const kops_normalization *task,
                                const kops_tensor *sum) {
    table t = {0};
    if (kops_computes_statistics(task)) KOPS_TRY(fill_table(call, task, &t));
    if (sum) KOPS_TRY(kops_copy_within(call, sum, task->in.samples));
    table own = t;
    for (int64_t i = 0; i < task->in.count; own = after(own, task, i++))
        if (kops_extent_of(&task->in.samples[i], ~0u))
            KOPS_TRY(kops_launch_layer(call, task, i, KOPS_LAYER_MAP, own.records));
    KOPS_TRY(save(call, task, task->saved_mean, t, 0));
    return save(call, task, task->saved_stddev, t, 1);
}

static kops_status run_on_stored_terms(kops_call *call, const kops_normalization *task) {
    kops_tensor terms;
    kops_normalization plain, storing = *task;
    KOPS_TRY(kops_set_terms_apart(call, task, &terms, &plain));
    storing.sum = &terms;
    KOPS_TRY(kops_launch_layer(call, &storing, 0, KOPS_LAYER_TERMS, NULL));
    return run_by_table(call, &plain, task->sum);
}

kops_status kops_normalize_cuda(kops_call *call, const kops_normalization *task) {
    const bool is_layer = task->kind != KOPS_NORM_STANDARD || task->weight || task->bias ||
                          task->addend || task->part_axis;
    if (!is_layer && !kops_saves_statistics(task) && call->ctx->math != KOPS_MATH_REPRODUCIBLE)
        return kops_normalize_ragged(call, task);
    if (kops_may_fuse(call, task) && kops_fuses_on_gpu(task))
        return kops_launch_layer(call, task, 0, KOPS_LAYER_FUSED, NULL);
    return task->addend ? run_on_stored_terms(call, task) : run_by_table(call, task, NULL);
}
