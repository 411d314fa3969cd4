/* One thread's part of a pass: how it takes terms, joins others', and becomes a result. Sums go
 * into limbs, and what those cannot hold into the thread's own wide accumulator. Nothing is atomic.
 */
#ifndef KOPS_REDUCE_CUDA_OUTCOME_CUH
#define KOPS_REDUCE_CUDA_OUTCOME_CUH

#include "cuda/access.cuh"
#include "reduce/cuda/pass_kernels.h"
#include "reduce/formulas.h"

static_assert(sizeof(vec_findings) == KOPS_FINDINGS_BYTES);

KOPS_DEVICE double kops_real(vec v) {
    return vec_value<double>(v);
}

/* The term that changes nothing. */
KOPS_DEVICE double kops_neutral_term(kops_pass pass) {
    return pass == KOPS_PASS_GREATEST ? -double(INFINITY) : double(pass == KOPS_PASS_PRODUCT);
}

KOPS_DEVICE vec_limbs kops_limbs_of(const kops_outcome &o) {
    return {{vec_of(o.limb[0]), vec_of(o.limb[1]), vec_of(o.limb[2])}};
}

/* ---- Sums ------------------------------------------------------------------------------------ */

KOPS_RARE void kops_spill(kops_wide *wide, kops_term t) {
    kops_wide_add(wide, t);
}

KOPS_DEVICE void kops_spill_terms(kops_wide *wide, kops_term a, kops_term b) {
    kops_term low, high;
    kops_multiply_terms(a, b, &low, &high);
    kops_spill(wide, low), kops_spill(wide, high);
}

KOPS_RARE void kops_spill_real(kops_wide *wide, double a, double b, bool product) {
    if (product)
        kops_spill_terms(wide, kops_real_term(a), kops_real_term(b));
    else
        kops_spill(wide, kops_real_term(a));
}

/* Moves all of a sum into a wide accumulator, which is `spare` if it has none yet. */
KOPS_DEVICE void kops_widen(kops_outcome &o, kops_wide *spare) {
    if (!o.wide) kops_wide_clear(o.wide = spare);
    KOPS_UNROLL
    for (double &limb : o.limb) {
        if (limb != 0) kops_spill_real(o.wide, limb, 0, false);
        limb = 0;
    }
}

/* Adds each a, or if `exact_products` each a * b. `limbs` says how many a plain term may reach. */
template <int limbs, int N>
KOPS_DEVICE void kops_add_terms(kops_outcome &o, kops_wide *spare, const double (&a)[N],
                                const double (&b)[N], bool exact_products) {
    vec_limbs s = kops_limbs_of(o);
    vec left = vec_zero();
    KOPS_UNROLL
    for (int i = 0; i < N; i++)
        left = vec_or(left, exact_products ? vec_limbs_add_product(&s, vec_of(a[i]), vec_of(b[i]))
                                           : vec_limbs_add(&s, vec_of(a[i]), 0, limbs));
    if (!KOPS_UNLIKELY(vec_any_left(left))) {
        KOPS_UNROLL
        for (int k = 0; k < KOPS_LIMBS; k++) o.limb[k] = kops_real(s.limb[k]);
        return;
    }
    kops_widen(o, spare);
    KOPS_UNROLL
    for (int i = 0; i < N; i++) kops_spill_real(o.wide, a[i], b[i], exact_products);
}

KOPS_RARE void kops_merge_wide(kops_wide *into, const kops_wide *from) {
    kops_wide_merge(into, from);
}

/* ---- Any pass -------------------------------------------------------------------------------- */

KOPS_DEVICE void kops_multiply_by(kops_outcome &o, double x) {
    vec exponent = vec_of(o.limb[1]);
    const vec product =
        vec_mul(KOPS_F64, vec_of(o.limb[0]), vec_split_off(vec_of(x), &exponent, true));
    o.limb[0] = kops_real(vec_split_off(product, &exponent, false));
    o.limb[1] = kops_real(exponent);
}

KOPS_DEVICE void kops_raise_to(kops_outcome &o, double x) {
    o.limb[0] = kops_real(vec_maximum(KOPS_F64, vec_of(o.limb[0]), vec_of(x)));
}

KOPS_DEVICE void kops_merge_outcome(kops_pass pass, kops_outcome &o, kops_wide *spare,
                                    const kops_outcome other) {
    if (pass == KOPS_PASS_GREATEST) return kops_raise_to(o, other.limb[0]);
    if (pass == KOPS_PASS_PRODUCT) {
        o.limb[1] += other.limb[1];
        return kops_multiply_by(o, other.limb[0]);
    }
    kops_add_terms<KOPS_LIMBS>(o, spare, other.limb, other.limb, false);
    if (!other.wide) return;
    kops_widen(o, spare);
    kops_merge_wide(o.wide, other.wide);
}

/* Merges the outcomes of `sharers` threads, `spacing` apart, into that of sharer 0: a product's in
 * order, and others in pairs. The whole block must call it. */
KOPS_DEVICE void kops_join_outcomes(kops_pass pass, kops_outcome &o, kops_wide *spare, int sharer,
                                    int sharers, int spacing) {
    __shared__ kops_outcome slots[KOPS_MOST_THREADS];
    const bool in_order = pass == KOPS_PASS_PRODUCT;
    const int thread = int(threadIdx.x);
    for (int rest = sharers; rest > 1;) {
        const int takers = in_order ? 1 : (rest + 1) / 2;
        slots[thread] = o;
        __syncthreads();
#pragma unroll 1
        for (int from = sharer + takers; sharer < takers && from < rest; from += takers)
            kops_merge_outcome(pass, o, spare, slots[thread + (from - sharer) * spacing]);
        __syncthreads();
        rest = takers;
    }
}

/* ---- Results --------------------------------------------------------------------------------- */

KOPS_RARE kops_rounded kops_round_wide(kops_wide *wide, kops_rounding how) {
    return kops_wide_round(wide, how);
}

KOPS_DEVICE kops_rounded kops_value_of_outcome(kops_pass pass, kops_outcome &o, kops_wide *spare,
                                               kops_rounding how) {
    if (pass == KOPS_PASS_GREATEST) return {o.limb[0], 1};
    if (pass == KOPS_PASS_PRODUCT)
        return {kops_real(vec_product_value(vec_of(o.limb[0]), vec_of(o.limb[1]))), 1};
    vec overflow;
    const vec value = vec_limbs_round(kops_limbs_of(o), how == KOPS_TO_ODD, &overflow);
    if (!o.wide && !vec_any(overflow)) return {kops_real(value), 1};
    kops_widen(o, spare);
    return kops_round_wide(o.wide, how);
}

KOPS_RARE void kops_store_result(const kops_pass_arguments &p, int64_t output, int result,
                                 double value) {
    const kops_gpu_operand &out = p.x[p.inputs + result];
    if (!out.data) return;
    if (kops_passes_through_f32(p.recipe.work, out.dtype)) value = double(float(value));
    const kops_site<1> site[] = {{{kops_offset_in(p.kept, out, output)}, 1}};
    kops_mixed_access<double>::store(out, 0, site, [=](int, int) { return value; });
}

KOPS_RARE void kops_deposit(const kops_pass_arguments &p, int64_t output, kops_wide *wide) {
    const kops_gpu_operand &out = p.x[p.inputs];
    char *total = out.data + kops_offset_in(p.kept, out, output);
    kops_wide_deposit(wide, reinterpret_cast<kops_exact *>(total));
}

KOPS_DEVICE vec_findings kops_first_findings(const kops_recipe &recipe) {
    return {vec_of(recipe.depth), {}};
}

/* Takes in the whole outcome of pass number `index`. After the last, it writes the results. */
KOPS_DEVICE void kops_finish_pass(const kops_pass_arguments &p, int index, int64_t output,
                                  kops_outcome &o, kops_wide *spare, vec_findings &f) {
    if (p.into_totals) {
        kops_widen(o, spare);
        return kops_deposit(p, output, o.wide);
    }
    const kops_recipe &recipe = p.recipe;
#pragma unroll 1
    for (;;) {
        const kops_pass pass = recipe.passes[index];
        const kops_rounded r = kops_value_of_outcome(pass, o, spare, recipe.rounding);
        vec_conclude(&recipe, pass, &f, vec_of(r.value), vec_of(r.root));
        if (recipe.passes[++index] != KOPS_PASS_REMAINDER) break;
        const double count[] = {-kops_real(f.count)}, mean[] = {kops_real(f.result[0])};
        kops_add_terms<KOPS_LIMBS>(o, spare, count, mean, true);
    }
    if (recipe.passes[index] != KOPS_PASS_END) return;
    KOPS_UNROLL
    for (int i = 0; i < KOPS_MOST_RESULTS; i++)
        if (i < kops_result_count(recipe.op))
            kops_store_result(p, output, i, kops_real(f.result[i]));
}

#endif
