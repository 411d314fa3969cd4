/* How a block finds its tile in the table, and a thread its elements in the tile. */
#ifndef KOPS_NORMALIZE_CUDA_TILE_CUH
#define KOPS_NORMALIZE_CUDA_TILE_CUH

#include "cuda/access.cuh"
#include "normalize/cuda/ragged.h"

using kops_sample_site = kops_site<KOPS_SAMPLE_ARRAYS>;

/* The whole block looks, at one sample a thread, so that thousands take two rounds of loads. */
KOPS_DEVICE const kops_gpu_sample *kops_find_sample(const kops_normalize_arguments &p,
                                                    int64_t tile) {
    const kops_gpu_sample *first = p.far_samples ? p.far_samples : p.near_samples;
    for (int64_t count = p.count; count > 1;) {
        const int64_t step = kops_ceil_div(count, blockDim.x);
        const int64_t mine = threadIdx.x * step;
        const int begun =
            __syncthreads_count(mine < count && first[mine].first_tile[p.pass] <= tile);
        first += (begun - 1) * step;
        count = kops_min(count - (begun - 1) * step, step);
    }
    return first;
}

/* A sample's array, in the form that kops_mixed_access takes. */
KOPS_DEVICE kops_gpu_operand kops_array_of(const kops_gpu_sample &s, int i) {
    kops_gpu_operand x = {};
    x.dtype = kops_dtype(s.dtype[i]);
    x.value = s.x[i].value;
    if (x.dtype) x.data = s.x[i].data;
    return x;
}

/* Turns the indices of one side of a sample into offsets. */
struct kops_walk {
    const kops_inner_axis *inner;
    int inner_count;
    kops_side side; /* a copy, which stores cannot alias */

    __device__ kops_walk(const kops_normalize_arguments &p, const kops_gpu_sample &s, bool kept)
        : inner((p.far_axes ? p.far_axes : p.near_axes) + s.first_axis + (kept ? 0 : s.kept_axes)),
          inner_count(kept ? s.kept_axes : s.reduced_axes), side(kept ? s.kept : s.reduced) {
    }

    KOPS_DEVICE void move(kops_sample_site &site, const int64_t *stride, int64_t steps) {
        KOPS_UNROLL
        for (int i = 0; i < KOPS_SAMPLE_ARRAYS; i++) site.offset[i] += steps * stride[i];
    }

    __device__ kops_sample_site to(int64_t index, kops_sample_site site = {{}, 1}) const {
#pragma unroll 1
        for (const kops_inner_axis *a = inner; a < inner + inner_count; a++) {
            const int64_t outer = int64_t(kops_divide(uint64_t(index), a->extent));
            move(site, a->stride, index - outer * int64_t(a->extent.value));
            index = outer;
        }
        move(site, side.stride, index);
        return site;
    }
};

struct kops_tile {
    const kops_normalize_arguments &p;
    const kops_gpu_sample &sample;
    int64_t first; /* statistic */
    int64_t begin; /* reduced index */
    int size;      /* in statistics, of which thread i owns the ith */
    int depth;     /* in reduced indices */

    __device__ kops_tile(const kops_normalize_arguments &p, int64_t tile)
        : p(p), sample(*kops_find_sample(p, tile)) {
        tile -= sample.first_tile[p.pass];
        const bool whole = sample.chunk == sample.reduced.count;
        const int64_t chunks = whole ? 1 : kops_ceil_div(sample.reduced.count, sample.chunk);
        const int64_t group = whole ? tile : tile / chunks;
        first = group * sample.width, begin = (tile - group * chunks) * sample.chunk;
        size = int(kops_min(sample.kept.count - first, sample.width));
        depth = int(kops_min(sample.reduced.count - begin, sample.chunk));
    }

    /* Where the tile's ith statistic starts, at reduced index 0. */
    __device__ kops_sample_site start_of(int i) const {
        return kops_walk(p, sample, true).to(first + i);
    }

    __device__ kops_statistic &partial_of(int i) const {
        const int64_t chunk = begin / sample.chunk;
        return p.partials[sample.first_partial + chunk * sample.kept.count + first + i];
    }

    /* The value of a given mean or spread for the statistic that starts there. */
    template <class Work> __device__ Work given(int array, const kops_sample_site &start) const {
        Work value[1];
        kops_mixed_access<Work>::load(kops_array_of(sample, array), array, {start}, value);
        return value[0];
    }
};

#endif
