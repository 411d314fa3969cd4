/* The driver that runs one call in every setting, and the check of a refused call. */
#ifndef TESTS_SUPPORT_CASE_H
#define TESTS_SUPPORT_CASE_H

#include "tests/support/array.h"

/* Where an operand goes when the case runs on a GPU. */
typedef enum site { ON_THE_GPU, ON_THE_HOST, ON_ANOTHER_GPU } site;

typedef struct test_case test_case;
struct test_case {
    const char *label; /* for the report: whatever the operands do not tell */

    /* Outputs first, which must be views of arrays. Operands may overlap. */
    const kops_tensor *operands;
    int count, outputs;
    const site *sites; /* optional */

    /* Makes the call on `placed`, which stands for the operands wherever the driver put them. */
    kops_status (*call)(kops_context *ctx, const kops_tensor *placed, const test_case *c);
    /* What an output may hold at a row-major index. The operands are as before the call. Without
     * this function, `expected` lists the same for all outputs, one after the other. */
    range (*expect)(const test_case *c, int output, int64_t index);
    const range *expected;
    const void *data; /* for those two functions */

    kops_math math;
    void (*configure)(kops_context *ctx); /* optional, and runs once the code path is set */
    bool best_path_only;                  /* for a long case; it also gets one thread count */
    bool full_blocks; /* on the stand-in, keeps to GPUs that run 256 threads a block */
};

/* Runs the case on each code path with several thread counts. The results must be as expected, have
 * the same bits for any threads and code path where the math mode says so, and be the only bytes of
 * any array that change. Leaves the outputs as they were. Does nothing once the test has failed.
 * On a GPU it runs twice instead, and must give the same bits both times. */
void run_case(const test_case *c);

/* If set, this has the last word on each context of run_case. Its number of threads is used too. */
extern void (*vary_context)(kops_context *ctx);

/* The code paths under test: KOPS_ISA's alone if that is set, else all. NULL past the end. */
const char *path_under_test(int index);

/* For `configure`: caches so small that modest arrays take the branches meant for huge ones. */
void shrink_caches(kops_context *ctx);

/* REFUSED(kops_add(...), KOPS_ERR_SHAPE, "b", "[3, 5]"): the call gives that status, changes no
 * array, and leaves a message of one line that has each string as whole words. */
#define REFUSED(call, status, ...) \
    (prepare_refusal(), check_refusal(G_STRLOC, call, status, (const char *[]){__VA_ARGS__, NULL}))
void prepare_refusal(void);
void check_refusal(const char *where, kops_status got, kops_status wanted, const char **words);
bool has_words(const char *message, const char *words);

#define SUCCEEDS(call) check_success(G_STRLOC, call)
void check_success(const char *where, kops_status got);

#endif
