/* Products whose b fits L1, alone or by the thousand. They need no route, no packing and no scratch
 * memory. An operand that the kernels cannot take as it is passes through the stack. */
#include "gemm/cpu/cpu.h"
#include "gemm/cpu/pack.h"
#include "runtime/parallel.h"
#include "tensor/short_way.h"

enum {
    TINY = 32,               /* no side is longer where the plan is skipped, or dtypes differ */
    MOST_B_BYTES = 16 << 10, /* half of the smallest L1 */
    MOST_DEPTH = 128,        /* past which a narrow c is better off with lanes along k */
    /* The kernels take each tile through a whole run of products, which has to stay in L1. */
    RUN_BYTES = 4 << 10,
    TASK_ROWS = 96 /* a multiple of any tile's rows */
};

enum { STAGE_C = 1, STAGE_A = 2, STAGE_B = 4 };

typedef struct job {
    kops_gemm_small shape; /* with count 1 */
    kops_dtype type;
    kops_isa isa;
    unsigned staged;              /* STAGE_ bits */
    const kops_tensor *c, *a, *b; /* of a batch, in the places that `shape` gave them */
    int64_t parts, run_length;    /* of a product's rows; the most products in one call */
    int axis;                     /* the innermost of the batch */
} job;

KOPS_INLINE void set_block(kops_block *block, const kops_tensor *x, bool flips) {
    block->data = x->data;
    block->row_stride = x->stride[x->ndim - 2 + flips] * kops_size(x->dtype);
    block->col_stride = x->stride[x->ndim - 1 - flips] * kops_size(x->dtype);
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
    const bool turns_b = (flips ? flipped : straight) == 1;
    j->staged = (c->dtype != j->type ? STAGE_C : 0u) | (j->a->dtype != j->type ? STAGE_A : 0u) |
                (j->b->dtype != j->type || turns_b ? STAGE_B : 0u);
    s->count = 1, s->m = flips ? n : m, s->n = flips ? m : n, s->k = a->shape[a->ndim - 1];
    set_block(&s->c, c, flips), set_block(&s->a, j->a, flips), set_block(&s->b, j->b, flips);
    s->c_next = s->a_next = s->b_next = 0;
    return straight || flipped;
}

/* Tells whether the kernels serve these dtypes and the math mode. Products of bytes are exact in
 * f32, as their sums stay below 2^24. */
KOPS_INLINE bool begin(job *j, const kops_context *ctx, kops_dtype c, kops_dtype a, kops_dtype b,
                       double alpha, double beta) {
    const bool ordered = ctx->math == KOPS_MATH_REPRODUCIBLE;
    const bool floating = kops_is_floating(a) || kops_is_floating(b);
    const bool exact = a <= KOPS_I8 && b <= KOPS_I8 && c >= KOPS_I32 && alpha == 1 && beta == 0;
    if (!(floating || exact) || ctx->engine == KOPS_ENGINE_ONEDNN) return false;
    j->type = c == KOPS_F64 || a == KOPS_F64 || b == KOPS_F64 ? KOPS_F64 : KOPS_F32;
    j->isa = ctx->isa;
    kops_gemm_set_scaling(&j->shape.scaling, j->type, alpha, beta, ordered);
    return !ordered || kops_gemm_small_kernels_for(ctx->isa)->fused;
}

KOPS_INLINE void run_kernel(const job *j, const kops_gemm_small *s) {
    const struct kops_gemm_small_kernels *kernels = kops_gemm_small_kernels_for(j->isa);
    (j->type == KOPS_F32 ? kernels->f32 : kernels->f64)(s);
}

/* One operand of a run of products. */
typedef struct operand {
    kops_dtype dtype;
    kops_block at;
    int64_t next;
} operand;

KOPS_INLINE void copy_run(kops_isa isa, operand to, operand from, int64_t count, int64_t rows,
                          int64_t cols, void *stage) {
    if (to.next == rows * to.at.row_stride && from.next == rows * from.at.row_stride)
        rows *= count, count = 1;
    for (; count; count--, to.at.data += to.next, from.at.data += from.next)
        if (to.dtype == from.dtype)
            kops_move_kernels_for(isa)->move(kops_size(to.dtype), to.at, from.at, rows, cols);
        else
            kops_transfer_tile(isa, to.dtype, to.at, from.dtype, from.at, rows, cols, stage);
}

/* Moves an operand's place to dense rows in the room. */
KOPS_INLINE operand make_room(const job *j, char **room, kops_block *at, int64_t *next,
                              int64_t count, int64_t rows, int64_t cols) {
    const int64_t size = kops_size(j->type);
    *at = (kops_block){*room, cols * size, size};
    *next = rows * cols * size;
    *room += count * *next;
    return (operand){j->type, *at, *next};
}

KOPS_APART void stage_and_run(const job *j, const kops_gemm_small *p) {
    /* Only tiny products are converted, and a run of several is smaller still. */
    _Alignas(KOPS_CACHE_LINE) char memory[3 * sizeof(double[TINY][TINY])];
    int64_t stage[TINY * TINY];
    char *room = memory;
    kops_gemm_small s = *p;
    const int64_t count = p->count, m = p->m, n = p->n, k = p->k;
    if (j->staged & STAGE_B)
        copy_run(j->isa, make_room(j, &room, &s.b, &s.b_next, count, k, n),
                 (operand){j->b->dtype, p->b, p->b_next}, count, k, n, stage);
    if (j->staged & STAGE_A)
        copy_run(j->isa, make_room(j, &room, &s.a, &s.a_next, count, m, k),
                 (operand){j->a->dtype, p->a, p->a_next}, count, m, k, stage);
    if (!(j->staged & STAGE_C)) {
        run_kernel(j, &s);
        return;
    }
    const operand c = {j->c->dtype, p->c, p->c_next};
    const operand sums = make_room(j, &room, &s.c, &s.c_next, count, m, n);
    if (s.scaling.adds_old) copy_run(j->isa, sums, c, count, m, n, stage);
    run_kernel(j, &s);
    copy_run(j->isa, c, sums, count, m, n, stage);
}

KOPS_INLINE void run(const job *j, const kops_gemm_small *s) {
    if (j->staged)
        stage_and_run(j, s);
    else
        run_kernel(j, s);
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
    run(&j, &j.shape);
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
            run(j, &s);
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
    if ((j.staged & ~(unsigned)STAGE_B || j.b->dtype != j.type) &&
        kops_max(kops_max(s->m, s->n), s->k) > TINY)
        return false;

    for (j.axis = c->ndim - 3; j.axis >= 0 && c->shape[j.axis] == 1;) j.axis--;
    if (j.axis >= 0) {
        s->c_next = c->stride[j.axis] * kops_size(c->dtype);
        s->a_next = j.a->stride[j.axis] * kops_size(j.a->dtype);
        s->b_next = j.b->stride[j.axis] * kops_size(j.b->dtype);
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
