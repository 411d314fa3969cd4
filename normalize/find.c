/* Asks the reduce family for the findings of a sample, on any device and in any math mode. */
#include "normalize/normalize.h"
#include "normalize/record.h"
#include "reduce/reduce.h"
#include "tile/copy.h"

/* Shrinking comes before the subtraction and growing after it, so that neither overflows. */
static kops_status deviation_formula(const kops_call *call, const kops_expr **formula) {
    static kops_expr *_Atomic kept;
    kops_expr *first = kept, *made;
    if (!first) {
        if (kops_expr_create(&made, "x, mean, shrink, grow", "(x * shrink - mean * shrink) * grow"))
            return KOPS_FAIL(call->name, KOPS_ERR_MEMORY, "no memory for a formula");
        if (!atomic_compare_exchange_strong(&kept, &first, made)) kops_expr_destroy(made);
    }
    *formula = kept;
    return KOPS_OK;
}

/* One finding of every record, as the output of a reduction. */
static kops_tensor findings_of(const kops_reduce_task *reduction, double *first, int device) {
    kops_tensor view = {
        .data = first, .dtype = KOPS_F64, .device = device, .ndim = reduction->ndim};
    int64_t stride = sizeof(kops_record) / sizeof(double);
    for (int axis = view.ndim - 1; axis >= 0; axis--) {
        view.shape[axis] = reduction->axes >> axis & 1 ? 1 : reduction->shape[axis];
        view.stride[axis] = stride;
        stride *= view.shape[axis];
    }
    return view;
}

static kops_reduce_op op_for(const kops_normalization *task) {
    if (kops_is_softmax(task->kind)) return KOPS_REDUCE_SOFTMAX;
    return task->mean.count ? KOPS_REDUCE_NORM2 : KOPS_REDUCE_SPREAD;
}

kops_status kops_find(kops_call *call, const kops_normalization *task, int64_t sample,
                      kops_scale scale, kops_record *records) {
    const kops_tensor *in = &task->in.samples[sample], *mean = kops_batch_item(task->mean, sample);
    const double factor = kops_factor_for(task, scale);
    kops_reduce_task reduction = {.op = op_for(task),
                                  .expr = &kops_expr_identity,
                                  .inputs = {in, mean ? mean : KOPS_REAL(0),
                                             KOPS_REAL(scale == KOPS_SHRUNK ? factor : 1),
                                             KOPS_REAL(scale == KOPS_GROWN ? factor : 1)},
                                  .ndim = in->ndim,
                                  .axes = kops_record_axes(task),
                                  .outputs = kops_record_count(task, sample),
                                  .depth = kops_extent_of(in, kops_record_axes(task)),
                                  .work = task->work};
    memcpy(reduction.shape, in->shape, (size_t)in->ndim * sizeof *in->shape);
    if (scale || (mean && task->kind != KOPS_NORM_RMS))
        KOPS_TRY(deviation_formula(call, &reduction.expr));

    kops_tensor outputs[KOPS_MOST_RESULTS];
    for (int i = 0; i < kops_result_count(reduction.op); i++) {
        outputs[i] =
            findings_of(&reduction, records->findings + kops_findings_at(scale) + i, call->device);
        reduction.out[i] = &outputs[i];
    }
    return kops_reduce_run(call, &reduction);
}

kops_status kops_set_terms_apart(kops_call *call, const kops_normalization *task,
                                 kops_tensor *terms, kops_normalization *plain) {
    *plain = *task;
    plain->in.samples = terms, plain->addend = plain->sum = NULL;
    return kops_scratch_like(call, terms, task->out.samples,
                             task->sum ? task->sum->dtype : task->work);
}
