/* Runs reduce/formulas.h over tiles, and multiplies in order. Compiled once for each code path. */
#include "reduce/cpu/pass_kernels.h"

#include "reduce/formulas.h"

enum { LANES = VEC_BYTES / 8 }; /* of f64 */

KOPS_INLINE vec load_f64(kops_dtype type, const void *row, int64_t i, int64_t n) {
    if (type == KOPS_F64) return vec_load(KOPS_F64, row, i, n);
    return vec_cast(KOPS_F64, KOPS_F32, vec_load(KOPS_F32, row, i, n));
}

/* ---- Terms ----------------------------------------------------------------------------------- */

/* One row of a tile. `by_rows` says whether it has one output, or one for each column. */
typedef struct mapping {
    const char *in;
    char *out;
    const kops_findings *findings;
    double coarse;
    bool skip_nan, by_rows;
    vec first, second; /* the findings of that one output */
} mapping;

KOPS_INLINE void map_vector(kops_pass pass, kops_dtype work, const mapping *m, int64_t i,
                            int64_t n) {
    const kops_findings *f = m->findings;
    if (pass == KOPS_PASS_DEVIATIONS) {
        const vec high = m->by_rows ? m->first : vec_load(KOPS_F64, f->result[0], i, LANES);
        const vec low = m->by_rows ? m->second : vec_load(KOPS_F64, f->result[1], i, LANES);
        vec_store(KOPS_F64, m->out, i, n,
                  vec_deviation_term(work, m->skip_nan, load_f64(work, m->in, i, n), high, low));
        return;
    }
    const bool varies = pass == KOPS_PASS_EXPONENTIALS && !m->by_rows;
    const vec greatest = varies ? vec_load(work, f->greatest, i, vec_lanes(work)) : m->first;
    vec_store(work, m->out, i, n,
              vec_pass_term(pass, work, vec_load(work, m->in, i, n), greatest, m->coarse));
}

KOPS_INLINE void map_tile(kops_pass pass, kops_dtype work, mapping m, kops_exact_tile *tile) {
    const kops_dtype type = pass == KOPS_PASS_DEVIATIONS ? KOPS_F64 : work;
    const kops_findings f = *m.findings;
    const kops_exact_tile t = *tile;
    const kops_panel out = {m.out, t.cols * kops_size(type), false};
    m.findings = &f;
    for (int64_t row = 0; row < t.rows; row++) {
        m.in = kops_panel_row(t.a, row), m.out = kops_panel_row(out, row);
        if (m.by_rows && pass == KOPS_PASS_DEVIATIONS)
            m.first = vec_real(type, f.result[0][row]), m.second = vec_real(type, f.result[1][row]);
        if (m.by_rows && pass == KOPS_PASS_EXPONENTIALS) m.first = vec_real(type, f.result[0][row]);
        int64_t i = 0;
        for (; i + vec_lanes(type) <= t.cols; i += vec_lanes(type))
            map_vector(pass, work, &m, i, vec_lanes(type));
        if (i < t.cols) map_vector(pass, work, &m, i, t.cols - i);
    }
    tile->a = out, tile->a_type = tile->b_type = type;
    if (pass == KOPS_PASS_DEVIATIONS && work == KOPS_F64) tile->b = out;
}

KOPS_INLINE void map_in(kops_dtype work, kops_pass pass, mapping m, kops_exact_tile *tile) {
    switch (pass) {
    case KOPS_PASS_COUNT: map_tile(KOPS_PASS_COUNT, work, m, tile); break;
    case KOPS_PASS_NUMBERS: map_tile(KOPS_PASS_NUMBERS, work, m, tile); break;
    case KOPS_PASS_MAGNITUDES: map_tile(KOPS_PASS_MAGNITUDES, work, m, tile); break;
    case KOPS_PASS_DEVIATIONS: map_tile(KOPS_PASS_DEVIATIONS, work, m, tile); break;
    default: map_tile(KOPS_PASS_EXPONENTIALS, work, m, tile);
    }
}

static void map(const kops_recipe *recipe, kops_pass pass, const kops_findings *findings,
                bool by_rows, kops_exact_tile *tile, char *buffer) {
    mapping m = {.findings = findings,
                 .coarse = recipe->coarse,
                 .skip_nan = recipe->skip_nan,
                 .by_rows = by_rows};
    m.out = buffer;
    if (recipe->work == KOPS_F32)
        map_in(KOPS_F32, pass, m, tile);
    else
        map_in(KOPS_F64, pass, m, tile);
}

/* ---- Maxima ---------------------------------------------------------------------------------- */

KOPS_INLINE double greatest_in_row(kops_dtype type, const char *row, int64_t n, double so_far) {
    enum { WAYS = 4 };
    const int64_t lanes = vec_lanes(type);
    vec v[WAYS];
    for (int k = 0; k < WAYS; k++) v[k] = vec_real(type, so_far);
    int64_t i = 0;
    for (; i + WAYS * lanes <= n; i += WAYS * lanes) {
        KOPS_UNROLL
        for (int k = 0; k < WAYS; k++)
            v[k] = vec_maximum(type, v[k], vec_load(type, row, i + k * lanes, lanes));
    }
    vec all = vec_maximum(type, vec_maximum(type, v[0], v[1]), vec_maximum(type, v[2], v[3]));
    for (; i < n; i += lanes) {
        const int64_t rest = kops_min(lanes, n - i);
        all = vec_maximum(type, all,
                          vec_select(vec_first(type, rest), vec_load(type, row, i, rest), all));
    }
    KOPS_UNROLL
    for (int bytes = VEC_BYTES / 2; bytes >= 8; bytes /= 2)
        all = vec_maximum(type, all, vec_swap(all, bytes));
    if (type == KOPS_F32) {
        all = vec_cast(KOPS_F64, KOPS_F32, all);
        all = vec_maximum(KOPS_F64, all, vec_swap(all, 8));
    }
    return ((vec_f64)all)[0];
}

KOPS_INLINE void raise_columns(kops_dtype type, double *values, const char *row, int64_t i,
                               int64_t n) {
    vec_store(KOPS_F64, values, i, n,
              vec_maximum(KOPS_F64, vec_load(KOPS_F64, values, i, n), load_f64(type, row, i, n)));
}

KOPS_INLINE void greatest_in(kops_dtype type, double *values, bool by_rows, kops_exact_tile t) {
    for (int64_t row = 0; row < t.rows; row++) {
        const char *x = kops_panel_row(t.a, row);
        if (by_rows) {
            values[row] = greatest_in_row(type, x, t.cols, values[row]);
            continue;
        }
        int64_t i = 0;
        for (; i + LANES <= t.cols; i += LANES) raise_columns(type, values, x, i, LANES);
        if (i < t.cols) raise_columns(type, values, x, i, t.cols - i);
    }
}

static void greatest(double *values, bool by_rows, const kops_exact_tile *tile) {
    if (tile->a_type == KOPS_F32)
        greatest_in(KOPS_F32, values, by_rows, *tile);
    else
        greatest_in(KOPS_F64, values, by_rows, *tile);
}

/* ---- Findings -------------------------------------------------------------------------------- */

static void conclude(const kops_recipe *recipe, kops_pass pass, const kops_findings *findings,
                     const double *values, const double *roots, int64_t count) {
    const kops_recipe own = *recipe;
    const kops_findings all = *findings;
    const bool first = pass == own.passes[0];
    for (int64_t i = 0; i < count; i += LANES) {
        vec_findings f = {.count = vec_real(KOPS_F64, own.depth)};
        if (!first) {
            f.count = vec_load(KOPS_F64, all.count, i, LANES);
            for (int k = 0; k < 2; k++) f.result[k] = vec_load(KOPS_F64, all.result[k], i, LANES);
        }
        vec_conclude(&own, pass, &f, vec_load(KOPS_F64, values, i, LANES),
                     vec_load(KOPS_F64, roots, i, LANES));
        vec_store(KOPS_F64, all.count, i, LANES, f.count);
        KOPS_UNROLL
        for (int k = 0; k < KOPS_MOST_RESULTS; k++)
            vec_store(KOPS_F64, all.result[k], i, LANES, f.result[k]);
    }
}

/* ---- Products -------------------------------------------------------------------------------- */

/* Moving powers of two is exact, so when it is done changes no bit. */
KOPS_INLINE void multiply_columns(kops_dtype type, kops_products p, const kops_exact_tile *t,
                                  int64_t col, int64_t n) {
    /* This many mantissas cannot overflow, nor this many f32 leave the range of f64. */
    const int64_t run = type == KOPS_F64 ? 512 : 6;
    vec mantissa = vec_load(KOPS_F64, p.mantissa, col, n);
    vec exponent = vec_load(KOPS_F64, p.exponent, col, n);
    for (int64_t row = 0; row < t->rows;) {
        for (const int64_t end = kops_min(row + run, t->rows); row < end; row++) {
            const vec x = load_f64(type, kops_panel_row(t->a, row), col, n);
            mantissa = vec_mul(KOPS_F64, mantissa,
                               type == KOPS_F64 ? vec_split_off(x, &exponent, true) : x);
        }
        mantissa = vec_split_off(mantissa, &exponent, false);
    }
    vec_store(KOPS_F64, p.mantissa, col, n, mantissa);
    vec_store(KOPS_F64, p.exponent, col, n, exponent);
}

KOPS_INLINE void multiply_in(kops_dtype type, kops_products p, kops_exact_tile t) {
    int64_t col = 0;
    for (; col + LANES <= t.cols; col += LANES) multiply_columns(type, p, &t, col, LANES);
    if (col < t.cols) multiply_columns(type, p, &t, col, t.cols - col);
}

static void multiply(kops_products products, const kops_exact_tile *tile) {
    if (tile->a_type == KOPS_F32)
        multiply_in(KOPS_F32, products, *tile);
    else
        multiply_in(KOPS_F64, products, *tile);
}

static void evaluate(kops_products p, int64_t count) {
    const kops_dtype t = KOPS_F64;
    for (int64_t i = 0; i < count; i += LANES) {
        const int64_t n = kops_min(LANES, count - i);
        const vec mantissa = vec_load(t, p.mantissa, i, n),
                  exponent = vec_load(t, p.exponent, i, n);
        vec_store(t, p.mantissa, i, n, vec_product_value(mantissa, exponent));
    }
}

const struct kops_pass_kernels VEC_TARGET(kops_pass_kernels) = {map, greatest, conclude, multiply,
                                                                evaluate};
