/* Operands for random calls: their sizes, dtypes, places in memory and values. */
#ifndef TESTS_FUZZ_OPERANDS_H
#define TESTS_FUZZ_OPERANDS_H

#include "tests/support/support.h"

/* Most are small, since the oracles are slow. A few are large enough for several tiles. */
int64_t draw_size(void);
/* Of any rank, and now and then with no elements. */
shape draw_shape(int64_t elements);
/* Often s itself. */
shape draw_part_of(shape s);

/* What the operands of one call have in common, since uniform calls have kernels of their own. */
typedef struct style {
    kops_dtype dtype;
    layout layout;
    bool mixed_dtypes, mixed_layouts;
} style;

style draw_style(void);
kops_dtype draw_floating(void);
kops_dtype draw_integer(void);
kops_dtype dtype_in(style s);

/* At any alignment. An input has ordinary, tied, huge, tiny or special values. */
kops_tensor draw_output(style s, kops_dtype dtype, shape extents);
kops_tensor draw_input(style s, kops_dtype dtype, shape extents);

/* Brings each finite value but 0 to a magnitude from least to most, for calls whose bounds hold
 * only while nothing overflows or underflows. */
void confine(const kops_tensor *x, real least, real most);
void make_finite(const kops_tensor *x);

/* Now and then moves out onto one of the inputs, as the same view or anyhow, or to where its stores
 * chase that input's loads. The input may move too, but keeps its values. It may be absent. */
void maybe_overlap(kops_tensor *out, kops_tensor *inputs, int count);

#endif
