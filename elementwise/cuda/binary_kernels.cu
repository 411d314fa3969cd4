/* Arithmetic on two inputs. */
#include "cuda/map.cuh"
#include "elementwise/cuda/kernels.h"
#include "elementwise/operations.h"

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
    if (access == KOPS_ACCESS_MIXED) return kops_mixed_map<Op>(dtype);
    const auto typed = [=](auto zero) { return kops_typed_map<Op, decltype(zero)>(access); };
    return kops_is_floating(dtype) ? kops_with_floating(dtype, typed)
                                   : kops_with_width(dtype, typed);
}

} // namespace

kops_kernel *kops_binary_kernel(int op, kops_access access, kops_dtype dtype) {
    return op == KOPS_BINARY_MUL ? pick<multiply>(access, dtype) : pick<add>(access, dtype);
}
