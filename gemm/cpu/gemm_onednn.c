/* Decides which products go to oneDNN, and hands their parts over. Bytes go through its GEMM calls,
 * since its matmul primitive rounds their sums through f32. */
#include "gemm/cpu/onednn.h"

#if KOPS_HAVE_ONEDNN

#include "gemm/cpu/choice.h"

#include <dnnl.h>
#include <omp.h>

/* An AMX tile is 16 x 16 x 64. With this many each way, it repays oneDNN's packing. */
enum { LEAST_SIDE_FOR_AMX = 64, LEAST_DEPTH_FOR_AMX = 256 };

/* oneDNN knows of caps that the user has set, so it is asked, and not the processor. */
static bool uses(dnnl_cpu_isa_t isa) {
    return (dnnl_get_effective_cpu_isa() & isa) == isa;
}

/* oneDNN takes a matrix by rows or by columns, and no other strides. */
static bool find_strides(kops_gemm_matrix x, int64_t rows, int64_t cols, int64_t *strides) {
    const int64_t down = x.at.row_stride / kops_size(x.dtype);
    const int64_t across = x.at.col_stride / kops_size(x.dtype);
    strides[0] = rows > 1 ? down : cols, strides[1] = 1;
    if ((across == 1 || cols == 1) && strides[0] >= cols) return true;
    strides[0] = 1, strides[1] = cols > 1 ? across : rows;
    return (down == 1 || rows == 1) && strides[1] >= rows;
}

static bool can_read(const kops_gemm_plan *plan) {
    int64_t strides[2];
    if (!find_strides(kops_gemm_matrix_of(&plan->x[KOPS_GEMM_A], 0), plan->m, plan->k, strides))
        return false;
    if (!plan->packed)
        return find_strides(kops_gemm_matrix_of(&plan->x[KOPS_GEMM_B], 0), plan->k, plan->n,
                            strides);
    const kops_gemm_layout layout = plan->packed->layout;
    return !plan->bytes && layout.width == KOPS_ONEDNN_PANEL_WIDTH &&
           plan->k % (KOPS_ONEDNN_BLOCK_STEPS * layout.group) == 0;
}

static kops_dtype allowed_dtype(const kops_context *ctx, const kops_gemm_plan *plan) {
    const kops_dtype a = plan->x[KOPS_GEMM_A].dtype, b = plan->x[KOPS_GEMM_B].dtype;
    /* Without VNNI, oneDNN saturates pairs of products at 16 bits. */
    if (b == KOPS_I8 && (a == KOPS_U8 || a == KOPS_I8))
        return uses(dnnl_cpu_isa_avx512_core_vnni) || uses(dnnl_cpu_isa_avx2_vnni) ? b : 0;
    if (ctx->math < KOPS_MATH_FAST || plan->work != KOPS_F32) return 0;
    if (kops_gemm_may_use_bf16(ctx, a, b, plan->packed != NULL) &&
        uses(dnnl_cpu_isa_avx512_core_bf16))
        return KOPS_BF16;
    return a == KOPS_F32 && b == KOPS_F32 ? b : 0;
}

kops_dtype kops_gemm_onednn_dtype(const kops_context *ctx, const kops_gemm_plan *plan) {
    const bool forced = ctx->engine == KOPS_ENGINE_ONEDNN;
    /* Its names for instruction sets mean nothing on Arm. */
    if (ctx->engine == KOPS_ENGINE_OWN || !plan->k || ctx->machine->isas >> KOPS_ISA_NEON & 1)
        return 0;
    /* Without AMX, the library's own microkernels are as fast or faster. */
    if (!forced &&
        (ctx->isa != KOPS_ISA_AVX512 || kops_min(plan->m, plan->n) < LEAST_SIDE_FOR_AMX ||
         plan->k < LEAST_DEPTH_FOR_AMX || !uses(dnnl_cpu_isa_avx512_core_amx)))
        return 0;
    const kops_dtype dtype = allowed_dtype(ctx, plan);
    return dtype && (forced || dtype != KOPS_F32) && can_read(plan) ? dtype : 0;
}

static bool multiply_bytes(const kops_gemm_part *p, const int64_t (*strides)[2]) {
    const int64_t *of_a = strides[1], *of_b = strides[2];
    const bool a_by_rows = of_a[1] == 1 && of_a[0] >= p->k,
               b_by_rows = of_b[1] == 1 && of_b[0] >= p->n;
    const char a_order = a_by_rows ? 'N' : 'T', b_order = b_by_rows ? 'N' : 'T';
    const int32_t no_offset = 0;
    const void *a = p->a.at.data, *b = p->b.at.data;
    void *sums = p->sums.at.data;
    const dnnl_status_t status =
        p->a.dtype == KOPS_U8
            ? dnnl_gemm_u8s8s32(a_order, b_order, 'F', p->m, p->n, p->k, 1, a, of_a[!a_by_rows], 0,
                                b, of_b[!b_by_rows], 0, 0, sums, strides[0][0], &no_offset)
            : dnnl_gemm_s8s8s32(a_order, b_order, 'F', p->m, p->n, p->k, 1, a, of_a[!a_by_rows], 0,
                                b, of_b[!b_by_rows], 0, 0, sums, strides[0][0], &no_offset);
    return status == dnnl_success;
}

bool kops_gemm_onednn(const kops_gemm_part *p) {
    int64_t strides[3][2] = {0};
    if (!find_strides(p->sums, p->m, p->n, strides[0]) || strides[0][0] < p->n ||
        !find_strides(p->a, p->m, p->k, strides[1]) ||
        !(p->in_panels || find_strides(p->b, p->k, p->n, strides[2])))
        return false;

    /* Its own threads would ignore the context's limit, the FP state and a fork. The setting
     * belongs to the calling thread. */
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    const bool done = (p->b.dtype == KOPS_I8 ? multiply_bytes : kops_gemm_onednn_matmul)(
        p, (const int64_t(*)[2])strides);
    omp_set_num_threads(threads);
    return done;
}

#else

kops_dtype kops_gemm_onednn_dtype(const kops_context *ctx, const kops_gemm_plan *plan) {
    (void)ctx, (void)plan;
    return 0;
}

bool kops_gemm_onednn(const kops_gemm_part *part) {
    (void)part;
    return false;
}

#endif
