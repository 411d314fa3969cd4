/* The GPU back end of matrix products. */
#ifndef KOPS_GEMM_CUDA_GEMM_CUDA_H
#define KOPS_GEMM_CUDA_GEMM_CUDA_H

#include "gemm/plan.h"

/* As kops_gemm_cpu and kops_pack_cpu. */
kops_status kops_gemm_cuda(kops_call *call, kops_gemm_plan *plan);
kops_status kops_pack_cuda(kops_call *call, kops_packed *packed, const kops_tensor *b,
                           kops_dtype dtype);

#endif
