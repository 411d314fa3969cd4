/* Applies an operation, which a warp's threads agree on, to values in registers. */
#ifndef KOPS_ELEMENTWISE_CUDA_APPLY_CUH
#define KOPS_ELEMENTWISE_CUDA_APPLY_CUH

#include "cuda/element.cuh"
#include "elementwise/lanewise.h"

#define KOPS_DEFINE_OPERATOR(name, function, inputs, row_cost, row_traits)                     \
    struct kops_do_##name {                                                                    \
        static constexpr unsigned arity = (inputs), cost = (row_cost), traits = (row_traits);  \
        template <class T> KOPS_DEVICE T on(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { \
            return vec_value<T>(lane_value(                                                    \
                vec_type<T>, traits,                                                           \
                KOPS_CALL(function, inputs, vec_type<T>, vec_of(a), vec_of(b), vec_of(c))));   \
        }                                                                                      \
    };
KOPS_EACH_OPERATION(KOPS_DEFINE_OPERATOR)

/* One copy of a long function serves all of a thread's values. */
template <class Op, class T> static __device__ __noinline__ T kops_call_operator(T a, T b, T c) {
    return Op::on(a, b, c);
}

template <class Op, unsigned most_inputs, class T, int N>
KOPS_DEVICE void kops_apply_operator(T (&a)[N], const T (&b)[N], const T (&c)[N]) {
    if constexpr (!KOPS_WORKS_IN(vec_type<T>, Op::traits) || Op::arity > most_inputs) {
        return;
    } else if constexpr (Op::cost == 0) {
        KOPS_UNROLL
        for (int j = 0; j < N; j++) a[j] = Op::on(a[j], b[j], c[j]);
    } else if constexpr (vec_type<T> != KOPS_I32) {
        KOPS_UNROLL
        for (int j = 0; j < N; j++) a[j] = kops_call_operator<Op>(a[j], b[j], c[j]);
    }
}

/* Sets a to op(a, b, c), of which op may take fewer. T is a compute type that op has a meaning in,
 * or int32_t where kops_narrowest_lanes allows. A test gives 1 or 0. Operations of more inputs are
 * left out of the code. */
template <unsigned most_inputs = 3, class T, int N>
KOPS_DEVICE void kops_apply(int op, T (&a)[N], const T (&b)[N], const T (&c)[N]) {
#define KOPS_OPERATOR_CASE(name, ...) \
    case KOPS_DO_##name: return kops_apply_operator<kops_do_##name, most_inputs>(a, b, c);
    switch (op) { KOPS_EACH_OPERATION(KOPS_OPERATOR_CASE) }
}

#endif
