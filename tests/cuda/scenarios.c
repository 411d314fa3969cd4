/* The scenarios, and the running of one on a GPU. */
#include "tests/cuda/scenarios.h"

/* More rows than a launch's arguments could describe as samples. */
enum { SIZE = 150 };

static void wipe_and_free(void *memory, size_t bytes) {
    explicit_bzero(memory, bytes);
    g_free(memory);
}

static kops_status sum_long_formula(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                                    G_GNUC_UNUSED const kops_tensor *b) {
    const char *formula = "x";
    for (int i = 0; i < 20; i++) formula = text("%s + %d", formula, (int)out->shape[0] % 7 + i);
    kops_expr *expr = NULL;
    kops_status status = kops_expr_create(&expr, "x", formula);
    if (!status) status = kops_expr_reduce(ctx, KOPS_SUM, expr, out, a, 1, KOPS_AXIS(0));
    kops_expr_destroy(expr);
    return status;
}

/* The upload converts and broadcasts, so it needs scratch too. */
static kops_status upload_and_add(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                                  G_GNUC_UNUSED const kops_tensor *b) {
    int16_t *ramp = g_new(int16_t, SIZE);
    for (int i = 0; i < SIZE; i++) ramp[i] = (int16_t)i;
    const kops_tensor x = kops_vector(ramp, KOPS_I16, SIZE);
    const kops_status status = kops_copy(ctx, out, &x);
    wipe_and_free(ramp, SIZE * sizeof *ramp);
    return status ? status : kops_add(ctx, out, out, a, 1);
}

static kops_status transpose_in_place(kops_context *ctx, const kops_tensor *out,
                                      const kops_tensor *a, G_GNUC_UNUSED const kops_tensor *b) {
    const kops_tensor flipped = kops_transpose(*out, 0, 1);
    const kops_status status = kops_copy(ctx, out, a);
    return status ? status : kops_copy(ctx, out, &flipped);
}

static kops_status normalize_rows(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                                  G_GNUC_UNUSED const kops_tensor *b) {
    kops_tensor *rows = g_new(kops_tensor, 2 * SIZE);
    for (int i = 0; i < SIZE; i++)
        rows[i] = kops_select(*out, 0, i), rows[SIZE + i] = kops_select(*a, 0, i);
    const kops_status status = kops_normalize(
        ctx, (kops_batch){rows, SIZE}, (kops_batch){rows + SIZE, SIZE}, KOPS_AXIS(0), 1, 0, NULL);
    wipe_and_free(rows, 2 * SIZE * sizeof *rows);
    return status;
}

const operation long_formula = {"a long formula", {"out", "inputs"}, COLUMN_SUMS, sum_long_formula};

const operation *scenario(int index) {
    static const operation more[] = {{"an upload", {"out", "a"}, SAME_SHAPES, upload_and_add},
                                     {"an overlap", {"out", "x"}, SAME_SHAPES, transpose_in_place},
                                     {"a large batch", {"out", "in"}, SAME_SHAPES, normalize_rows}};
    if (index < COUNT(operations)) return &operations[index];
    index -= COUNT(operations);
    if (index < COUNT(more)) return &more[index];
    return index == COUNT(more) ? &long_formula : NULL;
}

bool frees_device_memory(const operation *op) {
    return g_str_equal(op->name, "kops_gemm_packed");
}

job new_job(const operation *op, int gpu) {
    job j = {.host = new_workload(op, KOPS_F32, SIZE, ORDINARY), .placed.op = op};
    EACH_OPERAND(i, op) j.placed.x[i] = mirrored(j.host.x[i], gpu);
    SUCCEEDS(kops_context_create(&j.ctx));
    SUCCEEDS(kops_set_stream(j.ctx, test_stream(gpu)));
    return j;
}

kops_status run_job(const job *j) {
    workload *w = g_new(workload, 1);
    *w = j->placed;
    const kops_status status = run_workload(j->ctx, w);
    wipe_and_free(w, sizeof *w);
    return status;
}

/* Other tests hold results to their bounds. This tells whether the work was done, on these data. */
void check_job(const job *j) {
    fetch_mirrors();
    const workload wanted = with_new_output(j->host);
    SUCCEEDS(run_workload(NULL, &wanted));
    const float *got = j->host.x->data, *want = wanted.x->data;
    for (int64_t i = 0, count = size_of(wanted.x); i < count && !g_test_failed(); i++)
        if (!(fabsf(got[i] - want[i]) <= 1e-3F * (1 + fabsf(want[i]))))
            fail("%s gave %g instead of %g at index %d", wanted.op->name, got[i], want[i], (int)i);
}

void end_job(job *j) {
    kops_context_destroy(g_steal_pointer(&j->ctx));
    drop_mirrors();
}
