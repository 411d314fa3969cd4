/* The kernels of small products, which read a and b where they lie. Compiled once for each code
 * path. */
#include "gemm/cpu/dots.h"

/* Without a whole panel to fill, a tile may be wider and lower than the microkernels'. */
enum { USUAL_VECTORS = VEC_REGISTERS == 16 ? 3 : 4, PAIR_VECTORS = 4, MOST_VECTORS = 6 };

KOPS_INLINE int most_rows(int vectors) {
    if (vectors > USUAL_VECTORS) return vectors > PAIR_VECTORS ? 1 : 2;
    return (int)kops_min(ROWS * VECTORS / vectors, ROWS);
}

/* Products of one or two rows need wider tiles still, or each sum would wait for its last term.
 * Rows that fit one narrow tile read b only once. */
KOPS_INLINE int64_t most_vectors(int64_t rows) {
    if (rows <= 2) return rows == 1 ? MOST_VECTORS : PAIR_VECTORS;
    return rows > most_rows(USUAL_VECTORS) && rows <= ROWS ? VECTORS : USUAL_VECTORS;
}

/* Tiles of one size, `count` of them at even distances. A last vector that would stick out is moved
 * back to overlap the one before it, so that only a lone vector needs a mask. */
typedef struct run {
    int64_t count;
    char *c;
    const char *a, *b;
    int64_t c_next, a_next, b_next;
    int64_t cols;
} run;

KOPS_INLINE int64_t column_of(tile t, int64_t cols, int j) {
    return j && j == t.vectors - 1 ? cols - GEMM_LANES(t.A) : (int64_t)j * GEMM_LANES(t.A);
}

KOPS_INLINE vec load(tile t, const char *row, int64_t cols, int j) {
    if (t.vectors > 1) return vec_load(t.A, row, column_of(t, cols, j), GEMM_LANES(t.A));
    return vec_load(t.A, row, 0, cols);
}

KOPS_INLINE void store(tile t, char *row, int64_t cols, int j, vec v) {
    if (t.vectors > 1)
        vec_store(t.A, row, column_of(t, cols, j), GEMM_LANES(t.A), v);
    else
        vec_store(t.A, row, 0, cols, v);
}

/* The few sums of a lone row would each wait for their last term. So the places of other rows sum
 * other steps, of which there are a multiple of WAYS, and are then added to the first. */
enum { WAYS = 4, MOST_SPLIT_VECTORS = 3, LEAST_SPLIT_DEPTH = 32 };

KOPS_INLINE void sum_in_ways(tile t, vec sums[ROWS][MOST_VECTORS], const kops_gemm_small *s, run r,
                             int64_t steps) {
    const tile ways = resized(t, WAYS, t.vectors);
    const int64_t a_step = s->a.col_stride, b_step = s->b.row_stride;
    EACH_SUM(ways) sums[i][j] = vec_zero();
    for (; GEMM_GOES_ON(steps != 0); steps -= WAYS, r.a += WAYS * a_step, r.b += WAYS * b_step) {
        EACH_SUM(ways)
        sums[i][j] = gemm_multiply_add(t, sums[i][j], vec_splat(t.A, r.a + i * a_step),
                                       load(t, r.b + i * b_step, r.cols, j));
    }
    EACH_SUM(ways) if (i) sums[0][j] = vec_add(t.A, sums[0][j], sums[i][j]);
}

KOPS_INLINE void multiply_tiles(tile t, const kops_gemm_small *s, run r) {
    const int64_t a_pitch = s->a.row_stride, a_step = s->a.col_stride, b_step = s->b.row_stride;
    const int64_t c_pitch = s->c.row_stride;
    for (; r.count; r.count--, r.c += r.c_next, r.a += r.a_next, r.b += r.b_next) {
        vec sums[ROWS][MOST_VECTORS];
        EACH_SUM(t) sums[i][j] = vec_zero();
        const char *a = r.a, *b = r.b;
        int64_t rest = s->k;
        if (t.rows == 1 && t.vectors <= MOST_SPLIT_VECTORS && rest >= LEAST_SPLIT_DEPTH &&
            !s->ordered) {
            const int64_t steps = (rest - 1) & -WAYS;
            sum_in_ways(t, sums, s, r, steps);
            rest -= steps, a += steps * a_step, b += steps * b_step;
        }
        do {
            vec of_b[MOST_VECTORS] = {0};
            KOPS_UNROLL
            for (int j = 0; j < t.vectors; j++) of_b[j] = load(t, b, r.cols, j);
            EACH_SUM(t)
            sums[i][j] = gemm_multiply_add(t, sums[i][j], vec_splat(t.A, a + i * a_pitch), of_b[j]);
            a += a_step, b += b_step;
        } while (GEMM_GOES_ON(--rest != 0));

        if (s->scaling.applies) {
            EACH_SUM(t) sums[i][j] = gemm_scale(t.A, &s->scaling, sums[i][j]);
        }
        if (s->scaling.adds_old) {
            const vec beta = vec_splat(t.A, &s->scaling.beta);
            EACH_SUM(t)
            sums[i][j] = vec_muladd(t.A, beta, load(t, r.c + i * c_pitch, r.cols, j), sums[i][j]);
        }
        EACH_SUM(t) store(t, r.c + i * c_pitch, r.cols, j, sums[i][j]);
    }
}

KOPS_INLINE void multiply_rows(tile t, int64_t rows, const kops_gemm_small *s, run r) {
    if (rows == t.rows)
        multiply_tiles(t, s, r);
    else if (t.rows > 1 && rows == 1)
        multiply_tiles(resized(t, 1, t.vectors), s, r);
    else if (t.rows > 2 && rows == 2)
        multiply_tiles(resized(t, 2, t.vectors), s, r);
    else if (t.rows > 3 && rows == 3)
        multiply_tiles(resized(t, 3, t.vectors), s, r);
    else if (t.rows > 4 && rows == 4)
        multiply_tiles(resized(t, 4, t.vectors), s, r);
    else if (t.rows > 5)
        multiply_tiles(resized(t, 5, t.vectors), s, r);
}

/* All rows of some columns. The full tiles of a lone product make one run, and the last two tiles
 * share their rows evenly. */
KOPS_INLINE void multiply_columns(kops_dtype type, int vectors, const kops_gemm_small *s, run r) {
    const tile t = {type, type, 1, most_rows(vectors), vectors, false};
    for (int64_t rest = s->m; rest;) {
        const int64_t rows =
            rest > t.rows && rest < 2 * (int64_t)t.rows ? (rest + 1) / 2 : kops_min(rest, t.rows);
        run part = r;
        int64_t done = rows;
        if (r.count == 1 && rest >= 2 * (int64_t)t.rows) {
            part.count = rest / t.rows - (rest % t.rows != 0);
            part.c_next = rows * s->c.row_stride;
            part.a_next = rows * s->a.row_stride;
            part.b_next = 0;
            done *= part.count;
        }
        multiply_rows(t, rows, s, part);
        rest -= done;
        r.c += done * s->c.row_stride;
        r.a += done * s->a.row_stride;
    }
}

/* A function for each width keeps the pointers in registers. */
typedef void columns_fn(const kops_gemm_small *s, const run *r);
#define DEFINE_COLUMNS(vectors)                                                   \
    static inline void f32_by_##vectors(const kops_gemm_small *s, const run *r) { \
        multiply_columns(KOPS_F32, vectors, s, *r);                               \
    }                                                                             \
    static inline void f64_by_##vectors(const kops_gemm_small *s, const run *r) { \
        multiply_columns(KOPS_F64, vectors, s, *r);                               \
    }
DEFINE_COLUMNS(1)
DEFINE_COLUMNS(2)
DEFINE_COLUMNS(3)
DEFINE_COLUMNS(4)
DEFINE_COLUMNS(5)
DEFINE_COLUMNS(6)

/* A tile of one vector comes only where there is no other, since it could not overlap. */
KOPS_INLINE void multiply(kops_dtype type, const kops_gemm_small *s) {
    static columns_fn *const by_width[][MOST_VECTORS] = {
        {f32_by_1, f32_by_2, f32_by_3, f32_by_4, f32_by_5, f32_by_6},
        {f64_by_1, f64_by_2, f64_by_3, f64_by_4, f64_by_5, f64_by_6}};
    enum { LONG = 4 }; /* times a tile's width, and times the rows */
    const int64_t lanes = GEMM_LANES(type), most = most_vectors(s->m);
    /* Hidden, since loads of two at once would wait for the caller's stores of one each. */
    run r = {s->count,
             (char *)gemm_opaque(s->c.data),
             gemm_opaque(s->a.data),
             gemm_opaque(s->b.data),
             s->c_next,
             s->a_next,
             s->b_next,
             0};
    for (int64_t rest = s->n, done; rest; rest -= done) {
        int64_t vectors = (rest + lanes - 1) / lanes;
        if (vectors > most) vectors = vectors == 3 ? 3 : kops_min(vectors - 2, most);
        done = r.cols = kops_min(rest, vectors * lanes);
        if (s->count == 1) r.count = 1;
        /* In a lone product with long rows, all but the last tiles make a run along them. */
        if (s->count == 1 && rest >= LONG * kops_max(r.cols, s->m)) {
            r.count = rest / r.cols - 1;
            r.c_next = r.b_next = r.cols * kops_size(type), r.a_next = 0;
            done *= r.count;
        }
        by_width[type == KOPS_F64][vectors - 1](s, &r);
        r.c += done * kops_size(type);
        r.b += done * kops_size(type);
    }
}

KOPS_INLINE void multiply_dots(kops_dtype type, const kops_gemm_small *s) {
    kops_gemm_strip strip = {.rows = s->m,
                             .cols = s->n,
                             .depth = s->k,
                             .a.pitch = s->a.row_stride,
                             .b_pitch = s->b.col_stride,
                             .sums.pitch = s->c.row_stride,
                             .scaling = s->scaling};
    for (int64_t i = 0; i < s->count; i++) {
        strip.a.data = s->a.data + i * s->a_next;
        strip.b = s->b.data + i * s->b_next;
        strip.sums.data = s->c.data + i * s->c_next;
        dots((tile){type, type, 1, ROWS, VECTORS, false}, &strip);
    }
}

static void f32_tiles(const kops_gemm_small *s) {
    multiply(KOPS_F32, s);
}

static void f64_tiles(const kops_gemm_small *s) {
    multiply(KOPS_F64, s);
}

static void f32_dots(const kops_gemm_small *s) {
    multiply_dots(KOPS_F32, s);
}

static void f64_dots(const kops_gemm_small *s) {
    multiply_dots(KOPS_F64, s);
}

const struct kops_gemm_small_kernels VEC_TARGET(kops_gemm_small_kernels) = {
    {f32_tiles, f64_tiles}, {f32_dots, f64_dots}, VEC_HAS_FMA};
