/* Arithmetic on two inputs. Compiled once for each code path. */
#include "elementwise/cpu/kernels.h"
#include "simd/convert.h"

KOPS_INLINE vec apply(kops_binary_op op, kops_dtype type, vec a, vec b, vec alpha) {
    switch (op) {
    case KOPS_BINARY_ADD: return vec_add(type, a, b);
    case KOPS_BINARY_SUB: return vec_sub(type, a, b);
    case KOPS_BINARY_MUL: return vec_mul(type, a, b);
    default: return vec_fma(type, alpha, b, a);
    }
}

/* One row of an input. */
typedef struct source {
    bool is_splat;
    const char *data;
    vec splat;
} source;

KOPS_INLINE source open_row(kops_dtype stored, kops_panel panel, bool is_splat, int64_t row) {
    const char *data = kops_panel_row(panel, row);
    return (source){is_splat, data,
                    is_splat ? vec_splat(kops_lane_type(stored), data) : vec_zero()};
}

/* bf16 is fetched twice, for its even and its odd elements. */
KOPS_INLINE vec fetch(kops_dtype stored, const source *x, int64_t i, int64_t n, bool odd) {
    if (x->is_splat) return x->splat;
    const vec v = vec_load(stored, x->data, i, n);
    if (stored == KOPS_F16) return vec_widen(KOPS_F16, v);
    return stored == KOPS_BF16 ? vec_split_bf16(v, odd) : v;
}

KOPS_INLINE void step(kops_binary_op op, kops_dtype stored, char *out, const source *a,
                      const source *b, vec alpha, int64_t i, int64_t n, bool stream) {
    const kops_dtype type = kops_lane_type(stored);
    vec v = apply(op, type, fetch(stored, a, i, n, false), fetch(stored, b, i, n, false), alpha);
    if (stored == KOPS_BF16)
        v = vec_join_bf16(
            v, apply(op, type, fetch(stored, a, i, n, true), fetch(stored, b, i, n, true), alpha));
    else if (stored == KOPS_F16)
        v = vec_convert(KOPS_F16, KOPS_F32, v);
    vec_put(stored, out, i, n, v, stream);
}

KOPS_INLINE void run_rows(kops_binary_op op, kops_dtype stored, bool splat_a, bool splat_b,
                          const kops_map_args *args) {
    const kops_dtype type = kops_lane_type(stored);
    const vec alpha = kops_is_floating(type) ? vec_splat(type, &args->parameter)
                                             : vec_bits(type, (uint64_t)args->parameter.i64);
    const int64_t cols = args->cols, lanes = vec_lanes(stored == KOPS_BF16 ? stored : type);
    for (int64_t row = 0; row < args->rows; row++) {
        char *out = kops_panel_row(args->out, row);
        const source a = open_row(stored, args->in[0], splat_a, row);
        const source b = open_row(stored, args->in[1], splat_b, row);
        VEC_FOR_EACH(stored, out, cols, lanes, args->stream, step, op, stored, out, &a, &b, alpha);
    }
}

KOPS_INLINE void run(kops_binary_op op, kops_dtype stored, const kops_map_args *args) {
    if (args->in[0].splat)
        run_rows(op, stored, true, args->in[1].splat, args);
    else if (args->in[1].splat)
        run_rows(op, stored, false, true, args);
    else
        run_rows(op, stored, false, false, args);
}

/* Wrapping arithmetic ignores signs, so unsigned dtypes share the kernels of signed ones. */
#define EACH_KERNEL(X, op) \
    X(op, I8) X(op, I16) X(op, I32) X(op, I64) X(op, F16) X(op, BF16) X(op, F32) X(op, F64)
#define EACH_OP(X) X(ADD) X(SUB) X(MUL) X(ADD_SCALED)

#define DEFINE(op, dtype)                                       \
    static void run_##op##_##dtype(const kops_map_args *args) { \
        run(KOPS_BINARY_##op, KOPS_##dtype, args);              \
    }
#define DEFINE_OP(op) EACH_KERNEL(DEFINE, op)
EACH_OP(DEFINE_OP)

#define ENTRY(op, dtype) [KOPS_##dtype] = run_##op##_##dtype,
#define ROW(op)     \
    [KOPS_BINARY_## \
        op] = {[KOPS_U8] = run_##op##_I8, [KOPS_U16] = run_##op##_I16, EACH_KERNEL(ENTRY, op)},
const struct kops_binary_kernels VEC_TARGET(kops_binary_kernels) = {{EACH_OP(ROW)}};
