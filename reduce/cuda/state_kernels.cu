/* Every reduction of an array or a formula. The operation is chosen at run time, once for each tree
 * of terms, so that few kernels carry the loads and the interpreter. */
#include "elementwise/cuda/interpreter.cuh"
#include "reduce/cuda/states.cuh"

namespace {

/* Calls f with the first state of an operation. */
template <class Work, class F> KOPS_DEVICE void with_state(kops_reduce_op op, F f) {
    if (op <= KOPS_REDUCE_NORM_INF) return f(kops_extreme_state<Work>{});
    if (kops_gives_index(op)) return f(kops_index_state<Work>{});
    if (op <= KOPS_REDUCE_COUNT) return f(kops_count_state{});
    if (op == KOPS_REDUCE_PROD) return f(kops_product_state<Work>{});
    if (op <= KOPS_REDUCE_MEAN) return f(kops_sum_state<Work>{});
    if constexpr (std::is_floating_point_v<Work>) {
        if (op == KOPS_REDUCE_NORM2) return f(kops_norm_state<Work>{});
        if (op == KOPS_REDUCE_LOGSUMEXP || op == KOPS_REDUCE_SOFTMAX)
            return f(kops_exponential_state<Work>{});
        if constexpr (std::is_same_v<Work, float>) f(kops_moment_state{});
    }
}

/* Whichever state the operation has, as words that stay in registers. */
template <class Work> struct any_state {
    static constexpr bool is_small = false;
    uint64_t words[KOPS_STATE_BYTES / 8 - 1];
    kops_reduce_op op;

    template <class State> __device__ State as(State state) const {
        memcpy(static_cast<void *>(&state), words, sizeof state);
        return state;
    }

    template <class State> __device__ void keep(const State &state) {
        static_assert(sizeof state <= sizeof words);
        memcpy(words, &state, sizeof state);
    }

    KOPS_DEVICE any_state start(const kops_reduce_layout &l) {
        any_state any = {{}, l.op};
        with_state<Work>(l.op, [&](auto first) { any.keep(first); });
        return any;
    }

    template <class Terms> __device__ void add(const kops_reduce_layout &l, const Terms &t) {
        with_state<Work>(l.op, [&](auto kind) {
            auto state = as(kind);
            state.add(l, t);
            keep(state);
        });
    }

    /* Passing values keeps the caller's in registers. */
    static __device__ __noinline__ any_state merged(any_state a, any_state b) {
        with_state<Work>(a.op, [&](auto kind) {
            auto state = a.as(kind);
            state.merge(b.as(kind));
            a.keep(state);
        });
        return a;
    }

    __device__ void merge(const any_state &other) {
        *this = merged(*this, other);
    }

    template <class Put> __device__ void finish(const kops_reduce_layout &l, Put put) const {
        with_state<Work>(l.op, [&](auto kind) { as(kind).finish(l, put); });
    }
};

template <class Work> struct formula {
    using arguments = kops_formula_arguments;
    using work = Work;
    static constexpr int depth = KOPS_REDUCE_DEPTH, outputs = 1;
    int64_t pack;

    __device__ formula(const arguments &, int64_t pack) : pack(pack) {
    }

    __device__ void load(const arguments &p, const kops_gpu_operand &x, int64_t index, int step,
                         work (&values)[depth]) const {
        const kops_site<1> start = kops_locate<1>(p.layout.kept, &x, pack, 1);
        kops_site<1> sites[depth];
        KOPS_UNROLL
        for (int d = 0; d < depth; d++)
            sites[d] = kops_locate(p.layout.reduced, &x, index + int64_t(d) * step, 1, start);
        kops_mixed_access<work>::load(x, 0, sites, values);
    }

    __device__ void add_to(any_state<work> (&states)[1], const arguments &p, int64_t index,
                           int step) const {
        kops_held_terms<work, 1> terms = {{}, {}, index, step};
        kops_interpret(p.program, terms.value, [&](int input, work(&values)[depth]) {
            load(p, p.x[input], index, step, values);
        });
        KOPS_UNROLL
        for (int d = 0; d < depth; d++) {
            terms.filled[d] = index + int64_t(d) * step < p.layout.reduced.count;
            if (!terms.filled[d]) terms.value[d] = 0;
        }
        states->add(p.layout, terms);
    }
};

template <class Source> kops_kernel *kernel_for() {
    return kops_kernel_of<kops_reduce_terms<Source, any_state<typename Source::work>>>();
}

} // namespace

kops_kernel *kops_state_kernel(kops_access access, kops_dtype dtype) {
    if (access == KOPS_ACCESS_MIXED)
        return kops_with_work(dtype, [](auto zero) {
            return kernel_for<kops_array_source<kops_mixed_access<decltype(zero)>, 1, false>>();
        });
    return kops_with_floating(dtype, [](auto zero) {
        return kernel_for<kops_array_source<kops_typed_access<decltype(zero), true>, 1, false>>();
    });
}

kops_kernel *kops_formula_state_kernel(kops_dtype work) {
    return kops_with_work(work, [](auto zero) { return kernel_for<formula<decltype(zero)>>(); });
}

kops_kernel *kops_state_merge_kernel(kops_dtype work) {
    return kops_with_work(work, [](auto zero) {
        return kops_kernel_of<kops_merge_states<any_state<decltype(zero)>>>();
    });
}
