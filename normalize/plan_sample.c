/* Plans the loops over one sample of a batch. */
#include "normalize/normalize.h"

/* Fewer elements than this do not pay for working out a statistic's coefficients. */
enum { LEAST_SHARING = 16 };

static bool varies_along(const kops_tensor *given, const kops_tensor *in, int axis) {
    const int own = axis - (in->ndim - given->ndim);
    return own >= 0 && given->shape[own] > 1 && given->stride[own] != 0;
}

/* With both statistics given, the call's axes mean nothing. Take those along which both are
 * constant, or else all of them, which has the kernels read the statistics by the element. */
static unsigned sharing_axes(const kops_tensor *in, const kops_tensor *mean,
                             const kops_tensor *spread) {
    unsigned axes = 0;
    int64_t sharing = 1;
    for (int axis = 0; axis < in->ndim; axis++) {
        if (varies_along(mean, in, axis) || varies_along(spread, in, axis)) continue;
        axes |= 1u << axis;
        sharing *= in->shape[axis];
    }
    return sharing >= LEAST_SHARING ? axes : ~0u;
}

/* Stands in for an operand that the task lacks. Its data is never read. */
static void add_operand(kops_plan *plan, const kops_tensor *x, const kops_tensor *in) {
    kops_plan_add(plan, x ? x : &(kops_tensor){.data = in->data, .dtype = KOPS_U8});
}

void kops_plan_sample(kops_plan *plan, const kops_normalization *task, int64_t sample) {
    const kops_tensor *in = &task->in.samples[sample];
    const kops_tensor *mean = kops_batch_item(task->mean, sample);
    const kops_tensor *spread = kops_batch_item(task->spread, sample);
    const bool given = mean && spread;
    kops_plan_begin(plan, in->ndim, in->shape,
                    given ? sharing_axes(in, mean, spread) : kops_record_axes(task));
    const kops_tensor *operands[] = {
        in, &task->out.samples[sample], mean, spread, NULL, task->weight, task->bias};
    const int count = task->weight || task->bias ? KOPS_SAMPLE_OPERANDS : KOPS_SAMPLE_WEIGHT;
    for (int i = 0; i < count; i++) add_operand(plan, operands[i], in);

    /* Row-major numbering can keep axes from merging, so given statistics go without. */
    if (given) kops_plan_finish(plan);
    int64_t *index = plan->operands[KOPS_SAMPLE_INDEX].stride, statistics = 1;
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (kops_plan_reduces(plan, axis) || plan->shape[axis] == 1) continue;
        index[axis] = statistics;
        statistics *= plan->shape[axis];
    }
    if (!given) kops_plan_finish(plan);
}

bool kops_varies_within_group(const kops_plan *plan, int operand) {
    for (int axis = 0; axis < plan->ndim && operand < plan->count; axis++)
        if (kops_plan_reduces(plan, axis) && plan->operands[operand].stride[axis]) return true;
    return false;
}

void kops_plan_fused(kops_plan *plan, const kops_normalization *task, int64_t sample) {
    const kops_tensor *in = &task->in.samples[sample];
    const kops_tensor *operands[] = {
        in, &task->out.samples[sample], task->weight, task->bias, task->addend, task->sum};
    int count = KOPS_FUSED_OPERANDS;
    while (!operands[count - 1]) count--;
    kops_plan_begin(plan, in->ndim, in->shape, task->axes);
    for (int i = 0; i < count; i++) add_operand(plan, operands[i], in);
    kops_plan_finish(plan);
}
