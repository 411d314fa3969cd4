/* Exact sums and reproducible reductions over any axes. The pass is chosen at run time, so that few
 * kernels carry the interpreter. */
#include "elementwise/cuda/interpreter.cuh"
#include "reduce/cuda/outcome.cuh"

namespace {

/* The terms that a thread takes next: from `index`, `step` apart, and before `end`. */
struct stretch {
    int64_t index, end;
    int step;

    __device__ int64_t at(int d) const {
        return index + int64_t(d) * step;
    }

    __device__ bool has(int d) const {
        return at(d) < end;
    }
};

template <class Work, int depth>
KOPS_DEVICE void load(const kops_pass_arguments &p, const kops_gpu_operand &x, int64_t output,
                      const stretch &s, Work (&values)[depth]) {
    const int64_t start = kops_offset_in(p.kept, x, output);
    kops_site<1> sites[depth];
    KOPS_UNROLL
    for (int d = 0; d < depth; d++)
        sites[d] = {{start + kops_offset_in(p.reduced, x, s.has(d) ? s.at(d) : 0)}, s.has(d)};
    kops_mixed_access<Work>::load(x, 0, sites, values);
}

/* A source's fetch gives terms, and says whether each has a second factor. */
template <class Work> struct arrays {
    using work = Work;
    static constexpr int depth = 8;

    KOPS_DEVICE bool fetch(const kops_pass_arguments &p, int64_t output, const stretch &s,
                           work (&a)[depth], work (&b)[depth]) {
        load(p, p.x[0], output, s, a);
        if (p.inputs == 2) load(p, p.x[1], output, s, b);
        return p.inputs == 2;
    }
};

template <class Work> struct formula {
    using work = Work;
    static constexpr int depth = 4;

    KOPS_DEVICE bool fetch(const kops_pass_arguments &p, int64_t output, const stretch &s,
                           work (&a)[depth], work (&)[depth]) {
        kops_interpret(p.program, a, [&](int input, work(&values)[depth]) {
            load(p, p.x[input], output, s, values);
        });
        return false;
    }
};

KOPS_RARE kops_term term_at(const kops_pass_arguments &p, int input, int64_t output, stretch s) {
    if (input == p.inputs) return kops_whole_term(1);
    int64_t whole[1];
    double real[1];
    if (p.x[input].dtype == KOPS_I64)
        return load(p, p.x[input], output, s, whole), kops_whole_term(whole[0]);
    return load(p, p.x[input], output, s, real), kops_real_term(real[0]);
}

/* No f64 holds every int64, so totals take those straight into a wide accumulator. */
KOPS_DEVICE bool has_whole_numbers(const kops_pass_arguments &p) {
    return p.into_totals && (p.x[0].dtype == KOPS_I64 || p.x[p.inputs - 1].dtype == KOPS_I64);
}

template <class Work>
KOPS_DEVICE double term_of(const kops_recipe &recipe, kops_pass pass, const vec_findings &f,
                           Work x) {
    constexpr kops_dtype work = vec_type<Work>;
    if (!kops_pass_maps_terms(pass)) return x;
    if (pass == KOPS_PASS_DEVIATIONS)
        return kops_real(
            vec_deviation_term(work, recipe.skip_nan, vec_of(double(x)), f.result[0], f.result[1]));
    const vec greatest = vec_of(Work(kops_real(f.result[0])));
    return vec_value<Work>(vec_pass_term(pass, work, vec_of(x), greatest, recipe.coarse));
}

template <class Source>
KOPS_DEVICE void take(const kops_pass_arguments &p, kops_pass pass, int64_t output,
                      const stretch &s, const vec_findings &f, kops_outcome &o, kops_wide *spare) {
    using work = typename Source::work;
    constexpr int depth = Source::depth;
    constexpr bool narrow = sizeof(work) < sizeof(double);
    work x[depth], y[depth] = {};
    const bool two = Source::fetch(p, output, s, x, y);
    const bool squares = pass == KOPS_PASS_SQUARES || (pass == KOPS_PASS_DEVIATIONS && !narrow);

    double a[depth], b[depth];
    KOPS_UNROLL
    for (int d = 0; d < depth; d++) {
        a[d] = s.has(d) ? term_of(p.recipe, pass, f, x[d]) : kops_neutral_term(pass);
        b[d] = two && s.has(d) ? double(y[d]) : a[d];
        if (narrow && (two || squares)) a[d] *= b[d]; /* which is exact */
    }
    if (pass != KOPS_PASS_GREATEST && pass != KOPS_PASS_PRODUCT)
        return kops_add_terms < narrow ? 2
                                       : KOPS_LIMBS > (o, spare, a, b, !narrow && (two || squares));
    KOPS_UNROLL
    for (int d = 0; d < depth; d++) {
        if (pass == KOPS_PASS_PRODUCT)
            kops_multiply_by(o, a[d]);
        else
            kops_raise_to(o, a[d]);
    }
}

template <class Source>
KOPS_DEVICE kops_outcome sweep(const kops_pass_arguments &p, kops_pass pass, int64_t output,
                               stretch s, const vec_findings &f, kops_wide *spare) {
    kops_outcome o = {{kops_neutral_term(pass)}, nullptr};
    if (std::is_same_v<Source, arrays<double>> && has_whole_numbers(p)) {
#pragma unroll 1
        for (; s.has(0); s.index = s.at(1)) {
            kops_widen(o, spare);
            kops_spill_terms(o.wide, term_at(p, 0, output, s), term_at(p, 1, output, s));
        }
    }
#pragma unroll 1
    for (; s.has(0); s.index = s.at(Source::depth)) take<Source>(p, pass, output, s, f, o, spare);
    return o;
}

/* Gives the findings of each output's first thread to the others. The whole block must call it. */
KOPS_DEVICE void share(vec_findings &f, int slot, int sharer) {
    __shared__ vec_findings slots[KOPS_MOST_THREADS];
    if (sharer == 0) slots[slot] = f;
    __syncthreads();
    f = slots[slot];
    __syncthreads();
}

KOPS_DEVICE vec_findings findings_so_far(const kops_pass_arguments &p, int64_t output) {
    return p.pass ? static_cast<vec_findings *>(p.findings)[output] : kops_first_findings(p.recipe);
}

template <class Source> KOPS_KERNEL run_passes(KOPS_ARGUMENTS(kops_pass_arguments) p) {
    const int thread = int(threadIdx.x);
    const int slot = p.by_rows ? thread / p.sharers : thread % p.width;
    const int sharer = p.by_rows ? thread % p.sharers : thread / p.width;
    const bool chunked = p.chunks > 1;

    for (int64_t item = blockIdx.x; item < p.groups * p.chunks; item += gridDim.x) {
        const int64_t chunk = chunked ? item / p.groups : 0, begin = chunk * p.chunk_length;
        const int64_t output = (item - chunk * p.groups) * p.width + slot;
        const bool active = output < p.kept.count && sharer < p.sharers;
        const stretch terms = {begin + sharer,
                               active ? kops_min(begin + p.chunk_length, p.reduced.count) : 0,
                               p.sharers};
        /* A partial's wide accumulator has to last until the next launch. */
        kops_wide *spare =
            p.wides ? p.wides + (chunked ? item : blockIdx.x) * blockDim.x + thread : nullptr;
        vec_findings f = findings_so_far(p, active ? output : 0);

        for (int index = p.pass; p.recipe.passes[index] != KOPS_PASS_END; index++) {
            const kops_pass pass = p.recipe.passes[index];
            if (pass == KOPS_PASS_REMAINDER) continue;
            if (index > p.pass && p.sharers > 1) share(f, slot, sharer);
            kops_outcome o = sweep<Source>(p, pass, output, terms, f, spare);
            kops_join_outcomes(pass, o, spare, sharer, p.sharers, p.by_rows ? 1 : p.width);
            const bool leads = active && sharer == 0;
            if (leads && chunked) p.partials[output * p.chunks + chunk] = o;
            if (chunked) break;
            if (leads) kops_finish_pass(p, index, output, o, spare, f);
        }
    }
}

/* A warp takes each output, or for a product, whose chunks go in order, a thread. */
KOPS_KERNEL merge_chunks(KOPS_ARGUMENTS(kops_pass_arguments) p) {
    const kops_pass pass = p.recipe.passes[p.pass];
    const int thread = int(threadIdx.x), sharers = pass == KOPS_PASS_PRODUCT ? 1 : KOPS_WARP;
    const int sharer = thread % sharers, width = int(blockDim.x) / sharers;
    kops_wide *spare = p.wides ? p.wides + int64_t(blockIdx.x) * blockDim.x + thread : nullptr;
    for (int64_t first = int64_t(blockIdx.x) * width; first < p.kept.count;
         first += int64_t(gridDim.x) * width) {
        const int64_t output = first + thread / sharers;
        const bool active = output < p.kept.count;
        kops_outcome o = {{kops_neutral_term(pass)}, nullptr};
#pragma unroll 1
        for (int64_t chunk = sharer; active && chunk < p.chunks; chunk += sharers)
            kops_merge_outcome(pass, o, spare, p.partials[output * p.chunks + chunk]);
        kops_join_outcomes(pass, o, spare, sharer, sharers, 1);
        if (!active || sharer) continue;
        vec_findings f = findings_so_far(p, output);
        kops_finish_pass(p, p.pass, output, o, spare, f);
        static_cast<vec_findings *>(p.findings)[output] = f;
    }
}

template <class Work> kops_kernel *pick(bool has_formula) {
    return has_formula ? kops_kernel_of<run_passes<formula<Work>>>()
                       : kops_kernel_of<run_passes<arrays<Work>>>();
}

} // namespace

kops_kernel *kops_pass_kernel(kops_dtype work, bool formula) {
    return work == KOPS_F32 ? pick<float>(formula) : pick<double>(formula);
}

kops_kernel *kops_pass_merge_kernel(void) {
    return kops_kernel_of<merge_chunks>();
}
