/* Products in f32 or f64 whose b fits L1, alone or by the thousand. They need no route, no packing
 * and no scratch memory. Only a b that is stored the other way than c is turned, on the stack. */
#include "gemm/cpu/cpu.h"
#include "gemm/cpu/pack.h"
#include "runtime/parallel.h"
#include "tensor/short_way.h"

enum {
    TINY = 32,               /* no side of a product that skips the plan is longer */
    MOST_B_BYTES = 16 << 10, /* half of the smallest L1 */
    MOST_DEPTH = 128,        /* past which a narrow c is better off with lanes along k */
    /* The kernels take each tile through a whole run of products, which has to stay in L1. */
    RUN_BYTES = 4 << 10,
    TASK_ROWS = 96 /* a multiple of any tile's rows */
};

typedef struct job {
    kops_gemm_small shape; /* with count 1 */
    kops_dtype type;
    kops_isa isa;
    bool turns_b;
    const kops_tensor *c, *a, *b; /* of a batch, in the places that `shape` gave them */
    int64_t parts, run_length;    /* of a product's rows; the most products in one call */
    int axis;                     /* the innermost of the batch */
} job;

KOPS_INLINE kops_block block_of(const kops_tensor *x) {
    const int64_t size = kops_size(x->dtype);
    return (kops_block){x->data, x->stride[x->ndim - 2] * size, x->stride[x->ndim - 1] * size};
}

/* Takes c = a @ b or c' = b' @ a', whichever has adjacent columns in c and if possible in b. Tells
 * whether there is one. */
KOPS_INLINE bool orient(job *j, const kops_tensor *c, const kops_tensor *a, const kops_tensor *b) {
    const int64_t m = c->shape[c->ndim - 2], n = c->shape[c->ndim - 1];
    const int straight = kops_gemm_adjacent(c, -1) * (1 + kops_gemm_adjacent(b, -1));
    const int flipped = kops_gemm_adjacent(c, -2) * (1 + kops_gemm_adjacent(a, -2));
    const bool flips = flipped > straight || (flipped == straight && m > n);
    kops_gemm_small *s = &j->shape;
    j->c = c, j->a = flips ? b : a, j->b = flips ? a : b;
    j->turns_b = (flips ? flipped : straight) == 1;
    s->count = 1, s->m = flips ? n : m, s->n = flips ? m : n, s->k = a->shape[a->ndim - 1];
    s->c = block_of(c), s->a = block_of(j->a), s->b = block_of(j->b);
    s->c_next = s->a_next = s->b_next = 0;
    if (flips) s->c = kops_flipped(s->c), s->a = kops_flipped(s->a), s->b = kops_flipped(s->b);
    return straight || flipped;
}

/* Tells whether the kernels serve these dtypes and the math mode. */
KOPS_INLINE bool begin(job *j, const kops_context *ctx, kops_dtype c, kops_dtype a, kops_dtype b,
                       double alpha, double beta) {
    const bool ordered = ctx->math == KOPS_MATH_REPRODUCIBLE;
    if (c < KOPS_F32 || a != c || b != c || ctx->engine == KOPS_ENGINE_ONEDNN) return false;
    j->type = c;
    j->isa = ctx->isa;
    j->shape.scaling = kops_gemm_scaling_of(c, alpha, beta, ordered);
    return !ordered || kops_gemm_small_kernels_for(ctx->isa)->fused;
}

KOPS_INLINE void run_kernel(const job *j, const kops_gemm_small *s) {
    const struct kops_gemm_small_kernels *kernels = kops_gemm_small_kernels_for(j->isa);
    (j->type == KOPS_F32 ? kernels->f32 : kernels->f64)(s);
}

KOPS_APART void turn_and_run(const job *j, const kops_gemm_small *products) {
    _Alignas(KOPS_CACHE_LINE) char rows[MOST_B_BYTES];
    const int64_t size = kops_size(j->type);
    kops_gemm_small s = *products;
    kops_block from = s.b;
    s.b = (kops_block){rows, s.n * size, size};
    s.b_next = s.k * s.n * size;
    for (int64_t i = 0; i < s.count; i++, from.data += products->b_next)
        kops_move_kernels_for(j->isa)->move(size, kops_block_at(s.b, i * s.k, 0), from, s.k, s.n);
    run_kernel(j, &s);
}

/* ---- One tiny product ------------------------------------------------------------------------ */

/* Whether x is such a matrix on the host, whose strides run forwards and cannot overflow. */
KOPS_INLINE bool is_tiny(const kops_tensor *x, int64_t rows, int64_t cols) {
    return kops_has_host_data(x) && x->ndim == 2 && x->shape[0] == rows && x->shape[1] == cols &&
           (uint64_t)(x->stride[0] | x->stride[1]) <= INT32_MAX;
}

KOPS_INLINE uintptr_t end_of(const kops_tensor *x) {
    const int64_t last = (x->shape[0] - 1) * x->stride[0] + (x->shape[1] - 1) * x->stride[1];
    return (uintptr_t)x->data + (uintptr_t)((last + 1) * kops_size(x->dtype));
}

KOPS_INLINE bool are_apart(const kops_tensor *x, const kops_tensor *y) {
    return end_of(x) <= (uintptr_t)y->data || end_of(y) <= (uintptr_t)x->data;
}

bool kops_gemm_short(const kops_call *call, const kops_gemm_request *request) {
    const kops_tensor *c = request->c, *a = request->a, *b = request->b;
    if (request->options || call->ctx->verbose || !a || !b || a->ndim != 2 || b->ndim != 2)
        return false;
    const int64_t m = a->shape[0], k = a->shape[1], n = b->shape[1];
    if ((((uint64_t)m - 1) | ((uint64_t)n - 1) | ((uint64_t)k - 1)) >= TINY) return false;
    job j;
    if (!is_tiny(c, m, n) || !is_tiny(a, m, k) || !is_tiny(b, k, n) || !c->stride[0] ||
        !c->stride[1] || !are_apart(c, a) || !are_apart(c, b) ||
        !begin(&j, call->ctx, c->dtype, a->dtype, b->dtype, request->alpha, request->beta) ||
        !orient(&j, c, a, b))
        return false;
    if (j.turns_b)
        turn_and_run(&j, &j.shape);
    else
        run_kernel(&j, &j.shape);
    return true;
}

/* ---- Batches, and many rows ------------------------------------------------------------------ */

/* A task is some rows of one product. */
static void run_tasks(void *data, int worker, int64_t begin, int64_t end) {
    (void)worker;
    const job *j = data;
    const int64_t extent = j->axis < 0 ? 1 : j->c->shape[j->axis];
    kops_gemm_small s = j->shape;
    while (begin < end) {
        const int64_t batch = begin / j->parts, row = begin % j->parts * TASK_ROWS;
        int64_t count = j->parts > 1 ? 1 : kops_min(end - begin, extent - batch % extent);
        begin += count;
        s.m = kops_min(j->shape.m - row, TASK_ROWS);
        s.c.data = kops_gemm_matrix_of(j->c, batch).at.data + row * s.c.row_stride;
        s.a.data = kops_gemm_matrix_of(j->a, batch).at.data + row * s.a.row_stride;
        s.b.data = kops_gemm_matrix_of(j->b, batch).at.data;
        for (; count; count -= s.count) {
            s.count = kops_min(count, j->run_length);
            (j->turns_b ? turn_and_run : run_kernel)(j, &s);
            s.c.data += s.count * s.c_next;
            s.a.data += s.count * s.a_next;
            s.b.data += s.count * s.b_next;
        }
    }
}

bool kops_gemm_small_cpu(const kops_call *call, const kops_gemm_plan *plan) {
    enum { MULTIPLY_BYTES = 4 }; /* of products, in the time that kops_workers takes for a byte */
    const kops_tensor *x = plan->x, *c = &x[KOPS_GEMM_C];
    job j;
    kops_gemm_small *s = &j.shape;
    if (plan->packed || plan->activation || kops_gemm_has_from(plan, KOPS_GEMM_BIAS) || !plan->k ||
        plan->k > MOST_DEPTH ||
        !begin(&j, call->ctx, c->dtype, x[KOPS_GEMM_A].dtype, x[KOPS_GEMM_B].dtype, plan->alpha,
               plan->beta) ||
        !orient(&j, c, &x[KOPS_GEMM_A], &x[KOPS_GEMM_B]))
        return false;
    const int64_t size = kops_size(j.type);
    if (s->n > MOST_B_BYTES / size / s->k || (s->k > TINY && s->n * size < 16)) return false;

    for (j.axis = c->ndim - 3; j.axis >= 0 && c->shape[j.axis] == 1;) j.axis--;
    if (j.axis >= 0) {
        s->c_next = c->stride[j.axis] * size;
        s->a_next = j.a->stride[j.axis] * size;
        s->b_next = j.b->stride[j.axis] * size;
    }
    const int64_t rows = kops_min(s->m, TASK_ROWS);
    const int64_t bytes = (rows * (s->n + s->k) + s->k * s->n) * size;
    j.parts = kops_ceil_div(s->m, TASK_ROWS);
    j.run_length = kops_max(RUN_BYTES / bytes, 1);
    const int64_t tasks = plan->batches * j.parts;
    const int64_t time = bytes + rows * s->n * s->k * size / MULTIPLY_BYTES;
    if (KOPS_UNLIKELY(call->ctx->verbose)) kops_log_note(" small %s,", kops_dtype_name(j.type));
    kops_parallel_for(call, kops_workers(call, tasks, kops_mul_capped(tasks, time)), tasks,
                      run_tasks, &j);
    return true;
}
