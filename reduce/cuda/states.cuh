/* The states of all reductions, as reduce.cuh describes them. Each keeps its terms in range as it
 * goes, so that one pass is enough. */
#ifndef KOPS_REDUCE_CUDA_STATES_CUH
#define KOPS_REDUCE_CUDA_STATES_CUH

#include "reduce/cuda/reduce.cuh"
#include "reduce/states.h"

/* Whether a term exists, and is not a NaN to leave out. */
template <class Terms>
KOPS_DEVICE bool kops_counts(const kops_reduce_layout &l, const Terms &t, int i) {
    return t.has(i) && !(l.skip_nan && t.value[i] != t.value[i]);
}

template <class T> KOPS_DEVICE T kops_magnitude(T x) {
    if constexpr (std::is_integral_v<T>) return x < 0 ? kops_times(x, T(-1)) : x;
    return vec_value<T>(vec_abs(vec_type<T>, vec_of(x)));
}

/* Sums and means, of magnitudes too, or without NaN. */
template <class Work> struct kops_sum_state {
    kops_total<Work> total;
    int64_t count;

    template <class Terms> __device__ void add(const kops_reduce_layout &l, const Terms &t) {
        int counted = 0;
        KOPS_UNROLL
        for (int i = 0; i < Terms::count; i++) counted += kops_counts(l, t, i);
        count += counted;
        total.template add<Terms::count>([&](int i) {
            if (!kops_counts(l, t, i)) return Work(0);
            return l.op == KOPS_REDUCE_NORM1 ? kops_magnitude(t.value[i]) : t.value[i];
        });
    }

    __device__ void merge(const kops_sum_state &other) {
        total.merge(other.total), count += other.count;
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &l, Put put) const {
        put(0, total.over(l.op == KOPS_REDUCE_MEAN ? double(count) : 1));
    }
};

/* Any, all and the count, from the number of terms that are not 0. */
struct kops_count_state {
    int64_t nonzero, zero;

    template <class Terms> __device__ void add(const kops_reduce_layout &, const Terms &t) {
        int set = 0, all = 0;
        KOPS_UNROLL
        for (int i = 0; i < Terms::count; i++) set += t.value[i] != 0, all += t.has(i);
        nonzero += set, zero += all - set;
    }

    __device__ void merge(const kops_count_state &other) {
        nonzero += other.nonzero, zero += other.zero;
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &l, Put put) const {
        const bool truth = l.op == KOPS_REDUCE_ANY ? nonzero > 0 : zero == 0;
        put(0, l.op == KOPS_REDUCE_COUNT ? nonzero : int64_t(truth));
    }
};

template <class Work> constexpr Work kops_highest = Work(INFINITY);
template <> constexpr int64_t kops_highest<int64_t> = INT64_MAX;
template <class Work> constexpr Work kops_lowest = -kops_highest<Work> - 1;

/* The least and the greatest term. With no terms they are the wrong way round. */
template <class Work> struct kops_extreme_state {
    Work least = kops_highest<Work>, greatest = kops_lowest<Work>;

    template <class Terms> __device__ void add(const kops_reduce_layout &l, const Terms &t) {
        KOPS_UNROLL
        for (int i = 0; i < Terms::count; i++)
            if (kops_counts(l, t, i)) merge({t.value[i], t.value[i]});
    }

    __device__ void merge(const kops_extreme_state &other) {
        least = vec_value<Work>(vec_minimum(vec_type<Work>, vec_of(least), vec_of(other.least)));
        greatest =
            vec_value<Work>(vec_maximum(vec_type<Work>, vec_of(greatest), vec_of(other.greatest)));
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &l, Put put) const {
        using wide = std::conditional_t<std::is_integral_v<Work>, Work, double>;
        using unsigned_or_real = kops_arithmetic<wide>; /* in which INT64_MIN is the largest */
        wide first = l.op == KOPS_REDUCE_MAX ? greatest : least;
        if (l.op == KOPS_REDUCE_NORM_INF) {
            const wide below = kops_magnitude(least), above = kops_magnitude(greatest);
            first = unsigned_or_real(below) > unsigned_or_real(above) ? below : above;
        }
        if constexpr (std::is_floating_point_v<Work>)
            if (least > greatest) first = NAN;
        put(0, first), put(1, wide(greatest));
    }
};

/* The first greatest term, and its index. For argmin, the terms' order is reversed. */
template <class Work> struct kops_index_state {
    Work best = kops_lowest<Work>;
    int64_t position = INT64_MAX;

    KOPS_DEVICE bool beats(Work a, Work b) {
        return !(a <= b) && b == b;
    }

    KOPS_DEVICE Work key(const kops_reduce_layout &l, Work x) {
        if (l.op == KOPS_REDUCE_ARGMAX) return x;
        if constexpr (std::is_integral_v<Work>) return ~x;
        return -x;
    }

    template <class Terms> __device__ void add(const kops_reduce_layout &l, const Terms &t) {
        KOPS_UNROLL
        for (int d = 0; d < Terms::depth; d++) {
            Work top = key(l, t.value[d]);
            int lane = 0;
            KOPS_UNROLL
            for (int j = 1; j < Terms::lanes; j++) {
                const Work x = key(l, t.value[d + j * Terms::depth]);
                if (j < t.filled[d] && beats(x, top)) top = x, lane = j;
            }
            if (!t.has(d) || beats(best, top)) continue;
            const kops_site<1> site =
                kops_locate<1>(l.reduced, &l.indices, t.index + int64_t(d) * t.step, 1);
            merge({top, site.offset[0] + l.indices.stride[0] / Terms::lanes * lane});
        }
    }

    __device__ void merge(const kops_index_state &other) {
        if (beats(other.best, best) || (!beats(best, other.best) && other.position < position))
            *this = other;
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &, Put put) const {
        put(0, position);
    }
};

template <class Work> struct kops_product_state {
    vec_product product = vec_product_of_nothing();

    /* Mantissas are below 2, so the product of a few needs no splitting. */
    template <class Terms> __device__ void add(const kops_reduce_layout &, const Terms &t) {
        vec_product all = vec_product_of_nothing();
        KOPS_UNROLL
        for (int i = 0; i < Terms::count; i++) {
            const vec x = vec_of(t.has(i) ? double(t.value[i]) : 1.0);
            all.a = vec_mul(KOPS_F64, all.a, vec_split_off(x, &all.b, sizeof(Work) == 8));
        }
        merge({all});
    }

    __device__ void merge(const kops_product_state &other) {
        product = vec_merge_products(product, other.product);
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &, Put put) const {
        put(0, vec_value<double>(vec_product_value(product.a, product.b)));
    }
};

template <> struct kops_product_state<int64_t> {
    int64_t product = 1;

    template <class Terms> __device__ void add(const kops_reduce_layout &, const Terms &t) {
        KOPS_UNROLL
        for (int i = 0; i < Terms::count; i++) merge({t.has(i) ? t.value[i] : 1});
    }

    __device__ void merge(const kops_product_state &other) {
        product = kops_times(product, other.product);
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &, Put put) const {
        put(0, product);
    }
};

/* Squares in three ranges, as in Blue's method, but chosen for a whole tree. */
template <class Work> struct kops_norm_state {
    static constexpr bool wide = sizeof(Work) == 8;
    static constexpr Work ordinary = Work(wide ? 0x1p900 : 0x1p100);
    static constexpr double grow = wide ? 0x1p600 : 0x1p90, shrink = wide ? 0x1p-560 : 0x1p-70;
    kops_compensated grown, plain, shrunk;

    template <class Terms> __device__ void add(const kops_reduce_layout &, const Terms &t) {
        const auto squares = [&](Work scale) {
            return kops_tree<Terms::count>([&](int i) {
                const Work x = t.value[i] * scale;
                return x * x;
            });
        };
        const Work tree = squares(1);
        const bool tiny = tree < 1 / ordinary;
        if (!tiny && tree < ordinary) return plain.add(tree);
        const Work again = squares(Work(tiny ? grow : shrink));
        grown.add(tiny ? again : 0), shrunk.add(tiny ? 0 : again);
    }

    __device__ void merge(const kops_norm_state &other) {
        grown.merge(other.grown), plain.merge(other.plain), shrunk.merge(other.shrunk);
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &, Put put) const {
        double squares = plain.value() + grown.value() / grow / grow, unit = 1;
        if (shrunk.value() != 0)
            squares = shrunk.value() + squares * shrink * shrink, unit = 1 / shrink;
        else if (plain.value() == 0)
            squares = grown.value(), unit = 1 / grow;
        put(0, sqrt(squares) * unit);
    }
};

/* Logsumexp, and softmax's maximum and sum. */
template <class Work> struct kops_exponential_state {
    static constexpr kops_dtype work = vec_type<Work>;
    vec_exponentials e = {{}, vec_of(kops_first_reference(work)), vec_of(-double(INFINITY))};

    template <class Terms> __device__ void add(const kops_reduce_layout &, const Terms &t) {
        add(t);
    }

    template <class Terms> __device__ void add(const Terms &t) {
        const auto term = [&](int i) { return vec_of(t.has(i) ? t.value[i] : kops_lowest<Work>); };
        vec top = term(0);
        KOPS_UNROLL
        for (int i = 1; i < Terms::count; i++) top = vec_maximum(work, top, term(i));
        e = vec_raise(e, vec_of(double(vec_value<Work>(top))));
        const vec reference = vec_of(Work(vec_value<double>(e.reference)));
        const Work tree = kops_tree<Terms::count>([&](int i) {
            return vec_value<Work>(vec_exp_nonpositive(work, vec_sub(work, term(i), reference)));
        });
        e.sum = vec_two_sum(e.sum, vec_of(double(tree)));
    }

    __device__ void merge(const kops_exponential_state &other) {
        e = vec_merge_exponentials(e, other.e);
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &l, Put put) const {
        if (l.op == KOPS_REDUCE_LOGSUMEXP) return put(0, vec_value<double>(vec_logsumexp(e)));
        put(0, vec_value<double>(e.maximum)), put(1, vec_value<double>(vec_softmax_sum(e)));
    }
};

/* For f32 terms, whose deviations and squares f64 holds with bits and range to spare. */
struct kops_moment_state {
    vec_moments moments;
    double sum;

    template <class Terms> __device__ void add(const kops_reduce_layout &l, const Terms &t) {
        float first = 0;
        int count = 0;
        KOPS_UNROLL
        for (int i = Terms::count - 1; i >= 0; i--)
            if (kops_counts(l, t, i)) first = t.value[i], count++;
        const double centre = isfinite(first) ? first : 0;
        double deviations = 0, squares = 0;
        KOPS_UNROLL
        for (int i = 0; i < Terms::count; i++) {
            const double d = kops_counts(l, t, i) ? t.value[i] - centre : 0;
            deviations += d, squares = fma(d, d, squares);
        }
        merge({vec_moments_of(vec_of(double(count)), vec_of(centre), vec_of(deviations),
                              vec_of(squares)),
               fma(centre, double(count), deviations)});
    }

    __device__ void merge(const kops_moment_state &other) {
        moments = vec_merge_moments(moments, other.moments), sum += other.sum;
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &l, Put put) const {
        vec results[KOPS_MOST_RESULTS];
        vec_moment_results(l.op, moments, vec_pair_of(vec_of(sum), vec_zero()), l.ddof, 1, results);
        KOPS_UNROLL
        for (int i = 0; i < KOPS_MOST_RESULTS; i++) put(i, vec_value<double>(results[i]));
    }
};

#endif
