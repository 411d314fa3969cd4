/* Launches the passes of a scan on a GPU. */
#include "cuda/launch.h"
#include "reduce/cuda/scan_kernels.h"
#include "reduce/scan.h"

/* With a row for this many threads of each SM, cutting rows would gain less than a second pass
 * costs. */
enum { ROWS_PER_SM = 256 };

/* Adds an operand whose offsets are the segments' starts, as indices into their rows. */
static void add_positions(kops_plan *plan, const kops_scan_pass *pass) {
    kops_tensor positions = pass->x->view;
    positions.dtype = KOPS_U8;
    for (int axis = 0; axis < positions.ndim; axis++)
        positions.stride[axis] = axis == pass->task->axis && pass->totals ? pass->segment : 0;
    kops_plan_add(plan, &positions);
}

static kops_status run_pass(kops_call *call, const kops_scan_pass *pass, void *unused) {
    (void)unused;
    const kops_scan_task *task = pass->task;
    const kops_scan_array *const arrays[] = {pass->x, pass->out, pass->totals};
    const int64_t length = pass->x->view.shape[task->axis];
    kops_plan plan;
    kops_plan_segments(&plan, pass, 0, kops_ceil_div(length, pass->segment));
    add_positions(&plan, pass);
    kops_plan_finish(&plan);

    /* The plan may have turned the segments round, to start from the last. */
    const int64_t first = plan.operands[KOPS_SCAN_OPERANDS].data - (char *)pass->x->view.data;
    kops_scan_arguments p = {.op = task->op, .segment = pass->segment, .length = length - first};
    for (int i = 0; i < KOPS_SCAN_OPERANDS; i++) {
        if (!arrays[i]) continue;
        p.x[i] = (kops_gpu_operand){.data = plan.operands[i].data, .dtype = arrays[i]->view.dtype};
        p.plane[i] = arrays[i]->plane;
        if (i == KOPS_SCAN_TOTALS) continue;
        p.step[i] = kops_scan_step(arrays[i], task->axis);
        p.along[i] = kops_abs(p.step[i]) < kops_abs(plan.operands[i].stride[0]);
    }
    kops_space_of(&p.space, 0, &plan, ~0u, 1, p.x);

    kops_kernel *kernel = kops_scan_kernel(task->work, pass->of_states);
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    int threads = fit.threads;
    while (threads > KOPS_WARP && p.space.count < (int64_t)threads * call->gpu->sms) threads /= 2;
    return kops_launch(call, kernel, kops_ceil_div(p.space.count, threads), threads, &p);
}

/* Plain f64 totals of f32 terms, and compensated ones of f64, stay accurate this far. */
static bool stays_whole(const kops_call *call, int64_t rows, int64_t length) {
    return rows >= (int64_t)call->gpu->sms * ROWS_PER_SM && length <= 1 << 24;
}

kops_status kops_scan_cuda(kops_call *call, const kops_scan_task *task) {
    return kops_scan_in_passes(call, task, &(kops_scan_back_end){run_pass, stays_whole, NULL});
}
