/* For tests that call CUDA themselves, on real GPUs or on the stand-in. */
#ifndef TESTS_CUDA_GPUS_H
#define TESTS_CUDA_GPUS_H

#include "tests/cuda/stand_in/stand_in.h"
#include "tests/support/support.h"

/* With real GPUs these are null, so call them only if on_stand_in(). */
#pragma weak stand_in_seed
#pragma weak stand_in_count
#pragma weak stand_in_has_context
#pragma weak stand_in_enqueue
#pragma weak stand_in_fail_after
#pragma weak stand_in_stop_failing

bool on_stand_in(void);

/* Ends the program if the call fails, since a GPU's errors outlast the test that caused them. */
#define CUDA(call) check_cuda(G_STRLOC, #call, call)
void check_cuda(const char *where, const char *call, cudaError_t error);

int current_gpu(void);
int switch_gpu(int gpu); /* gives the one that was current */

/* A lasting stream of that GPU's, which does not wait for the default stream. */
cudaStream_t test_stream(int gpu);

/* Skips the test, and gives true, if it lacks what it needs. */
bool skips_without_stand_in(void);
bool skips_without_two_gpus(void);

/* The same view of a copy, on a GPU, of the whole block that x lies in. A block has one mirror,
 * which keeps its arrays' overlaps, canaries, and alignment up to 256 bytes. The ends of the
 * allocation take the place of guard pages. */
kops_tensor mirrored(kops_tensor x, int gpu);
void refresh_mirrors(void); /* copies the blocks to their mirrors again */
void fetch_mirrors(void);   /* copies them back, after the work on each test_stream */
void drop_mirrors(void);    /* before release_all; each test also ends with it */

/* The parts of gpu_driver. */
const char *why_no_gpu(void);
int choose_gpu(const test_case *c);
void prepare_gpus(uint64_t seed);

#endif
