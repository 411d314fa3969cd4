/* Dtypes as users see them. */
#include "tensor/dtype.h"

size_t kops_dtype_size(kops_dtype dtype) {
    return kops_is_dtype(dtype) ? (size_t)kops_size(dtype) : 0;
}

const char *kops_dtype_name(kops_dtype dtype) {
    static const char *const names[KOPS_DTYPE_END] = {"?",   "bool", "u8",  "i8",   "u16", "i16",
                                                      "i32", "i64",  "f16", "bf16", "f32", "f64"};
    return names[kops_is_dtype(dtype) ? dtype : 0];
}
