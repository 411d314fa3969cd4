/* Formulas, and single operations as formulas of one step, on any dtypes and strides. */
#include "cuda/access.cuh"
#include "elementwise/cuda/interpreter.cuh"
#include "elementwise/cuda/kernels.h"

namespace {

/* What moves this many bytes in one access. */
template <size_t bytes>
using word_of = std::conditional_t<
    bytes >= 16, uint4,
    std::conditional_t<bytes == 8, uint64_t, std::conditional_t<bytes == 4, uint32_t, uint16_t>>>;

template <class Lane> struct strand {
    static constexpr int L = KOPS_PACK_BYTES / sizeof(Lane);
    static constexpr int packs = KOPS_STRAND_PACKS(vec_type<Lane>), N = packs * L;
    const kops_strand_arguments &p;
    int64_t index;
    int count = 0; /* of its elements that exist */

    __device__ strand(const kops_strand_arguments &p, int64_t index) : p(p), index(index) {
        const int64_t row = int64_t(kops_divide(uint64_t(index), p.strands));
        const int64_t left = p.row - (index - row * int64_t(p.strands.value)) * p.packed;
        count = N;
        while (p.column[count - 1] >= left) count--;
    }

    __device__ __forceinline__ char *first(int i) const {
        return p.x[i].data + kops_locate<1>(p.space, &p.x[i], index, 1).offset[0];
    }

    __device__ __forceinline__ bool by_packs(int i) const {
        return p.packed > 1 && count == N && p.step[i];
    }

    /* Only a condition can be floating and too wide for the lanes, and only its truth matters. */
    template <class T> KOPS_DEVICE Lane widen(T x) {
        if constexpr (std::is_floating_point_v<kops_lane<T>> &&
                      (std::is_integral_v<Lane> || sizeof(T) > sizeof(Lane)))
            return Lane(kops_cast<kops_lane<T>>(x) != 0);
        else
            return kops_cast<Lane>(x);
    }

    __device__ __forceinline__ void load(int i, Lane (&values)[N]) const {
        if (!p.x[i].data) {
            KOPS_UNROLL
            for (int j = 0; j < N; j++) values[j] = kops_value_as<Lane>(p.x[i].value);
            return;
        }
        const char *from = first(i);
        kops_with_dtype(p.x[i].dtype, [&](auto zero) {
            using T = decltype(zero);
            T raw[N];
            if (sizeof(T) <= sizeof(Lane) && by_packs(i)) {
                if constexpr (sizeof(T) <= sizeof(Lane)) {
                    using word = word_of<sizeof(T) * L>;
                    word words[packs];
                    KOPS_UNROLL
                    for (int k = 0; k < packs; k++)
                        words[k] =
                            *reinterpret_cast<const word *>(from + p.column[k * L] * sizeof(T));
                    KOPS_UNROLL
                    for (int k = 0; k < packs; k++)
                        memcpy(static_cast<void *>(raw + k * L), &words[k], sizeof(word));
                }
            } else {
                KOPS_UNROLL
                for (int j = 0; j < N; j++)
                    raw[j] = j < count
                                 ? *reinterpret_cast<const T *>(from + p.column[j] * p.step[i])
                                 : zero;
            }
            KOPS_UNROLL
            for (int j = 0; j < N; j++) values[j] = widen(raw[j]);
        });
    }

    __device__ __forceinline__ void store(const Lane (&values)[N]) const {
        char *to = first(0);
        kops_with_dtype(p.x[0].dtype, [&](auto zero) {
            using T = decltype(zero);
            T raw[N];
            KOPS_UNROLL
            for (int j = 0; j < N; j++) raw[j] = kops_cast<T>(values[j]);
            if constexpr (sizeof(T) <= sizeof(Lane)) {
                if (by_packs(0)) {
                    KOPS_UNROLL
                    for (int k = 0; k < packs; k++) {
                        word_of<sizeof(T) * L> word;
                        memcpy(&word, raw + k * L, sizeof word);
                        *reinterpret_cast<decltype(word) *>(to + p.column[k * L] * sizeof(T)) =
                            word;
                    }
                    return;
                }
            }
            KOPS_UNROLL
            for (int j = 0; j < N; j++)
                if (j < count) *reinterpret_cast<T *>(to + p.column[j] * p.step[0]) = raw[j];
        });
    }
};

template <class Lane> KOPS_KERNEL map_strands(KOPS_ARGUMENTS(kops_strand_arguments) p) {
    constexpr int N = strand<Lane>::N;
    for (int64_t index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; index < p.space.count;
         index += int64_t(gridDim.x) * blockDim.x) {
        const strand<Lane> own(p, index);
        const auto load = [&](int input, Lane(&values)[N]) { own.load(1 + input, values); };
        Lane values[N] = {};
        if constexpr (vec_type<Lane> == KOPS_I32)
            kops_take_step(p.program.steps[0], values, load);
        else
            kops_interpret(p.program, values, load);
        own.store(values);
    }
}

} // namespace

kops_kernel *kops_strand_kernel(kops_dtype lanes) {
    if (lanes == KOPS_I32) return kops_kernel_of<map_strands<int32_t>>();
    return kops_with_work(lanes,
                          [](auto zero) { return kops_kernel_of<map_strands<decltype(zero)>>(); });
}
