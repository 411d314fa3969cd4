/* Cuts a scan into passes, the same for every back end. */
#include "cuda/gpu.h"
#include "reduce/scan.h"
#include "tile/copy.h"

bool kops_scan_stays_whole(const kops_call *call, const kops_scan_task *task, int64_t length,
                           const kops_scan_back_end *back_end) {
    if (length <= KOPS_SCAN_SEGMENT) return true;
    /* The error of a sum of exponentials grows with each step in a segment. */
    if (kops_scan_is_pinned(call, task) || task->op == KOPS_SCAN_LOGSUMEXP) return false;
    return back_end->stays_whole(call, task->rows, length);
}

/* A state for each segment, with out's order of axes. */
static kops_status take_totals(kops_call *call, const kops_scan_task *task, int64_t segments,
                               kops_scan_array *totals) {
    kops_tensor model = *task->out;
    model.shape[task->axis] = segments;
    totals->view = kops_compact_like(&model, kops_state_type(task->op, task->work), &totals->plane);
    const int64_t bytes = kops_mul_capped(totals->plane, kops_state_parts(task->op, task->work));
    if (KOPS_ON_GPU(call)) return kops_gpu_scratch(call, bytes, &totals->view.data);
    return kops_scratch(call, bytes, &totals->view.data);
}

static kops_status scan_level(kops_call *call, kops_scan_pass pass,
                              const kops_scan_back_end *back_end) {
    const int64_t length = pass.segment = pass.x->view.shape[pass.task->axis];
    if (kops_scan_stays_whole(call, pass.task, length, back_end))
        return back_end->run(call, &pass, back_end->own);

    kops_scan_array totals;
    KOPS_TRY(take_totals(call, pass.task, kops_ceil_div(length, KOPS_SCAN_SEGMENT), &totals));
    pass.totals = &totals, pass.segment = KOPS_SCAN_SEGMENT;
    kops_scan_pass measure = pass;
    measure.out = NULL;
    const kops_scan_pass above = {
        .task = pass.task, .x = &totals, .out = &totals, .of_states = true};
    KOPS_TRY(back_end->run(call, &measure, back_end->own));
    KOPS_TRY(scan_level(call, above, back_end));
    return back_end->run(call, &pass, back_end->own);
}

kops_status kops_scan_in_passes(kops_call *call, const kops_scan_task *task,
                                const kops_scan_back_end *back_end) {
    const kops_scan_array x = {*task->x, 0}, out = {*task->out, 0};
    return scan_level(call, (kops_scan_pass){.task = task, .x = &x, .out = &out}, back_end);
}

/* Adds every `period`th element along the axis, from number `first` of those on. */
static void add_starts(kops_plan *plan, const kops_scan_array *array, int axis, int64_t period,
                       int64_t first, int64_t count) {
    kops_tensor starts = {.dtype = KOPS_U8};
    if (array) {
        starts = array->view;
        starts.data = (char *)starts.data + first * period * kops_scan_step(array, axis);
        starts.shape[axis] = count;
        if (count > 1) starts.stride[axis] *= period;
    }
    kops_plan_add(plan, &starts);
}

void kops_plan_segments(kops_plan *plan, const kops_scan_pass *pass, int64_t first, int64_t count) {
    const int axis = pass->task->axis;
    kops_tensor model = pass->x->view;
    model.shape[axis] = count;
    kops_plan_begin(plan, model.ndim, model.shape, 0);
    add_starts(plan, pass->x, axis, pass->segment, first, count);
    add_starts(plan, pass->out, axis, pass->segment, first, count);
    add_starts(plan, pass->totals, axis, 1, first, count);
}
