/* A call of layer, RMS or group norm or of a softmax, and its oracle. */
#ifndef TESTS_NORMALIZE_LAYER_H
#define TESTS_NORMALIZE_LAYER_H

#include "tests/normalize/normalization.h"

typedef enum layer_kind {
    LAYER_NORM,
    RMS_NORM,
    SOFTMAX,
    LOG_SOFTMAX,
    MASKED_SOFTMAX,
    GROUP_NORM
} layer_kind;

/* Those that take axes. */
#define EACH_KIND(k) for (layer_kind k = LAYER_NORM; k < GROUP_NORM; k++) /* NOLINT */

/* A tensor with dtype 0 is absent. */
typedef struct layer {
    layer_kind kind;
    kops_tensor out, sum, x;
    kops_tensor addend; /* a residual, which may go with a sum, or a mask */
    kops_tensor weight, bias;
    axis_mask axes;
    int64_t groups;
    double epsilon, scale;
    kops_math math;
    bool small_caches;
} layer;

static inline bool is_softmax(layer_kind kind) {
    return kind >= SOFTMAX && kind <= MASKED_SOFTMAX;
}

/* With a dense output of x's dtype, an epsilon of 1e-5, a scale of 1, and nothing else. */
layer layer_of(layer_kind kind, kops_tensor x, axis_mask axes);

/* Gives a norm its weight and bias, and a masked softmax a scale and a mask, of a shape. */
void equip(layer *l, kops_dtype dtype, shape s);

kops_status call_layer(kops_context *ctx, const layer *l);

/* What each element of out, and then of the sum, may hold, by the header's bound. */
const range *layer_oracle(const layer *l);

void run_layer(const layer *l, const range *expected);
void check_layer(layer l); /* against the oracle */

#endif
