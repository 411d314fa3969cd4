/* Copies, fills and conversions. */
#include "cuda/map.cuh"

namespace {

struct copy {
    static constexpr int inputs = 1;
    template <class T> KOPS_DEVICE T apply(T x, T, T) {
        return x;
    }
};

} // namespace

/* Within one dtype only the size of an element matters. */
kops_kernel *kops_copy_kernel(int, kops_access access, kops_dtype dtype) {
    if (access == KOPS_ACCESS_MIXED) return kops_mixed_map<copy>(dtype);
    return kops_with_width(dtype,
                           [=](auto zero) { return kops_typed_map<copy, decltype(zero)>(access); });
}
