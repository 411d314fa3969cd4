/* Plain sums, means and dot products, which have kernels of their own for every layout. */
#include "reduce/cuda/reduce.cuh"

namespace {

template <class Work> struct sum {
    static constexpr bool is_small = true;
    kops_total<Work> total;

    KOPS_DEVICE sum start(const kops_reduce_layout &) {
        return {};
    }

    template <class Terms> __device__ void add(const kops_reduce_layout &, const Terms &t) {
        total.template add<Terms::count>([&](int i) { return t.value[i]; });
    }

    __device__ void merge(const sum &other) {
        total.merge(other.total);
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &l, Put put) const {
        put(0, total.over(l.op == KOPS_REDUCE_MEAN ? l.depth : 1));
    }
};

template <class Access, bool across> kops_kernel *pick(bool product) {
    using state = sum<typename Access::work>;
    return product
               ? kops_kernel_of<kops_reduce_terms<kops_array_source<Access, 2, across>, state>>()
               : kops_kernel_of<kops_reduce_terms<kops_array_source<Access, 1, across>, state>>();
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

kops_kernel *kops_sum_merge_kernel(kops_dtype work) {
    return kops_with_work(
        work, [](auto zero) { return kops_kernel_of<kops_merge_states<sum<decltype(zero)>>>(); });
}
