/* Chooses the way of a scan on the host. */
#include "reduce/cpu/scan_kernels.h"
#include "tile/map.h"

/* Rows shorter than this leave so many lanes idle that transposing them is faster. */
enum { SHORTEST_ALONG = 16 };
/* Scattering into so few interleaved rows costs less than transposing x, if there are enough such
 * sets of rows for threads to keep apart. */
enum { FEW_CHANNELS = 8 };

/* Whether x steps through memory more finely along its rows than across them. */
static bool lies_along(const kops_tensor *x, int axis) {
    const int64_t step = kops_abs(x->stride[axis]);
    for (int other = 0; other < x->ndim; other++)
        if (x->shape[other] > 1 && x->stride[other] && kops_abs(x->stride[other]) < step)
            return false;
    return true;
}

static bool along_pays(const kops_scan_task *task) {
    if (task->rows == 1) return true;
    /* The length comes first, since an axis of one element may have any stride. */
    if (task->length < SHORTEST_ALONG || !lies_along(task->x, task->axis)) return false;
    const int64_t channels = kops_abs(task->out->stride[task->axis]);
    const bool scatters = channels <= FEW_CHANNELS && task->rows >= FEW_CHANNELS * channels;
    return scatters || lies_along(task->out, task->axis);
}

bool kops_scan_should_stream(const kops_call *call, const kops_scan_task *task) {
    const int64_t sizes = kops_size(task->x->dtype) + kops_size(task->out->dtype);
    return task->out->data != task->x->data &&
           kops_should_stream(call, kops_mul_capped(task->rows * task->length, sizes));
}

kops_status kops_scan_cpu(kops_call *call, const kops_scan_task *task) {
    const bool may = kops_scan_kernels_for(call->ctx->isa)->of[task->op][task->work].along &&
                     !kops_scan_is_pinned(call, task);
    return may && along_pays(task) ? kops_scan_along(call, task) : kops_scan_across(call, task);
}
