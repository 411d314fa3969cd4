/* How the planners share large calls among the 128 cores of a made-up server. `-p /runtime/balance`
 * prints the figures of doc/threads.md. */
#include "tests/runtime/ledger.h"
#include "tests/runtime/topologies.h"
#include "tests/support/support.h"

#include <inttypes.h>
#include <sys/mman.h>

enum { CORES = 128, MOST_BYTES = 1 << 30 };

/* Balance is the cores' mean work over the busiest's, in percent. Less is asked where a later
 * stage, too small for all cores, merges partial results, and where a row or a segment cannot be
 * shared. */
typedef enum least_balance { EVEN = 75, WITH_MERGING = 60, IN_WHOLE_PIECES = 45 } least_balance;

/* Inputs are zeros that take no memory, and all outputs lie in one place. */
static struct {
    kops_context *ctx;
    char *zeros, *results;
} bench;

static kops_tensor in(shape s) {
    return kops_row_major(bench.zeros, KOPS_F32, s.ndim, s.extent);
}

static kops_tensor out(shape s) {
    return kops_row_major(bench.results, KOPS_F32, s.ndim, s.extent);
}

static void judge(least_balance least, const char *what, shape s, kops_status status) {
    const ledger l = close_ledger();
    const int balance = (int)lround(100 * l.work / (CORES * l.span));
    const char *extents = text("%" PRId64, s.extent[0]);
    for (int i = 1; i < s.ndim; i++) extents = text("%s x %" PRId64, extents, s.extent[i]);
    const char *line = text("%s, %s: %d cores, balance %d%%", what, extents, l.threads, balance);
    SUCCEEDS(status);
    if (balance >= (int)least && (least == IN_WHOLE_PIECES || l.threads >= CORES * 9 / 10))
        g_test_message("%s", line);
    else
        fail("too uneven: %s", line);
}

#define JUDGE(least, what, s, call) (open_ledger(), judge(least, what, s, call))

/* A cast reads its input through a port. A plain copy needs none. */
static bool ledger_sees_all(void) {
    const kops_tensor x = kops_transpose(in(SHAPE(90, 90)), 0, 1);
    const kops_tensor y = kops_matrix(bench.results, KOPS_F16, 90, 90);
    open_ledger();
    SUCCEEDS(kops_copy(bench.ctx, &y, &x));
    return close_ledger().work == (double)size_of(&x) * sizeof(float);
}

static void on_the_server(void (*body)(void)) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    bench.zeros = mmap(NULL, MOST_BYTES, PROT_READ, flags, -1, 0);
    bench.results = mmap(NULL, MOST_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (bench.zeros == MAP_FAILED || bench.results == MAP_FAILED) g_error("no address space");
    SUCCEEDS(kops_context_create(&bench.ctx));
    move_to(bench.ctx, synthetic_machine(LARGE_SERVER));
    if (g_getenv("OMP_THREAD_LIMIT") || g_getenv("OMP_DYNAMIC"))
        g_test_skip("OpenMP may not give a team of 128");
    else if (!ledger_sees_all())
        g_test_skip("the linker does not wrap calls inside the library, as with -flto");
    else
        body();
    kops_context_destroy(bench.ctx);
    munmap(bench.zeros, MOST_BYTES), munmap(bench.results, MOST_BYTES);
}

/* About 20 million elements each, in round and in awkward numbers. */
static const shape matrices[] = {{2, {1, 20000003}}, {2, {5, 4000000}}, {2, {130, 150001}},
                                 {2, {600, 33000}},  {2, {4096, 4096}}, {2, {20000, 1000}},
                                 {2, {300000, 65}},  {2, {7000000, 3}}};

static void share_elementwise(void) {
    EACH(shape, s, matrices) {
        const kops_tensor x = in(*s), y = out(*s), row = in(SHAPE(s->extent[1]));
        const kops_tensor by_columns = kops_column_major(bench.zeros, KOPS_F32, 2, s->extent);
        const kops_tensor rows = kops_vector(bench.zeros, KOPS_I32, s->extent[0]);
        JUDGE(EVEN, "add of a row", *s, kops_add(bench.ctx, &y, &x, &row, 1));
        JUDGE(EVEN, "transpose", *s, kops_copy(bench.ctx, &y, &by_columns));
        JUDGE(EVEN, "take of rows", *s, kops_take(bench.ctx, &y, &x, &rows, 0));
    }
}

LARGE_TEST("/runtime/balance/elementwise") {
    on_the_server(share_elementwise);
}

static void share_reductions(void) {
    EACH(shape, s, matrices) for (int axis = 0; axis < 2; axis++) {
        if (s->extent[axis] == 1) continue;
        const kops_tensor x = in(*s), y = out(SHAPE(s->extent[!axis]));
        const char *of = axis ? "rows" : "columns";
        const least_balance least = axis ? EVEN : WITH_MERGING;
        const kops_axes axes = KOPS_AXIS(axis);
        JUDGE(least, text("sums of %s", of), *s, kops_reduce(bench.ctx, KOPS_SUM, &y, &x, axes));
        JUDGE(least, text("variances of %s", of), *s,
              kops_moments(bench.ctx, NULL, &y, &x, axes, 0));
        SUCCEEDS(kops_set_math(bench.ctx, KOPS_MATH_REPRODUCIBLE));
        JUDGE(least, text("exact sums of %s", of), *s,
              kops_reduce(bench.ctx, KOPS_SUM, &y, &x, axes));
        JUDGE(IN_WHOLE_PIECES, text("ordered products of %s", of), *s,
              kops_reduce(bench.ctx, KOPS_PROD, &y, &x, axes));
        SUCCEEDS(kops_set_math(bench.ctx, KOPS_MATH_DEFAULT));
    }
}

LARGE_TEST("/runtime/balance/reductions") {
    on_the_server(share_reductions);
}

static void share_scans(void) {
    EACH(shape, s, matrices) for (int axis = 0; axis < 2; axis++) {
        if (s->extent[axis] == 1) continue;
        const kops_tensor x = in(*s), y = out(*s);
        JUDGE(EVEN, axis ? "scan of rows" : "scan of columns", *s,
              kops_scan(bench.ctx, KOPS_SUM, &y, &x, axis));
    }
}

LARGE_TEST("/runtime/balance/scans") {
    on_the_server(share_scans);
}

/* Images of three channels, whose sides run from `least` to three times that. */
static void share_batch(int count, int64_t least, bool pool) {
    kops_tensor *x = temporary(count, sizeof *x), *y = temporary(count, sizeof *y);
    char *next = bench.results;
    for (int64_t i = 0; i < count; i++) {
        const shape s = SHAPE(least + i * 389 % (2 * least), least + i * 211 % (2 * least), 3);
        x[i] = in(s), y[i] = out(s), y[i].data = next;
        next += elements_in(s) * (int64_t)sizeof(float);
    }
    JUDGE(EVEN, pool ? "pooled ragged images" : "ragged images", SHAPE(count),
          kops_normalize(bench.ctx, (kops_batch){y, count}, (kops_batch){x, count},
                         KOPS_AXIS(0) | KOPS_AXIS(1), 1, 0,
                         &(kops_normalize_options){.pool = pool}));
}

static void share_norms(void) {
    EACH(shape, s, matrices) for (int axis = 0; axis < 2; axis++) {
        if (s->extent[axis] == 1) continue;
        const kops_tensor x = in(*s), y = out(*s);
        const bool few_rows = s->extent[0] == CORES + 2; /* that fit in a cache, so are read once */
        JUDGE(!axis      ? WITH_MERGING
              : few_rows ? IN_WHOLE_PIECES
                         : EVEN,
              axis ? "norm of rows" : "norm of columns", *s,
              kops_layer_norm(bench.ctx, &y, &x, KOPS_AXIS(axis), NULL, NULL, 1e-5));
    }
    for (int pool = 0; pool < 2; pool++) {
        share_batch(6, 600, pool);
        share_batch(32, 224, pool);
        share_batch(200, 100, pool);
        share_batch(5000, 20, pool);
    }
}

LARGE_TEST("/runtime/balance/normalize") {
    on_the_server(share_norms);
}

static void share_products(void) {
    static const shape all[] = {
        /* batches, m, n, k */
        {4, {1, 4096, 4096, 4096}}, {4, {1, 1000, 1000, 1000}}, {4, {1, 3001, 2999, 777}},
        {4, {1, 100000, 64, 256}},  {4, {1, 1, 11008, 4096}},   {4, {1, 16, 4096, 4096}},
        {4, {1, 128, 768, 3072}},   {4, {1, 20000, 1, 4096}},   {4, {1, 64, 64, 1000000}},
        {4, {1, 3, 3, 20000000}},   {4, {1, 200, 200, 100000}}, {4, {12, 512, 512, 64}},
        {4, {130, 200, 200, 200}},  {4, {3, 1000, 1000, 1000}}, {4, {300000, 8, 8, 8}}};
    EACH(shape, s, all) {
        const int64_t count = s->extent[0], m = s->extent[1], n = s->extent[2], k = s->extent[3];
        const kops_tensor c = out(SHAPE(count, m, n));
        const kops_tensor a = in(SHAPE(count, m, k)), b = in(SHAPE(count, k, n));
        JUDGE(EVEN, "batches x m x n x k", *s, kops_matmul(bench.ctx, &c, &a, &b));
    }
}

LARGE_TEST("/runtime/balance/products") {
    on_the_server(share_products);
}
