/* Runs 8-bit products through oneDNN's GEMM calls, which 2.6 and 3.x share. Its matmul primitive is
 * of no use here: it rounds sums through f32. */
#include "gemm/cpu/onednn.h"

#if KOPS_HAVE_ONEDNN

#include <dnnl.h>
#include <omp.h>

/* An AMX tile is 16 x 16 x 64. With this many each way, it repays oneDNN's packing. */
enum { LEAST_SIDE_FOR_AMX = 64, LEAST_DEPTH_FOR_AMX = 256 };

/* oneDNN knows of caps that the user has set, so it is asked, and not the processor. */
static bool uses(dnnl_cpu_isa_t isa) {
    return (dnnl_get_effective_cpu_isa() & isa) == isa;
}

/* oneDNN takes a matrix by rows or by columns, and no other strides. */
typedef struct storage {
    char transposed;
    int64_t pitch;
} storage;

static bool find_storage(kops_block x, int64_t rows, int64_t cols, storage *found) {
    *found = (storage){'N', rows > 1 ? x.row_stride : cols};
    if ((x.col_stride == 1 || cols == 1) && found->pitch >= cols) return true;
    *found = (storage){'T', cols > 1 ? x.col_stride : rows};
    return (x.row_stride == 1 || rows == 1) && found->pitch >= rows;
}

static bool can_read(const kops_tensor *x, int64_t rows, int64_t cols) {
    storage found;
    return find_storage(kops_gemm_matrix_of(x, 0).at, rows, cols, &found);
}

bool kops_gemm_wants_onednn(const kops_context *ctx, const kops_gemm_plan *plan) {
    const kops_tensor *a = &plan->x[KOPS_GEMM_A], *b = &plan->x[KOPS_GEMM_B];
    if (ctx->engine == KOPS_ENGINE_OWN || plan->packed || plan->k == 0 || b->dtype != KOPS_I8 ||
        (a->dtype != KOPS_U8 && a->dtype != KOPS_I8))
        return false;
    /* Its names for instruction sets mean nothing on Arm. */
    if (ctx->machine->isas >> KOPS_ISA_NEON & 1) return false;
    /* With VNNI alone, the library's own microkernels are faster. */
    if (ctx->engine != KOPS_ENGINE_ONEDNN &&
        (ctx->isa != KOPS_ISA_AVX512 || kops_min(plan->m, plan->n) < LEAST_SIDE_FOR_AMX ||
         plan->k < LEAST_DEPTH_FOR_AMX || !uses(dnnl_cpu_isa_avx512_core_amx)))
        return false;
    /* Without VNNI, oneDNN saturates pairs of products at 16 bits. */
    return (uses(dnnl_cpu_isa_avx512_core_vnni) || uses(dnnl_cpu_isa_avx2_vnni)) &&
           can_read(a, plan->m, plan->k) && can_read(b, plan->k, plan->n);
}

bool kops_gemm_onednn(kops_panel sums, kops_gemm_matrix a, kops_gemm_matrix b, int64_t m, int64_t n,
                      int64_t k) {
    const int64_t pitch = m > 1 ? sums.pitch / kops_size(KOPS_I32) : n;
    storage of_a, of_b;
    if (pitch < n || !find_storage(a.at, m, k, &of_a) || !find_storage(b.at, k, n, &of_b))
        return false;

    /* Its own threads would ignore the context's limit, the FP state and a fork. The setting
     * belongs to the calling thread. */
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    const int32_t no_offset = 0;
    const void *x = a.at.data, *y = b.at.data;
    void *out = sums.data;
    const dnnl_status_t status =
        a.dtype == KOPS_U8
            ? dnnl_gemm_u8s8s32(of_a.transposed, of_b.transposed, 'F', m, n, k, 1, x, of_a.pitch, 0,
                                y, of_b.pitch, 0, 0, out, pitch, &no_offset)
            : dnnl_gemm_s8s8s32(of_a.transposed, of_b.transposed, 'F', m, n, k, 1, x, of_a.pitch, 0,
                                y, of_b.pitch, 0, 0, out, pitch, &no_offset);
    omp_set_num_threads(threads);
    return status == dnnl_success;
}

#else

bool kops_gemm_wants_onednn(const kops_context *ctx, const kops_gemm_plan *plan) {
    (void)ctx, (void)plan;
    return false;
}

bool kops_gemm_onednn(kops_panel sums, kops_gemm_matrix a, kops_gemm_matrix b, int64_t m, int64_t n,
                      int64_t k) {
    (void)sums, (void)a, (void)b, (void)m, (void)n, (void)k;
    return false;
}

#endif
