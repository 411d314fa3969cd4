/* Sums over any axes. One kernel serves every source of terms. */
#include "cuda/access.cuh"
#include "reduce/cuda/kernels.h"
#include "reduce/cuda/total.cuh"

static_assert(sizeof(kops_total<double>) == KOPS_TOTAL_BYTES);

namespace {

/* A source is made for one pack of outputs. add_to takes `depth` packs of terms, `step` apart. */

/* x[0], or x[0] * x[1]. If `across`, each lane of a pack belongs to its own output. */
template <class Access, int factors, bool across> struct arrays {
    using arguments = kops_sum_arguments;
    using work = typename Access::work;
    static constexpr int depth = KOPS_SUM_DEPTH, lanes = Access::lanes,
                         outputs = across ? lanes : 1;
    kops_site<factors> start;

    __device__ arrays(const arguments &p, int64_t pack)
        : start(kops_locate<factors>(p.layout.kept, p.x, pack, outputs)) {
    }

    __device__ void add_to(kops_total<work> (&totals)[outputs], const arguments &p, int64_t index,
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
            return add_sites(totals, p, sites);
        }
        KOPS_UNROLL
        for (int d = 0; d < depth; d++) {
            sites[d] = kops_locate(space, p.x, index + int64_t(d) * step, lanes / outputs, start);
            if (across && sites[d].count) sites[d].count = start.count;
        }
        add_sites(totals, p, sites);
    }

    KOPS_DEVICE void add_sites(kops_total<work> (&totals)[outputs], const arguments &p,
                               const kops_site<factors> (&sites)[depth]) {
        typename Access::held held[factors][depth];
        KOPS_UNROLL
        for (int i = 0; i < factors; i++) Access::load(p.x[i], i, sites, held[i]);

        const auto term = [&](int d, int j) {
            work value = Access::get(p.x[0], held[0][d], j);
            if constexpr (factors == 2)
                value = kops_times(value, Access::get(p.x[1], held[1][d], j));
            return j < sites[d].count ? value : work(0);
        };
        KOPS_UNROLL
        for (int j = 0; j < outputs; j++)
            totals[j].template add<depth * lanes / outputs>(
                [&](int i) { return term(i % depth, across ? j : i / depth); });
    }
};

template <class T> KOPS_DEVICE T apply(int op, T a, T b) {
    if (op == KOPS_BINARY_MUL) return kops_times(a, b);
    return op == KOPS_BINARY_ADD ? kops_plus(a, b) : kops_minus(a, b);
}

/* A stack machine, with the top of the stack in registers. All threads take each step together. */
template <class Work, bool deep> struct formula {
    using arguments = kops_formula_arguments;
    using work = Work;
    static constexpr int depth = deep ? 1 : KOPS_SUM_DEPTH, outputs = 1;
    static constexpr int places = deep ? int(KOPS_EXPR_DEPTH) : int(KOPS_SHALLOW_STACK);
    int64_t pack;

    __device__ formula(const arguments &, int64_t pack) : pack(pack) {
    }

    __device__ void load(const arguments &p, const kops_gpu_operand &x, int64_t index, int step,
                         work (&values)[depth]) const {
        const kops_site<1> start = kops_locate<1>(p.layout.kept, &x, pack, 1);
        kops_site<1> sites[depth];
        KOPS_UNROLL
        for (int d = 0; d < depth; d++)
            sites[d] = kops_locate(p.layout.reduced, &x, index + int64_t(d) * step, 1, start);
        kops_mixed_access<work>::load(x, 0, sites, values);
    }

    __device__ void add_to(kops_total<work> (&totals)[1], const arguments &p, int64_t index,
                           int step) const {
        work top[depth] = {}, stack[places][depth];
        for (int at = 0, height = 0; at < p.length; at++) {
            const kops_gpu_step s = p.far ? p.far[at] : p.near[at];
            const bool binary = s.kind == KOPS_STEP_BINARY;
            height -= binary;
            KOPS_UNROLL
            for (int d = 0; d < depth; d++) {
                if (!binary) stack[height][d] = top[d];
                top[d] = binary ? apply(s.which, stack[height][d], top[d])
                                : kops_value_as<work>(s.literal);
            }
            height += !binary;
            if (s.kind == KOPS_STEP_INPUT) load(p, p.x[s.which], index, step, top);
        }
        totals[0].template add<depth>([&](int d) {
            return index + int64_t(d) * step < p.layout.reduced.count ? top[d] : work(0);
        });
    }
};

/* Lane j of a pack of outputs. One copy serves all lanes, since it runs once for each output. */
template <class Value>
__device__ __noinline__ void store(const kops_sum_layout &l, int64_t pack, int j, Value value) {
    kops_site<1> site[] = {kops_locate<1>(l.kept, &l.out, pack, l.lanes)};
    site->count = j < site->count;
    if (j) site->offset[0] += l.out.stride[l.kept.first] / l.lanes * j;
    kops_mixed_access<Value>::store(l.out, 0, site, [&](int, int) { return value; });
}

template <class Source> KOPS_KERNEL sum(KOPS_ARGUMENTS(typename Source::arguments) p) {
    using total = kops_total<typename Source::work>;
    const kops_sum_layout &l = p.layout;
    const int thread = int(threadIdx.x);
    const int slot = l.by_rows ? thread / l.sharers : thread % l.width;
    const int sharer = l.by_rows ? thread % l.sharers : thread / l.width;
    const int64_t groups = int64_t(l.groups.value), stretch = int64_t(l.sharers) * Source::depth;

    for (int64_t item = blockIdx.x; item < groups * l.chunks; item += gridDim.x) {
        const int64_t chunk = int64_t(kops_divide(uint64_t(item), l.groups));
        const int64_t pack = (item - chunk * groups) * l.width + slot;
        const bool active = pack < l.kept.count && sharer < l.sharers;
        total totals[Source::outputs] = {};
        const Source source(p, pack);
        if (active)
            for (int64_t i = chunk * stretch + sharer; i < l.reduced.count; i += l.chunks * stretch)
                source.add_to(totals, p, i, l.sharers);
        KOPS_UNROLL
        for (int j = 0; j < Source::outputs; j++) {
            const total all = kops_join(totals[j], sharer, l.sharers, l.by_rows ? 1 : l.width);
            if (!active || sharer) continue;
            if (l.partials)
                static_cast<total *>(l.partials)[(pack * Source::outputs + j) * l.chunks + chunk] =
                    all;
            else
                store(l, pack, j, all.over(l.divisor));
        }
    }
}

template <class Work> KOPS_KERNEL merge(KOPS_ARGUMENTS(kops_sum_layout) l) {
    const int lane = int(threadIdx.x % KOPS_WARP);
    const int64_t warps = blockDim.x / KOPS_WARP;
    for (int64_t output = blockIdx.x * warps + threadIdx.x / KOPS_WARP;
         output < l.kept.count * l.lanes; output += gridDim.x * warps) {
        const auto *partials =
            static_cast<const kops_total<Work> *>(l.partials) + output * l.chunks;
        kops_total<Work> total = {};
#pragma unroll 8
        for (int64_t chunk = lane; chunk < l.chunks; chunk += KOPS_WARP)
            total.merge(partials[chunk]);
        total = kops_join(total, lane, KOPS_WARP, 1);
        if (lane == 0) store(l, output / l.lanes, int(output % l.lanes), total.over(l.divisor));
    }
}

template <class Access, bool across> kops_kernel *pick(bool product) {
    return product ? kops_kernel_of<sum<arrays<Access, 2, across>>>()
                   : kops_kernel_of<sum<arrays<Access, 1, across>>>();
}

} // namespace

kops_kernel *kops_sum_kernel(kops_access access, kops_dtype dtype, bool product, bool by_rows) {
    if (access == KOPS_ACCESS_MIXED)
        return kops_with_work(dtype, [=](auto zero) {
            return pick<kops_mixed_access<decltype(zero)>, false>(product);
        });
    return kops_with_floating(dtype, [=](auto zero) {
        using packs = kops_typed_access<decltype(zero), true>;
        return by_rows ? pick<packs, false>(product) : pick<packs, true>(product);
    });
}

kops_kernel *kops_formula_sum_kernel(kops_dtype work, bool deep) {
    return kops_with_work(work, [=](auto zero) {
        return deep ? kops_kernel_of<sum<formula<decltype(zero), true>>>()
                    : kops_kernel_of<sum<formula<decltype(zero), false>>>();
    });
}

kops_kernel *kops_merge_kernel(kops_dtype work) {
    return kops_with_work(work, [](auto zero) { return kops_kernel_of<merge<decltype(zero)>>(); });
}
