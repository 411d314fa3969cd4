/* Enters the solutions that CUB and cuBLAS have, and the bare launch. */
#include "bench.h"
#include "cub_calls.h"

#include <stdio.h>

enum { MOST_STEPS = 2 };

typedef struct program {
    int count;
    bench_entry steps[MOST_STEPS];
} program;

void gpu_open_peers(void) {
    printf("peers: CUB %d.%d.%d; cuBLAS ", cub_version / 100000, cub_version / 100 % 1000,
           cub_version % 100);
    cublas_open();
    printf("\n");
}

static void run_launch(void *state) {
    (void)state;
    gpu_must(launch_empty_kernel());
}

void gpu_enter_launch(bench_problem *p) {
    bench_enter(p, LAUNCH, run_launch, NULL);
}

static void run_cub(void *state) {
    cub_call *call = state;
    gpu_must(call->function(call));
}

/* Whether x is there, with the dtype, and as many elements as `like`, stored by rows. */
static bool is_plain(const kops_tensor *x, kops_dtype dtype, const kops_tensor *like) {
    return x->dtype == dtype && bench_count(x) == bench_count(like) && x->stride[x->ndim - 1] == 1;
}

static cub_fn *choose_cub(const bench_step *s) {
    const kops_dtype from = s->a.dtype, to = s->out.dtype;
    if (!is_plain(&s->a, from, &s->a)) return NULL;
    const bool f32 = from == KOPS_F32 && to == KOPS_F32;
    switch (s->kind) {
    case STEP_COPY: return from == KOPS_F32 && to == KOPS_BF16 ? cub_round_to_bf16 : NULL;
    case STEP_ADD: return f32 && s->alpha == 1 && is_plain(&s->b, from, &s->a) ? cub_add : NULL;
    case STEP_SUM:
        if (s->a.ndim == 2) return f32 && s->out.shape[1] == 1 ? cub_row_sums : NULL;
        if (from == KOPS_F64 && to == KOPS_F64) return cub_sum_f64;
        if (from == KOPS_U8 && to == KOPS_I64) return cub_sum_u8;
        return f32 ? cub_sum_f32 : NULL;
    default: return NULL;
    }
}

static bench_entry cub_take(const bench_step *s) {
    cub_fn *function = choose_cub(s);
    if (!function) return (bench_entry){0};
    cub_call *call = bench_alloc(sizeof *call);
    *call = (cub_call){function,
                       bench_place(s->out).data,
                       bench_place(s->a).data,
                       bench_place(s->b).data,
                       (int)bench_count(&s->a),
                       .rows = (int)s->a.shape[0]};
    run_cub(call);
    call->scratch = gpu_alloc((int64_t)call->scratch_bytes);
    return (bench_entry){CUB, run_cub, call};
}

static void run_program(void *state) {
    const program *all = state;
    for (int i = 0; i < all->count; i++) all->steps[i].run(all->steps[i].state);
}

/* The library that takes the last step has the credit. Either may take the others. */
static void enter(bench_problem *p, const bench_step *steps, int count, bench_entry last) {
    if (!last.run) return;
    program *all = bench_alloc(sizeof *all);
    for (; all->count < count - 1; all->count++) {
        bench_entry ready = cub_take(&steps[all->count]);
        if (!ready.run) ready = cublas_take(&steps[all->count]);
        if (!ready.run) return;
        all->steps[all->count] = ready;
    }
    all->steps[all->count++] = last;
    bench_enter(p, last.who, run_program, all);
}

void bench_offer_steps(bench_problem *p, const bench_step *steps, int count) {
    if (count > MOST_STEPS) return;
    bench_step last = steps[count - 1];
    enter(p, steps, count, cub_take(&last));
    enter(p, steps, count, cublas_take(&last));
    if (last.kind != STEP_LINEAR || last.a.dtype != last.b.dtype) return;
    /* cuBLAS's fastest kernels, and for 8 bits its only fast ones, want b stored by columns. */
    last.b = kops_transpose(bench_convert(kops_transpose(last.b, 0, 1), last.b.dtype), 0, 1);
    enter(p, steps, count, cublas_take(&last));
}
