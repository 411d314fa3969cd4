/* Views to and from DLPack, against its own header. */
#include "config.h"
#include "tests/support/support.h"

#ifdef HAVE_DLPACK_DLPACK_H

#include <kops_dlpack.h>

enum { BOOL_CODE = 6 }; /* kDLBool, from DLPack 0.8 on */

TEST("/tensor/dlpack/every-dtype-and-layout-goes-there-and-back") {
    static const DLDataType types[] = {[KOPS_BOOL] = {BOOL_CODE, 8, 1},
                                       {kDLUInt, 8, 1},
                                       {kDLInt, 8, 1},
                                       {kDLUInt, 16, 1},
                                       {kDLInt, 16, 1},
                                       {kDLInt, 32, 1},
                                       {kDLInt, 64, 1},
                                       {kDLFloat, 16, 1},
                                       {kDLBfloat, 16, 1},
                                       {kDLFloat, 32, 1},
                                       {kDLFloat, 64, 1}};
    EACH_DTYPE(dtype) EACH_LAYOUT(l) {
        const bool on_host = one_in(2);
        const kops_tensor x =
            kops_on(array(dtype, random_shape(5, 100), l), on_host ? KOPS_HOST : KOPS_CUDA(3));
        DLTensor lent;
        SUCCEEDS(kops_to_dlpack(&lent, &x));
        g_assert_true(lent.data == x.data && !lent.byte_offset && lent.ndim == x.ndim);
        g_assert_true(lent.device.device_type == (on_host ? kDLCPU : kDLCUDA));
        g_assert_cmpint(lent.device.device_id, ==, on_host ? 0 : 3);
        g_assert_true(memcmp(&lent.dtype, &types[dtype], sizeof *types) == 0);
        const kops_tensor back = kops_from_dlpack(&lent);
        g_assert_cmpstr(describe(&back), ==, describe(&x));
        g_assert_cmpint(back.device, ==, x.device);
        release_all();
    }
}

static DLTensor matrix_in(float *values) {
    static int64_t extents[] = {2, 3};
    return (DLTensor){values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, extents, NULL, sizeof *values};
}

TEST("/tensor/dlpack/an-offset-counts-and-no-strides-mean-row-major") {
    float values[] = {100, 1, 2, 3, 4, 5, 6}, sums[2] = {0};
    DLTensor lent = matrix_in(values);
    lent.device.device_type = kDLCUDAHost;
    const kops_tensor x = kops_from_dlpack(&lent), out = kops_vector(sums, KOPS_F32, 2);
    SUCCEEDS(kops_reduce(NULL, KOPS_SUM, &out, &x, KOPS_AXIS(1)));
    g_assert_true(sums[0] == 6 && sums[1] == 15);
    lent.device = (DLDevice){kDLCUDAManaged, 2};
    g_assert_cmpint(kops_from_dlpack(&lent).device, ==, KOPS_CUDA(2));
}

static kops_status copy_from(const DLTensor *lent) {
    float values[6];
    const kops_tensor x = kops_from_dlpack(lent), out = kops_matrix(values, KOPS_F32, 2, 3);
    return kops_copy(NULL, &out, &x);
}

#define REFUSED_WITH(change, ...)                                                   \
    do {                                                                            \
        DLTensor x = matrix_in(values);                                             \
        (change);                                                                   \
        REFUSED(copy_from(&x), KOPS_ERR_ARGUMENT, "kops_from_dlpack", __VA_ARGS__); \
    } while (0)

TEST("/tensor/dlpack/refuses-what-kops-lacks") {
    float values[8] = {0};
    REFUSED_WITH(x.dtype.code = kDLComplex, "type code 5");
    REFUSED_WITH(x.dtype.code = kDLUInt, "32 bits");
    REFUSED_WITH(x.dtype.lanes = 4, "4 lanes");
    REFUSED_WITH(x.device.device_type = kDLROCM, "type 10");
    REFUSED_WITH((x.device = (DLDevice){kDLCUDA, -256}), "device -256");
    REFUSED_WITH(x.ndim = 13, "13");
    REFUSED_WITH(x.shape = NULL, "shape", "NULL");
    REFUSED_WITH(x.data = NULL, "NULL");
    REFUSED_WITH(x.byte_offset = 2, "aligned");
    REFUSED_WITH(x.byte_offset = UINT64_MAX - 3, "byte_offset");
    REFUSED(copy_from(NULL), KOPS_ERR_ARGUMENT, "NULL");
    DLTensor out;
    REFUSED(kops_to_dlpack(&out, NULL), KOPS_ERR_ARGUMENT, "x", "NULL");
    REFUSED(kops_to_dlpack(NULL, KOPS_INT(1)), KOPS_ERR_ARGUMENT, "out", "NULL");
}

#else

TEST("/tensor/dlpack/has-its-header") {
    g_test_skip("needs DLPack's header (Debian: libdlpack-dev)");
}

#endif
