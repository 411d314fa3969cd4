/* How a thread finds its elements, and moves them between memory and the compute type. */
#ifndef KOPS_CUDA_ACCESS_CUH
#define KOPS_CUDA_ACCESS_CUH

#include "cuda/element.cuh"

KOPS_DEVICE uint32_t kops_divide(uint32_t n, const kops_divisor &d) {
    return (__umulhi(n, uint32_t(d.magic)) + n) >> d.shift;
}

KOPS_DEVICE uint64_t kops_divide(uint64_t n, const kops_divisor &d) {
    return (__umul64hi(n, d.magic) + n) >> d.shift;
}

/* The place of one pack in each of N operands. */
template <int N> struct kops_site {
    int64_t offset[N];
    int count; /* of its elements that exist */
};

template <class Index, int N>
KOPS_DEVICE int64_t kops_add_offsets(const kops_space &space, const kops_gpu_operand *x,
                                     Index index, kops_site<N> &site) {
    Index first = 0;
#pragma unroll 1
    for (int axis = 0; axis < space.ndim; axis++) {
        const Index outer = axis + 1 < space.ndim ? kops_divide(index, space.extent[axis]) : 0;
        const Index coordinate = index - outer * Index(space.extent[axis].value);
        KOPS_UNROLL
        for (int i = 0; i < N; i++)
            site.offset[i] += int64_t(coordinate) * x[i].stride[space.first + axis];
        if (axis == 0) first = coordinate;
        index = outer;
    }
    return int64_t(first);
}

/* Moves on from a site by an index into a space whose packs have `lanes` elements. */
template <int N>
KOPS_DEVICE kops_site<N> kops_locate(const kops_space &space, const kops_gpu_operand *x,
                                     int64_t index, int lanes, kops_site<N> site = {}) {
    site.count = 0;
    if (index >= space.count) return site;
    int64_t first = index;
    if (space.ndim == 1) {
        KOPS_UNROLL
        for (int i = 0; i < N; i++) site.offset[i] += index * x[i].stride[space.first];
    } else if (space.wide) {
        first = kops_add_offsets(space, x, uint64_t(index), site);
    } else {
        first = kops_add_offsets(space, x, uint32_t(index), site);
    }
    site.count = lanes == 1 ? 1 : int(kops_min(space.row - first * lanes, lanes));
    return site;
}

KOPS_RARE int64_t kops_offset_across_axes(const kops_space &space, const kops_gpu_operand &x,
                                          int64_t index) {
    return kops_locate<1>(space, &x, index, 1).offset[0];
}

/* One operand's offset, in little code. */
KOPS_DEVICE int64_t kops_offset_in(const kops_space &space, const kops_gpu_operand &x,
                                   int64_t index) {
    return space.ndim == 1 ? index * x.stride[space.first]
                           : kops_offset_across_axes(space, x, index);
}

/* A way of access has a compute type `work`, and `lanes` elements in a pack. It loads operand i at
 * D sites together, so that all are in flight before the first is used, and `get` then reads an
 * element of what it holds. Elements that do not exist have no certain value. */

/* For arrays of type T, in packs of one element or of KOPS_PACK_BYTES. */
template <class T, bool packs> struct kops_typed_access {
    using work = kops_lane<T>;
    static constexpr kops_access kind = packs ? KOPS_ACCESS_PACKS : KOPS_ACCESS_ELEMENTS;
    static constexpr int lanes = packs ? KOPS_PACK_BYTES / sizeof(T) : 1;

    /* A pack stays in whole words until it is used: taking it apart would wait for its load. A
     * uniform value fills the pack, unless it may need more bits than T has. */
    static constexpr bool fills = packs && std::is_same_v<T, work>;
    struct held {
        uint4 bits;
        work uniform;
    };

    template <class F> KOPS_DEVICE uint4 pack_of(F element) {
        T at[lanes];
        KOPS_UNROLL
        for (int j = 0; j < lanes; j++) at[j] = element(j);
        uint4 bits = {};
        memcpy(&bits, at, sizeof at);
        return bits;
    }

    KOPS_DEVICE held all_of(work value) {
        if constexpr (fills)
            return {pack_of([=](int) { return value; }), value};
        else
            return {{}, value};
    }

    template <int D, int N>
    KOPS_DEVICE void load(const kops_gpu_operand &x, int i, const kops_site<N> (&sites)[D],
                          held (&values)[D]) {
        KOPS_UNROLL
        for (int d = 0; d < D; d++) {
            held &v = values[d] = all_of(kops_value_as<work>(x.value));
            const int count = sites[d].count;
            if (!x.data || !count) continue;
            const T *p = reinterpret_cast<const T *>(x.data + sites[d].offset[i]);
            if (!packs || x.uniform)
                v = all_of(kops_cast<work>(*p));
            else if (count == lanes)
                v.bits = *reinterpret_cast<const uint4 *>(p);
            else
                v.bits = pack_of([=](int j) { return j < lanes - 1 && j < count ? p[j] : T{}; });
        }
    }

    KOPS_DEVICE work get(const kops_gpu_operand &x, const held &v, int j) {
        if (!packs || (!fills && x.uniform)) return v.uniform;
        T at[lanes];
        memcpy(static_cast<void *>(at), &v.bits, sizeof at);
        return kops_cast<work>(at[j]);
    }

    /* Element j at site d gets value(d, j). */
    template <int D, int N, class F>
    KOPS_DEVICE void store(const kops_gpu_operand &x, int i, const kops_site<N> (&sites)[D],
                           F value) {
        KOPS_UNROLL
        for (int d = 0; d < D; d++) {
            if (!sites[d].count) continue;
            T at[lanes], *p = reinterpret_cast<T *>(x.data + sites[d].offset[i]);
            KOPS_UNROLL
            for (int j = 0; j < lanes; j++) at[j] = kops_cast<T>(value(d, j));
            if (packs && sites[d].count == lanes) {
                uint4 bits;
                memcpy(&bits, at, sizeof at);
                *reinterpret_cast<uint4 *>(p) = bits;
            } else {
                KOPS_UNROLL
                for (int j = 0; j < lanes - packs; j++)
                    if (j < sites[d].count) p[j] = at[j];
            }
        }
    }
};

/* For arrays of any dtypes. One switch serves all D sites. */
template <class Work> struct kops_mixed_access {
    using work = Work;
    using held = Work;
    static constexpr kops_access kind = KOPS_ACCESS_MIXED;
    static constexpr int lanes = 1;

    template <int D, int N>
    KOPS_DEVICE void load(const kops_gpu_operand &x, int i, const kops_site<N> (&sites)[D],
                          held (&values)[D]) {
        KOPS_UNROLL
        for (int d = 0; d < D; d++) values[d] = kops_value_as<work>(x.value);
        if (!x.data) return;
        kops_with_dtype(x.dtype, [&](auto zero) {
            using T = decltype(zero);
            /* Integer work has no floating inputs, and f32 work none of f64. */
            if constexpr (std::is_floating_point_v<kops_lane<T>> &&
                          (std::is_integral_v<work> || sizeof(T) > sizeof(work))) {
                return;
            } else {
                T raw[D];
                KOPS_UNROLL
                for (int d = 0; d < D; d++)
                    raw[d] = sites[d].count
                                 ? *reinterpret_cast<const T *>(x.data + sites[d].offset[i])
                                 : zero;
                KOPS_UNROLL
                for (int d = 0; d < D; d++) values[d] = kops_cast<work>(raw[d]);
            }
        });
    }

    KOPS_DEVICE work get(const kops_gpu_operand &, held v, int) {
        return v;
    }

    template <int D, int N, class F>
    KOPS_DEVICE void store(const kops_gpu_operand &x, int i, const kops_site<N> (&sites)[D],
                           F value) {
        work results[D];
        KOPS_UNROLL
        for (int d = 0; d < D; d++) results[d] = value(d, 0);
        kops_with_dtype(x.dtype, [&](auto zero) {
            using T = decltype(zero);
            KOPS_UNROLL
            for (int d = 0; d < D; d++)
                if (sites[d].count)
                    *reinterpret_cast<T *>(x.data + sites[d].offset[i]) = kops_cast<T>(results[d]);
        });
    }
};

#endif
