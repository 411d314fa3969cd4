/* Takes the place of what only nvcc can build, so that the benchmark runs on the stand-in. */
#include "bench.h"

#include <stdio.h>

void gpu_open_peers(void) {
    puts("peers: not in this build");
}

void gpu_enter_launch(bench_problem *p) {
    (void)p;
}

void bench_offer_steps(bench_problem *p, const bench_step *steps, int count) {
    (void)p, (void)steps, (void)count;
}
