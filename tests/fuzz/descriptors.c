/* Spoils descriptors, and tells which the header rules out, with no code from the library. */
#include "tests/fuzz/malformed.h"

static int bytes_in(kops_dtype dtype) {
    static const int bytes[] = {[KOPS_BOOL] = 1, [KOPS_U8] = 1,  [KOPS_I8] = 1,  [KOPS_U16] = 2,
                                [KOPS_I16] = 2,  [KOPS_I32] = 4, [KOPS_I64] = 8, [KOPS_F16] = 2,
                                [KOPS_BF16] = 2, [KOPS_F32] = 4, [KOPS_F64] = 8};
    return (unsigned)dtype < LENGTH(bytes) ? bytes[dtype] : 0;
}

void spoil_tensor(kops_tensor *x) {
    const int axis = next_below(next_below(4) == 3 ? KOPS_MAX_DIMS : 3);
    switch (next_below(9)) {
    case 0: x->dtype = (kops_dtype)next_int(); break;
    case 1: x->ndim = next_int(); break;
    case 2: x->device = next_int(); break;
    case 3: x->data = NULL; break;
    case 4: /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may leave its array */
        x->data = (void *)((uintptr_t)x->data + (uintptr_t)next_number());
        break;
    case 5: x->shape[axis] = next_number(); break;
    case 6: x->shape[axis] = next_number(), x->stride[axis] = 0; break;
    default: x->stride[axis] = next_number();
    }
}

/* Stays past int64 once it is there, and never overflows itself. */
static __int128 capped(__int128 n) {
    const __int128 cap = (__int128)INT64_MAX + 1;
    return n > cap ? cap : n < -cap ? -cap : n;
}

reach reach_of(const kops_tensor *x) {
    const int size = bytes_in(x->dtype);
    reach r = {(uintptr_t)x->data, (__int128)(uintptr_t)x->data + size, 1};
    for (int i = 0; i < x->ndim; i++) {
        const __int128 far = capped((__int128)(x->shape[i] - 1) * x->stride[i]) * size;
        *(far < 0 ? &r.begin : &r.end) += far;
        r.elements = capped(r.elements * x->shape[i]);
    }
    return r.elements ? r : (reach){0};
}

bool is_malformed(const kops_tensor *x, bool is_output) {
    if (!bytes_in(x->dtype) || x->ndim < 0 || x->ndim > KOPS_MAX_DIMS) return true;
    if (x->device != KOPS_HOST && x->device < KOPS_CUDA(0)) return true;
    bool repeats = false;
    for (int i = 0; i < x->ndim; i++) {
        if (x->shape[i] < 0) return true;
        repeats |= x->shape[i] > 1 && x->stride[i] == 0;
    }
    const reach r = reach_of(x);
    if (!r.elements) return false;
    return r.elements > INT64_MAX || r.end - r.begin > INT64_MAX || !x->data ||
           (uintptr_t)x->data % (unsigned)bytes_in(x->dtype) || (is_output && repeats);
}
