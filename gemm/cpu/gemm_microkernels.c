/* The microkernels: one source for every pair of dtypes and every size of tile. Compiled once for
 * each code path. */
#include "gemm/cpu/tile.h"
#include "gemm/cpu/winograd.h"

/* ---- Tiles: b in panels, and a lane for each column ------------------------------------------ */

KOPS_INLINE void tile_step(tile t, vec sums[ROWS][CHAINS], const char *a, int64_t a_pitch,
                           const char *b, int64_t b_pitch) {
    const kops_dtype type = gemm_sum_type(t.A);
    KOPS_UNROLL
    for (int pass = 0; pass < gemm_passes(t.A, t.B); pass++) {
        vec of_b[CHAINS] = {0};
        KOPS_UNROLL
        for (int j = 0; j < t.vectors; j++) of_b[j] = b_vector(t, b, b_pitch, j, pass);
        KOPS_UNROLL
        for (int i = 0; i < t.rows; i++) {
            const vec of_a = vec_splat(type, a + i * a_pitch + pass * kops_size(type));
            KOPS_UNROLL
            for (int j = 0; j < t.vectors; j++)
                sums[i][j] = gemm_multiply_add(t.A, sums[i][j], of_a, of_b[j]);
        }
    }
}

/* Vector j of a row of the tile, whose last vector has `last` columns. */
KOPS_INLINE vec tile_load(tile t, const char *row, int j, int64_t last) {
    const char *p = row + (int64_t)j * VEC_BYTES;
    if (j < t.vectors - 1 || last == GEMM_LANES(t.A)) return vec_load_bytes(p, VEC_BYTES);
    return vec_load(gemm_sum_type(t.A), p, 0, last);
}

KOPS_INLINE void tile_store(tile t, char *row, int j, int64_t last, vec v) {
    char *p = row + (int64_t)j * VEC_BYTES;
    if (j < t.vectors - 1 || last == GEMM_LANES(t.A))
        vec_store_bytes(p, v, VEC_BYTES);
    else
        vec_store(gemm_sum_type(t.A), p, 0, last, v);
}

/* The tile that starts at a panel's first column; in Winograd's form if there are a_terms. */
KOPS_INLINE void tile_run(tile t, const kops_gemm_strip *s, int64_t panel,
                          const uint32_t *a_terms) {
    const kops_dtype type = gemm_sum_type(t.A);
    const int64_t lanes = vec_lanes(type), col = panel * VECTORS * lanes;
    const int64_t last = kops_min(s->cols - col - (t.vectors - 1) * lanes, lanes);
    const kops_panel out = {.data = s->sums.data + col * kops_size(type), .pitch = s->sums.pitch};
    vec sums[ROWS][CHAINS];
    EACH_SUM(t) sums[i][j] = vec_zero();
    if (s->resume) {
        EACH_SUM(t) sums[i][j] = tile_load(t, kops_panel_row(out, i), j, last);
    }

    const char *b = s->b + panel * s->b_pitch, *ahead = s->ahead + panel * s->b_pitch;
    const char *a = s->a.data, *end = a + s->depth * kops_size(t.A);
    if (HAS_WINOGRAD(t.A) && a_terms) {
        EACH_SUM(t) {
            const vec of_b = vec_load_bytes(s->b_terms + col + j * lanes, VEC_BYTES);
            sums[i][j] = (vec)((vec_u32)sums[i][j] - (vec_u32)of_b - a_terms[i]);
        }
        for (; a <= end - 2 * STEP_BYTES; a += 2 * STEP_BYTES, b += 2 * s->b_step) {
            winograd_step(t, sums, a, s->a.pitch, b, s->b_step);
            b_prefetch(t, ahead, s->b_pitch);
            ahead += 2 * s->ahead_step;
        }
    }
    for (; a < end; a += GEMM_GROUP(t.A, t.B) * kops_size(t.A)) {
        tile_step(t, sums, a, s->a.pitch, b, s->b_pitch);
        b += s->b_step;
        b_prefetch(t, ahead, s->b_pitch);
        ahead += s->ahead_step;
    }

    if (s->addend.data) {
        EACH_SUM(t) {
            const char *row = kops_panel_row(s->addend, i) + col * kops_size(type);
            sums[i][j] = vec_add(type, sums[i][j], tile_load(t, row, j, last));
        }
    }
    EACH_SUM(t) tile_store(t, kops_panel_row(out, i), j, last, sums[i][j]);
}

KOPS_INLINE void tile_row(kops_dtype A, kops_dtype B, int rows, const kops_gemm_strip *s,
                          const uint32_t *a_terms) {
    int64_t panel = 0, vectors = kops_ceil_div(s->cols, GEMM_LANES(A));
    if (rows * VECTORS < CHAINS && rows <= 2) {
        const int wide = CHAINS / rows;
        for (; vectors >= wide; vectors -= wide, panel += wide / VECTORS)
            tile_run((tile){A, B, rows, wide}, s, panel, a_terms);
    }
    for (; vectors >= VECTORS; vectors -= VECTORS)
        tile_run((tile){A, B, rows, VECTORS}, s, panel++, a_terms);
    if (vectors == 1) tile_run((tile){A, B, rows, 1}, s, panel, a_terms);
    if (VECTORS > 2 && vectors == 2) tile_run((tile){A, B, rows, 2}, s, panel, a_terms);
    if (VECTORS > 3 && vectors == 3) tile_run((tile){A, B, rows, 3}, s, panel, a_terms);
}

KOPS_INLINE void tiles(kops_dtype A, kops_dtype B, const kops_gemm_strip *s) {
    if (HAS_WINOGRAD(A) && s->b_terms && s->rows == KOPS_GEMM_WINOGRAD_ROWS) {
        uint32_t a_terms[KOPS_GEMM_WINOGRAD_ROWS];
        find_a_terms(s, a_terms);
        tile_row(A, B, KOPS_GEMM_WINOGRAD_ROWS, s, a_terms);
        return;
    }
    switch (s->rows) {
    case 1: tile_row(A, B, 1, s, NULL); break;
    case 2: tile_row(A, B, 2, s, NULL); break;
    case 3: tile_row(A, B, 3, s, NULL); break;
    case 4: tile_row(A, B, 4, s, NULL); break;
    case 5: tile_row(A, B, 5, s, NULL); break;
    default: tile_row(A, B, ROWS, s, NULL);
    }
}

/* ---- Dots: b by columns, and lanes along k --------------------------------------------------- */

enum { DOT_ROWS = VEC_REGISTERS / 8, DOT_COLS = 4 };

KOPS_INLINE void dot_step(tile t, vec sums[DOT_ROWS][DOT_COLS], kops_panel a,
                          const char *const *columns, int64_t at, int64_t n) {
    vec of_a[DOT_ROWS] = {0};
    KOPS_UNROLL
    for (int i = 0; i < t.rows; i++) of_a[i] = vec_load(t.A, kops_panel_row(a, i), at, n);
    KOPS_UNROLL
    for (int j = 0; j < DOT_COLS; j++) {
        const vec of_b = gemm_load_run(t.A, t.B, columns[j] + at * kops_size(t.B), n);
        KOPS_UNROLL
        for (int i = 0; i < t.rows; i++)
            sums[i][j] = gemm_multiply_add(t.A, sums[i][j], of_a[i], of_b);
    }
}

/* Adds the low n lanes to the strip's sums, or starts those. */
KOPS_INLINE void dot_store(kops_dtype type, const kops_gemm_strip *s, int64_t row, int64_t col,
                           int64_t n, vec v) {
    char *out = kops_panel_row(s->sums, row);
    if (s->resume) v = vec_add(type, v, vec_load(type, out, col, n));
    vec_store(type, out, col, n, v);
}

KOPS_INLINE void dot_run(tile t, const kops_gemm_strip *s, int64_t row, int64_t col) {
    const kops_dtype type = gemm_sum_type(t.A);
    const kops_panel a = {.data = kops_panel_row(s->a, row), .pitch = s->a.pitch};
    const char *columns[DOT_COLS]; /* the last one stands in for any that are missing */
    KOPS_UNROLL
    for (int j = 0; j < DOT_COLS; j++)
        columns[j] = s->b + kops_min(col + j, s->cols - 1) * s->b_pitch;

    vec sums[DOT_ROWS][DOT_COLS];
    EACH_SUM(t) sums[i][j] = vec_zero();
    const int64_t run = vec_lanes(t.A);
    int64_t at = 0;
    for (; at + run <= s->depth; at += run) dot_step(t, sums, a, columns, at, run);
    if (at < s->depth) dot_step(t, sums, a, columns, at, s->depth - at);

    const int64_t folded = 16 / kops_size(type);
    EACH_SUM(t) {
        const int64_t rest = s->cols - col - j;
        if (j % folded || rest <= 0) continue;
        const vec v = gemm_fold(type, &sums[i][j]);
        if (rest >= folded)
            dot_store(type, s, row + i, col + j, folded, v);
        else
            dot_store(type, s, row + i, col + j, rest, v);
    }
}

KOPS_INLINE void dots(kops_dtype A, kops_dtype B, const kops_gemm_strip *s) {
    for (int64_t col = 0; col < s->cols; col += DOT_COLS) {
        int64_t row = 0;
        for (; row + DOT_ROWS <= s->rows; row += DOT_ROWS)
            dot_run((tile){A, B, DOT_ROWS, DOT_COLS}, s, row, col);
        if (DOT_ROWS > 2 && s->rows - row == 3) dot_run((tile){A, B, 3, DOT_COLS}, s, row, col);
        if (DOT_ROWS > 2 && s->rows - row == 2) dot_run((tile){A, B, 2, DOT_COLS}, s, row, col);
        if (s->rows - row == 1) dot_run((tile){A, B, 1, DOT_COLS}, s, row, col);
    }
}

/* ---- The table ------------------------------------------------------------------------------- */

/* Undoes the shift of b. It comes last, when a's rows are in the cache. */
KOPS_INLINE void unshift(const kops_gemm_strip *s) {
    const int64_t lanes = vec_lanes(KOPS_I32), depth = s->depth, cols = s->cols;
    const vec shift = vec_bits(KOPS_U8, 128);
    for (int64_t row = 0; row < s->rows; row++) {
        const char *a = kops_panel_row(s->a, row);
        vec parts[4] = {0};
        int64_t at = 0;
        while (at + KOPS_COUNT(parts) * (int64_t)VEC_BYTES <= depth) {
            KOPS_UNROLL
            for (int j = 0; j < KOPS_COUNT(parts); j++, at += VEC_BYTES)
                parts[j] =
                    gemm_multiply_add(KOPS_I8, parts[j], vec_load_bytes(a + at, VEC_BYTES), shift);
        }
        for (; at < depth; at += VEC_BYTES)
            parts[0] = gemm_multiply_add(
                KOPS_I8, parts[0], vec_load_bytes(a + at, kops_min(depth - at, VEC_BYTES)), shift);
        const vec_u32 folded = (vec_u32)gemm_fold(KOPS_I32, parts);
        const vec excess = vec_bits(KOPS_I32, folded[0] + folded[1] + folded[2] + folded[3]);

        char *out = kops_panel_row(s->sums, row);
        for (at = 0; at + lanes <= cols; at += lanes)
            vec_store(KOPS_I32, out, at, lanes,
                      vec_sub(KOPS_I32, vec_load(KOPS_I32, out, at, lanes), excess));
        if (at < cols)
            vec_store(KOPS_I32, out, at, cols - at,
                      vec_sub(KOPS_I32, vec_load(KOPS_I32, out, at, cols - at), excess));
    }
}

#ifdef GEMM_VNNI
#define EACH_VNNI(X) \
    X(u8_i8, U8, I8, GEMM_VNNI) X(i8_u8, I8, U8, GEMM_VNNI) X(i8_i8, I8, I8, GEMM_VNNI)
#else
#define EACH_VNNI(X)
#endif

#ifdef GEMM_BF16
#define EACH_BF16(X) X(bf16_bf16, BF16, BF16, GEMM_BF16)
#else
#define EACH_BF16(X)
#endif

#define EACH_MICROKERNEL(X)   \
    X(f32_f32, F32, F32, 0)   \
    X(f32_bf16, F32, BF16, 0) \
    X(f64_f64, F64, F64, 0)   \
    X(i16_i8, I16, I8, 0)     \
    X(i16_i16, I16, I16, 0) X(i64_i64, I64, I64, 0) EACH_VNNI(X) EACH_BF16(X)

#define DEFINE_FORM(form, name, A, B)                     \
    static void name##_##form(const kops_gemm_strip *s) { \
        form(A, B, s);                                    \
        if (gemm_shifts_b(A, B)) unshift(s);              \
    }
#define DEFINE(name, A, B, features) \
    DEFINE_FORM(tiles, name, KOPS_##A, KOPS_##B) DEFINE_FORM(dots, name, KOPS_##A, KOPS_##B)
EACH_MICROKERNEL(DEFINE)

static void i16_i8_terms(const kops_gemm_strip *s) {
    find_b_terms(KOPS_I8, s);
}

static void i16_i16_terms(const kops_gemm_strip *s) {
    find_b_terms(KOPS_I16, s);
}

#define ENTRY(pair, A, B, needs)                            \
    {.name = #pair,                                         \
     .features = (needs),                                   \
     .a = KOPS_##A,                                         \
     .b = KOPS_##B,                                         \
     .sum = GEMM_SUM_TYPE(KOPS_##A),                        \
     .rows = ROWS,                                          \
     .width = (int64_t)VECTORS * GEMM_LANES(KOPS_##A),      \
     .lanes = GEMM_LANES(KOPS_##A),                         \
     .group = GEMM_GROUP(KOPS_##A, KOPS_##B),               \
     .tiles = pair##_tiles,                                 \
     .dots = pair##_dots,                                   \
     .find_b_terms = !HAS_WINOGRAD(KOPS_##A) ? NULL         \
                     : KOPS_##B == KOPS_I8   ? i16_i8_terms \
                                             : i16_i16_terms},
static const kops_gemm_microkernel list[] = {EACH_MICROKERNEL(ENTRY){0}};

const struct kops_gemm_microkernels VEC_TARGET(kops_gemm_microkernels) = {list};
