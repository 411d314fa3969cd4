/* Converts rows from any dtype to any other. Compiled once for each code path. */
#include "simd/convert.h"
#include "tile/kernels.h"

KOPS_INLINE void convert_step(kops_dtype to, kops_dtype from, char *out, const char *in, int64_t i,
                              int64_t n, bool stream) {
    vec_put(to, out, i, n, vec_load_as(to, from, in, i, n), stream);
}

KOPS_INLINE void convert_rows(kops_dtype to, kops_dtype from, const kops_map_args *args) {
    const int64_t lanes = vec_convert_lanes(to, from), cols = args->cols;
    for (int64_t row = 0; row < args->rows; row++) {
        char *out = kops_panel_row(args->out, row);
        const char *in = kops_panel_row(args->in[0], row);
        VEC_FOR_EACH(to, out, cols, lanes, args->stream, convert_step, to, from, out, in);
    }
}

KOPS_INLINE void convert_to(kops_dtype to, const kops_map_args *args) {
#define FROM(name) \
    case KOPS_##name: convert_rows(to, KOPS_##name, args); break;
    switch ((kops_dtype)args->parameter.i64) { KOPS_EACH_DTYPE(FROM) }
}

#define DEFINE(name)                                           \
    static void convert_to_##name(const kops_map_args *args) { \
        convert_to(KOPS_##name, args);                         \
    }
KOPS_EACH_DTYPE(DEFINE)

#define ENTRY(name) [KOPS_##name] = convert_to_##name,
const struct kops_convert_kernels VEC_TARGET(kops_convert_kernels) = {{KOPS_EACH_DTYPE(ENTRY)}};
