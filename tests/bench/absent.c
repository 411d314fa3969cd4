/* Peers that this build lacks enter nothing. */
#include "peers.h"

#if !KOPS_HAVE_ONEDNN
void onednn_offer(bench_problem *p, const bench_step *steps, int count) {
    (void)p, (void)steps, (void)count;
}

const char *onednn_version(void) {
    return "not in this build";
}
#endif

#ifndef KOPS_HAVE_OPENBLAS
void openblas_offer(bench_problem *p, const bench_step *step) {
    (void)p, (void)step;
}

const char *openblas_version(void) {
    return "not in this build";
}
#endif
