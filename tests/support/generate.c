/* Random shapes, layouts and values. */
#include "tests/support/array.h"

#include <math.h>
#include <string.h>

shape random_shape(int rank, int64_t elements) {
    static const int64_t edges[] = {1,  2,  3,  4,  5,  7,  8,  9,  15,
                                    16, 17, 31, 32, 33, 63, 64, 65, 129};
    shape s = {.ndim = (int)random_in(1, rank)};
    for (int i = 0; i < s.ndim; i++) {
        const int64_t wanted = one_in(4) ? random_in(1, elements) : PICK(edges);
        const int64_t extent = wanted <= elements ? wanted : random_in(1, elements);
        const int64_t other = random_in(0, i); /* or the first axes would take all the room */
        s.extent[i] = s.extent[other];
        s.extent[other] = extent;
        elements /= extent;
    }
    return s;
}

shape random_part_of(shape s) {
    shape part = {.ndim = one_in(3) ? (int)random_in(0, s.ndim) : s.ndim};
    for (int i = 0; i < part.ndim; i++)
        part.extent[i] = one_in(3) ? 1 : s.extent[s.ndim - part.ndim + i];
    return part;
}

layout random_layout(void) {
    return one_in(4) ? DENSE : (layout)random_in(DENSE, BROADCAST);
}

layout random_output_layout(void) {
    return one_in(4) ? DENSE : (layout)random_in(DENSE, BROADCAST - 1);
}

kops_dtype random_dtype(void) {
    return (kops_dtype)random_in(KOPS_BOOL, KOPS_F64);
}

static real awkward_value(void) {
    static const real specials[] = {0, 1, 0.5, 1.5, 2.5, INFINITY, NAN};
    static const real nudges[] = {0, 0, -1, 1, -0.5, 0.5};
    const kops_dtype other = random_dtype();
    const real sign = one_in(2) ? -1 : 1;
    switch (random_in(0, 3)) {
    case 0: return sign * PICK(specials);
    case 1: return (one_in(2) ? least_of(other) : most_of(other)) + PICK(nudges);
    case 2: return sign * random_in(1, 6) / 2 * (is_floating(other) ? tiniest_of(other) : 1);
    default: return sign * ldexp(random_real(1, 2), (int)random_in(-30, 65));
    }
}

static void draw(kops_dtype dtype, values kind, void *element) {
    const uint64_t bits = random_bits();
    if (dtype == KOPS_BOOL) /* true is any byte but 0 */
        *(uint8_t *)element = bits >> 63 ? (uint8_t)bits : 0;
    else if (kind == SMALL)
        store(dtype, element, random_in(least_of(dtype) < 0 ? -8 : 0, 8));
    else if (kind == ORDINARY && is_floating(dtype))
        store(dtype, element, random_real(-4, 4));
    else if (kind == WILD && !one_in(3))
        store(dtype, element, awkward_value());
    else
        memcpy(element, &bits, (size_t)dtype_bytes(dtype));
}

void randomize(const kops_tensor *x, values kind) {
    for (int64_t i = 0, count = size_of(x); i < count; i++) draw(x->dtype, kind, element(x, i));
}

kops_tensor random_array(kops_dtype dtype, shape s, layout l, values kind) {
    const kops_tensor x = array(dtype, s, l);
    randomize(&x, kind);
    return x;
}
