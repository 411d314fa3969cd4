/* Checks indices, and gathers rows or elements by them. Compiled once for each code path. */
#include "elementwise/cpu/take_kernels.h"

#include "tile/runs.h"

/* An index is in range if neither it nor its distance to the last one is negative. */
KOPS_INLINE bool all_up_to(kops_dtype type, const void *indices, int64_t n, int64_t last) {
    const int64_t lanes = vec_lanes(type);
    const vec limit = vec_bits(type, (uint64_t)last);
    vec signs = vec_zero();
    for (int64_t i = 0; i < n; i += lanes) {
        const vec v =
            i + lanes <= n ? vec_load(type, indices, i, lanes) : vec_load(type, indices, i, n - i);
        signs = vec_or(signs, vec_or(v, vec_sub(type, limit, v)));
    }
    return !vec_any(vec_less(type, signs, vec_zero()));
}

static bool in_range(kops_dtype dtype, const void *indices, int64_t n, int64_t extent) {
    if (dtype == KOPS_I32) return all_up_to(KOPS_I32, indices, n, kops_min(extent - 1, INT32_MAX));
    return all_up_to(KOPS_I64, indices, n, extent - 1);
}

KOPS_INLINE const char *source_row(const kops_take_args *a, int64_t row) {
    const int64_t index = kops_index_at(a->index_dtype, kops_block_at(a->indices, row, 0).data);
    return kops_block_at(a->x, row, 0).data + index * a->step;
}

/* Each row has one index, and adjacent elements on both sides. */
KOPS_INLINE void take_rows(int64_t piece, const kops_take_args a) {
    /* Enough lines in flight to cover the memory's latency. Further into a row, the processor's
     * own prefetcher takes over. */
    enum { LINES_AHEAD = 64, BYTES_OF_A_ROW = 1024 };
    const int64_t bytes = a.cols * a.size, fetched = kops_min(bytes, BYTES_OF_A_ROW);
    const int64_t ahead = LINES_AHEAD / (fetched / KOPS_CACHE_LINE + 1);
    for (int64_t row = 0; row < a.rows; row++) {
        if (row + ahead < a.fetchable) {
            const char *later = source_row(&a, row + ahead);
            for (int64_t i = 0; i < fetched; i += KOPS_CACHE_LINE) __builtin_prefetch(later + i);
            __builtin_prefetch(later + fetched - 1);
        }
        kops_copy_run(piece, kops_block_at(a.out, row, 0).data, source_row(&a, row), bytes);
    }
}

/* Scalar loads are as fast as gather instructions on most processors, and much faster on some. */
KOPS_INLINE void take_elements(int64_t size, kops_dtype index_dtype, const kops_take_args a) {
    const int64_t index_size = kops_size(index_dtype);
    const bool plain = a.out.col_stride == size && a.x.col_stride == 0 &&
                       a.indices.col_stride == index_size && a.step == size;
    for (int64_t row = 0; row < a.rows; row++) {
        char *out = kops_block_at(a.out, row, 0).data;
        const char *x = kops_block_at(a.x, row, 0).data;
        const char *indices = kops_block_at(a.indices, row, 0).data;
        if (plain) {
#pragma GCC unroll 8
            for (int64_t i = 0; i < a.cols; i++)
                memcpy(out + i * size,
                       x + kops_index_at(index_dtype, indices + i * index_size) * size,
                       (size_t)size);
            continue;
        }
#pragma GCC unroll 2
        for (int64_t i = 0; i < a.cols; i++) {
            const int64_t index = kops_index_at(index_dtype, indices + i * a.indices.col_stride);
            memcpy(out + i * a.out.col_stride, x + i * a.x.col_stride + index * a.step,
                   (size_t)size);
        }
    }
}

static void take(const kops_take_args *args) {
    enum { SHORT = 8 }; /* fewer elements than this do not pay for a loop */
    kops_take_args a = *args;
    if (a.indices.col_stride == 0 && a.x.col_stride == a.size && a.out.col_stride == a.size) {
        KOPS_WITH_PIECE(a.cols * a.size, take_rows, a);
        return;
    }
    if (a.cols < SHORT && a.rows > a.cols) {
        a.out = kops_flipped(a.out), a.x = kops_flipped(a.x), a.indices = kops_flipped(a.indices);
        a.rows = args->cols, a.cols = args->rows;
    }
    if (a.index_dtype == KOPS_I32)
        KOPS_WITH_SIZE(a.size, take_elements, KOPS_I32, a);
    else
        KOPS_WITH_SIZE(a.size, take_elements, KOPS_I64, a);
}

const struct kops_take_kernels VEC_TARGET(kops_take_kernels) = {in_range, take};
