/* The copies of whole tensors that every family needs, on the host or the call's GPU. */
#ifndef KOPS_TILE_COPY_H
#define KOPS_TILE_COPY_H

#include "tensor/check.h"

/* kops_copy for checked tensors that do not overlap. x is on out's device, or is a scalar.
 * On the host it does without scratch if there is none, so a call that delivers several outputs
 * with it cannot fail between them. */
kops_status kops_copy_within(kops_call *call, const kops_tensor *out, const kops_tensor *x);

/* The same for an `out` that repeats elements just where x does. */
kops_status kops_copy_distinct(kops_call *call, const kops_tensor *out, const kops_tensor *x);

/* x with another dtype and no gaps. It keeps its order of axes, its broadcast axes and its data. */
kops_tensor kops_compact_like(const kops_tensor *x, kops_dtype dtype, int64_t *bytes);

/* Such a tensor in scratch on x's device. */
kops_status kops_scratch_like(kops_call *call, kops_tensor *out, const kops_tensor *x,
                              kops_dtype dtype);

/* Replaces x by a copy in scratch, so that writing an output cannot change it. */
kops_status kops_detach(kops_call *call, kops_tensor *x);

#endif
