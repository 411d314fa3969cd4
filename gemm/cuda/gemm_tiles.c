/* Lays a product out over the library's own kernels. Only the plan and the GPU's size have a say,
 * so the order of additions is the same from run to run. */
#include "gemm/cuda/engines.h"
#include "gemm/cuda/kernels.h"
#include "tile/copy.h"

enum {
    /* The longest sum of products of bytes that i32 holds. */
    EXACT_DEPTH = 1 << 15,
    /* Slices fill the GPU when c is small, but each costs a pass over its sums. */
    LEAST_SLICE_STEPS = 4,
    MOST_SLICES = 128
};

/* The rows of x. */
static kops_gemm_lines lines_of(const kops_tensor *x) {
    const int rows = x->ndim - 2;
    const int64_t size = kops_size(x->dtype);
    uintptr_t addresses = (uintptr_t)x->data;
    for (int axis = 0; axis <= rows; axis++) addresses |= (uintptr_t)(x->stride[axis] * size);
    return (kops_gemm_lines){x->shape[rows], x->stride[rows] * size, x->stride[rows + 1] * size,
                             x->stride[rows + 1] == 1 && addresses % KOPS_PACK_BYTES == 0};
}

/* Describes matrices to a kernel. The batch axes of the others broadcast to those of the first. */
static void describe(const kops_tensor *const *matrices, int count, kops_space *batches,
                     kops_gpu_operand *x, kops_gemm_lines *lines) {
    kops_plan loops;
    kops_plan_begin(&loops, matrices[0]->ndim - 2, matrices[0]->shape, 0);
    for (int i = 0; i < count; i++) {
        kops_tensor corners = *matrices[i];
        corners.ndim -= 2;
        kops_plan_add(&loops, &corners);
        lines[i] = lines_of(matrices[i]);
    }
    kops_plan_finish(&loops);
    for (int i = 0; i < count; i++)
        x[i] = (kops_gpu_operand){.data = loops.operands[i].data, .dtype = matrices[i]->dtype};
    kops_space_of(batches, 0, &loops, ~0u, 1, x);
}

static kops_status make_readable(kops_call *call, kops_tensor *x, kops_dtype sum) {
    if (kops_gemm_tiles_read(sum, x->dtype)) return KOPS_OK;
    const kops_tensor original = *x;
    KOPS_TRY(kops_scratch_like(call, x, &original, sum == KOPS_I32 ? KOPS_U8 : sum));
    return kops_copy_distinct(call, x, &original);
}

/* A thin tile wants the short side as its rows. Any other stores best along c's rows. */
static bool prefers_transposed(const kops_gemm_plan *plan) {
    if (kops_min(plan->m, plan->n) <= KOPS_GEMM_THIN_ROWS) return plan->n < plan->m;
    return kops_gemm_adjacent(&plan->x[KOPS_GEMM_C], -2);
}

static int64_t slice_depth(const kops_gemm_plan *plan, int64_t tiles, const kops_fit *fit) {
    if (kops_gemm_is_ordered(plan)) return plan->k;
    const int64_t step =
        KOPS_GEMM_STEP_PACKS * KOPS_PACK_BYTES / (plan->bytes ? 1 : kops_size(plan->work));
    const int64_t worthwhile = kops_min(plan->k / (LEAST_SLICE_STEPS * step), MOST_SLICES);
    const int64_t slices = kops_max(kops_min(fit->blocks / kops_max(tiles, 1), worthwhile), 1);
    const int64_t depth = kops_round_up(kops_ceil_div(plan->k, slices), step);
    return plan->bytes ? kops_min(depth, EXACT_DEPTH) : depth;
}

kops_status kops_gemm_by_tiles(kops_call *call, kops_gemm_plan *plan) {
    const kops_dtype sum = kops_gemm_sum_type(plan);
    if (prefers_transposed(plan)) kops_gemm_transpose(plan);
    for (int i = KOPS_GEMM_A; i <= KOPS_GEMM_B; i++)
        KOPS_TRY(make_readable(call, &plan->x[i], sum));

    const bool thin = plan->m <= KOPS_GEMM_THIN_ROWS;
    kops_kernel *kernel = kops_gemm_tile_kernel(sum, thin);
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    int threads = fit.threads;
    while (thin && threads > KOPS_WARP && threads / 2 >= plan->n) threads /= 2;
    const int64_t cols = thin ? threads : KOPS_GEMM_TILE_COLS;
    const int64_t rows =
        thin ? KOPS_GEMM_THIN_ROWS : threads * KOPS_GEMM_THREAD_SIDE * KOPS_GEMM_THREAD_SIDE / cols;
    const int64_t row_tiles = kops_ceil_div(plan->m, rows),
                  col_tiles = kops_ceil_div(plan->n, cols);
    const int64_t tiles = plan->batches * row_tiles * col_tiles;
    const int64_t depth = slice_depth(plan, tiles, &fit);

    kops_gemm_sums sums = {.x = plan->x[KOPS_GEMM_C], .slices = kops_ceil_div(plan->k, depth)};
    if (sums.slices > 1 || !kops_gemm_sums_fit_c(plan))
        KOPS_TRY(kops_gemm_rows_in_scratch(call, &sums.x, sum, sums.slices, &sums.slice_bytes));
    kops_gemm_tile_arguments p = {.col_tiles = kops_divisor_of(col_tiles, true),
                                  .row_tiles = kops_divisor_of(row_tiles, true),
                                  .slices = kops_divisor_of(sums.slices, true),
                                  .k = plan->k,
                                  .slice_depth = depth,
                                  .slice_bytes = sums.slice_bytes};
    const kops_tensor columns = kops_gemm_flipped(&plan->x[KOPS_GEMM_B]);
    describe((const kops_tensor *[]){&plan->x[KOPS_GEMM_A], &columns, &sums.x}, KOPS_COUNT(p.x),
             &p.batches, p.x, p.lines);
    if (KOPS_UNLIKELY(call->ctx->verbose))
        kops_log_note(" %s %s,", kops_dtype_name(sum), thin ? "thin tiles" : "tiles");
    KOPS_TRY(kops_launch(call, kernel, tiles * sums.slices, threads, &p));
    return kops_gemm_finish_cuda(call, plan, &sums);
}

/* They are a product too: a row of ones, times b. */
kops_status kops_gemm_sum_columns(kops_call *call, kops_tensor *sums, kops_dtype dtype,
                                  const kops_tensor *b, kops_dtype work, double factor) {
    const int rows = b->ndim - 2;
    const bool bytes = work == KOPS_I32;
    kops_gemm_plan plan = {.batches = 1,
                           .m = 1,
                           .n = b->shape[rows + 1],
                           .k = b->shape[rows],
                           .x[KOPS_GEMM_A] = {.dtype = bytes ? KOPS_U8 : KOPS_I64, .ndim = b->ndim},
                           .x[KOPS_GEMM_B] = *b,
                           .work = KOPS_I64,
                           .bytes = bytes,
                           .alpha = factor};
    kops_tensor *ones = &plan.x[KOPS_GEMM_A], *distinct = &plan.x[KOPS_GEMM_B];
    for (int axis = 0; axis < rows; axis++) {
        ones->shape[axis] = distinct->shape[axis] = b->stride[axis] ? b->shape[axis] : 1;
        plan.batches *= distinct->shape[axis];
    }
    *sums = *distinct;
    ones->shape[rows] = sums->shape[rows] = 1;
    ones->shape[rows + 1] = plan.k;
    KOPS_TRY(kops_gemm_rows_in_scratch(call, sums, dtype, 1, &(int64_t){0}));
    plan.x[KOPS_GEMM_C] = *sums;
    return kops_gemm_by_tiles(call, &plan);
}

kops_status kops_gemm_stage_bytes(kops_call *call, const kops_tensor *out, const kops_tensor *x) {
    kops_gemm_stage_arguments p = {.k = x->shape[x->ndim - 1],
                                   .flip = out->dtype == x->dtype ? 0 : KOPS_GEMM_SHIFT};
    describe((const kops_tensor *[]){out, x}, KOPS_COUNT(p.x), &p.batches, p.x, p.lines);
    const int64_t packs = kops_ceil_div(p.k, KOPS_PACK_BYTES), lines = p.lines[0].count;
    const bool along = kops_gemm_goes_along(&p.lines[1]);
    p.inner = kops_divisor_of(along ? packs : lines, true);
    p.outer = kops_divisor_of(along ? lines : packs, true);

    kops_kernel *kernel = kops_gemm_stage_kernel();
    kops_fit fit;
    KOPS_TRY(kops_fit_kernel(call, kernel, &fit));
    return kops_launch(call, kernel, kops_ceil_div(p.batches.count * lines * packs, fit.threads),
                       fit.threads, &p);
}
