/* Normalizes one sample, of any kind, and keeps the table of statistics for those that need one. */
#include "normalize/cuda/board.cuh"
#include "normalize/cuda/layer.h"
#include "normalize/lines.h"
#include "normalize/record.h"
#include "reduce/cuda/states.cuh"

namespace {

/* One thread's view of its block's tile. Thread i owns the tile's ith statistic. */
template <class Access> struct tile {
    using work = typename Access::work;
    using board = kops_board<work, 1>;
    static constexpr kops_dtype w = vec_type<work>;
    static constexpr int depth = KOPS_LAYER_DEPTH, lanes = Access::lanes;
    using terms = kops_held_terms<work, lanes>;
    static_assert(terms::depth == depth);

    const kops_layer_arguments &p;
    int64_t first, begin, end; /* statistic, and packs */
    int size, statistic, sharer;

    __device__ tile(const kops_layer_arguments &p, int64_t item) : p(p) {
        const int thread = int(threadIdx.x);
        const int64_t chunk = p.chunks > 1 ? item / p.groups : 0;
        first = (item - chunk * p.groups) * p.width, begin = chunk * p.chunk;
        size = int(kops_min(p.kept.count - first, p.width));
        statistic = p.by_rows ? thread / p.sharers : thread % p.width;
        sharer = p.by_rows ? thread % p.sharers : thread / p.width;
        end = is_active() ? kops_min(begin + p.chunk, p.reduced.count) : 0;
    }

    __device__ bool is_active() const {
        return statistic < size && sharer < p.sharers;
    }

    /* Calls visit(index) for the first of each `depth` packs that this thread takes together. */
    template <class F> __device__ void each(F visit) const {
#pragma unroll 1
        for (int64_t i = begin + sharer; i < end; i += int64_t(depth) * p.sharers) visit(i);
    }

    /* Rows of packs along several axes have no short ones. */
    __device__ int filled(int64_t pack) const {
        if (pack >= end) return 0;
        return p.reduced.ndim > 1 ? lanes : int(kops_min(p.reduced.row - pack * lanes, lanes));
    }

    __device__ void locate(int operand, int64_t index, kops_site<1> (&sites)[depth]) const {
        const kops_gpu_operand &x = p.x[operand];
        const int64_t start = kops_offset_in(p.kept, x, first + statistic);
        KOPS_UNROLL
        for (int d = 0; d < depth; d++, index += p.sharers)
            sites[d] = {{start + kops_offset_in(p.reduced, x, index)}, filled(index)};
    }

    struct loaded {
        const kops_gpu_operand &x;
        typename Access::held packs[depth];

        __device__ vec at(int d, int j) const {
            return vec_of(Access::get(x, packs[d], j));
        }
    };

    __device__ loaded load(int operand, int64_t index) const {
        loaded l = {p.x[operand], {}};
        kops_site<1> sites[depth];
        locate(operand, index, sites);
        Access::load(l.x, 0, sites, l.packs);
        return l;
    }

    template <class F> __device__ void store(int operand, int64_t index, F value) const {
        kops_site<1> sites[depth];
        locate(operand, index, sites);
        Access::store(p.x[operand], 0, sites,
                      [&](int d, int j) { return vec_value<work>(value(d, j)); });
    }

    /* From x and any addend, or if `stored` from the sum. */
    __device__ terms terms_at(int64_t index, bool stored) const {
        const loaded x = load(stored ? int(KOPS_LAYER_SUM) : int(KOPS_SAMPLE_IN), index);
        terms t = {{}, {}, index, p.sharers};
        KOPS_UNROLL
        for (int d = 0; d < depth; d++) t.filled[d] = filled(index + int64_t(d) * p.sharers);
        KOPS_UNROLL
        for (int i = 0; i < t.count; i++) t.value[i] = vec_value<work>(x.at(i % depth, i / depth));
        if (stored || !p.task.addend) return t;
        const loaded addend = load(KOPS_LAYER_ADDEND, index);
        KOPS_UNROLL
        for (int i = 0; i < t.count; i++)
            t.value[i] = vec_value<work>(vec_term(w, vec_of(t.value[i]), vec_real(w, p.task.gain),
                                                  addend.at(i % depth, i / depth), p.selects));
        return t;
    }

    __device__ void store_sum() const {
        each([&](int64_t index) {
            const terms t = terms_at(index, false);
            store(KOPS_LAYER_SUM, index,
                  [&](int d, int j) { return vec_of(t.value[d + j * depth]); });
        });
    }

    /* ---- As a source for the board ---- */

    __device__ void measure(board &b) const {
        const work pivot = b.posted[statistic % size].pivot,
                   scale = b.posted[statistic % size].scale;
        kops_measured<work> moments = {};
        each([&](int64_t index) {
            terms t = terms_at(index, p.task.sum);
            KOPS_UNROLL
            for (int i = 0; i < t.count; i++)
                t.value[i] = t.has(i) ? kops_deviation(t.value[i], pivot, scale) : 0;
            moments.add(kops_tree<t.count>([&](int i) { return t.value[i]; }),
                        kops_tree<t.count>([&](int i) { return t.value[i] * t.value[i]; }));
        });
        if (is_active()) b.slots[sharer * size + statistic] = moments;
        b.add_rows(p.sharers, size);
    }

    __device__ kops_deviations total(const board &b) const {
        return b.slots[threadIdx.x].of(p.depth);
    }

    /* ---- Coefficients ---- */

    __device__ int64_t own_offset(int operand) const {
        return kops_offset_in(p.kept, p.x[operand], first + threadIdx.x);
    }

    __device__ const kops_summary *own_summary() const {
        return &p.records[own_offset(KOPS_SAMPLE_INDEX)].summary;
    }

    /* A first pivot of 0 settles at once unless the mean is larger than the spread. */
    __device__ void post_coefficients(board &b) const {
        const bool owner = int(threadIdx.x) < size;
        kops_statistic s = {0, 1, 0, 0, 0};
        if (p.job == KOPS_LAYER_FUSED) s = b.settle(p.task, *this, owner, 0);
        if (!owner) return;
        if (p.records) s = kops_statistic_of(&p.task, own_summary(), 0);
        work spread[1] = {};
        if (p.task.spread.count) {
            const kops_site<1> site[] = {{{own_offset(KOPS_SAMPLE_SPREAD)}, 1}};
            kops_mixed_access<work>::load(p.x[KOPS_SAMPLE_SPREAD], 0, site, spread);
        }
        b.posted[threadIdx.x].set(
            p.task, s, kops_coefficients_of(&p.task, &s, p.spread_varies, *spread), true);
    }

    __device__ void post_softmax(board &b) const {
        kops_summary s = {};
        int place = int(threadIdx.x);
        if (p.job == KOPS_LAYER_FUSED) {
            kops_exponential_state<work> state;
            each([&](int64_t index) { state.add(terms_at(index, false)); });
            state = kops_join(state, sharer, p.sharers, p.by_rows ? 1 : p.width);
            if (sharer || !is_active()) return;
            s.mean[0] = vec_value<double>(state.e.maximum);
            s.squares[0] = vec_value<double>(vec_softmax_sum(state.e)), place = statistic;
        } else {
            if (place >= size) return;
            s = *own_summary();
        }
        const vec_line line = vec_softmax_line(w, p.task.kind, p.task.masked,
                                               vec_softmax_pivot(w, vec_real(w, s.mean[0])),
                                               vec_real(w, kops_exponentials_of(&s)));
        kops_posted<work> &posted = b.posted[place];
        posted.pivot = vec_value<work>(line.pivot), posted.factor = vec_value<work>(line.factor);
        posted.offset = vec_value<work>(line.offset);
    }

    /* ---- Mapping ---- */

    __device__ void soften(const kops_posted<work> c) const {
        const vec_line line = {vec_of(c.pivot), vec_of(c.factor), vec_of(c.offset)};
        each([&](int64_t index) {
            const terms t = terms_at(index, false);
            store(KOPS_SAMPLE_OUT, index, [&](int d, int j) {
                const vec x = vec_of(t.value[d + j * depth]);
                if (p.task.kind == KOPS_NORM_LOG_SOFTMAX) return vec_on_line(w, x, line);
                return vec_mul(w, vec_exp_nonpositive(w, vec_sub(w, x, line.pivot)), line.factor);
            });
        });
    }

    __device__ void standardize(const kops_posted<work> posted) const {
        const bool given = lanes == 1 && p.task.kind == KOPS_NORM_STANDARD && p.task.mean.count;
        const bool varies = lanes == 1 && p.spread_varies;
        each([&](int64_t index) {
            const terms t = terms_at(index, p.task.sum);
            const loaded weight = load(KOPS_SAMPLE_WEIGHT, index),
                         bias = load(KOPS_SAMPLE_BIAS, index);
            const loaded mean = given ? load(KOPS_SAMPLE_MEAN, index) : weight;
            const loaded spreads = varies ? load(KOPS_SAMPLE_SPREAD, index) : weight;
            store(KOPS_SAMPLE_OUT, index, [&](int d, int j) {
                const vec spread = spreads.at(d, j);
                return posted.careful(p.task, vec_of(t.value[d + j * depth]),
                                      given ? mean.at(d, j) : vec_of(posted.pivot), varies, spread,
                                      weight.at(d, j), bias.at(d, j));
            });
        });
    }
};

template <class Access>
__global__ __launch_bounds__(KOPS_TILE_THREADS,
                             1) void layer(KOPS_ARGUMENTS(kops_layer_arguments) p) {
    __shared__ typename tile<Access>::board board;
    const bool softmax = kops_is_softmax(p.task.kind);
    for (int64_t item = blockIdx.x; item < p.groups * p.chunks; item += gridDim.x) {
        const tile<Access> t(p, item);
        if (p.task.sum) t.store_sum();
        if (p.job == KOPS_LAYER_TERMS) continue;
        if (softmax)
            t.post_softmax(board);
        else
            t.post_coefficients(board);
        __syncthreads();
        if (t.is_active() && softmax) t.soften(board.posted[t.statistic]);
        if (t.is_active() && !softmax) t.standardize(board.posted[t.statistic]);
        __syncthreads();
    }
}

KOPS_KERNEL summarize(KOPS_ARGUMENTS(kops_summary_arguments) p) {
    for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < p.count;
         i += int64_t(gridDim.x) * blockDim.x) {
        kops_record *parts = p.records + i * p.parts;
        kops_summary s = {};
        if (p.pool && !p.first) s = p.pool[i].summary;
        for (int64_t k = 0; k < p.parts && p.depth > 0; k++) {
            const kops_summary part = kops_summary_of(&p.task, &parts[k], p.depth);
            s = kops_merge_summaries(&s, &part);
        }
        for (int64_t k = 0; k < p.parts; k++) (p.pool ? p.pool + i : parts + k)->summary = s;
        if (!p.saved) continue;
        p.saved[i] = kops_saved_value(&p.task, &s, true);
        p.saved[p.count + i] = kops_saved_value(&p.task, &s, false);
    }
}

} // namespace

kops_kernel *kops_layer_kernel(kops_access access, kops_dtype dtype) {
    if (access == KOPS_ACCESS_MIXED)
        return dtype == KOPS_F32 ? kops_kernel_of<layer<kops_mixed_access<float>>>()
                                 : kops_kernel_of<layer<kops_mixed_access<double>>>();
    return kops_with_floating(dtype, [](auto zero) {
        return kops_kernel_of<layer<kops_typed_access<decltype(zero), true>>>();
    });
}

kops_kernel *kops_summary_kernel(void) {
    return kops_kernel_of<summarize>();
}
