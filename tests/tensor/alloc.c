/* kops_alloc and kops_free. */
#include "tests/support/support.h"

#include <malloc.h>

TEST("/tensor/alloc/gives-aligned-row-major-memory-of-the-whole-size") {
    const shape shapes[] = {RANK_0, SHAPE(1), SHAPE(2, 3, 5), SHAPE(4, 0), SHAPE(1025, 513)};
    EACH_DTYPE(dtype) EACH(shape, s, shapes) {
        kops_tensor x = {0};
        SUCCEEDS(kops_alloc(NULL, &x, dtype, s->ndim, s->extent, KOPS_HOST));
        if (g_test_failed()) return;
        const kops_tensor wanted = kops_row_major(x.data, dtype, s->ndim, s->extent);
        g_assert_cmpstr(describe(&x), ==, describe(&wanted));
        g_assert_cmpuint((uintptr_t)x.data % 64, ==, 0);
        g_assert_cmpint((int64_t)malloc_usable_size(x.data), >=, size_of(&x) * dtype_bytes(dtype));
        SUCCEEDS(kops_copy(NULL, &x, KOPS_INT(1)));
        g_assert_true(!size_of(&x) || get(&x, size_of(&x) - 1) == 1);
        kops_free(&x);
    }
}

TEST("/tensor/alloc/a-freed-tensor-is-refused-and-may-be-freed-again") {
    kops_tensor x = {0};
    SUCCEEDS(kops_alloc(NULL, &x, KOPS_F32, 1, (int64_t[]){8}, KOPS_HOST));
    kops_free(&x);
    REFUSED(kops_copy(NULL, &x, KOPS_INT(1)), KOPS_ERR_ARGUMENT, "out");
    kops_free(&x);
    kops_free(NULL);
}

TEST("/tensor/alloc/a-bad-request-leaves-out-alone") {
    kops_tensor *out = array(KOPS_I64, SHAPE(sizeof *out / 8), DENSE).data;
    const int64_t two[] = {2}, negative[] = {-2}, vast[] = {(int64_t)1 << 61, 8};
    REFUSED(kops_alloc(NULL, NULL, KOPS_F32, 1, two, KOPS_HOST), KOPS_ERR_ARGUMENT, "out", "NULL");
    REFUSED(kops_alloc(NULL, out, 0, 1, two, KOPS_HOST), KOPS_ERR_ARGUMENT, "kops_alloc", "dtype");
    REFUSED(kops_alloc(NULL, out, KOPS_F32, 13, two, KOPS_HOST), KOPS_ERR_ARGUMENT, "ndim");
    REFUSED(kops_alloc(NULL, out, KOPS_F32, 1, NULL, KOPS_HOST), KOPS_ERR_ARGUMENT, "shape");
    REFUSED(kops_alloc(NULL, out, KOPS_F32, 1, negative, KOPS_HOST), KOPS_ERR_ARGUMENT, "[-2]");
    REFUSED(kops_alloc(NULL, out, KOPS_U8, 2, vast, KOPS_HOST), KOPS_ERR_ARGUMENT, "overflows");
    REFUSED(kops_alloc(NULL, out, KOPS_F64, 1, vast, KOPS_HOST), KOPS_ERR_MEMORY, "no memory");
    REFUSED(kops_alloc(NULL, out, KOPS_F32, 1, two, KOPS_CUDA(99)), KOPS_ERR_DEVICE, "CUDA");
    REFUSED(kops_alloc(NULL, out, KOPS_F32, 1, two, 1), KOPS_ERR_DEVICE, "device 1");
}
