/* Views between kops and DLPack, through which NumPy, PyTorch and CuPy lend their arrays. Nothing
 * is copied, and the memory stays its owner's. Only this header needs DLPack's, 0.6 or later; to
 * use a framework's copy of that, include it first. */
#ifndef KOPS_DLPACK_H
#define KOPS_DLPACK_H

#include "kops.h"
#include "kops/dltensor.h"

#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#if defined(DLPACK_MAJOR_VERSION) && DLPACK_MAJOR_VERSION > 1
#error "kops knows DLPack's layout only up to version 1"
#endif

/* A view like any other: a dtype, device or rank that kops lacks gives one with dtype 0. Pinned
 * memory counts as the host's, and managed memory as its GPU's. */
static inline kops_tensor kops_from_dlpack(const DLTensor *x) {
    return kops_from_dltensor(x);
}

/* out's shape and strides point into x, which has to outlive it. */
static inline kops_status kops_to_dlpack(DLTensor *out, const kops_tensor *x) {
    return kops_to_dltensor(out, x);
}

#endif
