/* Views that cannot be made give dtype 0 and a message, and both pass down a chain. */
#include "tests/support/operations.h"
#include "tests/support/support.h"

#define NO_VIEW(view, ...) \
    REFUSED((view).dtype ? KOPS_OK : KOPS_ERR_ARGUMENT, KOPS_ERR_ARGUMENT, __VA_ARGS__)
#define LIST(...) ((int64_t[]){__VA_ARGS__})

static const double data[12];

static kops_tensor three_by_four(void) {
    return kops_matrix(data, KOPS_F32, 3, 4);
}

TEST("/tensor/bad-views/of-memory-name-the-argument") {
    NO_VIEW(kops_scalar(data, 0), "kops_scalar", "dtype");
    NO_VIEW(kops_scalar(NULL, KOPS_F32), "kops_scalar", "NULL");
    NO_VIEW(kops_vector(data, KOPS_F64 + 1, 1), "kops_vector", "dtype", "12");
    NO_VIEW(kops_vector(data, KOPS_F32, -1), "[-1]", "negative");
    NO_VIEW(kops_vector((const char *)data + 2, KOPS_F32, 1), "aligned");
    NO_VIEW(kops_matrix(data, KOPS_F32, 0, -4), "kops_matrix", "[0, -4]");
    NO_VIEW(kops_row_major(data, KOPS_F32, -1, LIST(1)), "kops_row_major", "ndim", "-1");
    NO_VIEW(kops_column_major(data, KOPS_F32, 13, LIST(1)), "kops_column_major", "ndim", "13");
    NO_VIEW(kops_row_major(data, KOPS_F32, 1, NULL), "shape", "NULL");
    NO_VIEW(kops_strided(data, KOPS_F32, 1, LIST(1), NULL), "kops_strided", "stride", "NULL");
}

TEST("/tensor/bad-views/of-views-name-the-argument") {
    const kops_tensor x = three_by_four();
    NO_VIEW(kops_on(x, 1), "kops_on", "device", "1");
    NO_VIEW(kops_on(x, KOPS_CUDA(-1)), "kops_on", "device");
    NO_VIEW(kops_transpose(x, 2, 0), "kops_transpose", "axis 2");
    NO_VIEW(kops_transpose(x, 0, -3), "kops_transpose", "axis -3");
    NO_VIEW(kops_permute(x, NULL), "kops_permute", "order", "NULL");
    NO_VIEW(kops_permute(x, (int[]){1, -1}), "order", "twice");
    NO_VIEW(kops_permute(x, (int[]){0, 2}), "axis 2");
    NO_VIEW(kops_slice(x, INT32_MIN, 0, 1, 1), "kops_slice", "axis");
    NO_VIEW(kops_slice(x, 1, -1, 1, 1), "first -1", "[3, 4]");
    NO_VIEW(kops_slice(x, 1, 5, 0, 1), "first 5");
    NO_VIEW(kops_slice(x, 1, 0, -1, 1), "count -1");
    NO_VIEW(kops_slice(x, 1, 0, 2, 0), "step");
    NO_VIEW(kops_select(x, 0, 3), "kops_select", "index 3", "[3, 4]");
    NO_VIEW(kops_select(x, 0, -1), "index -1");
    NO_VIEW(kops_select(kops_scalar(data, KOPS_F32), 0, 0), "axis 0");
    NO_VIEW(kops_unsqueeze(x, 3), "kops_unsqueeze", "axis 3");
    NO_VIEW(kops_unsqueeze(x, -4), "axis -4");
    NO_VIEW(kops_unsqueeze(kops_reshape(x, 12, LIST(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 4)), 0),
            "kops_unsqueeze", "12");
    NO_VIEW(kops_broadcast(x, 2, LIST(3, 1)), "kops_broadcast", "[3, 4]", "[3, 1]");
    NO_VIEW(kops_broadcast(x, 1, LIST(4)), "[3, 4]", "[4]");
    NO_VIEW(kops_reshape(x, 1, LIST(11)), "kops_reshape", "[3, 4]", "[11]");
    NO_VIEW(kops_reshape(x, 2, LIST(-3, -4)), "negative");
    NO_VIEW(kops_reshape(kops_transpose(x, 0, 1), 1, LIST(12)), "strides [1, 4]", "[12]");
}

/* Most of these products wrap round to something small and plausible. */
TEST("/tensor/bad-views/sizes-that-overflow-are-caught") {
    const kops_tensor x = three_by_four();
    const int64_t big = (int64_t)1 << 62;
    NO_VIEW(kops_vector(data, KOPS_F32, big), "overflows");
    NO_VIEW(kops_matrix(data, KOPS_U8, big, 4), "overflows");
    NO_VIEW(kops_column_major(data, KOPS_U8, 3, LIST(big, 4, 0)), "overflows");
    NO_VIEW(kops_strided(data, KOPS_U8, 1, LIST(5), &big), "overflows");
    NO_VIEW(kops_strided(data, KOPS_U8, 1, LIST(2), LIST(INT64_MIN)), "overflows");
    NO_VIEW(kops_broadcast(x, 3, LIST(big, 3, 4)), "overflows");
    NO_VIEW(kops_reshape(x, 2, LIST(big + 3, 4)), "overflows");
    NO_VIEW(kops_slice(x, 1, 0, 5, big), "do not fit");
    NO_VIEW(kops_slice(x, 1, 3, 2, INT64_MIN), "do not fit");
    NO_VIEW(kops_slice(x, 1, 1, INT64_MAX, 1), "do not fit");
    /* A step that is never taken cannot overflow. */
    g_assert_true(kops_slice(x, 0, 2, 1, INT64_MAX).data == element(&x, 8));
}

static kops_tensor view_number(int number, kops_tensor x) {
    switch (number) {
    case 0: return kops_on(x, KOPS_HOST);
    case 1: return kops_transpose(x, 0, 1);
    case 2: return kops_permute(x, (int[]){1, 0});
    case 3: return kops_slice(x, 0, 0, 1, 1);
    case 4: return kops_select(x, 0, 0);
    case 5: return kops_unsqueeze(x, 0);
    case 6: return kops_broadcast(x, 2, LIST(3, 4));
    default: return kops_reshape(x, 1, LIST(12));
    }
}

enum { VIEWS_OF_VIEWS = 8 };

TEST("/tensor/bad-views/a-malformed-source-is-refused") {
    kops_tensor x = three_by_four();
    x.ndim = 99;
    for (int i = 0; i < VIEWS_OF_VIEWS; i++) NO_VIEW(view_number(i, x), "x has ndim 99");
}

TEST("/tensor/bad-views/later-views-keep-the-first-message") {
    for (int i = 0; i < VIEWS_OF_VIEWS; i++)
        NO_VIEW(view_number(i, kops_select(three_by_four(), 0, 77)), "kops_select", "index 77");
}

TEST("/tensor/bad-views/the-operation-at-the-end-of-a-chain-gives-the-cause") {
    EACH(operation, op, operations) EACH_OPERAND(i, op) {
        workload w = new_workload(op, KOPS_F32, 3, SMALL);
        w.x[i] = kops_unsqueeze(kops_select(w.x[i], 0, 70 + i), 0);
        REFUSED(run_workload(NULL, &w), KOPS_ERR_ARGUMENT, text(": %s", op->operands[i]),
                "kops_select", text("index %d", 70 + i));
    }
}
