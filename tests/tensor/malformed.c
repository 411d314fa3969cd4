/* Every operation checks every operand, since users may fill in a kops_tensor themselves. */
#include "tests/support/operations.h"
#include "tests/support/support.h"

/* Gives the cause that the message should name, or NULL past the last flaw. */
static const char *spoil(kops_tensor *x, int flaw) {
    const int last = x->ndim - 1;
    switch (flaw) {
    case 0: return x->dtype = 0, "dtype 0";
    case 1: return x->dtype = KOPS_F64 + 1, "dtype 12";
    case 2: return x->dtype = (kops_dtype)-1, "dtype -1";
    case 3: return x->ndim = -1, "ndim -1";
    case 4: return x->ndim = KOPS_MAX_DIMS + 1, "ndim 13";
    case 5: return x->shape[0] = -1, "negative";
    case 6: return x->shape[last] = INT64_MAX, "overflows";
    case 7: return x->stride[0] = (int64_t)1 << 62, "overflows"; /* 0 once it is in bytes */
    case 8: return x->stride[last] = INT64_MIN, "overflows";
    case 9: return x->data = NULL, "NULL";
    case 10: return x->data = (char *)x->data - 2, "aligned";
    default: return NULL;
    }
}

static const char *blame(const operation *op, int operand) {
    return text(": %s", op->operands[operand]);
}

TEST("/tensor/malformed/each-flaw-in-each-operand-is-named") {
    EACH(operation, op, operations) EACH_OPERAND(i, op) {
        const workload sound = new_workload(op, KOPS_F32, 3, SMALL);
        for (int flaw = 0;; flaw++) {
            workload w = sound;
            const char *cause = spoil(&w.x[i], flaw);
            if (!cause) break;
            REFUSED(run_workload(NULL, &w), KOPS_ERR_ARGUMENT, blame(op, i), cause);
        }
        SUCCEEDS(run_workload(NULL, &sound));
        release_all();
    }
}

TEST("/tensor/malformed/a-null-operand-is-named") {
    EACH(operation, op, operations) EACH_OPERAND(i, op) {
        const workload w = new_workload(op, KOPS_F32, 3, SMALL);
        const kops_tensor *x[] = {w.x, w.x + 1, w.x + 2};
        x[i] = NULL;
        REFUSED(op->call(NULL, x[0], x[1], x[2]), KOPS_ERR_ARGUMENT, blame(op, i), "NULL");
    }
}

TEST("/tensor/malformed/an-operand-off-the-host-is-refused") {
    EACH(operation, op, operations) EACH_OPERAND(i, op) {
        workload w = new_workload(op, KOPS_F32, 3, SMALL);
        w.x[i].device = KOPS_CUDA(3);
        REFUSED(run_workload(NULL, &w), KOPS_ERR_DEVICE, blame(op, i), "CUDA device 3");
        w.x[i].device = -5;
        REFUSED(run_workload(NULL, &w), KOPS_ERR_DEVICE, blame(op, i), "device -5");
    }
}

TEST("/tensor/malformed/an-output-may-not-have-a-stride-of-0") {
    EACH(operation, op, operations) {
        workload w = new_workload(op, KOPS_F32, 3, SMALL);
        w.x[0].stride[0] = 0;
        REFUSED(run_workload(NULL, &w), KOPS_ERR_ARGUMENT, op->name, blame(op, 0), "stride of 0");
    }
}

/* Other libraries leave anything at all in these places. */
TEST("/tensor/malformed/unused-strides-and-entries-past-ndim-are-ignored") {
    static const int64_t junk[] = {0, -7, INT64_MAX, INT64_MIN};
    EACH(operation, op, operations) EACH(int64_t, value, junk) for (int64_t n = 0; n <= 3; n++) {
        const workload clean = new_workload(op, KOPS_F32, n, SMALL);
        workload w = with_new_output(clean);
        EACH_OPERAND(i, op) for (int axis = 0; axis < KOPS_MAX_DIMS; axis++) {
            if (axis >= w.x[i].ndim) w.x[i].shape[axis] = *value;
            if (axis >= w.x[i].ndim || n <= 1) w.x[i].stride[axis] = *value;
        }
        SUCCEEDS(run_workload(NULL, &clean));
        SUCCEEDS(run_workload(NULL, &w));
        if (memcmp(clean.x->data, w.x->data, (size_t)size_of(clean.x) * sizeof(float)) != 0)
            fail("%s differs for %s", op->name, describe(w.x));
        release_all();
    }
}
