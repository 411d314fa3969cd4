/* What a batch costs a GPU's stream: launches, scratch, and no waiting. */
#include "tests/cuda/gpus.h"

#include <float.h>
#include <math.h>

typedef struct batch {
    kops_tensor *out, *in;
    int64_t count, elements;
    float *memory; /* the inputs, and then the outputs */
} batch;

/* Samples of `columns` columns, whose numbers of rows go round a list. They hold no values yet. */
static batch make_batch(int64_t count, int64_t columns, const int64_t *rows, int kinds) {
    batch b = {temporary(count, sizeof *b.out), temporary(count, sizeof *b.in), count, 0, NULL};
    for (int64_t i = 0; i < count; i++) b.elements += rows[i % kinds] * columns;
    CUDA(cudaMalloc((void **)&b.memory, 2 * (size_t)b.elements * sizeof(float)));
    for (int64_t i = 0, at = 0; i < count; at += rows[i++ % kinds] * columns) {
        b.in[i] =
            kops_on(kops_matrix(b.memory + at, KOPS_F32, rows[i % kinds], columns), KOPS_CUDA(0));
        b.out[i] = b.in[i], b.out[i].data = b.memory + b.elements + at;
    }
    return b;
}

static void queue(const batch *b, bool pool) {
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_stream(ctx, test_stream(0)));
    SUCCEEDS(kops_normalize(ctx, (kops_batch){b->out, b->count}, (kops_batch){b->in, b->count},
                            KOPS_AXIS(0), 1, 0, &(kops_normalize_options){.pool = pool}));
    kops_context_destroy(ctx);
}

/* Frees the batch. */
static stand_in_counts cost_of(batch b, bool pool) {
    CUDA(cudaStreamSynchronize(test_stream(0)));
    const stand_in_counts before = stand_in_count();
    queue(&b, pool);
    const stand_in_counts after = stand_in_count();
    CUDA(cudaFree(b.memory));
    return (stand_in_counts){.launches = after.launches - before.launches,
                             .queued = after.queued - before.queued,
                             .pool_bytes = after.pool_bytes - before.pool_bytes};
}

static bool can_count(void) {
    if (!on_stand_in()) g_test_skip("only the stand-in counts a stream's work");
    return on_stand_in();
}

TEST("/normalize/gpu/launches-do-not-grow-with-the-batch") {
    static const int64_t rows[] = {3000, 1, 40, 7};
    if (!can_count()) return;
    for (int pool = 0; pool < 2; pool++) {
        const stand_in_counts few = cost_of(make_batch(4, 3, rows, COUNT(rows)), pool);
        const stand_in_counts many = cost_of(make_batch(100, 3, rows, COUNT(rows)), pool);
        g_assert_cmpint(few.launches, <=, 5);
        g_assert_cmpint(many.launches, ==, few.launches);
        g_assert_cmpint(many.queued, >=, many.launches); /* so nothing waited for them */
    }
}

TEST("/normalize/gpu/a-few-small-samples-take-one-launch-and-no-scratch") {
    static const int64_t rows[] = {300, 50, 1001};
    if (!can_count()) return;
    const stand_in_counts cost = cost_of(make_batch(8, 3, rows, COUNT(rows)), false);
    g_assert_cmpint(cost.launches, ==, 1);
    g_assert_cmpint(cost.pool_bytes, ==, 0);
}

/* A partial statistic for each column of each sample would take ten times the input. */
TEST("/normalize/gpu/a-pool-of-single-rows-takes-less-scratch-than-half-its-input") {
    if (!can_count()) return;
    const batch b = make_batch(128, 1000, (int64_t[]){1}, 1);
    g_assert_cmpint(cost_of(b, true).pool_bytes, <, b.elements * (int64_t)sizeof(float) / 2);
}

/* Rows lie in turn above and below their sample's level, so each result is 1 or -1. */
static void replay(const batch *b, cudaGraphExec_t graph, float step) {
    const size_t bytes = (size_t)b->elements * sizeof(float);
    float *values = temporary(b->elements, sizeof *values), *next = values;
    for (int64_t i = 0; i < b->count; i++)
        for (int64_t j = 0; j < size_of(&b->in[i]); j++)
            *next++ = (float)i + (j / 3 % 2 ? step : -step);
    CUDA(cudaMemcpyAsync(b->memory, values, bytes, cudaMemcpyHostToDevice, test_stream(0)));
    CUDA(cudaGraphLaunch(graph, test_stream(0)));
    CUDA(cudaMemcpyAsync(values, b->memory + b->elements, bytes, cudaMemcpyDeviceToHost,
                         test_stream(0)));
    CUDA(cudaStreamSynchronize(test_stream(0)));
    for (int64_t i = 0; i < b->elements && !g_test_failed(); i++)
        if (!(fabsf(values[i] - (i / 3 % 2 == (step > 0) ? 1.0F : -1.0F)) <= 16 * FLT_EPSILON))
            fail("with a step of %g, element %d is %g", (double)step, (int)i, (double)values[i]);
}

TEST("/normalize/gpu/a-graph-keeps-the-table-of-a-large-batch") {
    static const int64_t rows[] = {3000, 2, 40, 8};
    const batch b = make_batch(20, 3, rows, COUNT(rows)), other = make_batch(30, 5, rows + 1, 3);
    queue(&b, false); /* a first use may not be captured */
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CUDA(cudaStreamBeginCapture(test_stream(0), cudaStreamCaptureModeGlobal));
    queue(&b, false);
    CUDA(cudaStreamEndCapture(test_stream(0), &graph));
    CUDA(cudaGraphInstantiate(&ready, graph, 0));
    CUDA(cudaGraphDestroy(graph));

    replay(&b, ready, 0.5F);
    queue(&other, false), queue(&other, false); /* which would reuse a table that had been let go */
    replay(&b, ready, -4);
    CUDA(cudaGraphExecDestroy(ready));
    CUDA(cudaFree(b.memory));
    CUDA(cudaFree(other.memory));
}
