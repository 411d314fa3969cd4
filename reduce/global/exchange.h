/* The one collective of a global reduction, and the checks before it. A rank that has failed still
 * takes part, and its message tells the others, so that none waits for ever.
 *
 *     KOPS_TRY(kops_exchange_open(&e, ...));                  fails alike on every rank
 *     kops_status status = contribute(&e);                    may fail on any
 *     status = kops_exchange_merge(&e, status);               fails on all, or on none
 *     return kops_exchange_close(&e, status ? status : deliver(&e));
 */
#ifndef KOPS_REDUCE_GLOBAL_EXCHANGE_H
#define KOPS_REDUCE_GLOBAL_EXCHANGE_H

#include "reduce/door.h"

/* What a rank can tell the others of its call. The first two are one fact for each output. */
enum { KOPS_GLOBAL_OUTPUTS = 4 };
enum {
    KOPS_ASKS_FOR = 0,
    KOPS_LEAVES_OUT = KOPS_ASKS_FOR + KOPS_GLOBAL_OUTPUTS,
    KOPS_HAS_INTEGERS = KOPS_LEAVES_OUT + KOPS_GLOBAL_OUTPUTS,
    KOPS_HAS_REALS,
    KOPS_FACTS
};

typedef struct kops_exchange {
    kops_context *ctx;
    const kops_team *team;
    const char *name;
    kops_merge how;
    int64_t count;          /* of results */
    int64_t length;         /* in words, with the head that tells of failures and facts */
    int64_t *memory;        /* NULL if there was none to be had */
    int64_t *words;         /* the caller's part of that, at first zero */
    kops_fp_state fp;       /* the caller's */
    bool facts[KOPS_FACTS]; /* those that hold on this rank; once merged, on any */
    const char *output_names[KOPS_GLOBAL_OUTPUTS];
} kops_exchange;

/* The caller's part has `fixed` words, and `each` more for each result. */
kops_status kops_exchange_open(kops_exchange *e, kops_context *ctx, const kops_team *team,
                               const char *name, kops_merge how, int64_t count, int fixed,
                               int each);
kops_status kops_exchange_merge(kops_exchange *e, kops_status own);
kops_status kops_exchange_close(kops_exchange *e, kops_status status);

typedef struct kops_named {
    const char *name;
    const kops_tensor *tensor;
} kops_named;

/* Checks the memory, the inputs, and outputs that may be on other devices. Of several outputs, any
 * may be NULL, if it is on every rank. The task gets the shape, axes and depth. */
kops_status kops_exchange_admit(kops_exchange *e, kops_reduce_task *task, const kops_named *outputs,
                                int output_count, const kops_named *inputs, int input_count,
                                kops_axes axes);

/* A view in out's shape of one result every `period` words. */
kops_tensor kops_results_like(const kops_tensor *out, int64_t *words, kops_dtype dtype, int period);

#endif
