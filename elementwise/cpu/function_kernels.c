/* The operations that are not light. Each is one loop over whole vectors of a compute type, so that
 * its long body is there only once. Compiled once for each code path. */
#include "elementwise/cpu/kernels.h"
#include "elementwise/lanewise.h"

/* Where a loop reads an input. It moves on by `step` bytes, which are 0 for a splat. */
typedef struct source {
    const char *data;
    int64_t step;
} source;

/* Runs backwards from `out` if `bytes` is negative. */
typedef void loop_fn(char *out, const source *in, int64_t bytes, bool stream);

/* Less than a vector goes through padded copies. */
static void run_part(loop_fn *loop, int inputs, char *out, const source *in, int64_t at,
                     int64_t bytes, bool stream) {
    vec padded[KOPS_MAP_INPUTS], result;
    source from[KOPS_MAP_INPUTS];
    for (int i = 0; i < inputs; i++) {
        padded[i] = vec_load_bytes(in[i].data + (in[i].step ? at : 0), bytes);
        from[i] = (source){(const char *)&padded[i], 0};
    }
    loop((char *)&result, from, VEC_BYTES, false);
    vec_put(KOPS_U8, out, at, bytes, result, stream);
}

static void run_whole(loop_fn *loop, int inputs, char *out, const source *in, int64_t bytes,
                      bool stream) {
    bool backwards = false;
    for (int i = 0; i < inputs; i++) backwards |= in[i].step && vec_chases(in[i].data, out, stream);
    if (!backwards) {
        loop(out, in, bytes, stream);
        return;
    }
    const int64_t last = bytes - VEC_BYTES;
    source from[KOPS_MAP_INPUTS];
    for (int i = 0; i < inputs; i++)
        from[i] = (source){in[i].data + (in[i].step ? last : 0), -in[i].step};
    loop(out + last, from, -bytes, stream);
}

static void run_row(loop_fn *loop, int inputs, char *out, source *in, int64_t bytes, bool stream) {
    const vec_run run = vec_plan_run(KOPS_U8, out, bytes, VEC_BYTES, stream);
    if (run.stream && run.head) {
        run_part(loop, inputs, out, in, 0, run.head, true);
        for (int i = 0; i < inputs; i++) in[i].data += in[i].step ? run.head : 0;
        out += run.head, bytes -= run.head;
    }
    const int64_t whole = bytes & -VEC_BYTES;
    if (whole) run_whole(loop, inputs, out, in, whole, run.stream);
    if (whole < bytes) run_part(loop, inputs, out, in, whole, bytes - whole, run.stream);
}

/* Where all inputs are splats, one vector of results serves the row. */
static void fill_row(loop_fn *loop, char *out, const source *in, int64_t bytes) {
    vec result;
    loop((char *)&result, in, VEC_BYTES, false);
    for (; bytes >= VEC_BYTES; out += VEC_BYTES, bytes -= VEC_BYTES)
        vec_store_bytes(out, result, VEC_BYTES);
    if (bytes) vec_store_bytes(out, result, bytes);
}

KOPS_APART void run_rows(const kops_map_args *args, loop_fn *loop, int inputs, int64_t size) {
    for (int64_t row = 0; row < args->rows; row++) {
        vec splats[KOPS_MAP_INPUTS];
        source in[KOPS_MAP_INPUTS];
        bool varies = false;
        for (int i = 0; i < inputs; i++) {
            const char *data = kops_panel_row(args->in[i], row);
            in[i] = (source){data, VEC_BYTES};
            varies |= !args->in[i].splat;
            if (!args->in[i].splat) continue;
            splats[i] = size == 4 ? vec_splat(KOPS_F32, data) : vec_splat(KOPS_I64, data);
            in[i] = (source){(const char *)&splats[i], 0};
        }
        char *out = kops_panel_row(args->out, row);
        if (varies)
            run_row(loop, inputs, out, in, args->cols * size, args->stream);
        else
            fill_row(loop, out, in, args->cols * size);
    }
}

KOPS_INLINE vec next(source *x) {
    const vec v = vec_load_bytes(x->data, VEC_BYTES);
    x->data += x->step;
    return v;
}

#define EACH_TYPE(X, ...) X(I64, __VA_ARGS__) X(F32, __VA_ARGS__) X(F64, __VA_ARGS__)

/* Every pair is spelt out, and those that the table leaves out are never compiled. */
#define DEFINE_KERNEL(type, name, function, inputs, cost, traits)                                \
    static inline void loop_##name##_##type(char *out, const source *in, int64_t bytes,          \
                                            bool stream) {                                       \
        source x[] = {in[0], in[(inputs) > 1], in[(inputs)-1]};                                  \
        const int64_t by = bytes < 0 ? -VEC_BYTES : VEC_BYTES;                                   \
        for (const char *end = out + bytes; out != end; out += by)                               \
            vec_put(KOPS_U8, out, 0, VEC_BYTES,                                                  \
                    KOPS_CALL(function, inputs, KOPS_##type, next(x), next(x + 1), next(x + 2)), \
                    KOPS_UNLIKELY(stream));                                                      \
    }                                                                                            \
    static inline void run_##name##_##type(const kops_map_args *args) {                          \
        run_rows(args, loop_##name##_##type, inputs, kops_size(KOPS_##type));                    \
    }
#define DEFINE_KERNELS(...) EACH_TYPE(DEFINE_KERNEL, __VA_ARGS__)
KOPS_EACH_PUBLIC_OPERATION(DEFINE_KERNELS)

#define ENTRY(type, name, function, inputs, cost, traits) \
    [KOPS_##type] = (cost) > 0 && KOPS_WORKS_IN(KOPS_##type, traits) ? run_##name##_##type : NULL,
#define ROW(name, ...) [KOPS_DO_##name] = {EACH_TYPE(ENTRY, name, __VA_ARGS__)},
const struct kops_function_kernels VEC_TARGET(kops_function_kernels) = {
    {KOPS_EACH_PUBLIC_OPERATION(ROW)}};
