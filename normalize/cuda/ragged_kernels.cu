/* The passes over a ragged batch. One kernel measures and maps for each way of reading a tile. */
#include "normalize/cuda/elements.cuh"
#include "normalize/cuda/packs.cuh"

namespace {

/* The statistic as it stands before any measuring in this pass, for its owner. */
template <class Way>
KOPS_DEVICE kops_statistic first_statistic(const Way &way, const kops_sample_site &start,
                                           bool measures) {
    const kops_tile &tile = way.tile;
    const kops_normalization &task = tile.p.task;
    kops_statistic s = {0, 1, 0, 0, 0};
    if (!measures && kops_computes_statistics(&task))
        s = tile.p.partials[(task.pool ? 0 : tile.sample.first_partial) + tile.first + threadIdx.x];
    if (task.mean.count)
        s.pivot = tile.given<typename Way::work>(KOPS_SAMPLE_MEAN, start);
    else if (measures)
        s.pivot = way.guess(start);
    return s;
}

template <class Way>
KOPS_DEVICE void take_tile(const kops_normalize_arguments &p, int64_t number,
                           typename Way::board &board) {
    const kops_tile tile(p, number);
    const kops_gpu_sample &sample = tile.sample;
    const Way way(tile);
    const int thread = int(threadIdx.x);
    const bool owner = thread < tile.size;
    const bool maps = p.pass > KOPS_MERGE_PARTIALS;
    const bool measures = !maps || (sample.first_partial < 0 && kops_computes_statistics(&p.task));

    kops_statistic s = {};
    if (owner) s = first_statistic(way, tile.start_of(thread), measures);
    if (measures) s = board.settle(p.task, way, owner, s.pivot);
    if (!maps) {
        if (owner) tile.partial_of(thread) = s;
        return;
    }
    if (owner) {
        double spread = 0;
        if (p.task.spread.count)
            spread = tile.given<typename Way::work>(KOPS_SAMPLE_SPREAD, tile.start_of(thread));
        board.posted[thread].set(p.task, s,
                                 kops_coefficients_of(&p.task, &s, sample.spread_varies, spread),
                                 sample.mean_varies || sample.spread_varies);
    }
    way.map(board, __syncthreads_or(owner && !board.posted[thread].folded));
}

/* Measuring goes backwards, so that mapping starts on what is still in L2. */
template <class Way>
__global__ __launch_bounds__(KOPS_TILE_THREADS,
                             Way::blocks) void normalize(KOPS_ARGUMENTS(kops_normalize_arguments)
                                                             p) {
    __shared__ typename Way::board board;
    for (int64_t i = blockIdx.x; i < p.tiles; i += gridDim.x) {
        take_tile<Way>(p, p.pass < KOPS_MERGE_PARTIALS ? p.tiles - 1 - i : i, board);
        __syncthreads();
    }
}

/* Partial statistics as data to be measured. This is Chan's formula, about any pivot and scale. */
struct partials {
    using board = kops_board<double, 1>;

    kops_statistic *first; /* the tile's, in the first chunk */
    int64_t chunks, pitch, depth;
    int size;
    bool mean_given; /* so that each partial is about the mean in use already */

    __device__ partials(const kops_normalize_arguments &p, int64_t tile) {
        const kops_gpu_sample &s = *kops_find_sample(p, tile); /* in a pool, any will do */
        const bool pool = p.task.pool;
        pitch = s.kept.count, mean_given = p.task.mean.count;
        chunks = pool ? p.pool_chunks : kops_ceil_div(s.reduced.count, s.chunk);
        depth = pool ? p.task.elements / pitch : s.reduced.count;
        const int width = kops_merging_width(chunks, int(blockDim.x));
        const int64_t statistic = (tile - s.first_tile[KOPS_MERGE_PARTIALS]) * width;
        first = p.partials + (pool ? 0 : s.first_partial) + statistic;
        size = int(kops_min(pitch - statistic, width));
    }

    __device__ void measure(board &b) const {
        const int statistic = int(threadIdx.x) % size, sharer = int(threadIdx.x) / size;
        const int sharers = int(kops_min(int(blockDim.x) / size, chunks));
        const double pivot = b.posted[statistic].pivot, scale = b.posted[statistic].scale;
        kops_measured<double> moments = {};
#pragma unroll 4
        for (int64_t chunk = sharer < sharers ? sharer : chunks; chunk < chunks; chunk += sharers) {
            const kops_statistic part = first[chunk * pitch + statistic];
            const double ratio = ldexp(scale, -ilogb(part.scale));
            const double d =
                mean_given ? 0 : kops_deviation(part.pivot, pivot, scale) + part.offset * ratio;
            moments.add(part.count * d, fma(part.count * d, d, part.squares * ratio * ratio));
        }
        b.slots[threadIdx.x] = moments;
        b.add_rows(sharers, size);
    }

    __device__ kops_deviations total(const board &b) const {
        return b.slots[threadIdx.x].of(double(depth));
    }
};

__global__ __launch_bounds__(KOPS_TILE_THREADS,
                             1) void merge(KOPS_ARGUMENTS(kops_normalize_arguments) p) {
    __shared__ partials::board board;
    for (int64_t i = blockIdx.x; i < p.tiles; i += gridDim.x) {
        const partials tile(p, i);
        const bool owner = int(threadIdx.x) < tile.size;
        const kops_statistic s =
            board.settle(p.task, tile, owner, owner ? tile.first[threadIdx.x].pivot : 0);
        if (owner) tile.first[threadIdx.x] = s;
    }
}

} // namespace

kops_kernel *kops_normalize_packs_kernel(kops_dtype in) {
    if (in == KOPS_U8) return kops_kernel_of<normalize<kops_by_packs<uint8_t>>>();
    return in == KOPS_F32 ? kops_kernel_of<normalize<kops_by_packs<float>>>() : nullptr;
}

kops_kernel *kops_normalize_elements_kernel(kops_dtype work) {
    return work == KOPS_F32 ? kops_kernel_of<normalize<kops_by_elements<float>>>()
                            : kops_kernel_of<normalize<kops_by_elements<double>>>();
}

kops_kernel *kops_merge_partials_kernel() {
    return kops_kernel_of<merge>();
}
