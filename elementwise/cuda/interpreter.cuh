/* Evaluates a formula within a kernel. All threads take each step together, and each has several
 * values, so that decoding costs little for each. */
#ifndef KOPS_ELEMENTWISE_CUDA_INTERPRETER_CUH
#define KOPS_ELEMENTWISE_CUDA_INTERPRETER_CUH

#include "elementwise/cuda/apply.cuh"
#include "elementwise/cuda/program.h"

template <class T, int N> KOPS_DEVICE void kops_assign(T (&to)[N], const T (&from)[N]) {
    KOPS_UNROLL
    for (int j = 0; j < N; j++) to[j] = from[j];
}

/* Registers cannot be indexed, so the first slots are named one by one. Low slots are taken first,
 * and most formulas never reach the rest, which lie in local memory. */
template <class T, int N> struct kops_slots {
    static constexpr int named = 2;
    T first[N], second[N];
    T (&rest)[KOPS_EXPR_SLOTS - named][N];

    __device__ __forceinline__ void get(int slot, T (&values)[N]) const {
        if (slot == 0)
            kops_assign(values, first);
        else if (slot == 1)
            kops_assign(values, second);
        else
            kops_assign(values, rest[slot - named]);
    }

    __device__ __forceinline__ void set(int slot, const T (&values)[N]) {
        if (slot == 0)
            kops_assign(first, values);
        else if (slot == 1)
            kops_assign(second, values);
        else
            kops_assign(rest[slot - named], values);
    }
};

/* Does one step on the accumulator. fetch(place, values) gets an operand, and is inlined once. */
template <class T, int N, class Fetch>
KOPS_DEVICE void kops_take_step(const kops_step &s, T (&acc)[N], Fetch fetch) {
    T b[N], c[N];
    kops_assign(b, acc), kops_assign(c, acc);
#pragma unroll 1
    for (int i = 0; i < s.inputs; i++) {
        if (i == s.held && !s.loads) continue;
        T values[N];
        fetch(int(s.args[i]), values);
        if (i == 0)
            kops_assign(acc, values);
        else if (i == 1)
            kops_assign(b, values);
        else
            kops_assign(c, values);
    }
    kops_apply(s.op, acc, b, c);
}

/* The formula's values at N places. load(input, values) gets an input's, and is inlined once. */
template <class Work, int N, class Load>
KOPS_DEVICE void kops_interpret(const kops_gpu_program &p, Work (&acc)[N], Load load) {
    Work rest[KOPS_EXPR_SLOTS - kops_slots<Work, N>::named][N];
    kops_slots<Work, N> slots = {{}, {}, rest};
    kops_assign(acc, slots.first);
#pragma unroll 1
    for (int at = 0; at < p.length; at++) {
        const kops_step &s = p.far_steps ? p.far_steps[at] : p.steps[at];
        kops_take_step(s, acc, [&](int place, Work(&values)[N]) {
            if (place < KOPS_MAX_INPUTS) return load(place, values);
            if (place < KOPS_FIRST_LITERAL) return slots.get(place - KOPS_FIRST_SLOT, values);
            const int i = place - KOPS_FIRST_LITERAL;
            const kops_value literal = p.far_literals ? p.far_literals[i] : p.literals[i];
            KOPS_UNROLL
            for (int j = 0; j < N; j++) values[j] = kops_value_as<Work>(literal);
        });
        if (s.keep != KOPS_NOWHERE && s.keep != KOPS_PLACE_OUT)
            slots.set(s.keep - KOPS_FIRST_SLOT, acc);
    }
}

#endif
