/* A checked scan, and the passes over it that back ends run.
 *
 * A row is cut into segments. One pass measures each segment's total, the totals are scanned in the
 * same way, and another pass runs through each segment from the total of those before it. Within a
 * segment the work goes in order, so the segments' length alone fixes the bits. */
#ifndef KOPS_REDUCE_SCAN_H
#define KOPS_REDUCE_SCAN_H

#include "reduce/scan_operations.h"
#include "runtime/call.h"
#include "tensor/plan.h"

/* The length of segments in reproducible mode, whose bits would change with it. Totals then take a
 * few percent of the data's size. */
enum { KOPS_SCAN_SEGMENT = 64 };

/* x has out's shape, which has elements, and is either the same view or apart from it. */
typedef struct kops_scan_task {
    kops_scan_op op;
    kops_dtype work;
    const kops_tensor *out, *x;
    int axis;
    int64_t rows, length; /* how many scans there are, and the elements of each */
} kops_scan_task;

/* Whether the bits must be those of the one fixed order. */
static inline bool kops_scan_is_pinned(const kops_call *call, const kops_scan_task *task) {
    return call->ctx->math == KOPS_MATH_REPRODUCIBLE && task->work != KOPS_I64 &&
           task->op != KOPS_SCAN_MIN && task->op != KOPS_SCAN_MAX;
}

/* Elements, or states, whose second parts lie `plane` bytes after their first. */
typedef struct kops_scan_array {
    kops_tensor view;
    int64_t plane;
} kops_scan_array;

typedef struct kops_scan_pass {
    const kops_scan_task *task;
    const kops_scan_array *x;
    const kops_scan_array *out;    /* NULL if the pass measures */
    const kops_scan_array *totals; /* one a segment, to write or start from; NULL if none is cut */
    bool of_states;                /* x holds states, and out gets the total before each */
    int64_t segment;
} kops_scan_pass;

/* A back end runs passes, and says whether a level is better left in one segment. It takes what
 * scratch it needs beforehand. */
typedef struct kops_scan_back_end {
    kops_status (*run)(kops_call *call, const kops_scan_pass *pass, void *own);
    bool (*stays_whole)(const kops_call *call, int64_t rows, int64_t length);
    void *own;
} kops_scan_back_end;

/* Whether rows of this length take one pass, and so no scratch. */
bool kops_scan_stays_whole(const kops_call *call, const kops_scan_task *task, int64_t length,
                           const kops_scan_back_end *back_end);

kops_status kops_scan_in_passes(kops_call *call, const kops_scan_task *task,
                                const kops_scan_back_end *back_end);

/* The operands of a pass's plan. One that the pass lacks has no data, and strides of 0. */
enum { KOPS_SCAN_X, KOPS_SCAN_OUT, KOPS_SCAN_TOTALS, KOPS_SCAN_OPERANDS };

/* Begins a plan over the starts of `count` segments of each row, from segment `first` on. */
void kops_plan_segments(kops_plan *plan, const kops_scan_pass *pass, int64_t first, int64_t count);

/* Bytes from one element of a row to the next. */
static inline int64_t kops_scan_step(const kops_scan_array *array, int axis) {
    if (!array || array->view.shape[axis] == 1) return 0;
    return array->view.stride[axis] * kops_size(array->view.dtype);
}

kops_status kops_scan_cpu(kops_call *call, const kops_scan_task *task);
kops_status kops_scan_cuda(kops_call *call, const kops_scan_task *task);

#endif
