/* Gathers by index. */
#include "cuda/access.cuh"
#include "elementwise/cuda/take_kernels.h"

/* Neighbouring threads write neighbouring packs. */
template <class Access> KOPS_KERNEL take(KOPS_ARGUMENTS(kops_take_arguments) p) {
    constexpr int depth = KOPS_TAKE_DEPTH;
    const int64_t per_block = int64_t(blockDim.x) * depth;
    for (int64_t first = blockIdx.x * per_block + threadIdx.x; first < p.space.count;
         first += gridDim.x * per_block) {
        kops_site<3> sites[depth];
        KOPS_UNROLL
        for (int d = 0; d < depth; d++)
            sites[d] = kops_locate<3>(p.space, p.x, first + d * int64_t(blockDim.x), Access::lanes);
        int64_t index[depth];
        kops_mixed_access<int64_t>::load(p.x[2], 2, sites, index);

        /* A site with no elements loads as zeros. */
        kops_site<1> sources[depth] = {};
        KOPS_UNROLL
        for (int d = 0; d < depth; d++)
            if (uint64_t(index[d]) < uint64_t(p.extent))
                sources[d] = {{sites[d].offset[1] + index[d] * p.step}, sites[d].count};
        typename Access::held values[depth];
        Access::load(p.x[1], 0, sources, values);
        Access::store(p.x[0], 0, sites,
                      [&](int d, int j) { return Access::get(p.x[1], values[d], j); });
    }
}

kops_kernel *kops_take_kernel(kops_access access, kops_dtype dtype) {
    if (access == KOPS_ACCESS_MIXED)
        return kops_with_work(dtype, [](auto zero) {
            return kops_kernel_of<take<kops_mixed_access<decltype(zero)>>>();
        });
    return kops_with_width(dtype, [=](auto zero) {
        using T = decltype(zero);
        return access == KOPS_ACCESS_PACKS ? kops_kernel_of<take<kops_typed_access<T, true>>>()
                                           : kops_kernel_of<take<kops_typed_access<T, false>>>();
    });
}
