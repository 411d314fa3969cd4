/* The calls that take no tensors. */
#include "tests/fuzz/malformed.h"

#include <string.h>

static void try_settings(void) {
    kops_context *ctx = NULL;
    require_status("kops_context_create", kops_context_create(NULL), true);
    require(kops_context_create(&ctx) == KOPS_OK, "there is no context");
    const int threads = next_int(), math = next_int(), index = next_int();
    char name[8] = {0};
    for (int i = 0; i < LENGTH(name) - 1; i++) name[i] = (char)next_below(256);
    const char *isa = kops_get_isa(ctx);

    require_status("kops_set_threads", kops_set_threads(ctx, threads), threads < 0);
    require_status("kops_set_math", kops_set_math(ctx, (kops_math)math),
                   math < 0 || math > KOPS_MATH_BF16);
    const kops_status status = kops_set_isa(ctx, next_below(2) ? name : kops_isa_name(index));
    require_status("kops_set_isa", status, false);
    require(status == KOPS_OK || strcmp(isa, kops_get_isa(ctx)) == 0, "a refusal changed the path");
    require(kops_get_threads(ctx) > 0 && (unsigned)kops_get_math(ctx) <= KOPS_MATH_BF16,
            "a bad setting was kept");
    require(kops_dtype_size((kops_dtype)index) <= sizeof(double), "a dtype has no sane size");
    kops_context_destroy(ctx);
}

static void try_alloc(void) {
    kops_tensor wanted = {.data = &wanted, .dtype = KOPS_F32, .ndim = 3, .shape = {2, 3, 4}},
                x = {0};
    for (int left = next_below(4); left > 0; left--) spoil_tensor(&wanted);
    wanted.data = &wanted;
    memset(wanted.stride, 0, sizeof wanted.stride);
    const bool no_shape = next_below(16) == 15 && wanted.ndim > 0, no_out = next_below(16) == 15;
    const kops_status status = kops_alloc(NULL, no_out ? NULL : &x, wanted.dtype, wanted.ndim,
                                          no_shape ? NULL : wanted.shape, wanted.device);
    require_status("kops_alloc", status, no_out || no_shape || is_malformed(&wanted, false));
    require(status == KOPS_OK ? !is_malformed(&x, true) : !x.data,
            "the tensor does not go with the status");
    kops_free(&x);
}

/* Totals come from files and other ranks, so their words may be anything. */
static void try_totals(void) {
    kops_exact totals[2] = {0};
    for (int left = next_below(8); left > 0; left--) {
        kops_exact *total = &totals[next_below(2)];
        const int word = next_below(KOPS_EXACT_WORDS);
        total->words[word] = next_number();
    }
    kops_exact_value(totals);
    kops_exact_merge(totals, totals + next_below(2));
    const double none = kops_exact_value(NULL);
    require(none != none, "NULL has a value");
    require_message("kops_exact_value");
}

static void try_blas(void) {
    enum {
        LAYOUT,
        TRANS_A,
        TRANS_B,
        M,
        N,
        K,
        LDA,
        LDB,
        LDC,
        NUMBERS,
        SIDE = 16,
        AREA = SIDE * SIDE
    };
    int n[NUMBERS] = {KOPS_ROW_MAJOR + next_below(2), KOPS_NO_TRANS, KOPS_TRANS, 2, 3, 4, 4, 4, 4};
    for (int left = next_below(4); left > 0; left--) {
        const int which = next_below(NUMBERS);
        n[which] = next_int();
    }
    bool bad = n[LAYOUT] != KOPS_ROW_MAJOR && n[LAYOUT] != KOPS_COL_MAJOR, fits = true;
    for (int i = TRANS_A; i <= TRANS_B; i++) bad |= n[i] < KOPS_NO_TRANS || n[i] > KOPS_CONJ_TRANS;
    for (int i = M; i <= LDC; i++) bad |= n[i] < (i >= LDA), fits &= n[i] <= SIDE;
    if (!bad && !fits && n[M] && n[N]) return;

    static const double factor[AREA], zeros[AREA];
    double c[AREA] = {0};
    const void *a = next_below(16) == 15 ? NULL : factor, *b = next_below(16) == 15 ? NULL : factor;
    void *out = next_below(16) == 15 ? NULL : c;
    const double alpha = next_real(), beta = next_real();
    const bool single = next_below(2);
    const kops_status status =
        single ? kops_sgemm(n[LAYOUT], n[TRANS_A], n[TRANS_B], n[M], n[N], n[K], (float)alpha, a,
                            n[LDA], b, n[LDB], (float)beta, out, n[LDC])
               : kops_dgemm(n[LAYOUT], n[TRANS_A], n[TRANS_B], n[M], n[N], n[K], alpha, a, n[LDA],
                            b, n[LDB], beta, out, n[LDC]);
    require_status(single ? "kops_sgemm" : "kops_dgemm", status, bad);
    require(status == KOPS_OK || memcmp((void *)c, (const void *)zeros, sizeof c) == 0,
            "a refused call changed c");
}

void try_another_call(void) {
    static void (*const calls[])(void) = {try_settings, try_alloc, try_totals, try_blas};
    calls[next_below(LENGTH(calls))]();
}
