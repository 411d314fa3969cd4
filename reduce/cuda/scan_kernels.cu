/* The passes of a scan. Each thread goes through one segment in order. */
#include "reduce/cuda/scan_kernels.h"

#include "cuda/access.cuh"
#include "reduce/scan_state.h"

namespace {

enum { X, OUT, TOTALS, POSITION, OPERANDS };

template <kops_scan_op op, class Work> struct scan {
    static constexpr kops_dtype work = vec_type<Work>;
    using part =
        std::conditional_t<(op == KOPS_SCAN_SUM || op == KOPS_SCAN_PROD) && work == KOPS_F32,
                           double, Work>;

    KOPS_DEVICE vec_state load(const char *p, int64_t plane) {
        vec_state s = {vec_of(*reinterpret_cast<const part *>(p)), vec_zero()};
        if (kops_state_parts(op, work) > 1)
            s.b = vec_of(*reinterpret_cast<const part *>(p + plane));
        return s;
    }

    KOPS_DEVICE void store(char *p, int64_t plane, vec_state s) {
        *reinterpret_cast<part *>(p) = vec_value<part>(s.a);
        if (kops_state_parts(op, work) > 1)
            *reinterpret_cast<part *>(p + plane) = vec_value<part>(s.b);
    }

    KOPS_DEVICE vec_state begin(const kops_scan_arguments &p, const kops_site<OPERANDS> &site) {
        if (!site.count || !p.x[OUT].data || !p.x[TOTALS].data) return vec_state_empty(op, work);
        return load(p.x[TOTALS].data + site.offset[TOTALS], p.plane[TOTALS]);
    }

    KOPS_DEVICE void end(const kops_scan_arguments &p, const kops_site<OPERANDS> &site,
                         vec_state s) {
        if (site.count && !p.x[OUT].data)
            store(p.x[TOTALS].data + site.offset[TOTALS], p.plane[TOTALS], s);
    }
};

KOPS_DEVICE int64_t steps_of(const kops_scan_arguments &p, const kops_site<OPERANDS> &site) {
    return site.count ? kops_min(p.segment, p.length - site.offset[POSITION]) : 0;
}

/* Where the next steps of a warp's segments are, and their values. A thread moves `depth` of them
 * at once: its own, or if the array lies along the segments, whichever make the warp's accesses
 * adjacent. */
template <class Work> struct warp_tile {
    static constexpr int depth = 64 / sizeof(Work);
    int64_t offset[2][KOPS_WARP];
    int steps[KOPS_WARP];
    Work value[KOPS_WARP][depth + 1]; /* an odd length spreads the threads over the banks */

    struct place {
        int segment, step;
    };

    KOPS_DEVICE place place_of(bool along, int d) {
        const int lane = int(threadIdx.x % KOPS_WARP);
        if (!along) return {lane, d};
        return {d * (KOPS_WARP / depth) + lane / depth, lane % depth};
    }

    __device__ __forceinline__ void find(const kops_scan_arguments &p, int array,
                                         kops_site<1> (&sites)[depth]) const {
        KOPS_UNROLL
        for (int d = 0; d < depth; d++) {
            const place at = place_of(p.along[array], d);
            sites[d] = {{offset[array][at.segment] + at.step * p.step[array]},
                        at.step < steps[at.segment]};
        }
    }

    __device__ __forceinline__ void load(const kops_scan_arguments &p) {
        kops_site<1> sites[depth];
        Work loaded[depth];
        find(p, X, sites);
        kops_mixed_access<Work>::load(p.x[X], 0, sites, loaded);
        KOPS_UNROLL
        for (int d = 0; d < depth; d++) {
            const place at = place_of(p.along[X], d);
            value[at.segment][at.step] = loaded[d];
        }
    }

    __device__ __forceinline__ void store(const kops_scan_arguments &p) const {
#pragma unroll 1
        for (int d = 0; d < depth; d++) {
            const place at = place_of(p.along[OUT], d);
            const kops_site<1> site[1] = {
                {{offset[OUT][at.segment] + at.step * p.step[OUT]}, at.step < steps[at.segment]}};
            kops_mixed_access<Work>::store(p.x[OUT], 0, site,
                                           [&](int, int) { return value[at.segment][at.step]; });
        }
    }
};

template <kops_scan_op op, class Work>
KOPS_DEVICE vec_state run_through(vec_state s, Work *values, int steps, bool writes) {
    using part = typename scan<op, Work>::part;
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        s = vec_state_step(op, vec_type<Work>, s, vec_of(part(values[step])));
        if (writes) values[step] = Work(vec_value<part>(vec_state_value(op, vec_type<Work>, s)));
    }
    return s;
}

/* One kernel serves every operation on a compute type, since converting is most of its code. */
template <class Work, class F> KOPS_DEVICE void with_op(kops_scan_op op, F f) {
    switch (op) {
    case KOPS_SCAN_SUM: return f(std::integral_constant<kops_scan_op, KOPS_SCAN_SUM>{});
    case KOPS_SCAN_PROD: return f(std::integral_constant<kops_scan_op, KOPS_SCAN_PROD>{});
    case KOPS_SCAN_MIN: return f(std::integral_constant<kops_scan_op, KOPS_SCAN_MIN>{});
    case KOPS_SCAN_MAX: return f(std::integral_constant<kops_scan_op, KOPS_SCAN_MAX>{});
    default:
        if constexpr (std::is_floating_point_v<Work>)
            f(std::integral_constant<kops_scan_op, KOPS_SCAN_LOGSUMEXP>{});
    }
}

template <class Work> KOPS_KERNEL scan_elements(KOPS_ARGUMENTS(kops_scan_arguments) p) {
    __shared__ warp_tile<Work> tiles[KOPS_MOST_THREADS / KOPS_WARP];
    warp_tile<Work> &tile = tiles[threadIdx.x / KOPS_WARP];
    const unsigned lane = threadIdx.x % KOPS_WARP;
    const bool writes = p.x[OUT].data;
    for (int64_t first = int64_t(blockIdx.x) * blockDim.x + threadIdx.x - lane;
         first < p.space.count; first += int64_t(gridDim.x) * blockDim.x) {
        const auto site = kops_locate<OPERANDS>(p.space, p.x, first + lane, 1);
        const int64_t length = steps_of(p, site);
        vec_state s = {};
        with_op<Work>(p.op, [&](auto op) { s = scan<op.value, Work>::begin(p, site); });
        for (int64_t done = 0; done < p.segment; done += tile.depth) {
            const int steps = int(kops_clamp(length - done, 0, tile.depth));
            tile.steps[lane] = steps;
            for (int i = X; i <= OUT; i++) tile.offset[i][lane] = site.offset[i] + done * p.step[i];
            __syncwarp();
            tile.load(p);
            __syncwarp();
            with_op<Work>(p.op, [&](auto op) {
                s = run_through<op.value>(s, tile.value[lane], steps, writes);
            });
            __syncwarp();
            if (writes) tile.store(p);
            __syncwarp();
        }
        with_op<Work>(p.op, [&](auto op) { scan<op.value, Work>::end(p, site, s); });
    }
}

/* The levels above the first are small, so they only keep a few loads in flight. */
template <kops_scan_op op, class Work>
KOPS_DEVICE void scan_segment_of_states(const kops_scan_arguments &p,
                                        const kops_site<OPERANDS> &site) {
    using states = scan<op, Work>;
    constexpr int depth = 4;
    const int64_t length = steps_of(p, site);
    vec_state s = states::begin(p, site);
    for (int64_t done = 0; done < length; done += depth) {
        vec_state next[depth];
        KOPS_UNROLL
        for (int d = 0; d < depth; d++)
            next[d] = states::load(p.x[X].data + site.offset[X] +
                                       kops_min(done + d, length - 1) * p.step[X],
                                   p.plane[X]);
        KOPS_UNROLL
        for (int d = 0; d < depth; d++) {
            if (done + d >= length) break;
            if (p.x[OUT].data)
                states::store(p.x[OUT].data + site.offset[OUT] + (done + d) * p.step[OUT],
                              p.plane[OUT], s);
            s = vec_state_join(op, states::work, s, next[d]);
        }
    }
    states::end(p, site, s);
}

template <class Work> KOPS_KERNEL scan_states(KOPS_ARGUMENTS(kops_scan_arguments) p) {
    for (int64_t index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; index < p.space.count;
         index += int64_t(gridDim.x) * blockDim.x) {
        const auto site = kops_locate<OPERANDS>(p.space, p.x, index, 1);
        with_op<Work>(p.op, [&](auto op) { scan_segment_of_states<op.value, Work>(p, site); });
    }
}

} // namespace

kops_kernel *kops_scan_kernel(kops_dtype work, bool of_states) {
    return kops_with_work(work, [=](auto zero) {
        return of_states ? kops_kernel_of<scan_states<decltype(zero)>>()
                         : kops_kernel_of<scan_elements<decltype(zero)>>();
    });
}
