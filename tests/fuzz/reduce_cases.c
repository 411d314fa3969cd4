/* Random reductions and scans. */
#include "tests/fuzz/cases.h"
#include "tests/fuzz/operands.h"
#include "tests/reduce/scan.h"
#include "tests/reduce/statistics.h"

static bool needs_an_element(kops_reduction op) {
    return (op >= KOPS_MIN && op <= KOPS_ARGMAX) || op == KOPS_NANMIN || op == KOPS_NANMAX;
}

static bool is_sum(kops_reduction op) {
    return op == KOPS_SUM || op == KOPS_NANSUM || op == KOPS_NORM1;
}

static shape draw_shape_for(kops_reduction op) {
    shape s = draw_shape(draw_size());
    for (int i = 0; i < s.ndim && needs_an_element(op); i++) s.extent[i] = MAX(s.extent[i], 1);
    return s;
}

/* So that a long product is not always 0 or infinite. */
static void bring_near_one(const kops_tensor *x) {
    for (int64_t i = 0, count = size_of(x); i < count; i++) {
        const real size =
            is_floating(x->dtype) ? exp(random_real(-0.1, 0.1)) : (double)(2 * random_in(0, 9) + 1);
        set(x, i, get(x, i) < 0 ? -size : size);
    }
}

/* The most that each of n terms may be, since a sum may overflow if their magnitudes' would. */
static real room_for(int64_t n, kops_dtype work) {
    return work == KOPS_I64 ? INFINITY : most_of(work) / 2 / (real)(n + 1);
}

static kops_dtype output_for(kops_reduction op, style st) {
    if (gives_index(op)) return one_in(2) ? KOPS_I64 : one_in(2) ? KOPS_I32 : KOPS_F32;
    return dtype_in(st);
}

void draw_reduction(kops_math math) {
    const kops_reduction op = PICK(every_reduction);
    const style st = draw_style();
    const shape s = draw_shape_for(op);
    const kops_tensor x = draw_input(st, dtype_in(st), s);
    const kops_dtype out = output_for(op, st);
    reduction r = reduction_of(out, op, x, random_axes(s.ndim));
    r.out = draw_output(st, out, shape_of(&r.out));
    if (op == KOPS_PROD && one_in(2)) bring_near_one(&x);
    if (is_sum(op))
        confine(&x, 0, room_for(size_of(&x), compute_type((kops_tensor[]){r.out, x}, 2, 1, false)));
    maybe_overlap(&r.out, r.inputs, 1);
    r.math = math;
    check(r);
}

void draw_fused_reduction(kops_math math) {
    /* No term has more than two factors. */
    static const char *const formulas[] = {
        "a", "a * b", "a * b - c", "(a - b) * (a - b)", "-a + 2 * c", "a * 0.1 + b * c"};
    const char *formula = one_in(2) ? PICK(formulas) : NULL;
    const kops_reduction op = formula ? PICK(every_reduction) : KOPS_SUM;
    const style st = draw_style();
    const shape s = draw_shape_for(op);
    const int count = formula ? 3 : 2, whole = (int)random_in(0, count - 1);
    kops_tensor x[4] = {{.dtype = output_for(op, st)}};
    for (int i = 0; i < count; i++) {
        const kops_dtype dtype = dtype_in(st);
        x[1 + i] = draw_input(st, dtype, i == whole ? s : draw_part_of(s));
    }
    const kops_dtype work = compute_type(x, 1 + count, 1, true);
    const real least = formula ? 0 : sqrtl(tiniest_of(work) / epsilon_of(work));
    for (int i = 1; i <= count; i++)
        confine(x + i, least, sqrtl(room_for(4 * elements_in(s), work)));
    reduction r = formula_of(x->dtype, op, formula, x + 1, count, random_axes(s.ndim));
    maybe_overlap(&r.out, r.inputs, count);
    r.math = math;
    check(r);
}

void draw_statistics(kops_math math) {
    static const double ddofs[] = {0, 0, 1, 1.5, 3, -1};
    request q = {.form = (form)random_in(MINMAX, NAN_MOMENTS), .math = math};
    q.wanted = one_in(2) ? BOTH : (int)random_in(FIRST, SECOND);
    q.ddof = PICK(ddofs);
    const style st = draw_style();
    const shape s = draw_shape_for(q.form == MINMAX ? KOPS_MIN : KOPS_MEAN);
    const axis_mask axes = random_axes(s.ndim);
    kops_tensor x = draw_input(st, dtype_in(st), s), out[2];
    for (int i = 0; i < 2; i++) out[i] = sum_of(dtype_in(st), x, axes).out;
    maybe_overlap(&out[one_in(2)], &x, 1);
    check_statistics_into(q, out, x, axes);
}

void draw_scan(kops_math math) {
    scan c = {.op = PICK(scan_ops), .math = math};
    const style st = draw_style();
    shape s = draw_shape(draw_size());
    if (!s.ndim) s = SHAPE(1);
    c.axis = (int)random_in(-s.ndim, s.ndim - 1);
    c.x = draw_input(st, dtype_in(st), s);
    c.out = draw_output(st, dtype_in(st), s);
    const kops_dtype work = compute_type((kops_tensor[]){c.out, c.x}, 2, 1, false);
    if (c.op == KOPS_SUM) confine(&c.x, 0, room_for(size_of(&c.x), work));
    if (c.op == KOPS_PROD && one_in(2)) bring_near_one(&c.x);
    maybe_overlap(&c.out, &c.x, 1);
    check_scan(c);
}
