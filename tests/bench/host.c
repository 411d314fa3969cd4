/* kops-bench: times kops beside oneDNN, OpenBLAS, PyTorch, plain OpenMP loops and the machine's
 * limits. */
#include "peers.h"

#include <stdio.h>

const char bench_program[] = "kops-bench";
const contestant bench_columns[] = {KOPS, ONEDNN, OPENBLAS, PYTORCH, LOOP, CONTESTANTS};
const char bench_legend[] =
    "of limit  the time to only move the bytes, or only do the multiply-adds, over that of kops";
const bool bench_has_targets = false;
const double bench_shortest_batch = 100e-6;

void bench_begin(void) {
    printf("peers: oneDNN %s; OpenBLAS %s; PyTorch %s\n", onednn_version(), openblas_version(),
           pytorch_version());
}

void bench_offer_steps(bench_problem *p, const bench_step *steps, int count) {
    onednn_offer(p, steps, count);
    pytorch_offer(p, steps, count);
    if (count == 1) openblas_offer(p, steps);
}

bench_limit bench_limit_of(const bench_problem *p, const bench_result results[CONTESTANTS]) {
    (void)p;
    return (bench_limit){.who =
                             results[PEAK].seconds > results[BANDWIDTH].seconds ? PEAK : BANDWIDTH};
}

kops_tensor bench_place(kops_tensor x) {
    return x;
}

void bench_solve(const bench_problem *p, const bench_entry *entry) {
    (void)p;
    entry->run(entry->state);
}

void bench_wait(void) {
}
