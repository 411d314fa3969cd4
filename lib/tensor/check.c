/* Checks that small calls do not need inline, and the words for what checks find. */
#include "tensor/check.h"

#include "tensor/place.h"

#include <stdio.h>

static _Thread_local char view_error[KOPS_MESSAGE_SIZE / 2];

void kops_remember_view_error(void) {
    snprintf(view_error, sizeof view_error, "%.*s", (int)sizeof view_error - 1, kops_last_error());
}

static void report_dtype(const char *who, const char *name, kops_dtype dtype) {
    if (dtype == 0 && view_error[0])
        kops_set_error(who, "%s has dtype 0, as a refused view does; the latest was %s", name,
                       view_error);
    else
        kops_set_error(who, "%s has dtype %d, which is no kops_dtype", name, (int)dtype);
}

typedef struct device_name {
    char text[32];
} device_name;

static device_name name_device(int device) {
    device_name name = {"the host"};
    if (device != KOPS_HOST)
        snprintf(name.text, sizeof name.text, "CUDA device %d", device - KOPS_CUDA(0));
    return name;
}

kops_status kops_refuse_device(const kops_call *call, const char *name, const kops_tensor *x) {
    return KOPS_FAIL(call->name, KOPS_ERR_DEVICE, "%s is on %s, but the output is on %s", name,
                     name_device(x->device).text, name_device(call->device).text);
}

void kops_report_flaw(const char *who, const char *name, const kops_tensor *x, kops_flaw flaw) {
    static const char *const of_layout[] = {
        [KOPS_FLAW_EXTENT] = "an extent is negative",
        [KOPS_FLAW_SIZE] = "its size overflows",
        [KOPS_FLAW_NO_DATA] = "its data is NULL",
        [KOPS_FLAW_ALIGNMENT] = "its data is not aligned for its dtype",
        [KOPS_FLAW_REPEATS] = "a stride of 0 makes an output overlap itself"};
    switch (flaw) {
    case KOPS_FLAW_NULL: kops_set_error(who, "%s is NULL", name); break;
    case KOPS_FLAW_DTYPE: report_dtype(who, name, x->dtype); break;
    case KOPS_FLAW_DEVICE:
        kops_set_error(who, "%s has device %d, which is neither KOPS_HOST nor KOPS_CUDA(n)", name,
                       x->device);
        break;
    case KOPS_FLAW_RANK:
        kops_set_error(who, "%s has ndim %d, outside 0 to %d", name, x->ndim, KOPS_MAX_DIMS);
        break;
    default:
        kops_set_error(who, "%s is %s with shape %s and strides %s: %s", name,
                       kops_dtype_name(x->dtype), KOPS_SHAPE_OF(x),
                       kops_format_shape(x->ndim, x->stride).text, of_layout[flaw]);
    }
}

void kops_log_tensor(const char *name, const kops_tensor *x) {
    kops_log_note(" %s %s%s,", name, kops_dtype_name(x->dtype), KOPS_SHAPE_OF(x));
}

kops_footprint kops_footprint_of(const kops_tensor *x) {
    kops_footprint print = {0};
    kops_measure_axes(x, &print);
    return print;
}

bool kops_same_view(const kops_tensor *out, const kops_tensor *input) {
    if (out->data != input->data || kops_size(out->dtype) != kops_size(input->dtype)) return false;
    for (int i = out->ndim - 1, j = input->ndim - 1; i >= 0; i--, j--)
        if (out->shape[i] > 1 &&
            (j < 0 || input->shape[j] != out->shape[i] || input->stride[j] != out->stride[i]))
            return false;
    return true;
}

bool kops_broadcasts(const kops_tensor *x, int ndim, const int64_t *shape) {
    if (x->ndim > ndim) return false;
    for (int i = 0; i < x->ndim; i++)
        if (x->shape[i] != 1 && x->shape[i] != shape[ndim - x->ndim + i]) return false;
    return true;
}

kops_status kops_check_broadcast(const kops_call *call, const char *name, const kops_tensor *x,
                                 const char *target_name, const kops_tensor *target) {
    if (kops_broadcasts(x, target->ndim, target->shape)) return KOPS_OK;
    return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                     "%s has shape %s, which does not broadcast to %s's %s", name, KOPS_SHAPE_OF(x),
                     target_name, KOPS_SHAPE_OF(target));
}

kops_status kops_check_axes(const kops_call *call, kops_axes axes, int ndim, unsigned *mask) {
    *mask = (1u << ndim) - 1;
    if (axes == KOPS_ALL_AXES) return KOPS_OK;
    if (axes >> 32 != 1)
        return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT,
                         "axes is %lld, which is not a set; write KOPS_AXIS(i)", (long long)axes);
    *mask = 0;
    for (uint32_t rest = (uint32_t)axes; rest; rest &= rest - 1) {
        const int bit = __builtin_ctz(rest), named = bit < 16 ? bit : bit - 32;
        const int axis = named < 0 ? named + ndim : named;
        if (axis < 0 || axis >= ndim)
            return KOPS_FAIL(call->name, KOPS_ERR_SHAPE,
                             "axes names axis %d, but the input has %d axes", named, ndim);
        if (*mask >> axis & 1)
            return KOPS_FAIL(call->name, KOPS_ERR_SHAPE, "axes names axis %d twice, also as %d",
                             axis, named);
        *mask |= 1u << axis;
    }
    return KOPS_OK;
}

kops_status kops_check_reserved(const kops_call *call, const int64_t *reserved, int count) {
    for (int i = 0; i < count; i++)
        if (reserved[i])
            return KOPS_FAIL(call->name, KOPS_ERR_ARGUMENT, "options.reserved[%d] is not zero", i);
    return KOPS_OK;
}
