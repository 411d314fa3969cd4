/* Small products need no route, no packing and no scratch memory. This decides which they are, and
 * how their kernels take them. It is inline for the sake of the tiniest. */
#ifndef KOPS_GEMM_CPU_SMALL_H
#define KOPS_GEMM_CPU_SMALL_H

#include "gemm/cpu/cpu.h"
#include "gemm/cpu/kernels.h"

enum {
    /* Of a b that stays in L1 or is copied: half of the smallest L1. */
    KOPS_SMALL_BYTES = 16 << 10,
    KOPS_SMALL_CONVERTED = 1024, /* the most elements of each operand of a task, if dtypes differ */
    KOPS_SMALL_FOLD_DEPTH = 8,   /* of k for each row or column, from which lanes along k pay */
    KOPS_SMALL_ROWS = 12         /* a multiple of any tile's rows */
};

/* The operands that pass through the stack, since the kernels cannot take them as they are. */
enum { KOPS_STAGE_C = 1, KOPS_STAGE_A = 2, KOPS_STAGE_B = 4 };

typedef struct kops_small_job {
    kops_gemm_small shape; /* of one whole product */
    kops_gemm_small_fn *kernel;
    bool dots; /* the kind of that kernel */
    kops_dtype type;
    kops_isa isa;
    unsigned staged;
    const kops_tensor *c, *a, *b; /* in the places that `shape` gave them */
    int64_t task_rows, task_cols; /* only one of which is ever less than the whole */
} kops_small_job;

void kops_small_stage_and_run(const kops_small_job *job, const kops_gemm_small *products);

KOPS_INLINE void kops_small_run(const kops_small_job *job, const kops_gemm_small *products) {
    if (job->staged)
        kops_small_stage_and_run(job, products);
    else
        job->kernel(products);
}

/* Of one product's operands, for so many of its rows. */
KOPS_INLINE int64_t kops_small_bytes(const kops_small_job *job, int64_t rows) {
    const kops_gemm_small *s = &job->shape;
    return (rows * (s->n + s->k) + s->k * s->n) * kops_size(job->type);
}

/* Roughly. Rows of c take whole vectors, and the stack takes two more passes over the operands. */
KOPS_INLINE int64_t kops_small_cycles(const kops_small_job *job, int64_t rows) {
    enum { VECTOR = 32, MULTIPLIERS = 2, SET_UP = 32 };
    const int64_t row_bytes =
        kops_round_up(job->shape.n * kops_size(job->type), job->dots ? 1 : VECTOR);
    const int64_t moved = kops_small_bytes(job, rows) * (job->staged ? 3 : 1);
    return (moved + rows * job->shape.k * row_bytes / MULTIPLIERS) / VECTOR + SET_UP;
}

KOPS_INLINE void kops_small_set_block(kops_block *block, const kops_tensor *x, bool flips) {
    block->data = x->data;
    block->row_stride = x->stride[x->ndim - 2 + flips] * kops_size(x->dtype);
    block->col_stride = x->stride[x->ndim - 1 - flips] * kops_size(x->dtype);
}

/* One column would use one lane of each vector, so it may pay to transpose a. */
KOPS_INLINE bool kops_small_is_tall(int64_t m, int64_t n, int64_t k) {
    enum { TALL = 32 };
    return n == 1 && m >= TALL && k < KOPS_SMALL_FOLD_DEPTH;
}

/* Takes c = a @ b or c' = b' @ a', whichever has adjacent columns in c, and then a b that is read
 * as it is, and then the longer rows. Tells whether there is one. */
KOPS_INLINE bool kops_small_orient(kops_small_job *job, const kops_tensor *c, const kops_tensor *a,
                                   const kops_tensor *b) {
    const bool dots = job->dots;
    const int64_t m = c->shape[c->ndim - 2], n = c->shape[c->ndim - 1], k = a->shape[a->ndim - 1];
    const int straight = kops_gemm_adjacent(c, -1) * (1 + (dots || kops_gemm_adjacent(b, -1)));
    const int flipped = kops_gemm_adjacent(c, -2) * (1 + (dots || kops_gemm_adjacent(a, -2)));
    const bool tall = kops_small_is_tall(m, n, k);
    const bool flips = flipped > straight || (flipped == straight && m > n) || (flipped && tall);
    const bool turns_b = (flips ? flipped : straight) == 1;
    job->c = c, job->a = flips ? b : a, job->b = flips ? a : b;
    job->staged = (c->dtype != job->type ? KOPS_STAGE_C : 0u) |
                  (job->a->dtype != job->type ? KOPS_STAGE_A : 0u) |
                  (job->b->dtype != job->type || turns_b ? KOPS_STAGE_B : 0u);
    kops_gemm_small *s = &job->shape;
    s->count = 1, s->m = flips ? n : m, s->n = flips ? m : n, s->k = k;
    kops_small_set_block(&s->c, c, flips);
    kops_small_set_block(&s->a, job->a, flips);
    kops_small_set_block(&s->b, job->b, flips);
    s->c_next = s->a_next = s->b_next = 0;
    return straight || flipped;
}

/* Such a product, once turned, is one long row. Its tasks take as much of it as the stack holds. */
KOPS_INLINE void kops_small_cut_turned(kops_small_job *job, bool converts) {
    const int64_t room = converts ? KOPS_SMALL_CONVERTED : KOPS_SMALL_BYTES / kops_size(job->type);
    if (job->shape.k * job->shape.n > room) job->task_cols = room / job->shape.k & -KOPS_CACHE_LINE;
}

/* Sets the rows of a task that converts its operands, and tells whether there can be one. Many rows
 * qualify only if they are too short for the packing of other products to use whole vectors. */
KOPS_INLINE bool kops_small_cut_converted(kops_small_job *job) {
    enum { SHORT_ROW = 32, LONGEST_ROW = 128 }; /* sums of bytes then stay exact, below 2^24 */
    const kops_gemm_small *s = &job->shape;
    const int64_t longest = kops_max(s->n, s->k);
    if (s->k * s->n > KOPS_SMALL_CONVERTED || longest > LONGEST_ROW) return false;
    if (s->m * longest <= KOPS_SMALL_CONVERTED) return true;
    job->task_rows = KOPS_SMALL_CONVERTED / longest / KOPS_SMALL_ROWS * KOPS_SMALL_ROWS;
    return longest <= SHORT_ROW && s->n <= SHORT_ROW / 2 && s->k <= KOPS_SMALL_FOLD_DEPTH * s->n;
}

/* The same for many rows that need no conversion, against a b that stays in a cache. */
KOPS_INLINE bool kops_small_cut_tall(kops_small_job *job, bool b_fits) {
    enum {
        /* Tiles go down a task's rows, and memory follows that only if those are short. */
        SHORT_ROW_BYTES = 512,
        MOST_DEPTH = 128,
        TASK_ROWS = 8 * KOPS_SMALL_ROWS,
        /* Along longer rows, these tiles beat a microkernel's only by their quicker start. */
        SHALLOW = 32,
        SHALLOW_B_BYTES = 128 << 10 /* half of the smallest L2 */
    };
    const kops_gemm_small *s = &job->shape;
    const int64_t row_bytes = s->n * kops_size(job->type);
    const int64_t half = kops_round_up(kops_ceil_div(s->m, 2), KOPS_SMALL_ROWS);
    job->task_rows = row_bytes <= SHORT_ROW_BYTES ? kops_min(half, TASK_ROWS) : KOPS_SMALL_ROWS;
    if (row_bytes <= SHORT_ROW_BYTES) return b_fits && s->k <= MOST_DEPTH;
    return !job->staged && s->m >= TASK_ROWS && s->k <= SHALLOW &&
           s->k * row_bytes <= SHALLOW_B_BYTES;
}

/* For all products that need none. One that is over before a second thread would pay is one task.
 */
KOPS_INLINE bool kops_small_cut(kops_small_job *job) {
    enum {
        /* Cycles, or twice as many for rows that could not be shared, if b stays in L2. */
        BRIEF = 16 << 10,
        SMALLEST_L2 = 256 << 10,
        /* A tile uses few of its lanes on rows of c below this many bytes. Where a is large and k
         * is long, lanes along k or m then repay a route. */
        NARROW = 16,
        LARGE_A = 4096
    };
    const kops_gemm_small *s = &job->shape;
    const int64_t row_bytes = s->n * kops_size(job->type);
    if (kops_small_bytes(job, s->m) <= KOPS_SMALL_BYTES) return true;
    const bool b_fits = s->k * row_bytes <= KOPS_SMALL_BYTES;
    if (job->staged && !b_fits) return false;
    const bool narrow = !job->dots && row_bytes < NARROW && s->k >= KOPS_SMALL_FOLD_DEPTH * s->n;
    if (narrow && s->m * s->k > LARGE_A) return false;
    const bool unshared = s->m <= KOPS_GEMM_MOST_ROWS && s->k * row_bytes <= SMALLEST_L2;
    return kops_small_cycles(job, s->m) < BRIEF * (unshared ? 2 : 1) ||
           kops_small_cut_tall(job, b_fits);
}

/* Tells whether c = alpha * a @ b + beta * c is small, and if so readies the job. The last two axes
 * are those of the matrices, and have elements. */
KOPS_INLINE bool kops_small_begin(kops_small_job *job, const kops_context *ctx, kops_dtype work,
                                  const kops_tensor *c, const kops_tensor *a, const kops_tensor *b,
                                  double alpha, double beta) {
    const int64_t m = c->shape[c->ndim - 2], n = c->shape[c->ndim - 1], k = a->shape[a->ndim - 1];
    /* No small product comes near this, and the counts of its work then cannot overflow. */
    if (kops_mul_capped(kops_mul_capped(m, n), k) > (int64_t)1 << 56) return false;
    const bool floating = kops_is_floating(a->dtype) || kops_is_floating(b->dtype);
    const bool exact = a->dtype <= KOPS_I8 && b->dtype <= KOPS_I8 && c->dtype >= KOPS_I32 &&
                       alpha == 1 && beta == 0;
    const bool ordered = ctx->math == KOPS_MATH_REPRODUCIBLE;
    const struct kops_gemm_small_kernels *kernels = kops_gemm_small_kernels_for(ctx->isa);
    if (!(floating || exact) || ctx->engine == KOPS_ENGINE_ONEDNN || (ordered && !kernels->fused))
        return false;

    const kops_dtype type = floating ? work : KOPS_F32;
    const bool converts = c->dtype != type || a->dtype != type || b->dtype != type;
    job->dots = kops_min(m, n) * KOPS_SMALL_FOLD_DEPTH <= k && !ordered && !converts &&
                kops_gemm_adjacent(a, -1) && kops_gemm_adjacent(b, -2);
    job->type = type, job->isa = ctx->isa, job->shape.ordered = ordered;
    job->kernel = (job->dots ? kernels->dots : kernels->tiles)[type == KOPS_F64];
    kops_gemm_set_scaling(&job->shape.scaling, type, alpha, beta, ordered);
    if (!kops_small_orient(job, c, a, b)) return false;
    job->task_rows = job->shape.m, job->task_cols = job->shape.n;
    if (job->shape.m == n && kops_small_is_tall(m, n, k)) {
        kops_small_cut_turned(job, converts);
        return true;
    }
    return converts ? kops_small_cut_converted(job) : kops_small_cut(job);
}

#endif
