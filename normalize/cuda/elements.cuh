/* Measures and maps a tile of any dtypes and strides, an element at a time. */
#ifndef KOPS_NORMALIZE_CUDA_ELEMENTS_CUH
#define KOPS_NORMALIZE_CUDA_ELEMENTS_CUH

#include "normalize/cuda/board.cuh"
#include "normalize/cuda/tile.cuh"

template <class Work> struct kops_by_elements {
    using work = Work;
    using board = kops_board<Work, 1>;
    using access = kops_mixed_access<Work>;
    static constexpr int blocks = 4; /* that should fit an SM */
    static constexpr int depth = 4;  /* elements in flight, which add up as one tree */

    const kops_tile &tile;
    int statistic, sharer, sharers;

    __device__ explicit kops_by_elements(const kops_tile &tile)
        : tile(tile), sharers(tile.sample.sharers) {
        const int thread = int(threadIdx.x), by_rows = tile.sample.by_rows;
        const int run = by_rows ? sharers : tile.sample.width;
        statistic = by_rows ? thread / run : thread % run;
        sharer = by_rows ? thread % run : thread / run;
    }

    __device__ bool is_active() const {
        return statistic < tile.size && sharer < sharers;
    }

    /* Calls visit(sites) for this thread's elements among `count` of a sample's. */
    template <class F> __device__ void each(const kops_gpu_sample &s, int count, F visit) const {
        const kops_sample_site start = kops_walk(tile.p, s, true).to(tile.first + statistic);
        const kops_walk walk(tile.p, s, false);
#pragma unroll 1
        for (int i = sharer; i < count; i += depth * sharers) {
            kops_sample_site sites[depth];
            KOPS_UNROLL
            for (int d = 0; d < depth; d++) {
                sites[d] = walk.to(tile.begin + i + d * sharers, start);
                sites[d].count = i + d * sharers < count;
            }
            visit(sites);
        }
    }

    template <int D>
    KOPS_DEVICE void load(const kops_gpu_sample &s, int array, const kops_sample_site (&sites)[D],
                          Work (&values)[D]) {
        access::load(kops_array_of(s, array), array, sites, values);
    }

    KOPS_DEVICE void load_means(const kops_gpu_sample &s, const kops_sample_site (&sites)[depth],
                                bool own, Work pivot, Work (&means)[depth]) {
        KOPS_UNROLL
        for (Work &mean : means) mean = pivot;
        if (own) load(s, KOPS_SAMPLE_MEAN, sites, means);
    }

    __device__ double guess(const kops_sample_site &start) const {
        const kops_walk walk(tile.p, tile.sample, false);
        kops_sample_site sites[KOPS_PICKS];
        KOPS_UNROLL
        for (int i = 0; i < KOPS_PICKS; i++)
            sites[i] = walk.to(tile.begin + tile.depth * i / KOPS_PICKS, start);
        Work picks[KOPS_PICKS];
        load(tile.sample, KOPS_SAMPLE_IN, sites, picks);
        return kops_guess_pivot(picks);
    }

    /* Of the tile's sample if i is 0, and otherwise of a follower. */
    __device__ int depth_of(int i) const {
        return i ? int((&tile.sample)[i].reduced.count) : tile.depth;
    }

    __device__ void measure(board &b) const {
        if (is_active()) {
            const Work pivot = b.posted[statistic].pivot, scale = b.posted[statistic].scale;
            kops_measured<Work> moments = {};
            for (int i = 0; i <= tile.sample.followers; i++) {
                const kops_gpu_sample &s = (&tile.sample)[i];
                const bool own_means = s.mean_varies || (i && tile.p.task.mean.count);
                each(s, depth_of(i), [&](const kops_sample_site(&sites)[depth]) {
                    Work x[depth], means[depth];
                    load(s, KOPS_SAMPLE_IN, sites, x);
                    load_means(s, sites, own_means, pivot, means);
                    KOPS_UNROLL
                    for (int d = 0; d < depth; d++)
                        x[d] = sites[d].count ? kops_deviation(x[d], means[d], scale) : 0;
                    moments.add(kops_tree<depth>([&](int d) { return x[d]; }),
                                kops_tree<depth>([&](int d) { return x[d] * x[d]; }));
                });
            }
            b.slots[sharer * tile.size + statistic] = moments;
        }
        b.add_rows(sharers, tile.size);
    }

    __device__ kops_deviations total(const board &b) const {
        int count = 0;
        for (int i = 0; i <= tile.sample.followers; i++) count += depth_of(i);
        return b.slots[threadIdx.x].of(count);
    }

    __device__ void map(const board &b, bool) const {
        if (!is_active()) return;
        const kops_gpu_sample &s = tile.sample;
        const kops_posted<Work> c = b.posted[statistic];
        const bool mean_varies = s.mean_varies, spread_varies = s.spread_varies;
        each(s, tile.depth, [&](const kops_sample_site(&sites)[depth]) {
            Work x[depth], means[depth], spreads[depth] = {};
            load(s, KOPS_SAMPLE_IN, sites, x);
            load_means(s, sites, mean_varies, c.pivot, means);
            if (spread_varies) load(s, KOPS_SAMPLE_SPREAD, sites, spreads);
            access::store(kops_array_of(s, KOPS_SAMPLE_OUT), KOPS_SAMPLE_OUT, sites,
                          [&](int d, int) {
                              return c.result(tile.p, x[d], means[d], spread_varies, spreads[d]);
                          });
        });
    }
};

#endif
