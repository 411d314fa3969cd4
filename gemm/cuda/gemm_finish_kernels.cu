/* The epilogue of both engines: slices, zero point, scales, c, bias, activation and the store. */
#include "cuda/access.cuh"
#include "elementwise/cuda/apply.cuh"
#include "gemm/cuda/kernels.h"

#include <type_traits>

namespace {

constexpr int D = KOPS_GEMM_FINISH_DEPTH;

/* A thread's elements of a pack. */
struct share {
    const kops_gemm_finish_arguments &p;
    kops_site<KOPS_TERMS> pack;
    int first;

    __device__ __forceinline__ void find(int term, kops_site<1> (&sites)[D]) const {
        KOPS_UNROLL
        for (int d = 0; d < D; d++) {
            const int at = first + (d << p.spread);
            sites[d] = {{pack.offset[term] + at * p.step[term]}, at < pack.count};
        }
    }

    /* For the caller's arrays, which have any dtype. */
    template <class T> __device__ __forceinline__ void load(int term, T (&values)[D]) const {
        kops_site<1> sites[D];
        find(term, sites);
        kops_mixed_access<T>::load(p.x[term], 0, sites, values);
    }

    /* For the library's, which have the dtype Stored. */
    template <class Stored, class T>
    __device__ __forceinline__ void add(int term, int64_t skip, T (&totals)[D]) const {
        kops_site<1> sites[D];
        find(term, sites);
        const char *data = p.x[term].data + skip;
        KOPS_UNROLL
        for (int d = 0; d < D; d++)
            if (sites[d].count)
                totals[d] = kops_plus(
                    totals[d], T(*reinterpret_cast<const Stored *>(data + sites[d].offset[0])));
    }
};

KOPS_DEVICE void subtract_zero_point(const share &s, int64_t (&totals)[D]) {
    if (!s.p.x[KOPS_TERM_B_SUMS].dtype) return;
    int64_t zeros[D], b_sums[D] = {};
    s.load(KOPS_TERM_A_ZERO, zeros);
    s.add<int64_t>(KOPS_TERM_B_SUMS, 0, b_sums);
    KOPS_UNROLL
    for (int d = 0; d < D; d++) totals[d] = kops_minus(totals[d], kops_times(zeros[d], b_sums[d]));
}

/* (a - a_zero) @ b. Slices are added in order. */
template <class Sum, class Total, class Work>
KOPS_DEVICE void product(const share &s, Work (&x)[D]) {
    Total totals[D] = {};
#pragma unroll 2
    for (int64_t slice = 0; slice < s.p.slices; slice++)
        s.add<Sum>(KOPS_TERM_SUMS, slice * s.p.slice_bytes, totals);
    if (s.p.x[KOPS_TERM_OFFSET].dtype) s.add<Sum>(KOPS_TERM_OFFSET, 0, totals);
    if constexpr (std::is_integral_v<Total>) subtract_zero_point(s, totals);
    KOPS_UNROLL
    for (int d = 0; d < D; d++) x[d] = kops_cast<Work>(totals[d]);
}

/* x = f(x, term), if there is such a term. */
template <class Work, class F> KOPS_DEVICE void apply(const share &s, int term, Work (&x)[D], F f) {
    if (!s.p.x[term].dtype) return;
    Work values[D];
    s.load(term, values);
    KOPS_UNROLL
    for (int d = 0; d < D; d++) x[d] = f(x[d], values[d]);
}

template <class Work> KOPS_KERNEL finish(KOPS_ARGUMENTS(kops_gemm_finish_arguments) p) {
    const auto alpha = kops_value_as<Work>(p.alpha), beta = kops_value_as<Work>(p.beta);
    const auto times = [](Work x, Work y) { return kops_times(x, y); };
    for (int64_t index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
         index >> p.spread < p.space.count; index += int64_t(gridDim.x) * blockDim.x) {
        const share s = {p, kops_locate<KOPS_TERMS>(p.space, p.x, index >> p.spread, D << p.spread),
                         int(index & ((1 << p.spread) - 1))};
        Work x[D];
        if (p.bytes)
            product<int32_t, int64_t>(s, x);
        else
            product<Work, Work>(s, x);
        apply(s, KOPS_TERM_A_SCALE, x, times);
        apply(s, KOPS_TERM_B_SCALE, x, times);
        KOPS_UNROLL
        for (int d = 0; d < D; d++) x[d] = kops_times(x[d], alpha);
        if (p.reads_c)
            apply(s, KOPS_TERM_C, x, [=](Work y, Work c) { return kops_fused(beta, c, y); });
        apply(s, KOPS_TERM_BIAS, x, [](Work y, Work bias) { return kops_plus(y, bias); });
        kops_apply<1>(p.activation, x, x, x);

        kops_site<1> sites[D];
        s.find(KOPS_TERM_C, sites);
        kops_mixed_access<Work>::store(p.x[KOPS_TERM_C], 0, sites,
                                       [&](int d, int) { return x[d]; });
    }
}

} // namespace

kops_kernel *kops_gemm_finish_kernel(kops_dtype work) {
    return kops_with_work(work, [](auto zero) { return kops_kernel_of<finish<decltype(zero)>>(); });
}
