/* The calls behind kops_dlpack.h, for bindings that have no C compiler. Each pointer without a type
 * is to a DLTensor, whose layout is the same in every DLPack from 0.6 to 1.x. */
#ifndef KOPS_DLTENSOR_H
#define KOPS_DLTENSOR_H

#include "status.h"
#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

kops_tensor kops_from_dltensor(const void *x);
kops_status kops_to_dltensor(void *out, const kops_tensor *x);

#ifdef __cplusplus
}
#endif
#endif
