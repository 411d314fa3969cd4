/* The parts of making views that allocation and DLPack share. */
#ifndef KOPS_TENSOR_VIEW_H
#define KOPS_TENSOR_VIEW_H

#include "tensor/check.h"

/* A tensor with dtype 0, whose cause is the latest error. */
kops_tensor kops_refused_view(void);
#define KOPS_REFUSE_VIEW(who, ...) (kops_set_error(who, __VA_ARGS__), kops_refused_view())

/* The view if it is sound, or else a refused one, whose message calls it `name`. */
kops_tensor kops_checked_view(const char *who, const char *name, kops_tensor view);

/* A row-major tensor with no data yet. Unless the request is sound, its dtype is 0 and the error
 * names `who`. */
kops_tensor kops_lay_out(const char *who, kops_dtype dtype, int ndim, const int64_t *shape);

/* kops_alloc, inside another call, which is on the host or on that device. */
kops_status kops_allocate(kops_call *call, kops_tensor *out, kops_dtype dtype, int ndim,
                          const int64_t *shape, int device);

#endif
