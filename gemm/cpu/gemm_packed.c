/* Lays weights out once for the host's microkernels, and takes them apart again for any other. */
#include "gemm/cpu/choice.h"
#include "gemm/cpu/cpu.h"
#include "gemm/cpu/pack.h"
#include "runtime/parallel.h"
#include "tensor/view.h"
#include "tile/map.h"

#include <string.h>

typedef struct job {
    kops_isa isa;
    kops_gemm_panels to;
    kops_gemm_matrix from;
    int64_t k, n;
    kops_gemm_stage *stages;
} job;

/* A task is a panel, as in products, so that a thread is the first to touch what it will read. */
static void pack_panels(void *data, int worker, int64_t begin, int64_t end) {
    enum { PANELS_AT_ONCE = 8 }; /* longer reads from b, against more streams of writes */
    const job *j = data;
    const int64_t width = j->to.layout.width;
    for (int64_t panel = begin; panel < end; panel += PANELS_AT_ONCE) {
        const int64_t stop = kops_min(panel + PANELS_AT_ONCE, end);
        kops_gemm_panels to = j->to;
        to.data += panel * to.pitch;
        if (stop * width > j->n) memset(j->to.data + (stop - 1) * to.pitch, 0, (size_t)to.pitch);
        kops_gemm_pack_panels(j->isa, &to, kops_gemm_corner(j->from, 0, panel * width), j->k,
                              kops_min(stop * width, j->n) - panel * width, &j->stages[worker]);
    }
}

/* Panels one column wide are a matrix stored by columns. */
static kops_tensor as_columns(const kops_packed *packed) {
    return (kops_tensor){.data = packed->memory.data,
                         .dtype = packed->memory.dtype,
                         .ndim = 2,
                         .shape = {packed->k, packed->n},
                         .stride = {1, packed->k}};
}

kops_status kops_pack_cpu(kops_call *call, kops_packed *packed, const kops_tensor *b,
                          kops_dtype dtype) {
    const int64_t k = packed->k = b->shape[0], n = packed->n = b->shape[1];
    const kops_gemm_microkernel *kernel =
        kops_gemm_packing_for(call->ctx, dtype, k ? n : 0, &packed->layout);
    const kops_gemm_layout layout = packed->layout;
    const int64_t panels = kops_ceil_div(n, layout.width);
    const int64_t shape[] = {panels, kops_ceil_div(k, layout.group), layout.width, layout.group};
    KOPS_TRY(kops_allocate(call, &packed->memory, dtype, KOPS_COUNT(shape), shape, KOPS_HOST));
    if (!kernel) {
        const kops_tensor columns = as_columns(packed);
        return kops_copy_within(call, &columns, b);
    }

    kops_tensor source = *b;
    for (int axis = 0; axis < 2; axis++)
        if (source.shape[axis] == 1) source.stride[axis] = 0;
    job j = {.isa = call->ctx->isa,
             .to = {packed->memory.data, kops_gemm_panel_bytes(layout, dtype, k), dtype, layout,
                    kernel->lanes},
             .from = kops_gemm_matrix_of(&source, 0),
             .k = k,
             .n = n};
    const int workers = kops_workers(call, panels, panels * j.to.pitch);
    KOPS_TRY(kops_scratch(call, workers * (int64_t)sizeof *j.stages, &j.stages));
    kops_parallel_for(call, workers, panels, pack_panels, &j);
    return KOPS_OK;
}

kops_status kops_unpack_cpu(kops_call *call, kops_gemm_plan *plan) {
    const kops_packed *packed = plan->packed;
    kops_tensor plain = as_columns(packed);
    if (packed->layout.width > 1) {
        /* The padded matrix by rows, seen through the four axes of the packed one. */
        kops_tensor rows = packed->memory;
        const int64_t pitch = rows.shape[0] * rows.shape[2];
        rows.stride[0] = packed->layout.width;
        rows.stride[1] = packed->layout.group * pitch;
        rows.stride[2] = 1;
        rows.stride[3] = pitch;
        KOPS_TRY(
            kops_scratch(call, rows.shape[1] * rows.stride[1] * kops_size(rows.dtype), &rows.data));
        KOPS_TRY(kops_copy_within(call, &rows, &packed->memory));
        plain.data = rows.data;
        plain.stride[0] = pitch;
        plain.stride[1] = 1;
    }
    kops_tensor *b = &plan->x[KOPS_GEMM_B];
    b->data = plain.data;
    for (int axis = 0; axis < 2; axis++)
        b->stride[b->ndim - 2 + axis] = plain.shape[axis] > 1 ? plain.stride[axis] : 0;
    plan->packed = NULL;
    return KOPS_OK;
}
