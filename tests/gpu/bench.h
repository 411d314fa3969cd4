/* What the files of the GPU's benchmark share. All work goes to the default stream of GPU 0. */
#ifndef KOPS_GPU_BENCH_H
#define KOPS_GPU_BENCH_H

#include "tests/bench/peers.h"

#include <cuda_runtime_api.h>

void gpu_must(cudaError_t error);
void *gpu_alloc(int64_t bytes); /* lives until bench_release */

/* The peers and the bare launch. A build without nvcc has none of them. */
void gpu_open_peers(void); /* prints their versions */
void gpu_enter_launch(bench_problem *p);

/* Makes a step ready to run, or returns an entry with no `run` if cuBLAS has no way. */
bench_entry cublas_take(const bench_step *step);
void cublas_open(void); /* prints its version, or why it takes no part */

#endif
