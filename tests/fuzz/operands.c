/* Draws operands. */
#include "tests/fuzz/operands.h"

int64_t draw_size(void) {
    return one_in(2000) ? 300000 : one_in(150) ? 60000 : one_in(12) ? 6000 : one_in(3) ? 800 : 150;
}

shape draw_shape(int64_t elements) {
    if (one_in(100)) return RANK_0;
    shape s = random_shape(one_in(10) ? KOPS_MAX_DIMS : one_in(2) ? 5 : 2, elements);
    if (s.ndim > 4 && one_in(2)) /* otherwise most of so many axes have one element */
        for (int i = 0; i < s.ndim; elements /= s.extent[i++])
            s.extent[i] = random_in(1, MIN(elements, 3));
    if (one_in(40)) s.extent[random_in(0, s.ndim - 1)] = 0;
    return s;
}

shape draw_part_of(shape s) {
    return one_in(8) ? RANK_0 : one_in(3) ? random_part_of(s) : s;
}

kops_dtype draw_floating(void) {
    return (kops_dtype)random_in(one_in(2) ? KOPS_F16 : KOPS_F32, KOPS_F64);
}

kops_dtype draw_integer(void) {
    return (kops_dtype)random_in(KOPS_BOOL, KOPS_I64);
}

style draw_style(void) {
    style s = {.dtype = one_in(2) ? draw_floating() : random_dtype()};
    s.layout = one_in(2) ? DENSE : random_output_layout();
    s.mixed_dtypes = one_in(2);
    s.mixed_layouts = one_in(2);
    return s;
}

kops_dtype dtype_in(style s) {
    return s.mixed_dtypes && !one_in(3) ? random_dtype() : s.dtype;
}

/* ---- Places ---------------------------------------------------------------------------------- */

/* The bytes from x's lowest element to its highest. */
typedef struct span {
    int64_t below, size;
} span;

static span span_of(const kops_tensor *x) {
    span s = {0, size_of(x) ? dtype_bytes(x->dtype) : 0};
    for (int i = 0; i < x->ndim && s.size; i++) {
        const int64_t reach = (x->shape[i] - 1) * x->stride[i] * dtype_bytes(x->dtype);
        s.size += llabs(reach);
        s.below += MAX(-reach, 0);
    }
    return s;
}

/* It starts at a guard page. */
static char *new_memory(int64_t bytes) {
    return block_at(array(KOPS_U8, SHAPE(bytes), OFFSET).data)->memory;
}

static void move_to(kops_tensor *x, char *lowest) {
    const span s = span_of(x);
    x->data = (char *)memcpy(lowest, (char *)x->data - s.below, (size_t)s.size) + s.below;
}

static kops_tensor place(kops_dtype dtype, shape s, layout l) {
    enum { WIDEST_VECTOR = 64 };
    kops_tensor x = array(dtype, s, l);
    if (!size_of(&x) && one_in(2)) x.data = NULL;
    if (!x.data || !one_in(4)) return x;
    const int64_t size = dtype_bytes(dtype);
    const int64_t offset = one_in(2) ? 0 : size * random_in(0, WIDEST_VECTOR / size);
    move_to(&x, new_memory(offset + span_of(&x).size) + offset);
    return x;
}

kops_tensor draw_output(style s, kops_dtype dtype, shape extents) {
    return place(dtype, extents, s.mixed_layouts ? random_output_layout() : s.layout);
}

static bool can_be_the_same_view(const kops_tensor *out, const kops_tensor *x) {
    if (x->ndim != out->ndim || dtype_bytes(x->dtype) != dtype_bytes(out->dtype)) return false;
    for (int i = 0; i < x->ndim; i++)
        if (x->shape[i] != out->shape[i] || !x->stride[i]) return false;
    /* An output may not overlap itself, so each axis has to step past all the finer ones. */
    for (int i = 0; i < x->ndim; i++) {
        int64_t reach = 0;
        for (int j = 0; j < x->ndim; j++)
            if (j != i && x->shape[j] > 1 && llabs(x->stride[j]) <= llabs(x->stride[i]))
                reach += (x->shape[j] - 1) * llabs(x->stride[j]);
        if (x->shape[i] > 1 && llabs(x->stride[i]) <= reach) return false;
    }
    return true;
}

/* x's lowest byte goes `lead` bytes after out's, rounded down to suit both dtypes. */
static void move_together(kops_tensor *out, kops_tensor *x, int64_t lead) {
    lead -= lead % MAX(dtype_bytes(x->dtype), dtype_bytes(out->dtype));
    const int64_t of_out = MAX(-lead, 0), of_x = MAX(lead, 0);
    char *memory = new_memory(MAX(of_out + span_of(out).size, of_x + span_of(x).size));
    move_to(out, memory + of_out);
    move_to(x, memory + of_x);
}

void maybe_overlap(kops_tensor *out, kops_tensor *inputs, int count) {
    kops_tensor *x = &inputs[random_in(0, count - 1)];
    if (!one_in(4) || !x->data || !out->data) return;
    if (one_in(60)) {
        move_together(out, x, -(1 << 20) - random_in(8, 256));
    } else if (can_be_the_same_view(out, x) && !one_in(3)) {
        out->data = x->data;
        memcpy(out->stride, x->stride, sizeof x->stride);
    } else {
        move_together(out, x, one_in(3) ? 0 : random_in(-span_of(out).size, span_of(out).size));
    }
}

/* ---- Values ---------------------------------------------------------------------------------- */

static void rescale(const kops_tensor *x, real centre, real radius) {
    for (int64_t i = 0, count = size_of(x); i < count; i++)
        set(x, i, centre + radius * random_real(-1, 1));
}

/* One special value shows more than many, which hide each other. */
static void sprinkle(const kops_tensor *x) {
    const real specials[] = {
        0, -0.0, INFINITY, -INFINITY, NAN, least_of(x->dtype), most_of(x->dtype)};
    const int64_t count = size_of(x);
    const real favourite = PICK(specials);
    for (int64_t left = one_in(2) ? 1 : random_in(1, count + 1); count && left > 0; left--)
        set(x, one_in(4) ? count - 1 : random_in(0, count - 1),
            one_in(8) ? PICK(specials) : favourite);
}

/* As in a sliding window, an axis takes the smaller stride of another. */
static void slide(kops_tensor *x) {
    int64_t *a = &x->stride[random_in(0, x->ndim - 1)], *b = &x->stride[random_in(0, x->ndim - 1)];
    if (*a > 0 && *b > 0) *a = *b = MIN(*a, *b);
}

kops_tensor draw_input(style s, kops_dtype dtype, shape extents) {
    kops_tensor x = place(dtype, extents, s.mixed_layouts ? random_layout() : s.layout);
    const real least = is_floating(dtype) ? tiniest_of(dtype) : 1, most = most_of(dtype) / 2;
    const real size = one_in(4)   ? least * 64
                      : one_in(3) ? most
                                  : ldexpl(1, (int)random_in(ilogbl(least), ilogbl(most + 1)));
    switch (random_in(0, 9)) {
    case 0: rescale(&x, 0, size); break;
    case 1: rescale(&x, size, one_in(3) ? 0 : ldexpl(size, (int)random_in(-30, -3))); break;
    case 2:
    case 3: randomize(&x, WILD); break;
    case 4:
    case 5: randomize(&x, SMALL); break;
    default: randomize(&x, ORDINARY);
    }
    if (one_in(5)) sprinkle(&x);
    if (s.mixed_layouts && x.ndim > 1 && one_in(5)) slide(&x);
    return x;
}

void confine(const kops_tensor *x, real least, real most) {
    for (int64_t i = 0, count = size_of(x); i < count; i++) {
        const real value = get(x, i), size = fabsl(value);
        if (!isfinite(size) || size == 0 || (size >= least && size <= most)) continue;
        set(x, i,
            copysignl(size < least ? least * random_real(2, 4) : most / random_real(2, 4), value));
    }
}

void make_finite(const kops_tensor *x) {
    for (int64_t i = 0, count = size_of(x); i < count; i++)
        if (!isfinite(get(x, i))) set(x, i, 1);
}
