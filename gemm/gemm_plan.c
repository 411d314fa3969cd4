/* Checks a product's arguments, and brings vectors, batches and options to one form. */
#include "elementwise/operations.h"
#include "gemm/plan.h"

/* The shape of a @ b, and which of its two matrix axes a vector operand leaves out. */
typedef struct result {
    int batch_axes;
    int64_t shape[KOPS_MAX_DIMS];
    bool has_rows, has_cols;
} result;

static kops_status check_factor(const kops_call *call, const char *name, const kops_tensor *x) {
    if (x->ndim) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "%s is a scalar, not a vector or a matrix", name);
}

/* The extent that broadcasting gives x on an axis counted from the last, which is 1. */
static int64_t extent_from_end(const kops_tensor *x, int place) {
    return place <= x->ndim ? x->shape[x->ndim - place] : 1;
}

static kops_status find_result(const kops_call *call, result *r, const kops_tensor *a,
                               const kops_tensor *b) {
    KOPS_TRY(check_factor(call, "a", a));
    KOPS_TRY(check_factor(call, "b", b));
    r->has_rows = a->ndim > 1;
    r->has_cols = b->ndim > 1;
    if (extent_from_end(a, 1) != extent_from_end(b, 1 + r->has_cols))
        return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                         "a has shape %s and b has shape %s, whose inner extents differ",
                         KOPS_SHAPE_OF(a), KOPS_SHAPE_OF(b));

    r->batch_axes = (int)kops_max(kops_max(a->ndim, b->ndim) - 2, 0);
    for (int axis = 0; axis < r->batch_axes; axis++) {
        const int place = r->batch_axes + 2 - axis;
        const int64_t of_a = extent_from_end(a, place), of_b = extent_from_end(b, place);
        if (of_a != of_b && of_a != 1 && of_b != 1)
            return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                             "a has shape %s and b has shape %s, whose batch axes do not broadcast",
                             KOPS_SHAPE_OF(a), KOPS_SHAPE_OF(b));
        r->shape[axis] = of_a == 1 ? of_b : of_a;
    }
    r->shape[r->batch_axes] = extent_from_end(a, 2);
    r->shape[r->batch_axes + 1] = r->has_cols ? extent_from_end(b, 1) : 1;
    return KOPS_OK;
}

static kops_status check_result(const kops_call *call, const result *r, const kops_tensor *c) {
    int64_t shape[KOPS_MAX_DIMS];
    int ndim = 0;
    for (; ndim < r->batch_axes; ndim++) shape[ndim] = r->shape[ndim];
    if (r->has_rows) shape[ndim++] = r->shape[r->batch_axes];
    if (r->has_cols) shape[ndim++] = r->shape[r->batch_axes + 1];
    bool same = c->ndim == ndim;
    for (int axis = 0; same && axis < ndim; axis++) same = c->shape[axis] == shape[axis];
    if (same) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "c has shape %s, but the product has shape %s",
                     KOPS_SHAPE_OF(c), kops_format_shape(ndim, shape).text);
}

/* Broadcasts x to the batch axes and two more. x's last axes stand for those that it `has`. */
static void expand(kops_tensor *out, const kops_tensor *x, const result *r, bool has_rows,
                   bool has_cols) {
    const int ndim = r->batch_axes + 2;
    out->data = x->data;
    out->dtype = x->dtype;
    out->device = x->device;
    out->ndim = ndim;
    for (int axis = ndim - 1, own = x->ndim; axis >= 0; axis--) {
        const bool has = axis == ndim - 1 ? has_cols : axis == ndim - 2 ? has_rows : true;
        own -= has;
        out->shape[axis] = r->shape[axis];
        out->stride[axis] = has && own >= 0 && x->shape[own] > 1 ? x->stride[own] : 0;
    }
}

/* With k = 0 a factor's data may be NULL and its strides anything, yet offsets are still taken. */
static void settle_empty(kops_tensor *factor, const kops_tensor *c) {
    factor->data = c->data;
    for (int axis = 0; axis < factor->ndim; axis++) factor->stride[axis] = 0;
}

/* What is learnt from the operands, one by one. */
typedef struct survey {
    result result;
    kops_footprint c;
    kops_typing typing;
} survey;

static void note_input(kops_gemm_plan *plan, survey *s, kops_gemm_operand operand,
                       const kops_tensor *x, const kops_footprint *print) {
    kops_typing_add(&s->typing, x);
    plan->overlaps |= (unsigned)kops_may_overlap(&s->c, print) << operand;
}

static kops_status add_matrices(const kops_call *call, kops_gemm_plan *plan, survey *s,
                                const kops_gemm_request *request) {
    const kops_tensor *a = request->a, *b = request->b, *c = request->c;
    const kops_packed *packed = request->packed;
    kops_footprint a_print, b_print = {0};
    kops_tensor outline;
    KOPS_TRY(kops_check_output(call, "c", c, &s->c));
    KOPS_TRY(kops_check_input(call, "a", a, &a_print));
    if (packed) {
        outline = (kops_tensor){.data = packed->memory.data,
                                .dtype = packed->memory.dtype,
                                .ndim = 2,
                                .shape = {packed->k, packed->n}};
        b = &outline;
        KOPS_TRY(kops_judge(call, "b", b, KOPS_FLAW_NONE));
    } else {
        KOPS_TRY(kops_check_input(call, "b", b, &b_print));
    }
    const result *r = &s->result;
    KOPS_TRY(find_result(call, &s->result, a, b));
    KOPS_TRY(check_result(call, r, c));

    s->typing = kops_typing_for(c->dtype, false);
    note_input(plan, s, KOPS_GEMM_A, a, &a_print);
    note_input(plan, s, KOPS_GEMM_B, b, &b_print);
    expand(&plan->x[KOPS_GEMM_A], a, r, r->has_rows, true);
    expand(&plan->x[KOPS_GEMM_B], b, r, true, r->has_cols);
    expand(&plan->x[KOPS_GEMM_C], c, r, r->has_rows, r->has_cols);
    const int rows = r->batch_axes, cols = rows + 1;
    plan->m = r->shape[rows];
    plan->n = r->shape[cols];
    plan->k = extent_from_end(a, 1);
    plan->x[KOPS_GEMM_A].shape[cols] = plan->x[KOPS_GEMM_B].shape[rows] = plan->k;
    if (!plan->k) settle_empty(&plan->x[KOPS_GEMM_A], c), settle_empty(&plan->x[KOPS_GEMM_B], c);
    plan->bytes = kops_size(a->dtype) == 1 && kops_size(b->dtype) == 1;
    return KOPS_OK;
}

static kops_status add_option(const kops_call *call, kops_gemm_plan *plan, survey *s,
                              kops_gemm_operand operand, const kops_tensor *x,
                              const kops_tensor *c) {
    static const struct {
        const char *name;
        int constant_axis; /* -1, -2, or 0 for neither */
    } rules[] = {[KOPS_GEMM_BIAS] = {"bias", 0},
                 [KOPS_GEMM_A_SCALE] = {"a_scale", -1},
                 [KOPS_GEMM_B_SCALE] = {"b_scale", -2},
                 [KOPS_GEMM_A_ZERO] = {"a_zero", -1}};
    if (!x) return KOPS_OK;
    const char *name = rules[operand].name;
    const int axis = rules[operand].constant_axis;
    kops_tensor *expanded = &plan->x[operand];
    kops_footprint print;
    KOPS_TRY(kops_check_input(call, name, x, &print));
    KOPS_TRY(kops_check_broadcast(call, name, x, "c", c));
    note_input(plan, s, operand, x, &print);
    expand(expanded, x, &s->result, s->result.has_rows, s->result.has_cols);
    if (!axis || !expanded->stride[expanded->ndim + axis]) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                     "%s has shape %s, but must be constant along each %s of c, which has shape %s",
                     name, KOPS_SHAPE_OF(x), axis == -1 ? "row" : "column", KOPS_SHAPE_OF(c));
}

static kops_status add_options(const kops_call *call, kops_gemm_plan *plan, survey *s,
                               const kops_gemm_request *request) {
    const kops_gemm_options *options = request->options;
    KOPS_TRY(kops_check_reserved(call, options->reserved, KOPS_COUNT(options->reserved)));
    plan->activation = options->activation;
    KOPS_TRY(add_option(call, plan, s, KOPS_GEMM_BIAS, options->bias, request->c));
    KOPS_TRY(add_option(call, plan, s, KOPS_GEMM_A_SCALE, options->a_scale, request->c));
    KOPS_TRY(add_option(call, plan, s, KOPS_GEMM_B_SCALE, options->b_scale, request->c));
    KOPS_TRY(add_option(call, plan, s, KOPS_GEMM_A_ZERO, options->a_zero, request->c));

    const kops_tensor *zero = options->a_zero, *a = request->a;
    if (!zero || !(kops_is_floating(zero->dtype) || kops_is_floating(a->dtype))) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_DTYPE,
                     "a_zero is %s and a is %s, but a zero point needs both to be integers",
                     kops_dtype_name(zero->dtype), kops_dtype_name(a->dtype));
}

/* It comes last, when all else has had its say in the compute type. */
static kops_status add_activation(const kops_call *call, survey *s, kops_op code) {
    const kops_operation op = kops_operation_of(code);
    if (op == KOPS_OPERATIONS)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "options.activation is %d, which is no operation", (int)code);
    if (kops_facts_of(op).inputs != 1)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "options.activation is KOPS_OP_%s, which takes %d inputs, not 1",
                         kops_operation_name(op), kops_facts_of(op).inputs);
    if (kops_has_trait(op, KOPS_BITWISE) && s->typing.floating)
        return KOPS_FAIL(call->name, KOPS_ERR_DTYPE,
                         "options.activation is KOPS_OP_%s, which takes only integers, but the "
                         "work is in %s",
                         kops_operation_name(op), kops_dtype_name(kops_compute_type(s->typing)));
    s->typing.floating |= kops_has_trait(op, KOPS_FLOATING);
    return KOPS_OK;
}

/* Whether the products along a batch axis share b, and their rows follow on from each other. */
static bool stacks(const kops_gemm_plan *plan, int axis) {
    for (int i = 0; i < KOPS_GEMM_OPERANDS; i++) {
        const kops_tensor *x = &plan->x[i];
        if (!x->dtype) continue;
        const bool fits = i == KOPS_GEMM_B
                              ? x->stride[axis] == 0
                              : plan->m == 1 || x->stride[axis] == plan->m * x->stride[x->ndim - 2];
        if (!fits) return false;
    }
    return true;
}

/* One tall product reads b once, where a batch would read it again and again. */
static void stack_batches(kops_gemm_plan *plan, int batch_axes) {
    plan->batches = 1;
    for (int axis = batch_axes - 1; axis >= 0; axis--) {
        const int64_t extent = plan->x[KOPS_GEMM_C].shape[axis];
        if (extent == 1 || !stacks(plan, axis)) {
            plan->batches *= extent;
            continue;
        }
        for (int i = 0; i < KOPS_GEMM_OPERANDS; i++) {
            kops_tensor *x = &plan->x[i];
            if (!x->dtype) continue;
            if (i != KOPS_GEMM_B) {
                if (plan->m == 1) x->stride[batch_axes] = x->stride[axis];
                x->shape[batch_axes] *= extent;
            }
            x->shape[axis] = 1;
            x->stride[axis] = 0;
        }
        plan->m *= extent;
    }
}

kops_status kops_plan_gemm(const kops_call *call, kops_gemm_plan *plan,
                           const kops_gemm_request *request) {
    for (int i = 0; i < KOPS_GEMM_OPERANDS; i++) plan->x[i].dtype = 0;
    plan->packed = request->packed;
    plan->overlaps = 0;
    plan->alpha = request->alpha;
    plan->beta = request->beta;
    plan->activation = KOPS_OP_NONE;
    plan->reproducible = call->ctx->math == KOPS_MATH_REPRODUCIBLE;

    survey s;
    KOPS_TRY(add_matrices(call, plan, &s, request));
    if (request->options) KOPS_TRY(add_options(call, plan, &s, request));
    s.typing.floating |= !kops_is_whole(plan->alpha) || !kops_is_whole(plan->beta) ||
                         (plan->beta != 0 && kops_is_floating(request->c->dtype));
    if (plan->activation) KOPS_TRY(add_activation(call, &s, plan->activation));
    plan->work = kops_compute_type(s.typing);

    plan->batches = 0;
    if (s.c.elements) stack_batches(plan, s.result.batch_axes);
    return KOPS_OK;
}

static void swap(int64_t *x, int64_t *y) {
    const int64_t old = *x;
    *x = *y;
    *y = old;
}

void kops_gemm_transpose(kops_gemm_plan *plan) {
    const kops_tensor a = plan->x[KOPS_GEMM_A];
    plan->x[KOPS_GEMM_A] = plan->x[KOPS_GEMM_B];
    plan->x[KOPS_GEMM_B] = a;
    swap(&plan->m, &plan->n);
    for (int i = 0; i < KOPS_GEMM_OPERANDS; i++) {
        kops_tensor *x = &plan->x[i];
        if (!x->dtype) continue;
        swap(&x->shape[x->ndim - 2], &x->shape[x->ndim - 1]);
        swap(&x->stride[x->ndim - 2], &x->stride[x->ndim - 1]);
    }
}
