/* Brings a product within cuBLASLt's limits, where that pays: it stages factors in the dtype and
 * the layout that cuBLASLt needs, and leaves to the epilogue what cuBLASLt cannot do to c. */
#include "gemm/cuda/cublaslt.h"
#include "gemm/cuda/engines.h"
#include "gemm/cuda/kernels.h"
#include "tile/copy.h"

enum {
    BYTE_MULTIPLE = 4,     /* of n, k, pitches and addresses, in products of bytes */
    MOST_BATCHES = 0xffff, /* a grid's z axis */
    /* The multiplications that the own kernel does in about the time that it takes to call cuBLASLt
     * and not a kernel, and in that of one more launch. */
    CALL_COST = 1 << 18,
    LAUNCH_COST = 1 << 23,
    SHIFT_LAUNCHES = 2
};

/* ---- Layouts --------------------------------------------------------------------------------- */

static bool find_batch_stride(const kops_tensor *x, int64_t *stride) {
    int64_t count = 1;
    *stride = 0;
    for (int axis = x->ndim - 3; axis >= 0; axis--) {
        if (x->shape[axis] == 1) continue;
        if (count == 1) *stride = x->stride[axis];
        if (x->stride[axis] != *stride * count) return false;
        count *= x->shape[axis];
    }
    return *stride >= 0;
}

static bool is_aligned(const kops_lt_matrix *x, kops_dtype dtype, uintptr_t bytes) {
    const int64_t strides = (x->pitch | x->batch_stride) * kops_size(dtype);
    return ((uintptr_t)x->data | (uintptr_t)strides) % bytes == 0;
}

/* Whether x is stored by rows, or by columns, with one stride for its batches. */
static bool view(kops_lt_matrix *out, const kops_tensor *x, bool by_columns) {
    const int across = x->ndim - (by_columns ? 1 : 2), along = x->ndim - (by_columns ? 2 : 1);
    const int64_t length = x->shape[along];
    *out = (kops_lt_matrix){.data = x->data,
                            .pitch = x->shape[across] > 1 ? x->stride[across]
                                                          : kops_gemm_pitch(length, x->dtype),
                            .by_columns = by_columns};
    return kops_gemm_adjacent(x, along - x->ndim) && out->pitch >= length &&
           out->pitch <= INT32_MAX && find_batch_stride(x, &out->batch_stride);
}

/* Bytes have to run along k. */
static bool view_factor(kops_lt_matrix *out, const kops_tensor *x, int which) {
    const bool along_k = which == KOPS_GEMM_B;
    if (x->dtype != KOPS_I8) return view(out, x, along_k) || view(out, x, !along_k);
    return view(out, x, along_k) && is_aligned(out, KOPS_I8, BYTE_MULTIPLE);
}

static bool view_result(kops_lt_product *p, const kops_tensor *c) {
    p->result = c->dtype;
    if (!view(&p->c, c, false)) return false;
    return c->dtype != KOPS_I32 ||
           (c->shape[c->ndim - 1] == p->n && p->c.pitch % BYTE_MULTIPLE == 0);
}

/* Whether x is one row of adjacent elements of this dtype on the GPU, repeated all over c. */
static bool is_row(const kops_tensor *x, kops_dtype dtype) {
    bool row = x->dtype == dtype && x->device != KOPS_HOST && kops_gemm_adjacent(x, -1);
    for (int axis = 0; axis < x->ndim - 1; axis++) row &= !x->stride[axis];
    return row;
}

/* ---- The route ------------------------------------------------------------------------------- */

typedef struct route {
    kops_lt_product product; /* of bytes, with n and k padded */
    bool stages[2];
} route;

static kops_lt_matrix *factor_of(route *r, int which) {
    return which == KOPS_GEMM_A ? &r->product.a : &r->product.b;
}

/* Tells whether it pays to multiply in this dtype. */
static bool find_route(const kops_call *call, const kops_gemm_plan *plan, kops_dtype dtype,
                       route *r) {
    const int64_t multiple = plan->bytes ? BYTE_MULTIPLE : 1;
    const int64_t work = kops_mul_capped(plan->batches * plan->m * plan->n, plan->k);
    r->product = (kops_lt_product){.batches = plan->batches,
                                   .m = plan->m,
                                   .n = kops_round_up(plan->n, multiple),
                                   .k = kops_round_up(plan->k, multiple),
                                   .factor = dtype};
    const bool forced = call->ctx->engine == KOPS_ENGINE_CUBLAS;
    int64_t cost = CALL_COST;
    for (int i = KOPS_GEMM_A; i <= KOPS_GEMM_B; i++) {
        const kops_tensor *x = &plan->x[i];
        const bool is_b = i == KOPS_GEMM_B;
        const bool padded = r->product.k != plan->k || (is_b && r->product.n != plan->n);
        const bool fits = x->dtype == dtype && !padded && view_factor(factor_of(r, i), x, i);
        /* A thin tile reads a factor once, which is all that staging it would do. */
        const bool reused = (is_b ? plan->m : plan->n) > KOPS_GEMM_THIN_ROWS;
        if (!fits && !reused && !forced) return false;
        /* The fast kernels for tensor cores take whole packs. */
        r->stages[i] = !fits || (kops_size(dtype) <= 2 && reused && work > cost + LAUNCH_COST &&
                                 !is_aligned(factor_of(r, i), dtype, KOPS_PACK_BYTES));
        cost += r->stages[i] * LAUNCH_COST;
        if (plan->bytes && x->dtype == KOPS_U8 && !plan->packed)
            cost += SHIFT_LAUNCHES * LAUNCH_COST;
    }
    return forced || work > cost;
}

static bool choose_route(const kops_call *call, const kops_gemm_plan *plan, route *r) {
    const kops_dtype a = plan->x[KOPS_GEMM_A].dtype, b = plan->x[KOPS_GEMM_B].dtype;
    if (plan->batches > MOST_BATCHES) return false;
    if (kops_max(kops_max(plan->m, plan->n), plan->k) > INT32_MAX - KOPS_PACK_BYTES) return false;
    if (plan->bytes)
        return kops_gemm_tiles_read(KOPS_I32, a) && kops_gemm_tiles_read(KOPS_I32, b) &&
               (a == KOPS_I8 || b == KOPS_I8) && plan->k <= KOPS_GEMM_SHIFT_DEPTH &&
               find_route(call, plan, KOPS_I8, r);
    if (plan->work != KOPS_F32)
        return plan->work == KOPS_F64 && find_route(call, plan, KOPS_F64, r);

    const bool rounds = call->ctx->math == KOPS_MATH_BF16, has_bf16 = call->gpu->major >= 8;
    const bool as_bf16 = has_bf16 && (a == KOPS_BF16 || (rounds && a == KOPS_F32)) &&
                         (b == KOPS_BF16 || (rounds && b == KOPS_F32));
    if (a == KOPS_F16 && b == KOPS_F16) return find_route(call, plan, KOPS_F16, r);
    return (as_bf16 && find_route(call, plan, KOPS_BF16, r)) || find_route(call, plan, KOPS_F32, r);
}

/* ---- Running it ------------------------------------------------------------------------------ */

/* Floating factors keep their order, so that the copy reads and writes neighbours. */
static kops_status stage(kops_call *call, const kops_gemm_plan *plan, route *r, int which) {
    const kops_tensor *x = &plan->x[which];
    const int rows = x->ndim - 2;
    const bool by_columns = plan->bytes ? which == KOPS_GEMM_B
                                        : kops_gemm_adjacent(x, -2) && !kops_gemm_adjacent(x, -1);
    kops_tensor from = by_columns ? kops_gemm_flipped(x) : *x;
    int64_t batch_stride;
    if (find_batch_stride(x, &batch_stride) && !batch_stride)
        for (int axis = 0; axis < rows; axis++) from.shape[axis] = 1;
    kops_tensor to = from;
    if (plan->bytes && by_columns) to.shape[rows] = r->product.n;
    KOPS_TRY(kops_gemm_rows_in_scratch(call, &to, r->product.factor, 1, &(int64_t){0}));
    view(factor_of(r, which), &to, false);
    factor_of(r, which)->by_columns = by_columns;
    return (plan->bytes ? kops_gemm_stage_bytes : kops_copy_within)(call, &to, &from);
}

/* What the shift of a u8 factor takes from the product: 128 times the other's sums along k. */
static kops_status find_offset(kops_call *call, const kops_gemm_plan *plan, kops_tensor *offset) {
    const kops_tensor *a = &plan->x[KOPS_GEMM_A], *b = &plan->x[KOPS_GEMM_B];
    if (a->dtype == KOPS_U8 && plan->packed) {
        *offset = plan->packed->shifts;
        offset->stride[0] = 0;
    } else if (a->dtype == KOPS_U8) {
        return kops_gemm_sum_columns(call, offset, KOPS_I32, b, KOPS_I32, KOPS_GEMM_SHIFT);
    } else if (b->dtype == KOPS_U8) {
        const kops_tensor rows = kops_gemm_flipped(a);
        KOPS_TRY(kops_gemm_sum_columns(call, offset, KOPS_I32, &rows, KOPS_I32, KOPS_GEMM_SHIFT));
        *offset = kops_gemm_flipped(offset);
    }
    return KOPS_OK;
}

/* BLAS does not read what a factor of 0 multiplies, even if that 0 is a tiny double as f32. */
static bool vanishes(const kops_gemm_plan *plan, double factor) {
    return plan->work == KOPS_F32 ? (float)factor == 0 : factor == 0;
}

/* Whether cuBLASLt can apply the whole formula, and if so sets p to it. */
static bool fuse(const kops_gemm_plan *plan, const kops_tensor *offset, kops_lt_product *p) {
    const kops_tensor *c = &plan->x[KOPS_GEMM_C], *bias = &plan->x[KOPS_GEMM_BIAS];
    const kops_tensor *row = plan->bytes ? offset : bias;
    const bool wide = c->dtype == kops_gemm_sum_type(plan);
    if (plan->activation || kops_gemm_has_from(plan, KOPS_GEMM_A_SCALE)) return false;
    if (plan->bytes && (!wide || plan->alpha != 1 || plan->beta != 0 || bias->dtype)) return false;
    if (!wide && (c->dtype != p->factor || (row->dtype && plan->beta != 0))) return false;
    if (vanishes(plan, plan->alpha) || (plan->beta != 0 && vanishes(plan, plan->beta)))
        return false;
    if (row->dtype && !(is_row(row, c->dtype) && row->shape[row->ndim - 1] == plan->n))
        return false;
    p->alpha = plan->alpha;
    p->beta = plan->beta;
    p->row = row->dtype ? row->data : NULL;
    return view_result(p, c);
}

kops_status kops_gemm_by_cublas(kops_call *call, kops_gemm_plan *plan, bool *done) {
    const kops_tensor *c = &plan->x[KOPS_GEMM_C];
    if (!kops_gemm_adjacent(c, -1) && kops_gemm_adjacent(c, -2) && plan->m > 1) {
        kops_gemm_transpose(plan);
        plan->packed = NULL; /* b is no longer what its sums are of */
    }
    route r;
    if (!choose_route(call, plan, &r) || !kops_lt_is_ready(call)) return KOPS_OK;
    kops_gemm_sums sums = {.x = *c, .slices = 1};
    for (int i = KOPS_GEMM_A; i <= KOPS_GEMM_B; i++)
        if (r.stages[i]) KOPS_TRY(stage(call, plan, &r, i));
    if (plan->bytes) KOPS_TRY(find_offset(call, plan, &sums.offset));

    kops_lt_product whole = r.product;
    if (fuse(plan, &sums.offset, &whole)) KOPS_TRY(kops_lt_multiply(call, &whole, done));
    if (*done) return KOPS_OK;

    r.product.alpha = 1;
    if (!kops_gemm_sums_fit_c(plan) || !view_result(&r.product, c)) {
        /* The pitch leaves room for a padded n. */
        r.product.result = kops_gemm_sum_type(plan);
        KOPS_TRY(kops_gemm_rows_in_scratch(call, &sums.x, r.product.result, 1, &sums.slice_bytes));
        view(&r.product.c, &sums.x, false);
    }
    KOPS_TRY(kops_lt_multiply(call, &r.product, done));
    return *done ? kops_gemm_finish_cuda(call, plan, &sums) : KOPS_OK;
}
