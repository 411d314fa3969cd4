/* The parts of exact sums that go one term or one sum at a time. */
#include "reduce/cpu/exact_sums.h"

#include "reduce/cpu/sweep.h"

/* A guess that suits most data: a bound may be 2^30 times too large before it fails. */
#define FIRST_BOUND 0x1p8

static int64_t padded(int64_t count) {
    return kops_round_up(count, KOPS_SWEEP_LANES);
}

int64_t kops_sums_bytes(int64_t count) {
    return kops_round_up(padded(count) * (int64_t)(KOPS_LIMBS * sizeof(double) + sizeof(bool)) +
                             count * (int64_t)sizeof(kops_wide),
                         KOPS_CACHE_LINE);
}

void kops_sums_init(kops_sums *sums, int64_t count, char *memory) {
    for (int i = 0; i < KOPS_LIMBS; i++) sums->limb[i] = (double *)memory + i * padded(count);
    sums->spilled = (bool *)((double *)memory + KOPS_LIMBS * padded(count));
    sums->wide = (kops_wide *)(sums->spilled + padded(count));
    sums->bound = FIRST_BOUND;
}

void kops_sums_clear(kops_sums *sums, int64_t count) {
    for (int i = 0; i < KOPS_LIMBS; i++)
        memset(sums->limb[i], 0, (size_t)padded(count) * sizeof(double));
    memset(sums->spilled, 0, (size_t)padded(count));
    sums->any_spilled = false;
}

kops_wide *kops_sums_widen(kops_sums *sums, int64_t i) {
    kops_wide *wide = &sums->wide[i];
    if (!sums->spilled[i]) kops_wide_clear(wide);
    sums->spilled[i] = sums->any_spilled = true;
    for (int k = 0; k < KOPS_LIMBS; k++) {
        if (sums->limb[k][i] == 0) continue;
        kops_wide_add(wide, kops_real_term(sums->limb[k][i]));
        sums->limb[k][i] = 0;
    }
    return wide;
}

KOPS_INLINE kops_term term_at(kops_dtype type, const char *row, int64_t col) {
    if (type == KOPS_I64) return kops_whole_term(((const int64_t *)row)[col]);
    return kops_real_term(type == KOPS_F32 ? ((const float *)row)[col]
                                           : ((const double *)row)[col]);
}

void kops_sums_spill(kops_sums *sums, int64_t i, const kops_exact_tile *tile) {
    const kops_exact_tile t = *tile;
    kops_wide *wide = kops_sums_widen(sums, i);
    for (int64_t row = 0; row < t.rows && !(wide->specials & KOPS_SAW_NAN); row++)
        for (int64_t col = 0; col < t.cols; col++) {
            const kops_term a = term_at(t.a_type, kops_panel_row(t.a, row), col);
            if (t.b.data)
                kops_wide_add_product(wide, a, term_at(t.b_type, kops_panel_row(t.b, row), col));
            else
                kops_wide_add(wide, a);
        }
}

void kops_sums_merge(kops_isa isa, kops_sums *into, const kops_sums *from, int64_t first,
                     int64_t count) {
    const kops_panel limbs = {.data = (char *)(from->limb[0] + first),
                              .pitch = (char *)from->limb[1] - (char *)from->limb[0]};
    kops_exact_kernels_for(isa)->by_columns(
        into,
        &(kops_exact_tile){.a = limbs, .a_type = KOPS_F64, .rows = KOPS_LIMBS, .cols = count});
    for (int64_t i = 0; from->any_spilled && i < count; i++)
        if (from->spilled[first + i])
            kops_wide_merge(kops_sums_widen(into, i), &from->wide[first + i]);
}

void kops_sums_round(kops_isa isa, kops_sums *sums, int64_t count, kops_rounding how,
                     double *values, double *roots) {
    kops_exact_kernels_for(isa)->round(sums, count, how == KOPS_TO_ODD, values, roots);
    for (int64_t i = 0; sums->any_spilled && i < count; i++) {
        if (!sums->spilled[i]) continue;
        const kops_rounded rounded = kops_wide_round(kops_sums_widen(sums, i), how);
        values[i] = rounded.value, roots[i] = rounded.root;
    }
}
