/* Translates DLPack's descriptors. It goes by their layout, so that the library builds without
 * DLPack's header, and copies them as bytes, since the caller's type is another. */
#include "kops/dltensor.h"
#include "tensor/view.h"

#include <inttypes.h>
#include <string.h>

typedef struct descriptor {
    char *data;
    int32_t device_type, ordinal, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *stride;
    uint64_t offset;
} descriptor;

enum { ON_CPU = 1, ON_CUDA = 2, PINNED = 3, MANAGED = 13 };
enum { SIGNED = 0, UNSIGNED = 1, IEEE = 2, BFLOAT = 4, BOOLEAN = 6 };

static const uint8_t codes[KOPS_DTYPE_END] = {
    [KOPS_BOOL] = BOOLEAN, [KOPS_U8] = UNSIGNED, [KOPS_I8] = SIGNED,  [KOPS_U16] = UNSIGNED,
    [KOPS_I16] = SIGNED,   [KOPS_I32] = SIGNED,  [KOPS_I64] = SIGNED, [KOPS_F16] = IEEE,
    [KOPS_BF16] = BFLOAT,  [KOPS_F32] = IEEE,    [KOPS_F64] = IEEE};

static kops_dtype dtype_of(const descriptor *d) {
    for (kops_dtype dtype = KOPS_BOOL; dtype <= KOPS_F64; dtype++)
        if (d->code == codes[dtype] && d->bits == 8 * kops_size(dtype) && d->lanes == 1)
            return dtype;
    return 0;
}

kops_tensor kops_from_dltensor(const void *x) {
    static const char who[] = "kops_from_dlpack";
    if (!x) return KOPS_REFUSE_VIEW(who, "x is NULL");
    descriptor d;
    memcpy(&d, x, sizeof d);
    const kops_dtype dtype = dtype_of(&d);
    if (!dtype)
        return KOPS_REFUSE_VIEW(who,
                                "x has type code %d, %d bits and %d lanes, which is no kops_dtype",
                                d.code, d.bits, d.lanes);
    const bool on_gpu = d.device_type == ON_CUDA || d.device_type == MANAGED;
    if (on_gpu ? d.ordinal < 0 || d.ordinal > INT32_MAX - KOPS_CUDA(0)
               : d.device_type != ON_CPU && d.device_type != PINNED)
        return KOPS_REFUSE_VIEW(
            who, "x is on device %d of type %d, which is neither the host nor a CUDA GPU",
            d.ordinal, d.device_type);
    if (d.offset > KOPS_LARGEST_SPAN)
        return KOPS_REFUSE_VIEW(who, "x has a byte_offset of %" PRIu64 ", past any memory",
                                d.offset);

    kops_tensor view = kops_lay_out(who, dtype, d.ndim, d.shape);
    if (!view.dtype) return view;
    view.data = d.data ? d.data + d.offset : NULL;
    view.device = on_gpu ? KOPS_CUDA(d.ordinal) : KOPS_HOST;
    for (int i = 0; d.stride && i < d.ndim; i++) view.stride[i] = d.stride[i];
    return kops_checked_view(who, "x", view);
}

kops_status kops_to_dltensor(void *out, const kops_tensor *x) {
    static const char who[] = "kops_to_dlpack";
    if (!out) return KOPS_FAIL(who, KOPS_ERR_ARGUMENT, "out is NULL");
    kops_footprint print;
    const kops_flaw flaw = kops_input_flaw(x, &print);
    if (flaw) {
        kops_report_flaw(who, "x", x, flaw);
        return flaw == KOPS_FLAW_DEVICE ? KOPS_ERR_DEVICE : KOPS_ERR_ARGUMENT;
    }
    const bool on_host = x->device == KOPS_HOST;
    const descriptor d = {.data = x->data,
                          .device_type = on_host ? ON_CPU : ON_CUDA,
                          .ordinal = on_host ? 0 : x->device - KOPS_CUDA(0),
                          .ndim = x->ndim,
                          .code = codes[x->dtype],
                          .bits = (uint8_t)(8 * kops_size(x->dtype)),
                          .lanes = 1,
                          .shape = x->shape,
                          .stride = x->stride};
    memcpy(out, &d, sizeof d);
    return KOPS_OK;
}
