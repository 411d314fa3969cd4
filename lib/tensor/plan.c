/* The loop planner. */
#include "tensor/plan.h"

void kops_plan_begin(kops_plan *plan, int ndim, const int64_t *shape, unsigned reduced) {
    plan->ndim = ndim;
    plan->count = plan->bundle_count = 0;
    plan->reduced = 0;
    for (int axis = 0; axis < ndim; axis++) {
        plan->shape[axis] = shape[ndim - 1 - axis];
        plan->reduced |= (reduced >> (ndim - 1 - axis) & 1) << axis;
    }
}

int kops_plan_add(kops_plan *plan, const kops_tensor *x) {
    kops_operand *operand = &plan->operands[plan->count];
    operand->data = x->data;
    operand->dtype = x->dtype;
    operand->uneven = 0;
    for (int axis = 0, own = x->ndim - 1; axis < plan->ndim; axis++, own--)
        operand->stride[axis] =
            own >= 0 && x->shape[own] > 1 ? x->stride[own] * kops_size(x->dtype) : 0;
    return plan->count++;
}

static void mark_reduced(kops_plan *plan, int axis, bool reduced) {
    plan->reduced = (plan->reduced & ~(1u << axis)) | (unsigned)reduced << axis;
}

static void move_axis(kops_plan *plan, int to, int from) {
    if (to == from) return;
    plan->shape[to] = plan->shape[from];
    mark_reduced(plan, to, kops_plan_reduces(plan, from));
    for (int i = 0; i < plan->count; i++)
        plan->operands[i].stride[to] = plan->operands[i].stride[from];
}

/* Makes the first operand that moves along the axis move forwards. */
static void face_forward(kops_plan *plan, int axis) {
    int lead = 0;
    while (lead < plan->count && plan->operands[lead].stride[axis] == 0) lead++;
    if (lead == plan->count || plan->operands[lead].stride[axis] > 0) return;
    for (int i = lead; i < plan->count; i++) {
        kops_operand *operand = &plan->operands[i];
        if (!operand->stride[axis]) continue; /* an absent operand has no data to add to */
        operand->data += operand->stride[axis] * (plan->shape[axis] - 1);
        operand->stride[axis] = -operand->stride[axis];
    }
}

/* Negative if axis a belongs inside axis b, and 0 if no operand moves along both. */
static int compare_axes(const kops_plan *plan, int a, int b) {
    for (int i = 0; i < plan->count; i++) {
        const int64_t along_a = kops_abs(plan->operands[i].stride[a]);
        const int64_t along_b = kops_abs(plan->operands[i].stride[b]);
        if (along_a && along_b && along_a != along_b) return along_a < along_b ? -1 : 1;
    }
    return 0;
}

/* An insertion sort, since broadcast axes leave some pairs with no order. */
static void sort_axes(kops_plan *plan) {
    const int spare = KOPS_PLAN_AXES - 1;
    for (int axis = 1; axis < plan->ndim; axis++) {
        int place = axis;
        for (int inner = axis - 1; inner >= 0; inner--) {
            const int order = compare_axes(plan, axis, inner);
            if (order > 0) break;
            if (order < 0) place = inner;
        }
        if (place == axis) continue;
        move_axis(plan, spare, axis);
        for (int i = axis; i > place; i--) move_axis(plan, i, i - 1);
        move_axis(plan, place, spare);
    }
}

static bool continues(const kops_plan *plan, int inner, int outer) {
    if (kops_plan_reduces(plan, inner) != kops_plan_reduces(plan, outer)) return false;
    for (int i = 0; i < plan->count; i++)
        if (!kops_continues(plan, &plan->operands[i], inner, outer)) return false;
    return true;
}

static void merge_axes(kops_plan *plan) {
    int count = 0;
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (count && continues(plan, count - 1, axis))
            plan->shape[count - 1] *= plan->shape[axis];
        else
            move_axis(plan, count++, axis);
    }
    plan->ndim = count;
}

static void add_spare_axis(kops_plan *plan, bool reduced) {
    const int axis = plan->ndim++;
    plan->shape[axis] = 1;
    mark_reduced(plan, axis, reduced);
    for (int i = 0; i < plan->count; i++) plan->operands[i].stride[axis] = 0;
}

void kops_plan_finish(kops_plan *plan) {
    int count = 0;
    for (int axis = 0; axis < plan->ndim; axis++) {
        if (plan->shape[axis] == 1) continue;
        face_forward(plan, axis);
        move_axis(plan, count++, axis);
    }
    plan->ndim = count;
    sort_axes(plan);
    merge_axes(plan);
    add_spare_axis(plan, false);
    add_spare_axis(plan, true);
}

void kops_plan_swap(kops_plan *plan, int a, int b) {
    move_axis(plan, --plan->ndim, a);
    move_axis(plan, a, b);
    move_axis(plan, b, plan->ndim);
    add_spare_axis(plan, true);
}

void kops_plan_bundle(kops_plan *plan, int axis, int outer) {
    if (!kops_bundle_at(plan, axis)) {
        kops_bundle *fresh = &plan->bundles[plan->bundle_count++];
        fresh->count = 1, fresh->axes[0] = axis, fresh->extents[0] = plan->shape[axis];
    }
    kops_bundle *bundle = (kops_bundle *)kops_bundle_at(plan, axis);
    for (kops_operand *x = plan->operands; x < plan->operands + plan->count; x++)
        if (!kops_continues(plan, x, axis, outer)) x->uneven |= 1u << axis;
    bundle->axes[bundle->count] = outer, bundle->extents[bundle->count++] = plan->shape[outer];
    bundle->unit = plan->shape[axis];
    plan->shape[axis] *= plan->shape[outer], plan->shape[outer] = 1;
}

int kops_finest_axis(const kops_plan *plan, const kops_operand *x, unsigned except) {
    int finest = -1;
    for (int axis = 0; axis < plan->ndim; axis++)
        if (!(except >> axis & 1) && plan->shape[axis] > 1 && x->stride[axis] &&
            (finest < 0 || kops_abs(x->stride[axis]) < kops_abs(x->stride[finest])))
            finest = axis;
    return finest;
}

int kops_crossing_axis(const kops_plan *plan, int first, int end, int64_t least) {
    for (const kops_operand *x = plan->operands + first; x < plan->operands + end; x++) {
        if (kops_abs(x->stride[0]) < least) continue;
        const int finest = kops_finest_axis(plan, x, 0);
        if (finest > 0) return finest;
    }
    return 0;
}

int64_t kops_fetched_size(const kops_plan *plan, const kops_operand *x) {
    const int finest = kops_finest_axis(plan, x, 0);
    return finest < 0 ? 0 : kops_min(kops_abs(x->stride[finest]), KOPS_CACHE_LINE);
}
