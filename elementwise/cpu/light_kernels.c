/* The light operations, on arrays of one dtype where they lie. Compiled once for each code path. */
#include "elementwise/cpu/kernels.h"
#include "elementwise/lanewise.h"
#include "simd/convert.h"

#include <stdatomic.h>

/* An operation in lanes of one type. Kernels get it as a constant, and so inline only that one. */
typedef vec lane_fn(vec a, vec b, vec c);

enum { SHORT_ROW = 64, UNROLLED = 4 }; /* vectors */

/* One row of an input. A splat is an array whose index never moves, so that one loop serves all
 * mixes with no branch. That of halves is f32 already, and stays in a register. */
typedef struct source {
    const char *data; /* NULL for that */
    int64_t moves;    /* a mask for the index */
    vec splat;
} source;

typedef struct sources {
    source a, b, c;
} sources;

KOPS_INLINE kops_dtype lanes_of(kops_dtype stored) {
    return stored == KOPS_BOOL ? KOPS_U8 : kops_lane_type(stored);
}

/* A splat fills `count` vectors of the room. */
KOPS_INLINE source open_row(kops_dtype stored, kops_panel panel, int64_t row, vec *room,
                            int count) {
    const char *data = kops_panel_row(panel, row);
    if (!panel.splat) return (source){data, -1, vec_zero()};
    const vec splat = vec_splat(kops_lane_type(stored), data);
    if (kops_is_half(stored)) return (source){NULL, -1, splat};
    KOPS_UNROLL
    for (int i = 0; i < count; i++) room[i] = splat;
    return (source){(const char *)room, 0, splat};
}

/* Inputs that the operation lacks repeat its first. */
KOPS_INLINE sources open_rows(kops_dtype stored, int inputs, unsigned traits,
                              const kops_map_args *p, int64_t row, vec room[][UNROLLED]) {
    const int count = traits & KOPS_HOT ? UNROLLED : 1;
    const source a =
        open_row(traits & KOPS_CHOOSES ? KOPS_BOOL : stored, p->in[0], row, room[0], count);
    return (sources){a, inputs > 1 ? open_row(stored, p->in[1], row, room[1], count) : a,
                     inputs > 2 ? open_row(stored, p->in[2], row, room[2], count) : a};
}

KOPS_INLINE source advanced(kops_dtype stored, source x, int64_t i) {
    if (kops_is_half(stored) && !x.data) return x;
    return (source){x.data + (i & x.moves) * kops_size(stored), -1, x.splat};
}

/* bf16 is best taken a whole vector at a time, as its even and then its odd elements. */
typedef enum part { WHOLE, EVEN, ODD } part;

KOPS_INLINE vec fetch(kops_dtype stored, source x, int64_t i, int64_t n, part part) {
    if (kops_is_half(stored) && !x.data) return x.splat;
    const vec v = vec_load(stored, x.data, i & x.moves, n);
    if (stored == KOPS_BOOL) return vec_truth(KOPS_U8, v);
    if (stored == KOPS_F16) return vec_widen(KOPS_F16, v);
    if (stored != KOPS_BF16) return v;
    return part == WHOLE ? vec_widen(KOPS_BF16, v) : vec_split_bf16(v, part == ODD);
}

/* Bools, each in a lane of `size` bytes. */
KOPS_INLINE vec fetch_condition(int64_t size, source x, int64_t i, int64_t n) {
    const vec v = vec_load(KOPS_U8, x.data, i & x.moves, n);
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
KOPS_INLINE vec results(kops_dtype stored, lane_fn *fn, unsigned traits, sources x, int64_t i,
                        int64_t n) {
    if (traits & KOPS_ON_SIGN && kops_is_half(stored)) return change_signs(stored, fn, x.a, i, n);
    const int64_t size = kops_size(lanes_of(stored));
    const part first = in_pairs(stored, traits) ? EVEN : WHOLE;
    const vec v = fn(traits & KOPS_CHOOSES ? fetch_condition(size, x.a, i, n)
                                           : fetch(stored, x.a, i, n, first),
                     fetch(stored, x.b, i, n, first), fetch(stored, x.c, i, n, first));
    if (traits & KOPS_TESTS) return bools_of_mask(size, v);
    if (first == EVEN)
        return vec_join_bf16(v, fn(fetch(stored, x.a, i, n, ODD), fetch(stored, x.b, i, n, ODD),
                                   fetch(stored, x.c, i, n, ODD)));
    if (stored == KOPS_BF16) return vec_convert(KOPS_BF16, KOPS_F32, v);
    return stored == KOPS_F16 ? vec_convert(KOPS_F16, KOPS_F32, v) : v;
}

KOPS_INLINE void step(kops_dtype stored, lane_fn *fn, unsigned traits, char *out, sources x,
                      int64_t i, int64_t n, bool stream) {
    vec_put(traits & KOPS_TESTS ? KOPS_BOOL : stored, out, i, n,
            results(stored, fn, traits, x, i, n), stream);
}

/* The loop for rows in cache and for halves, where every instruction counts. Gives the index that
 * it got to.
 *
 * A load waits for an earlier store that lies a multiple of 4 KB away. The results of halves come
 * late, so they load several lines before they store any. */
KOPS_INLINE int64_t unrolled(kops_dtype stored, lane_fn *fn, char *out, sources x, int64_t i,
                             int64_t stop, bool stream) {
    enum { MOST = 12 };
    const int64_t lanes = vec_lanes(stored == KOPS_F16 ? KOPS_F32 : stored);
    const int count = stored == KOPS_F16 ? MOST : stored == KOPS_BF16 ? MOST / 2 : UNROLLED;
    for (; i + count * lanes <= stop; i += count * lanes) {
        const sources here = {advanced(stored, x.a, i), advanced(stored, x.b, i),
                              advanced(stored, x.c, i)};
        vec v[MOST];
        KOPS_UNROLL
        for (int j = 0; j < count; j++) v[j] = results(stored, fn, 0, here, j * lanes, lanes);
        KOPS_UNROLL
        for (int j = 0; j < count; j++) {
            vec_put(stored, out, i + j * lanes, lanes, v[j], stream);
            atomic_signal_fence(memory_order_seq_cst); /* or gcc leaves a line, and comes back */
        }
    }
    return i;
}

/* The tests tell the compiler which halves are splats: in x + y, x * scalar, scalar * x + y, and
 * scalar * scalar + y. */
KOPS_INLINE int64_t unrolled_halves(kops_dtype stored, lane_fn *fn, int inputs, char *out,
                                    sources x, int64_t i, int64_t stop, bool stream) {
    const source a = {NULL, -1, x.a.splat}, b = {NULL, -1, x.b.splat};
    if (inputs == 2 && x.a.data && x.b.data) return unrolled(stored, fn, out, x, i, stop, stream);
    if (inputs == 2 && x.a.data)
        return unrolled(stored, fn, out, (sources){x.a, b, b}, i, stop, stream);
    if (inputs == 2 || x.a.data || !x.c.data) return i;
    return x.b.data ? unrolled(stored, fn, out, (sources){a, x.b, x.c}, i, stop, stream)
                    : unrolled(stored, fn, out, (sources){a, b, x.c}, i, stop, stream);
}

/* Short rows come from broadcasting. Only its usual operations are worth more code. */
KOPS_INLINE bool has_plain_rows(kops_dtype stored, int inputs, unsigned traits) {
    return traits & KOPS_HOT ||
           (inputs > 1 && !kops_is_half(stored) && !(traits & (KOPS_TESTS | KOPS_BITWISE)));
}

/* Whether rows gain nothing from a plan each: they are short, or aligned as they are. */
KOPS_INLINE bool are_plain(kops_dtype stored, unsigned traits, int64_t lanes,
                           const kops_map_args *p) {
    if (p->rows == 1 || p->cols < lanes || p->stream) return false;
    if (kops_is_half(stored)) return p->cols < SHORT_ROW / 4 * lanes;
    return p->cols < SHORT_ROW * lanes ||
           (traits & KOPS_HOT && !kops_loads_chase_stores &&
            ((uintptr_t)p->out.data | (uintptr_t)p->out.pitch) % VEC_BYTES == 0);
}

/* The last vector overlaps the one before it, and is worked out first, since out may be an input.
 */
KOPS_INLINE void plain_rows(kops_dtype stored, lane_fn *fn, int inputs, unsigned traits,
                            int64_t lanes, const kops_map_args *args) {
    const kops_map_args p = *args; /* which no store can alias */
    const int64_t last = p.cols - lanes;
    vec room[KOPS_MAP_INPUTS][UNROLLED];
    for (int64_t row = 0; row < p.rows; row++) {
        char *out = kops_panel_row(p.out, row);
        const sources x = open_rows(stored, inputs, traits, &p, row, room);
        const vec tail = results(stored, fn, traits, x, last, lanes);
        int64_t i = 0;
        if (traits & KOPS_HOT && !kops_is_half(stored))
            i = unrolled(stored, fn, out, x, 0, p.cols, false);
        for (; i < last; i += lanes) step(stored, fn, traits, out, x, i, lanes, false);
        vec_store(stored, out, last, lanes, tail);
    }
}

KOPS_INLINE bool chases(source x, const char *out, bool stream) {
    return x.moves && vec_chases(x.data, out, stream);
}

KOPS_INLINE void run_rows(kops_dtype stored, lane_fn *fn, int inputs, unsigned traits,
                          const kops_map_args *args) {
    const kops_dtype to = traits & KOPS_TESTS ? KOPS_BOOL : stored;
    const int64_t cols = args->cols;
    const int64_t lanes = vec_lanes(in_pairs(stored, traits) ? stored : lanes_of(stored));
    if (has_plain_rows(stored, inputs, traits) && are_plain(stored, traits, lanes, args)) {
        plain_rows(stored, fn, inputs, traits, lanes, args);
        return;
    }
    vec room[KOPS_MAP_INPUTS][UNROLLED];
    for (int64_t row = 0; row < args->rows; row++) {
        char *out = kops_panel_row(args->out, row);
        const sources x = open_rows(stored, inputs, traits, args, row, room);
        const vec_run run = vec_plan_run(to, out, cols, lanes, args->stream);
        const bool backwards =
            to == stored && (chases(x.a, out, run.stream) || chases(x.b, out, run.stream) ||
                             chases(x.c, out, run.stream));
        for (int64_t i = 0, stop = run.head ? run.head : cols; i < cols; i = stop, stop = cols) {
            if (traits & KOPS_HOT && !backwards)
                i = kops_is_half(stored)
                        ? unrolled_halves(stored, fn, inputs, out, x, i, stop, run.stream)
                        : unrolled(stored, fn, out, x, i, stop, run.stream);
            for (vec_sweep s = vec_take_steps(&i, stop, lanes, backwards); s.at != s.past;
                 s.at += s.by)
                step(stored, fn, traits, out, x, s.at, lanes, run.stream);
            if (i < stop) step(stored, fn, traits, out, x, i, stop - i, run.stream);
        }
    }
}

/* Compilers trim these to one dtype before they copy them into kernels, which builds far faster. */
#define DEFINE_ROWS(dtype)                                                                  \
    KOPS_INLINE void rows_##dtype(lane_fn *fn, int inputs, unsigned traits,                 \
                                  const kops_map_args *args) {                              \
        run_rows(KOPS_##dtype, fn, inputs, traits & ~(unsigned)KOPS_HOT, args);             \
    }                                                                                       \
    KOPS_INLINE void hot_rows_##dtype(lane_fn *fn, int inputs, const kops_map_args *args) { \
        run_rows(KOPS_##dtype, fn, inputs, KOPS_HOT, args);                                 \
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
