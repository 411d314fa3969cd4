/* Strides and extents that do not fit 32 bits, with next to no memory behind them. */
#include "tests/support/operations.h"
#include "tests/support/support.h"

#include <sys/mman.h>
#include <unistd.h>

#define PAST_32_BITS (((int64_t)1 << 32) + (1 << 16))

typedef struct sparse {
    kops_tensor x;
    char *memory;
    size_t size;
} sparse;

/* A copy of the dense x, with far more than 2^32 bytes between steps along one axis. Only the pages
 * with elements can be touched, so an offset that is cut short faults. */
static sparse spread(kops_tensor x, int axis, bool backwards) {
    const int64_t page = sysconf(_SC_PAGESIZE), gap = PAST_32_BITS * dtype_bytes(x.dtype);
    sparse s = {.x = x, .size = (size_t)(x.shape[axis] * gap)};
    s.memory = mmap(NULL, s.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (s.memory == MAP_FAILED) return (sparse){0};
    for (int64_t i = 0; i < x.shape[axis]; i++)
        g_assert_cmpint(mprotect(s.memory + i * gap, (size_t)page, PROT_READ | PROT_WRITE), ==, 0);
    s.x.data = s.memory + (backwards ? (x.shape[axis] - 1) * gap : 0);
    s.x.stride[axis] = backwards ? -PAST_32_BITS : PAST_32_BITS;
    for (int64_t i = 0; i < size_of(&x); i++) set(&s.x, i, get(&x, i));
    return s;
}

/* Strides may change the order of work, and so the last bits. A wrong element changes far more. */
static bool agree(const kops_tensor *a, const kops_tensor *b) {
    for (int64_t i = 0; i < size_of(a); i++)
        if (!(fabsl(get(a, i) - get(b, i)) <= 1e-4)) return false;
    return true;
}

LARGE_TEST("/tensor/huge/any-operand-may-have-a-stride-past-32-bits") {
    if (strstr(emulator(), "qemu")) {
        g_test_skip("qemu runs out of memory, since it keeps a record of every reserved page");
        return;
    }
    EACH(operation, op, operations) EACH_OPERAND(i, op) {
        const workload near = new_workload(op, KOPS_F32, 17, SMALL);
        SUCCEEDS(run_workload(NULL, &near));
        for (int way = 0; way < 2 * near.x[i].ndim; way++) {
            workload far = with_new_output(near);
            const sparse s = spread(far.x[i], way / 2, way % 2);
            if (!s.memory) {
                g_test_skip("this process may not reserve so much address space");
                return;
            }
            far.x[i] = s.x;
            SUCCEEDS(run_workload(NULL, &far));
            if (!agree(near.x, far.x)) fail("%s differs for %s", op->name, describe(&s.x));
            munmap(s.memory, s.size);
        }
        release_all();
    }
}

TEST("/tensor/huge/views-reach-offsets-past-32-bits") {
    static const int16_t origin;
    const kops_tensor x = kops_matrix(&origin, KOPS_I16, 4, PAST_32_BITS);
    const kops_tensor tail = kops_slice(kops_select(x, 0, 3), 0, PAST_32_BITS - 1, 2, -0x100000000);
    g_assert_cmpuint((uintptr_t)tail.data - (uintptr_t)&origin, ==, 2 * (4 * PAST_32_BITS - 1));
    g_assert_cmpint(tail.stride[0], ==, -0x100000000);
    const kops_tensor halves = kops_reshape(x, 2, (int64_t[]){2, 2 * PAST_32_BITS});
    g_assert_cmpint(halves.stride[0], ==, 2 * PAST_32_BITS);
}

LARGE_TEST("/tensor/huge/an-extent-may-be-past-32-bits") {
    const kops_tensor ones = kops_broadcast(VECTOR(KOPS_F32, 1), 1, (int64_t[]){PAST_32_BITS});
    const kops_tensor sum = scalar(KOPS_I64, 0);
    SUCCEEDS(kops_reduce(NULL, KOPS_SUM, &sum, &ones, KOPS_ALL_AXES));
    g_assert_true(
        in_range(stored_within(KOPS_I64, PAST_32_BITS, 4 * 0x1p-23 * PAST_32_BITS), get(&sum, 0)));
}
