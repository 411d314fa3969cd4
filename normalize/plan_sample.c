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

void kops_plan_sample(kops_plan *plan, const kops_normalization *task, int64_t sample) {
    const kops_tensor *in = &task->in.samples[sample];
    const kops_tensor *mean = kops_batch_item(task->mean, sample);
    const kops_tensor *spread = kops_batch_item(task->spread, sample);
    const kops_tensor absent = {.data = in->data, .dtype = KOPS_U8};

    kops_plan_begin(plan, in->ndim, in->shape,
                    mean && spread ? sharing_axes(in, mean, spread) : task->axes);
    kops_plan_add(plan, in);
    kops_plan_add(plan, &task->out.samples[sample]);
    kops_plan_add(plan, mean ? mean : &absent);
    kops_plan_add(plan, spread ? spread : &absent);
    int64_t *index = plan->operands[kops_plan_add(plan, &absent)].stride;

    /* Numbering in the samples' common order can keep axes from merging, so only a pool does. */
    if (!task->pool) kops_plan_finish(plan);
    int64_t count = 1;
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (kops_plan_reduces(plan, axis) || plan->shape[axis] == 1) continue;
        index[axis] = count;
        count *= plan->shape[axis];
    }
    if (task->pool) kops_plan_finish(plan);
}

bool kops_varies_within_group(const kops_plan *plan, int operand) {
    for (int axis = 0; axis < plan->ndim; axis++)
        if (kops_plan_reduces(plan, axis) && plan->operands[operand].stride[axis]) return true;
    return false;
}
