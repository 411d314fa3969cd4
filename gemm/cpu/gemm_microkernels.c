/* The microkernels: one source for every pair of dtypes and every size of tile. Compiled once for
 * each code path. */
#include "gemm/cpu/dots.h"
#include "gemm/cpu/winograd.h"

#include GEMM_SWEEP

/* ---- Tiles: b in panels, and a lane for each column ------------------------------------------ */

/* Vector j of a row of the tile, whose last vector has `last` columns. */
KOPS_INLINE vec tile_load(tile t, const char *row, int j, int64_t last) {
    const char *p = row + (int64_t)j * VEC_BYTES;
    if (j < t.vectors - 1 || last == GEMM_LANES(t.A)) return vec_load_bytes(p, VEC_BYTES);
    return gemm_load(gemm_sum_type(t.A), p, 0, last);
}

KOPS_INLINE void tile_store(tile t, char *row, int j, int64_t last, vec v) {
    char *p = row + (int64_t)j * VEC_BYTES;
    if (j < t.vectors - 1 || last == GEMM_LANES(t.A))
        vec_store_bytes(p, v, VEC_BYTES);
    else
        gemm_store(gemm_sum_type(t.A), p, 0, last, v);
}

/* Where a tile is in its strip. */
typedef struct place {
    const kops_gemm_strip *s;
    int64_t col, last; /* its first column, and those of its last vector */
    kops_panel out;
} place;

/* This is worked out on both sides of the loop along k, and hidden from the compiler, which would
 * otherwise keep all of it in the registers that the loop needs. */
KOPS_INLINE place place_of(tile t, const kops_gemm_strip *strip, int64_t panel) {
    const kops_gemm_strip *s = (const void *)gemm_opaque((const char *)strip);
    const int64_t lanes = GEMM_LANES(t.A), col = panel * VECTORS * lanes;
    return (place){s,
                   col,
                   kops_min(s->cols - col - (t.vectors - 1) * lanes, lanes),
                   {.data = s->sums.data + col * (VEC_BYTES / lanes), .pitch = s->sums.pitch}};
}

KOPS_INLINE void tile_finish(tile t, vec sums[ROWS][CHAINS], place p) {
    const kops_dtype type = gemm_sum_type(t.A);
    const kops_gemm_strip *s = p.s;
    if (kops_is_floating(type) && s->scaling.accumulates) {
        const vec alpha = vec_splat(type, &s->scaling.alpha);
        EACH_SUM(t)
        sums[i][j] =
            vec_muladd(type, alpha, sums[i][j], tile_load(t, kops_panel_row(p.out, i), j, p.last));
    } else if (kops_is_floating(type) && s->scaling.applies) {
        EACH_SUM(t) sums[i][j] = gemm_scale(type, &s->scaling, sums[i][j]);
        if (s->scaling.adds_old) {
            const vec beta = vec_splat(type, &s->scaling.beta);
            EACH_SUM(t) {
                const vec old = tile_load(t, kops_panel_row(p.out, i), j, p.last);
                sums[i][j] = gemm_muladd(type, t.emulates_fma, beta, old, sums[i][j]);
            }
        }
    }
    if (s->addend.data) {
        EACH_SUM(t) {
            const char *row = kops_panel_row(s->addend, i) + p.col * kops_size(type);
            sums[i][j] = vec_add(type, sums[i][j], tile_load(t, row, j, p.last));
        }
    }
    EACH_SUM(t) tile_store(t, kops_panel_row(p.out, i), j, p.last, sums[i][j]);
}

/* The tile that starts at a panel's first column; in Winograd's form if there are a_terms. */
KOPS_INLINE void tile_run(tile t, const kops_gemm_strip *strip, int64_t panel,
                          const uint32_t *a_terms) {
    const place p = place_of(t, strip, panel);
    const kops_gemm_strip *s = p.s;
    vec sums[ROWS][CHAINS];
    EACH_SUM(t) sums[i][j] = vec_zero();
    if (s->resume) {
        EACH_SUM(t) sums[i][j] = tile_load(t, kops_panel_row(p.out, i), j, p.last);
    }
    /* c may come from memory, in more rows than the processor follows. What lies past the strip may
     * be another thread's. */
    enum { AHEAD = 3 * KOPS_CACHE_LINE };
    if (p.col + (AHEAD / VEC_BYTES + t.vectors) * GEMM_LANES(t.A) <= s->cols) {
        EACH_SUM(t) {
            if (j * VEC_BYTES % KOPS_CACHE_LINE == 0)
                __builtin_prefetch(kops_panel_row(p.out, i) + (int64_t)j * VEC_BYTES + AHEAD, 0, 2);
        }
    }

    cursor at = {s->a.data, s->a.data + s->depth * a_step_of(t, s), s->b + panel * s->b_pitch,
                 s->ahead + panel * s->ahead_pitch};
    if (HAS_WINOGRAD(t.A) && a_terms) {
        EACH_SUM(t) {
            const vec of_b = vec_load(KOPS_I32, s->b_terms + p.col, j * vec_lanes(KOPS_I32),
                                      vec_lanes(KOPS_I32));
            sums[i][j] = (vec)((vec_u32)sums[i][j] - (vec_u32)of_b - a_terms[i]);
        }
        for (; GEMM_GOES_ON(at.a <= at.end - 2 * STEP_BYTES); at.a += 2 * STEP_BYTES) {
            winograd_step(t, sums, at.a, s->a.pitch, at.b, s->b_step);
            next_steps(t, &at, s, 2);
        }
    }
    sweep(t, sums, at, s);
    tile_finish(t, sums, place_of(t, strip, panel));
}

KOPS_INLINE void tile_row(tile t, const kops_gemm_strip *s, const uint32_t *a_terms) {
    const int rows = t.rows;
    int64_t panel = 0, vectors = kops_ceil_div(s->cols, GEMM_LANES(t.A));
    if (rows * VECTORS < CHAINS && rows <= 2) {
        const int wide = CHAINS / rows;
        for (; vectors >= wide; vectors -= wide, panel += wide / VECTORS)
            tile_run(resized(t, rows, wide), s, panel, a_terms);
    }
    for (; vectors >= VECTORS; vectors -= VECTORS)
        tile_run(resized(t, rows, VECTORS), s, panel++, a_terms);
    if (vectors == 1) tile_run(resized(t, rows, 1), s, panel, a_terms);
    if (VECTORS > 2 && vectors == 2) tile_run(resized(t, rows, 2), s, panel, a_terms);
    if (VECTORS > 3 && vectors == 3) tile_run(resized(t, rows, 3), s, panel, a_terms);
}

KOPS_INLINE void tiles(tile t, const kops_gemm_strip *s) {
    if (HAS_WINOGRAD(t.A) && t.rows == KOPS_GEMM_WINOGRAD_ROWS && s->b_terms) {
        uint32_t a_terms[KOPS_GEMM_WINOGRAD_ROWS];
        find_a_terms(s, a_terms);
        tile_row(t, s, a_terms);
    } else {
        tile_row(t, s, NULL);
    }
}

/* ---- Narrow weights, for many rows ----------------------------------------------------------- */

KOPS_INLINE void widen(tile t, const kops_gemm_strip *s) {
    enum { AHEAD = 2048 }; /* bytes that cover the latency of memory */
    const int64_t lanes = GEMM_LANES(t.A), b_step = s->b_step;
    const int64_t width = b_step / (t.group * kops_size(t.B));
    const int64_t steps = kops_ceil_div(s->depth, t.group);
    for (int64_t panel = 0; panel * width < s->cols; panel++) {
        const char *b = s->b + panel * s->b_pitch;
        char *out = kops_panel_row(s->sums, panel);
        for (int64_t step = 0; step < steps; step++, b += b_step, out += 4 * width * t.group) {
            KOPS_UNROLL
            for (int j = 0; j < VECTORS; j++) {
                if (j * lanes == width) break;
                if (b_offset(t, 0, j) % KOPS_CACHE_LINE == 0)
                    __builtin_prefetch(b + b_offset(t, 0, j) + AHEAD, 0, 2);
                KOPS_UNROLL
                for (int pass = 0; pass < t.group; pass++)
                    vec_store(t.A, out, pass * width + j * lanes, lanes,
                              b_vector(t, b, 0, j, pass));
            }
        }
    }
}

/* ---- The table ------------------------------------------------------------------------------- */

/* Undoes the shift of b. It comes last, when a's rows are in the cache. */
KOPS_INLINE void unshift(tile t, const kops_gemm_strip *s) {
    const int64_t lanes = vec_lanes(KOPS_I32), depth = s->depth, cols = s->cols;
    const vec shift = vec_bits(KOPS_U8, 128);
    for (int64_t row = 0; row < s->rows; row++) {
        const char *a = kops_panel_row(s->a, row);
        vec parts[4] = {0};
        int64_t at = 0;
        while (at + KOPS_COUNT(parts) * (int64_t)VEC_BYTES <= depth) {
            KOPS_UNROLL
            for (int j = 0; j < KOPS_COUNT(parts); j++, at += VEC_BYTES)
                parts[j] = gemm_multiply_add(t, parts[j], vec_load_bytes(a + at, VEC_BYTES), shift);
        }
        for (; at < depth; at += VEC_BYTES)
            parts[0] = gemm_multiply_add(
                t, parts[0], vec_load_bytes(a + at, kops_min(depth - at, VEC_BYTES)), shift);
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

/* Forms that the table leaves out are never compiled. Each number of rows has a function to itself,
 * since in one of all their loops gcc gives up on registers for the pointers. */
#define DEFINE_FORM(function, form, rows, A, B, group, emulates_fma) \
    static inline void function(const kops_gemm_strip *s) {          \
        const tile t = {A, B, group, rows, VECTORS, emulates_fma};   \
        form(t, s);                                                  \
        if (gemm_shifts_b(t)) unshift(t, s);                         \
    }
#define EACH_ROWS(X, ...) \
    X(1, __VA_ARGS__)     \
    X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__)
#define DEFINE_TILES(rows, name, ...) DEFINE_FORM(name##_by_##rows, tiles, rows, __VA_ARGS__)
#define NAME_TILES(rows, name) name##_by_##rows,
#define DEFINE(name, A, B, group, features)                                \
    EACH_ROWS(DEFINE_TILES, name, KOPS_##A, KOPS_##B, group, false)        \
    DEFINE_FORM(name##_dots, dots, ROWS, KOPS_##A, KOPS_##B, group, false) \
    DEFINE_FORM(name##_widen, widen, ROWS, KOPS_##A, KOPS_##B, group, false)
EACH_MICROKERNEL(DEFINE)

/* For the reproducible mode, where the others round twice. */
#if VEC_HAS_FMA
#define EACH_EMULATION(X)
#else
#define EACH_EMULATION(X) X(f32_fused, KOPS_F32) X(f64_fused, KOPS_F64)
#endif
#define DEFINE_EMULATION(name, type) EACH_ROWS(DEFINE_TILES, name, type, type, 1, true)
EACH_EMULATION(DEFINE_EMULATION)

static void i16_i8_terms(const kops_gemm_strip *s) {
    find_b_terms(KOPS_I8, s);
}

static void i16_i16_terms(const kops_gemm_strip *s) {
    find_b_terms(KOPS_I16, s);
}

#define TILES(pair, A, B, per_step)                                                         \
    .name = #pair, .a = (A), .b = (B), .sum = GEMM_SUM_TYPE(A), .rows = ROWS,               \
    .width = (int64_t)VECTORS * GEMM_LANES(A), .lanes = GEMM_LANES(A), .group = (per_step), \
    .strides_a = GEMM_STRIDES_A(A, per_step), .tiles = {EACH_ROWS(NAME_TILES, pair)}
#define ENTRY(pair, A, B, per_step, needs)                                \
    {TILES(pair, KOPS_##A, KOPS_##B, per_step),                           \
     .features = (needs),                                                 \
     .fused = VEC_HAS_FMA && KOPS_##A >= KOPS_F32,                        \
     .pair_rows = PAIR_ROWS(KOPS_##A, per_step),                          \
     .dots = KOPS_##A == KOPS_F32 && (per_step) > 1 ? NULL : pair##_dots, \
     .widen = GEMM_WIDENS(KOPS_##A, KOPS_##B) ? pair##_widen : NULL,      \
     .find_b_terms = !HAS_WINOGRAD(KOPS_##A) ? NULL                       \
                     : KOPS_##B == KOPS_I8   ? i16_i8_terms               \
                                             : i16_i16_terms},
#define EMULATION_ENTRY(name, type) {TILES(name, type, type, 1), .fused = true},
static const kops_gemm_microkernel list[] = {EACH_MICROKERNEL(ENTRY)
                                                 EACH_EMULATION(EMULATION_ENTRY){0}};

const struct kops_gemm_microkernels VEC_TARGET(kops_gemm_microkernels) = {list};
