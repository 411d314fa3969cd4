/* The host back end of matrix products. */
#ifndef KOPS_GEMM_CPU_CPU_H
#define KOPS_GEMM_CPU_CPU_H

#include "gemm/plan.h"
#include "runtime/parallel.h"

/* kops_workers, for so many cycles of work. A cycle moves more bytes than this, but the threads of
 * a product start late, since they have much to fetch from the caller's cache. */
static inline int kops_gemm_workers(const kops_call *call, int64_t tasks, int64_t cycles) {
    enum { BYTES_PER_CYCLE = 16 };
    return kops_workers(call, tasks, kops_mul_capped(cycles, BYTES_PER_CYCLE));
}

/* c has elements. The plan is used up. */
kops_status kops_gemm_cpu(kops_call *call, kops_gemm_plan *plan);

/* Each runs small products, and tells whether it did. The first takes a plan whose
 * inputs are apart from c, and the second one product that has not been checked. */
bool kops_gemm_small_cpu(const kops_call *call, const kops_gemm_plan *plan);
bool kops_gemm_short(const kops_call *call, const kops_gemm_request *request);

/* Fills a zeroed `packed` from the matrix b. Its memory is the caller's to free in any case. */
kops_status kops_pack_cpu(kops_call *call, kops_packed *packed, const kops_tensor *b,
                          kops_dtype dtype);

/* Makes the plan's packed b an ordinary matrix, for a microkernel that does not read its layout. */
kops_status kops_unpack_cpu(kops_call *call, kops_gemm_plan *plan);

#endif
