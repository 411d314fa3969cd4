/* The light operations, on arrays of one dtype where they lie. Compiled once for each code path. */
#include "elementwise/cpu/kernels.h"
#include "elementwise/lanewise.h"
#include "simd/convert.h"

#include <stdatomic.h>

/* An operation in lanes of one type. Kernels get it as a constant, and so inline only that one. */
typedef vec lane_fn(vec a, vec b, vec c);

enum { SHORT_ROW = 16 }; /* vectors */

/* One row of an input. */
typedef struct source {
    const char *data; /* NULL for a splat */
    vec splat;
} source;

KOPS_INLINE kops_dtype lanes_of(kops_dtype stored) {
    return stored == KOPS_BOOL ? KOPS_U8 : kops_lane_type(stored);
}

KOPS_INLINE source open_row(kops_dtype stored, kops_panel panel, int64_t row) {
    const char *data = kops_panel_row(panel, row);
    if (!panel.splat) return (source){data, vec_zero()};
    const vec splat = vec_splat(kops_lane_type(stored), data);
    return (source){NULL, stored == KOPS_BOOL ? vec_truth(KOPS_U8, splat) : splat};
}

/* bf16 is best taken a whole vector at a time, as its even and then its odd elements. */
typedef enum part { WHOLE, EVEN, ODD } part;

KOPS_INLINE vec fetch(kops_dtype stored, source x, int64_t i, int64_t n, part part) {
    if (!x.data) return x.splat;
    const vec v = vec_load(stored, x.data, i, n);
    if (stored == KOPS_BOOL) return vec_truth(KOPS_U8, v);
    if (stored == KOPS_F16) return vec_widen(KOPS_F16, v);
    if (stored != KOPS_BF16) return v;
    return part == WHOLE ? vec_widen(KOPS_BF16, v) : vec_split_bf16(v, part == ODD);
}

/* Bools, each in a lane of `size` bytes. */
KOPS_INLINE vec fetch_condition(int64_t size, source x, int64_t i, int64_t n) {
    if (!x.data) return x.splat;
    const vec v = vec_load(KOPS_U8, x.data, i, n);
    if (size <= 2) return size == 1 ? v : vec_cast(KOPS_U16, KOPS_U8, v);
    const vec words = vec_cast(KOPS_I32, KOPS_U8, v);
    return size == 4 ? words : vec_cast(KOPS_I64, KOPS_I32, words);
}

KOPS_INLINE vec bools_of_mask(int64_t size, vec mask) {
    if (size == 8) mask = vec_cast(KOPS_I32, KOPS_I64, mask);
    if (size >= 4) mask = vec_cast(KOPS_U8, KOPS_I32, mask);
    if (size == 2) mask = vec_cast(KOPS_U8, KOPS_U16, mask);
    return vec_and(mask, vec_bits(KOPS_U8, 1));
}

KOPS_INLINE bool in_pairs(kops_dtype stored, unsigned traits) {
    return (stored == KOPS_BF16 || (stored == KOPS_F16 && traits & KOPS_ON_SIGN)) &&
           !(traits & (KOPS_TESTS | KOPS_CHOOSES));
}

/* Either half has its sign where f32 has it, so nothing needs to be widened or rounded. */
KOPS_INLINE vec change_signs(kops_dtype stored, lane_fn *fn, source a, int64_t i, int64_t n) {
    const vec narrow = vec_convert(stored, KOPS_F32, a.splat);
    const vec x = a.data ? vec_load(stored, a.data, i, n) : vec_splat(KOPS_U16, &narrow);
    const vec even = fn(vec_split_bf16(x, false), x, x), odd = fn(vec_split_bf16(x, true), x, x);
    return vec_or(vec_shift_right(KOPS_I32, even, 16), odd);
}

/* n results, as they are stored. */
KOPS_INLINE vec results(kops_dtype stored, lane_fn *fn, unsigned traits, source a, source b,
                        source c, int64_t i, int64_t n) {
    if (traits & KOPS_ON_SIGN && kops_is_half(stored)) return change_signs(stored, fn, a, i, n);
    const int64_t size = kops_size(lanes_of(stored));
    const part first = in_pairs(stored, traits) ? EVEN : WHOLE;
    const vec v =
        fn(traits & KOPS_CHOOSES ? fetch_condition(size, a, i, n) : fetch(stored, a, i, n, first),
           fetch(stored, b, i, n, first), fetch(stored, c, i, n, first));
    if (traits & KOPS_TESTS) return bools_of_mask(size, v);
    if (first == EVEN)
        return vec_join_bf16(v, fn(fetch(stored, a, i, n, ODD), fetch(stored, b, i, n, ODD),
                                   fetch(stored, c, i, n, ODD)));
    if (stored == KOPS_BF16) return vec_convert(KOPS_BF16, KOPS_F32, v);
    return stored == KOPS_F16 ? vec_convert(KOPS_F16, KOPS_F32, v) : v;
}

KOPS_INLINE void step(kops_dtype stored, lane_fn *fn, unsigned traits, char *out, source a,
                      source b, source c, int64_t i, int64_t n, bool stream) {
    vec_put(traits & KOPS_TESTS ? KOPS_BOOL : stored, out, i, n,
            results(stored, fn, traits, a, b, c, i, n), stream);
}

/* The loop for rows in cache and for halves, where every instruction counts. Its callers' tests
 * tell the compiler which inputs are splats. Gives the index that it got to.
 *
 * A load waits for an earlier store that lies a multiple of 4 KB away. The results of halves come
 * late, so they load several lines before they store any. */
KOPS_INLINE int64_t unrolled(kops_dtype stored, lane_fn *fn, char *out, source a, source b,
                             source c, int64_t i, int64_t stop, bool stream) {
    enum { MOST = 12 };
    const int64_t lanes = vec_lanes(stored == KOPS_F16 ? KOPS_F32 : stored);
    const int count = stored == KOPS_F16 ? MOST : stored == KOPS_BF16 ? MOST / 2 : 4;
    for (; i + count * lanes <= stop; i += count * lanes) {
        vec v[MOST];
        KOPS_UNROLL
        for (int j = 0; j < count; j++)
            v[j] = results(stored, fn, 0, a, b, c, i + j * lanes, lanes);
        KOPS_UNROLL
        for (int j = 0; j < count; j++) {
            vec_put(stored, out, i + j * lanes, lanes, v[j], stream);
            atomic_signal_fence(memory_order_seq_cst); /* or gcc leaves a line, and comes back */
        }
    }
    return i;
}

/* Whether rows gain nothing from a plan each: they are a few vectors, or aligned as they are. */
KOPS_INLINE bool are_plain(int inputs, int64_t lanes, const kops_map_args *p) {
    if (p->rows == 1 || p->cols < lanes || p->stream) return false;
    return p->cols < SHORT_ROW * lanes ||
           (inputs == 2 && !p->in[0].splat && !p->in[1].splat && !kops_loads_chase_stores &&
            ((uintptr_t)p->out.data | (uintptr_t)p->out.pitch) % VEC_BYTES == 0);
}

/* The last vector overlaps the one before it, and is worked out first, since out may be an input.
 */
KOPS_INLINE void plain_rows(kops_dtype stored, lane_fn *fn, int inputs, int64_t lanes,
                            const kops_map_args *args) {
    const kops_map_args p = *args; /* which no store can alias */
    const int64_t last = p.cols - lanes;
    for (int64_t row = 0; row < p.rows; row++) {
        char *out = kops_panel_row(p.out, row);
        const source a = open_row(stored, p.in[0], row), b = open_row(stored, p.in[1], row);
        const source c = inputs > 2 ? open_row(stored, p.in[2], row) : b;
        const vec tail = results(stored, fn, 0, a, b, c, last, lanes);
        int64_t i = 0;
        if (inputs == 2 && a.data && b.data)
            i = unrolled(stored, fn, out, a, b, c, 0, p.cols, false);
        for (; i < last; i += lanes) step(stored, fn, 0, out, a, b, c, i, lanes, false);
        vec_store(stored, out, last, lanes, tail);
    }
}

KOPS_INLINE void run_rows(kops_dtype stored, lane_fn *fn, int inputs, unsigned traits, bool hot,
                          const kops_map_args *args) {
    const kops_dtype to = traits & KOPS_TESTS ? KOPS_BOOL : stored;
    const int64_t cols = args->cols;
    const int64_t lanes = vec_lanes(in_pairs(stored, traits) ? stored : lanes_of(stored));
    const source none = {NULL, vec_zero()};
    if (hot && are_plain(inputs, lanes, args)) {
        plain_rows(stored, fn, inputs, lanes, args);
        return;
    }
    for (int64_t row = 0; row < args->rows; row++) {
        char *out = kops_panel_row(args->out, row);
        const source a = traits & KOPS_CHOOSES ? open_row(KOPS_BOOL, args->in[0], row)
                                               : open_row(stored, args->in[0], row);
        const source b = inputs > 1 ? open_row(stored, args->in[1], row) : none;
        const source c = inputs > 2 ? open_row(stored, args->in[2], row) : none;
        const vec_run run = vec_plan_run(to, out, cols, lanes, args->stream);
        const bool backwards = to == stored && (vec_chases(a.data, out, run.stream) ||
                                                vec_chases(b.data, out, run.stream) ||
                                                vec_chases(c.data, out, run.stream));
        const bool unrolls = hot && !backwards;
        for (int64_t i = 0, stop = run.head ? run.head : cols; i < cols; i = stop, stop = cols) {
            /* x + y, x * scalar, scalar * x + y, and scalar * scalar + y. */
            if (unrolls && inputs == 2 && a.data && b.data)
                i = unrolled(stored, fn, out, a, b, none, i, stop, run.stream);
            else if (unrolls && inputs == 2 && a.data)
                i = unrolled(stored, fn, out, a, (source){NULL, b.splat}, none, i, stop,
                             run.stream);
            else if (unrolls && inputs == 3 && !a.data && b.data && c.data)
                i = unrolled(stored, fn, out, (source){NULL, a.splat}, b, c, i, stop, run.stream);
            else if (unrolls && inputs == 3 && !a.data && c.data)
                i = unrolled(stored, fn, out, (source){NULL, a.splat}, (source){NULL, b.splat}, c,
                             i, stop, run.stream);
            for (vec_sweep s = vec_take_steps(&i, stop, lanes, backwards); s.at != s.past;
                 s.at += s.by)
                step(stored, fn, traits, out, a, b, c, s.at, lanes, run.stream);
            if (i < stop) step(stored, fn, traits, out, a, b, c, i, stop - i, run.stream);
        }
    }
}

/* Compilers trim these to one dtype before they copy them into kernels, which builds far faster. */
#define DEFINE_ROWS(dtype)                                                                  \
    KOPS_INLINE void rows_##dtype(lane_fn *fn, int inputs, unsigned traits,                 \
                                  const kops_map_args *args) {                              \
        run_rows(KOPS_##dtype, fn, inputs, traits, false, args);                            \
    }                                                                                       \
    KOPS_INLINE void hot_rows_##dtype(lane_fn *fn, int inputs, const kops_map_args *args) { \
        run_rows(KOPS_##dtype, fn, inputs, 0, true, args);                                  \
    }
KOPS_EACH_DTYPE(DEFINE_ROWS)

// clang-format off
#define EACH_DTYPE(X, ...)                                                          \
    X(BOOL, __VA_ARGS__) X(U8, __VA_ARGS__) X(I8, __VA_ARGS__) X(U16, __VA_ARGS__)  \
    X(I16, __VA_ARGS__) X(I32, __VA_ARGS__) X(I64, __VA_ARGS__) X(F16, __VA_ARGS__) \
    X(BF16, __VA_ARGS__) X(F32, __VA_ARGS__) X(F64, __VA_ARGS__)
// clang-format on

/* Every pair is spelt out, and those that the table leaves out are never compiled. */
#define DEFINE_KERNEL(dtype, name, function, inputs, cost, traits)                                \
    static inline vec lanes_##name##_##dtype(vec a, vec b, vec c) {                               \
        (void)b, (void)c;                                                                         \
        return KOPS_CALL(function, inputs, lanes_of(KOPS_##dtype), a, b, c);                      \
    }                                                                                             \
    __attribute__((flatten)) static inline void run_##name##_##dtype(const kops_map_args *args) { \
        if ((traits)&KOPS_HOT)                                                                    \
            hot_rows_##dtype(lanes_##name##_##dtype, inputs, args);                               \
        else                                                                                      \
            rows_##dtype(lanes_##name##_##dtype, inputs, traits, args);                           \
    }
#define DEFINE_KERNELS(...) EACH_DTYPE(DEFINE_KERNEL, __VA_ARGS__)
KOPS_EACH_PUBLIC_OPERATION(DEFINE_KERNELS)

#define HAS_KERNEL(dtype, cost, traits)                                                          \
    ((!(cost) || ((traits)&KOPS_FOR_HALVES && ((dtype) == KOPS_F16 || (dtype) == KOPS_BF16))) && \
     KOPS_WORKS_IN(dtype, traits) &&                                                             \
     ((dtype) == KOPS_BOOL ? ((traits)&KOPS_FOR_BOOLS) != 0                                      \
                           : (dtype) >= KOPS_I64 || !((traits)&KOPS_FOR_REALS)))

/* Wrapping arithmetic ignores signs, so unsigned dtypes share the kernels of signed ones. */
#define KERNEL(dtype, name, traits)                                       \
    ((traits)&KOPS_WRAPS && KOPS_##dtype == KOPS_U8    ? run_##name##_I8  \
     : (traits)&KOPS_WRAPS && KOPS_##dtype == KOPS_U16 ? run_##name##_I16 \
                                                       : run_##name##_##dtype)

#define ENTRY(dtype, name, function, inputs, cost, traits) \
    [KOPS_##dtype] = HAS_KERNEL(KOPS_##dtype, cost, traits) ? KERNEL(dtype, name, traits) : NULL,
#define ROW(name, ...) [KOPS_DO_##name] = {EACH_DTYPE(ENTRY, name, __VA_ARGS__)},
const struct kops_light_kernels VEC_TARGET(kops_light_kernels) = {
    /* NOLINTNEXTLINE(bugprone-branch-clone): a signed dtype shares its own kernel */
    {KOPS_EACH_PUBLIC_OPERATION(ROW)}};
