/* Running totals whose error does not grow with length, and their joining across a block.
 *
 * Terms first meet in a tree of at most 32, in the compute type, which spares GPUs with slow f64
 * most of their f64 work. With a product's rounding and the last, that is seven of the eight that 4
 * epsilon allow. f64 trees are shallower, to leave room for a mean's division. */
#ifndef KOPS_REDUCE_CUDA_TOTAL_CUH
#define KOPS_REDUCE_CUDA_TOTAL_CUH

#include "cuda/element.cuh"

/* Adds term(0) to term(count - 1) in pairs. */
template <int count, int first = 0, class F> KOPS_DEVICE auto kops_tree(F term) {
    if constexpr (count == 1)
        return term(first);
    else
        return kops_plus(kops_tree<count / 2, first>(term),
                         kops_tree<count - count / 2, first + count / 2>(term));
}

/* A sum and its rounding errors, which Knuth's two-sum finds with no branch. */
struct kops_compensated {
    double high, low;

    __device__ void add(double x) {
        const double sum = high + x, part = sum - high;
        low += (high - (sum - part)) + (x - part);
        high = sum;
    }

    __device__ void merge(const kops_compensated &other) {
        low += other.low;
        add(other.high);
    }

    /* Once a total is infinite its low part is NaN, and must be left out. */
    __device__ double value() const {
        return isfinite(high) ? high + low : high;
    }
};

/* Starts as {}. add<count>(term) takes a tree of terms of the compute type. */
template <class Work> struct kops_total;

template <> struct kops_total<int64_t> {
    int64_t sum;

    template <int count, class F> __device__ void add(F term) {
        sum = kops_plus(sum, kops_tree<count>(term));
    }

    __device__ void merge(const kops_total &other) {
        sum = kops_plus(sum, other.sum);
    }

    __device__ int64_t over(double) const {
        return sum;
    }
};

template <> struct kops_total<float> {
    double sum;

    /* A tree that overflows may belong to a mean that does not. */
    template <int count, class F> __device__ void add(F term) {
        const float tree = kops_tree<count>(term);
        if (isfinite(tree))
            sum += tree;
        else
            sum += 0x1p5 * double(kops_tree<count>([&](int i) { return term(i) * 0x1p-5F; }));
    }

    __device__ void merge(const kops_total &other) {
        sum += other.sum;
    }

    __device__ double over(double divisor) const {
        return divisor == 1 ? sum : sum / divisor;
    }
};

/* Trees large enough to overflow a total are shrunk, and kept apart. */
template <> struct kops_total<double> {
    static constexpr double too_large = 0x1p900, shrink = 0x1p-64;
    kops_compensated plain, shrunk;

    template <int count, class F> __device__ void add(F term) {
        const double tree = kops_tree<count>(term);
        if (fabs(tree) < too_large)
            plain.add(tree);
        else
            shrunk.add(kops_tree<count>([&](int i) { return term(i) * shrink; }));
    }

    __device__ void merge(const kops_total &other) {
        plain.merge(other.plain);
        shrunk.merge(other.shrunk);
    }

    __device__ double over(double divisor) const {
        if (shrunk.value() == 0) return plain.value() / divisor;
        kops_compensated all = {plain.high * shrink, plain.low * shrink};
        all.merge(shrunk);
        return all.value() / divisor / shrink;
    }
};

template <class Total> KOPS_DEVICE Total kops_shuffle_down(Total total, int distance) {
    uint32_t words[sizeof total / 4];
    memcpy(words, &total, sizeof total);
    KOPS_UNROLL
    for (uint32_t &word : words) word = __shfl_down_sync(~0U, word, unsigned(distance));
    memcpy(&total, words, sizeof total);
    return total;
}

/* Merges the totals of `sharers` threads, `spacing` apart, into that of sharer 0, in a fixed order.
 * The whole block must call it. Neighbouring sharers come in powers of two. */
template <class Total>
KOPS_DEVICE Total kops_join(Total total, int sharer, int sharers, int spacing) {
    __shared__ Total slots[KOPS_MOST_THREADS];
    int reach = 1;
    while (reach < sharers) reach *= 2;
    for (reach /= 2; reach >= (spacing == 1 ? KOPS_WARP : 1); reach /= 2) {
        slots[threadIdx.x] = total;
        __syncthreads();
        if (sharer < reach && sharer + reach < sharers)
            total.merge(slots[int(threadIdx.x) + reach * spacing]);
        __syncthreads();
    }
    for (; reach; reach /= 2) total.merge(kops_shuffle_down(total, reach));
    return total;
}

#endif
