/* PyTorch as a contestant. It takes part when pytorch.py loads the benchmark into Python, and so it
 * works on the same memory and threads as the others. */
#include "peers.h"

/* What pytorch.py sets. It enters with pytorch_enter, and gets each step's name beside it. */
const char *pytorch_release;
void (*pytorch_take)(bench_problem *p, const bench_step *steps, const char **names, int count);

void pytorch_enter(bench_problem *p, run_fn *run, void (*release)(void *), void *state);
void pytorch_enter(bench_problem *p, run_fn *run, void (*release)(void *), void *state) {
    bench_enter(p, PYTORCH, run, state);
    bench_defer(release, state);
}

static const char *name_of(const bench_step *step) {
    static const char *const kinds[] = {[STEP_COPY] = "copy",
                                        [STEP_ADD] = "add",
                                        [STEP_MUL] = "mul",
                                        [STEP_SUM] = "sum",
                                        [STEP_MEAN] = "mean",
                                        [STEP_VARIANCE] = "var",
                                        [STEP_DOT] = "dot",
                                        [STEP_RUNNING_SUM] = "cumsum",
                                        [STEP_LAYER_NORM] = "layer_norm",
                                        [STEP_RMS_NORM] = "rms_norm",
                                        [STEP_SOFTMAX] = "softmax",
                                        [STEP_LOG_SOFTMAX] = "log_softmax",
                                        [STEP_BATCH_NORM] = "batch_norm",
                                        [STEP_MATMUL] = "matmul",
                                        [STEP_LINEAR] = "matmul"};
    static const char *const ops[] = {
        [KOPS_OP_ABS] = "abs",         [KOPS_OP_SQRT] = "sqrt", [KOPS_OP_EXP] = "exp",
        [KOPS_OP_LOG] = "log",         [KOPS_OP_SIN] = "sin",   [KOPS_OP_TANH] = "tanh",
        [KOPS_OP_SIGMOID] = "sigmoid", [KOPS_OP_GELU] = "gelu", [KOPS_OP_MAXIMUM] = "maximum",
        [KOPS_OP_LT] = "lt",           [KOPS_OP_DIV] = "div",   [KOPS_MAX] = "amax",
        [KOPS_ARGMAX] = "argmax",      [KOPS_NORM2] = "norm",   [KOPS_LOGSUMEXP] = "logsumexp"};
    return step->op ? ops[step->op] : kinds[step->kind];
}

void pytorch_offer(bench_problem *p, const bench_step *steps, int count) {
    if (!pytorch_take) return;
    const char **names = bench_alloc(count * (int64_t)sizeof *names);
    for (int i = 0; i < count; i++) names[i] = name_of(&steps[i]);
    pytorch_take(p, steps, names, count);
}

const char *pytorch_version(void) {
    return pytorch_release ? pytorch_release : "not asked for";
}
