/* make check-functions: finds each function's worst error on one code path, which stands for all,
 * since they give the same bits. It tries every f32 input of the unary functions, and samples the
 * rest. */
#include "tests/elementwise/functions.h"

typedef struct worst {
    real error; /* in the units of unit_of */
    real x[3];
} worst;

/* Infinity counts as the next power of two past the range, and so does any true value past that. */
static real error_of(kops_op op, kops_dtype dtype, const real *x, real got) {
    const real value = true_value(op, x), end = ldexpl(2, ilogbl(most_of(dtype)));
    if (isnan(value) || isnan(got)) return isnan(value) && isnan(got) ? 0 : INFINITY;
    return fabsl(CLAMP(got, -end, end) - CLAMP(value, -end, end)) / unit_of(op, dtype, x, value);
}

static void note(worst *w, kops_op op, kops_dtype dtype, const real *x, real got) {
    const real error = error_of(op, dtype, x, got);
    if (error > w->error) *w = (worst){error, {x[0], x[1], x[2]}};
}

static void report(const meaning *f, kops_dtype dtype, const worst *w) {
    const char *line = text("%-10s %s %.3Lf at", f->name, dtype_name(dtype), w->error);
    for (int i = 0; i < inputs_of(f->op); i++) line = text("%s %a", line, (double)w->x[i]);
    if (w->error > bound_of(f->op) + 0.01L)
        fail("%s is past its bound", line);
    else
        g_test_message("%s", line);
}

/* ---- Every f32 ------------------------------------------------------------------------------- */

enum { BLOCK = 2048 }; /* adjacent values, all of one binade */

typedef struct block_of_f32 {
    union {
        uint32_t bits[BLOCK];
        float x[BLOCK];
    };
    float y[BLOCK];
    double close[BLOCK];
} block_of_f32;

static void apply(kops_op op, void *out, kops_dtype dtype, const float *x) {
    const kops_tensor to = kops_vector(out, dtype, BLOCK), from = kops_vector(x, KOPS_F32, BLOCK);
    if (kops_unary(NULL, op, &to, &from) != KOPS_OK) g_error("%s", kops_last_error());
}

static void note_f32(worst *w, kops_op op, const block_of_f32 *b, int i) {
    note(w, op, KOPS_F32, (real[3]){b->x[i]}, b->y[i]);
}

/* libm would take hours over all inputs, so the library's own f64 function picks the worst of a
 * block, and libm judges that one. The ends are always judged. Where the result is constant or is
 * x itself, the error only grows or only shrinks, so they are enough. */
static void search_block(worst *w, kops_op op, block_of_f32 *b) {
    apply(op, b->y, KOPS_F32, b->x);
    note_f32(w, op, b, 0);
    note_f32(w, op, b, BLOCK - 1);
    const char *y = (const char *)b->y;
    if (!memcmp(y, b->bits, sizeof b->y) || !memcmp(y, y + 4, sizeof b->y - 4)) return;

    apply(op, b->close, KOPS_F64, b->x);
    double most = 0;
    int at = 0;
    for (int i = 0; i < BLOCK; i++) {
        union {
            double value;
            uint64_t bits;
        } binade = {b->close[i]};
        binade.bits &= 0x7ffULL << 52;
        const double gap = fabs(b->y[i] - b->close[i]), size = MAX(binade.value, 0x1p-126);
        if (G_LIKELY(gap <= most * size)) continue;
        if (isfinite(gap))
            most = gap / size, at = i;
        else if (isnan(b->y[i]) != isnan(b->close[i]) ||
                 isinf(b->y[i]) != isinf((float)b->close[i]))
            note_f32(w, op, b, i);
    }
    note_f32(w, op, b, at);
}

TEST("/elementwise/worst-errors/every-f32") {
    EACH_FUNCTION(f) {
        if (inputs_of(f->op) > 1) continue;
        worst overall = {0};
#pragma omp parallel
        {
            worst own = {0};
            block_of_f32 b;
#pragma omp for schedule(dynamic, 256)
            for (int64_t first = 0; first <= UINT32_MAX; first += BLOCK) {
                for (uint32_t i = 0; i < BLOCK; i++) b.bits[i] = (uint32_t)first + i;
                search_block(&own, f->op, &b);
            }
#pragma omp critical
            if (own.error > overall.error) overall = own;
        }
        report(f, KOPS_F32, &overall);
    }
}

/* ---- Samples --------------------------------------------------------------------------------- */

TEST("/elementwise/worst-errors/sampled") {
    enum { BATCH = 100000, BATCHES = 40 };
    EACH_FUNCTION(f) EACH(kops_dtype, dtype, both_types) {
        if (inputs_of(f->op) == 1 && *dtype == KOPS_F32) continue;
        worst w = {0};
        for (int batch = 0; batch < BATCHES; batch++) {
            const function_call call = drawn_call(f, *dtype, BATCH, (uint32_t)random_bits());
            SUCCEEDS(call_op(NULL, f->op, call.x));
            for (int64_t i = 0; i < BATCH; i++) {
                real x[3];
                inputs_at(&call, i, x);
                note(&w, f->op, *dtype, x, get(call.x, i));
            }
            release_all();
        }
        report(f, *dtype, &w);
    }
}
