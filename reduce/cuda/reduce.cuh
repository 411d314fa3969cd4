/* The kernel that reduces over any axes, for every source of terms and every kind of state.
 *
 * A state has start(layout), add(layout, terms), merge(other), and finish(layout, put), which calls
 * put(index, value) for each result. */
#ifndef KOPS_REDUCE_CUDA_REDUCE_CUH
#define KOPS_REDUCE_CUDA_REDUCE_CUH

#include "cuda/access.cuh"
#include "reduce/cuda/kernels.h"
#include "reduce/cuda/total.cuh"

/* KOPS_REDUCE_DEPTH packs of one output's terms, from `index` on and `step` apart. Term i is lane
 * i / depth of pack i % depth, and is 0 if it does not exist. */
template <class Work, int pack_lanes> struct kops_held_terms {
    static constexpr int depth = KOPS_REDUCE_DEPTH, lanes = pack_lanes, count = depth * lanes;
    Work value[count];
    int filled[depth]; /* lanes that exist */
    int64_t index;
    int step;

    __device__ bool has(int i) const {
        return i / depth < filled[i % depth];
    }
};

/* x[0], or x[0] * x[1], for one pack of outputs. If `across`, each lane of a pack belongs to its
 * own output. */
template <class Access, int factors, bool across> struct kops_array_source {
    using arguments = kops_array_arguments;
    using work = typename Access::work;
    static constexpr int depth = KOPS_REDUCE_DEPTH, lanes = Access::lanes,
                         outputs = across ? lanes : 1;
    kops_site<factors> start;

    __device__ kops_array_source(const arguments &p, int64_t pack)
        : start(kops_locate<factors>(p.layout.kept, p.x, pack, outputs)) {
    }

    template <class State>
    __device__ void add_to(State (&states)[outputs], const arguments &p, int64_t index,
                           int step) const {
        const kops_space &space = p.layout.reduced;
        kops_site<factors> sites[depth];
        /* Along one axis only the last pack can be short, so most trees need no tests or masks. */
        bool plain = space.ndim == 1 && start.count == outputs &&
                     index + int64_t(depth - 1) * step < space.count - 1;
        KOPS_UNROLL
        for (int i = 0; i < factors; i++) plain &= p.x[i].data && !p.x[i].uniform;
        if (plain) {
            KOPS_UNROLL
            for (int d = 0; d < depth; d++) {
                sites[d].count = lanes;
                KOPS_UNROLL
                for (int i = 0; i < factors; i++)
                    sites[d].offset[i] =
                        start.offset[i] + (index + int64_t(d) * step) * p.x[i].stride[space.first];
            }
            if constexpr (State::is_small) return add_sites(states, p, sites, index, step);
        } else {
            KOPS_UNROLL
            for (int d = 0; d < depth; d++) {
                sites[d] =
                    kops_locate(space, p.x, index + int64_t(d) * step, lanes / outputs, start);
                if (across && sites[d].count) sites[d].count = start.count;
            }
        }
        add_sites(states, p, sites, index, step);
    }

    template <class State>
    KOPS_DEVICE void add_sites(State (&states)[outputs], const arguments &p,
                               const kops_site<factors> (&sites)[depth], int64_t index, int step) {
        typename Access::held held[factors][depth];
        KOPS_UNROLL
        for (int i = 0; i < factors; i++) Access::load(p.x[i], i, sites, held[i]);

        KOPS_UNROLL
        for (int output = 0; output < outputs; output++) {
            kops_held_terms<work, lanes / outputs> terms = {{}, {}, index, step};
            KOPS_UNROLL
            for (int i = 0; i < terms.count; i++) {
                const int d = i % depth, j = across ? output : i / depth;
                work value = Access::get(p.x[0], held[0][d], j);
                if constexpr (factors == 2)
                    value = kops_times(value, Access::get(p.x[1], held[1][d], j));
                terms.filled[d] = sites[d].count - output;
                terms.value[i] = terms.has(i) ? value : work(0);
            }
            states[output].add(p.layout, terms);
        }
    }
};

/* Lane j of a pack of outputs. One copy serves all lanes, since it runs once for each output. */
template <class Value>
static __device__ __noinline__ void kops_store_output(const kops_reduce_layout &l, int result,
                                                      int64_t pack, int j, Value value) {
    const kops_gpu_operand &out = l.out[result];
    if (!out.data) return;
    kops_site<1> site[] = {kops_locate<1>(l.kept, &out, pack, l.lanes)};
    site->count = j < site->count;
    if (j) site->offset[0] += out.stride[l.kept.first] / l.lanes * j;
    kops_mixed_access<Value>::store(out, 0, site, [&](int, int) { return value; });
}

template <class State>
KOPS_DEVICE void kops_finish_state(const kops_reduce_layout &l, const State &state, int64_t pack,
                                   int j) {
    state.finish(l, [&](int result, auto value) { kops_store_output(l, result, pack, j, value); });
}

template <class Source, class State>
KOPS_KERNEL kops_reduce_terms(KOPS_ARGUMENTS(typename Source::arguments) p) {
    static_assert(sizeof(State) <= KOPS_STATE_BYTES);
    const kops_reduce_layout &l = p.layout;
    const int thread = int(threadIdx.x);
    const int slot = l.by_rows ? thread / l.sharers : thread % l.width;
    const int sharer = l.by_rows ? thread % l.sharers : thread / l.width;
    const int64_t groups = int64_t(l.groups.value), stretch = int64_t(l.sharers) * Source::depth;

    for (int64_t item = blockIdx.x; item < groups * l.chunks; item += gridDim.x) {
        const int64_t chunk = int64_t(kops_divide(uint64_t(item), l.groups));
        const int64_t pack = (item - chunk * groups) * l.width + slot;
        const bool active = pack < l.kept.count && sharer < l.sharers;
        State states[Source::outputs];
        KOPS_UNROLL
        for (State &state : states) state = State::start(l);
        const Source source(p, pack);
        if (active)
            for (int64_t i = chunk * stretch + sharer; i < l.reduced.count; i += l.chunks * stretch)
                source.add_to(states, p, i, l.sharers);
        KOPS_UNROLL
        for (int j = 0; j < Source::outputs; j++) {
            const State all = kops_join(states[j], sharer, l.sharers, l.by_rows ? 1 : l.width);
            if (!active || sharer) continue;
            if (l.partials)
                static_cast<State *>(l.partials)[(pack * Source::outputs + j) * l.chunks + chunk] =
                    all;
            else
                kops_finish_state(l, all, pack, j);
        }
    }
}

template <class State> KOPS_KERNEL kops_merge_states(KOPS_ARGUMENTS(kops_reduce_layout) l) {
    const int lane = int(threadIdx.x % KOPS_WARP);
    const int64_t warps = blockDim.x / KOPS_WARP;
    for (int64_t output = blockIdx.x * warps + threadIdx.x / KOPS_WARP;
         output < l.kept.count * l.lanes; output += gridDim.x * warps) {
        const State *partials = static_cast<const State *>(l.partials) + output * l.chunks;
        State state = State::start(l);
#pragma unroll(State::is_small ? 8 : 1)
        for (int64_t chunk = lane; chunk < l.chunks; chunk += KOPS_WARP)
            state.merge(partials[chunk]);
        state = kops_join(state, lane, KOPS_WARP, 1);
        if (lane == 0) kops_finish_state(l, state, output / l.lanes, int(output % l.lanes));
    }
}

#endif
