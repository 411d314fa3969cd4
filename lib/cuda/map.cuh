/* The kernel for elementwise work. An operation has `inputs`, and `apply(a, b, parameter)`. */
#ifndef KOPS_CUDA_MAP_CUH
#define KOPS_CUDA_MAP_CUH

#include "cuda/access.cuh"

/* Neighbouring threads take neighbouring packs. */
template <class Op, class Access> KOPS_KERNEL kops_map(KOPS_ARGUMENTS(kops_map_arguments) p) {
    constexpr int depth = KOPS_MAP_DEPTH(Access::kind), last = Op::inputs;
    const auto parameter = kops_value_as<typename Access::work>(p.parameter);
    const int64_t per_block = int64_t(blockDim.x) * depth;
    for (int64_t index = blockIdx.x * per_block + threadIdx.x; index < p.space.count;
         index += gridDim.x * per_block) {
        kops_site<1 + Op::inputs> sites[depth];
        KOPS_UNROLL
        for (int d = 0; d < depth; d++)
            sites[d] = kops_locate<1 + Op::inputs>(p.space, p.x, index + d * int64_t(blockDim.x),
                                                   Access::lanes);
        typename Access::held in[Op::inputs][depth];
        KOPS_UNROLL
        for (int i = 1; i <= last; i++) Access::load(p.x[i], i, sites, in[i - 1]);
        Access::store(p.x[0], 0, sites, [&](int d, int j) {
            return Op::apply(Access::get(p.x[1], in[0][d], j),
                             Access::get(p.x[last], in[last - 1][d], j), parameter);
        });
    }
}

template <class Op> static kops_kernel *kops_mixed_map(kops_dtype work) {
    return kops_with_work(work, [](auto zero) {
        return kops_kernel_of<kops_map<Op, kops_mixed_access<decltype(zero)>>>();
    });
}

template <class Op, class T> static kops_kernel *kops_typed_map(kops_access access) {
    return access == KOPS_ACCESS_PACKS
               ? kops_kernel_of<kops_map<Op, kops_typed_access<T, true>>>()
               : kops_kernel_of<kops_map<Op, kops_typed_access<T, false>>>();
}

#endif
