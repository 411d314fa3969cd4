/* Converts rows from any dtype to any other. Compiled once for each code path. */
#include "simd/convert.h"
#include "tile/kernels.h"

/* Whether a step packs its parts into one whole vector. */
KOPS_INLINE bool packs(kops_dtype to, kops_dtype from) {
    return VEC_HAS_PICK && to != from && vec_needs_packing(to) && kops_size(from) <= 4;
}

/* Whether a step just drops high bytes, which needs no lanes of 32 bits. */
KOPS_INLINE bool halves(kops_dtype to, kops_dtype from) {
    return (to == KOPS_U8 || to == KOPS_I8) && (from == KOPS_U16 || from == KOPS_I16);
}

KOPS_INLINE int parts_in_step(kops_dtype to, kops_dtype from) {
    return packs(to, from) ? (int)(4 / kops_size(to)) : 2;
}

/* Rounds two vectors of f32 to bf16 unless they have a NaN, whose care would be a third of the
 * work. */
KOPS_INLINE bool round_numbers(vec *pairs, const char *in, int64_t i) {
    const int64_t lanes = vec_lanes(KOPS_F32);
    const vec x = vec_load(KOPS_F32, in, i, lanes), y = vec_load(KOPS_F32, in, i + lanes, lanes);
    *pairs = vec_pair_bf16(vec_round_number_to_bf16(x), vec_round_number_to_bf16(y));
    const vec sum = vec_add(KOPS_F32, x, y);
    return !KOPS_UNLIKELY(vec_any((vec)(sum != sum)));
}

KOPS_INLINE void convert_step(kops_dtype to, kops_dtype from, char *out, const char *in, int64_t i,
                              bool stream) {
    const int64_t lanes = vec_convert_lanes(to, from);
    vec parts[4];
    if (halves(to, from) && packs(to, from)) {
        parts[0] = vec_load(from, in, i, 2 * lanes);
        parts[1] = vec_load(from, in, i + 2 * lanes, 2 * lanes);
        vec_put(to, out, i, vec_lanes(to), vec_pack(1, 2, parts), stream);
        return;
    }
    if (to == KOPS_BF16 && from == KOPS_F32 && packs(to, from) && round_numbers(parts, in, i)) {
        vec_put(to, out, i, vec_lanes(to), vec_sort_parts(2, 4, parts[0]), stream);
        return;
    }
    KOPS_UNROLL
    for (int j = 0; j < parts_in_step(to, from); j++) {
        const vec v = vec_load(from, in, i + j * lanes, lanes);
        parts[j] = packs(to, from) ? vec_convert_unpacked(to, from, v) : vec_convert(to, from, v);
    }
    if (packs(to, from)) {
        vec_put(to, out, i, vec_lanes(to), vec_pack(kops_size(to), 4, parts), stream);
    } else {
        vec_put(to, out, i, lanes, parts[0], stream);
        vec_put(to, out, i + lanes, lanes, parts[1], stream);
    }
}

/* With 121 pairs of dtypes, code is kept small: whole steps have one loop, streamed or not, and a
 * row's head and tail share another. */
KOPS_INLINE void convert_rows(kops_dtype to, kops_dtype from, const kops_map_args *args) {
    const int64_t lanes = vec_convert_lanes(to, from), step = lanes * parts_in_step(to, from);
    const int64_t cols = args->cols, stored = packs(to, from) ? step : lanes;
    for (int64_t row = 0; row < args->rows; row++) {
        char *out = kops_panel_row(args->out, row);
        const char *in = kops_panel_row(args->in[0], row);
        const vec_run run = vec_plan_run(to, out, cols, stored, args->stream);
        const bool backwards = kops_size(to) == kops_size(from) && vec_chases(in, out, run.stream);
        for (int64_t i = 0, stop = run.head ? run.head : cols; i < cols; stop = cols) {
            for (vec_sweep s = vec_take_steps(&i, stop, step, backwards); s.at != s.past;
                 s.at += s.by)
                convert_step(to, from, out, in, s.at, run.stream);
            for (; i + lanes <= stop && !run.stream; i += lanes)
                vec_store(to, out, i, lanes, vec_load_as(to, from, in, i, lanes));
            for (int64_t n; (n = kops_min(lanes, stop - i)); i += n) {
                const vec v = vec_load_as(to, from, in, i, n);
                if (run.stream)
                    vec_stream_edge(out + i * kops_size(to), v, n * kops_size(to));
                else
                    vec_store(to, out, i, n, v);
            }
        }
    }
}

/* Integers wrap, so between those of one size the bits stay as they are. */
KOPS_INLINE bool keeps_bits(kops_dtype to, kops_dtype from) {
    if (to == KOPS_BOOL || from == KOPS_BOOL) return false;
    return to == from ||
           (kops_size(to) == kops_size(from) && !kops_is_floating(to) && !kops_is_floating(from));
}

static void copy_rows(const kops_map_args *args, int64_t size) {
    kops_map_args bytes = *args;
    bytes.cols *= size;
    convert_rows(KOPS_U8, KOPS_U8, &bytes);
}

KOPS_INLINE void convert_to(kops_dtype to, const kops_map_args *args) {
#define FROM(name)                               \
    case KOPS_##name:                            \
        if (keeps_bits(to, KOPS_##name))         \
            copy_rows(args, kops_size(to));      \
        else                                     \
            convert_rows(to, KOPS_##name, args); \
        break;
    switch ((kops_dtype)args->parameter.i64) { KOPS_EACH_DTYPE(FROM) }
}

#define DEFINE(name)                                           \
    static void convert_to_##name(const kops_map_args *args) { \
        convert_to(KOPS_##name, args);                         \
    }
KOPS_EACH_DTYPE(DEFINE)

#define ENTRY(name) [KOPS_##name] = convert_to_##name,
const struct kops_convert_kernels VEC_TARGET(kops_convert_kernels) = {{KOPS_EACH_DTYPE(ENTRY)}};
