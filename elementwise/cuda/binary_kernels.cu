/* Additions and products on arrays of one dtype. */
#include "cuda/map.cuh"
#include "elementwise/cuda/kernels.h"

namespace {

struct add {
    static constexpr int inputs = 2;
    template <class T> KOPS_DEVICE T apply(T a, T b, T alpha) {
        return kops_fused(alpha, b, a);
    }
};

struct multiply {
    static constexpr int inputs = 2;
    template <class T> KOPS_DEVICE T apply(T a, T b, T) {
        return kops_times(a, b);
    }
};

/* Wrapping arithmetic ignores signs, so integers of one width share a kernel. */
template <class Op> kops_kernel *pick(kops_access access, kops_dtype dtype) {
    const auto typed = [=](auto zero) { return kops_typed_map<Op, decltype(zero)>(access); };
    return kops_is_floating(dtype) ? kops_with_floating(dtype, typed)
                                   : kops_with_width(dtype, typed);
}

} // namespace

kops_kernel *kops_binary_kernel(int op, kops_access access, kops_dtype dtype) {
    return op == KOPS_DO_MUL ? pick<multiply>(access, dtype) : pick<add>(access, dtype);
}
