/* Indices become offsets through multiply-and-shift divisors, in 32 bits or in 64. */
#include "cuda/launch.h"
#include "tests/cuda/gpus.h"
#include "tests/cuda/probe.h"

enum { PROBES = 64 };

/* Mostly beside a multiple of the divisor, where a wrong quotient would show first. */
static int64_t awkward_index(int64_t count, int64_t divisor) {
    const int64_t any = one_in(3) ? count - 1 : random_in(0, count - 1);
    const int64_t edge = any / divisor * divisor + random_in(-1, 1);
    return one_in(4) ? any : CLAMP(edge, 0, count - 1);
}

static int64_t offset_of(const kops_plan *plan, int64_t index) {
    int64_t offset = 0;
    for (int axis = 0; axis < plan->ndim; index /= plan->shape[axis++])
        offset += index % plan->shape[axis] * plan->operands->stride[axis];
    return offset;
}

/* The extents go from the inner axis out. Their strides make each coordinate show in the offset. */
static void check_space(shape s) {
    kops_plan plan = {.ndim = s.ndim, .count = 1};
    for (int64_t axis = s.ndim - 1, stride = -1; axis >= 0; stride *= s.extent[axis--])
        plan.shape[axis] = s.extent[axis], plan.operands->stride[axis] = stride;
    probe_arguments p = {0};
    kops_space_of(&p.space, 0, &plan, ~0u, 1, &p.x);
    g_assert_cmpint(p.space.wide, ==, elements_in(s) > INT32_MAX);

    const kops_tensor numbers = array(KOPS_I64, SHAPE(PROBES), DENSE);
    int64_t indices[PROBES];
    for (int i = 0; i < PROBES; i++)
        set(&numbers, i, indices[i] = awkward_index(elements_in(s), s.extent[0]));
    p.numbers = mirrored(numbers, 0).data;
    CUDA(cudaLaunchKernel(probe_kernel()->entry, (dim3){1, 1, 1}, (dim3){PROBES, 1, 1},
                          (void *[]){&p}, 0, test_stream(0)));
    fetch_mirrors();
    for (int i = 0; i < PROBES && !g_test_failed(); i++)
        if (get(&numbers, i) != offset_of(&plan, indices[i]))
            fail("index %lld of %lld, with an inner extent of %lld, has offset %.0Lf",
                 (long long)indices[i], (long long)elements_in(s), (long long)s.extent[0],
                 get(&numbers, i));
    drop_mirrors();
    release_all();
}

static void check_spaces_of_up_to(int64_t most) {
    for (int bits = 1; (int64_t)1 << bits <= most / 2; bits++)
        for (int64_t inner = ((int64_t)1 << bits) - 1; inner <= ((int64_t)1 << bits) + 1; inner++)
            check_space(SHAPE(inner, most / inner));
    for (int i = 0; i < rounds(3000); i++) {
        shape s = {.ndim = (int)random_in(2, KOPS_MAX_DIMS)};
        int64_t room = most;
        for (int axis = 0; axis < s.ndim; room /= s.extent[axis++])
            s.extent[axis] =
                axis == s.ndim - 1 ? room : (int64_t)pow((double)room, random_real(0, 0.99));
        check_space(s);
    }
}

TEST("/cuda/indices/narrow-divisors-are-exact-up-to-31-bits") {
    check_spaces_of_up_to(INT32_MAX);
}

TEST("/cuda/indices/wide-divisors-take-over-and-are-exact-up-to-63-bits") {
    check_space(SHAPE(2, 1 << 30));
    check_spaces_of_up_to(UINT32_MAX);
    check_spaces_of_up_to(INT64_MAX - 1);
}

/* out[i][j] = column[i] + row[j], with rows whose length is no multiple of a pack's. */
LARGE_TEST("/cuda/indices/kernels-pass-32-bits") {
    enum { ROWS = 40001, COLS = 60001 };
    kops_tensor out = {0};
    if (on_stand_in() || kops_alloc(NULL, &out, KOPS_I8, 2, (int64_t[]){ROWS, COLS},
                                    KOPS_CUDA(0)) == KOPS_ERR_MEMORY) {
        g_test_skip("needs a real GPU with 2.4 GB to spare");
        return;
    }
    const kops_tensor column = random_array(KOPS_I8, SHAPE(ROWS, 1), DENSE, SMALL),
                      row = random_array(KOPS_I8, SHAPE(COLS), DENSE, SMALL);
    const kops_tensor sums = array(KOPS_I64, SHAPE(ROWS), DENSE), total = scalar(KOPS_I64, 0);
    const kops_tensor x[] = {mirrored(column, 0), mirrored(row, 0), mirrored(sums, 0),
                             mirrored(total, 0)};
    SUCCEEDS(kops_add(NULL, &out, &x[0], &x[1], 1));
    SUCCEEDS(kops_reduce(NULL, KOPS_SUM, &x[2], &out, KOPS_AXIS(1)));
    SUCCEEDS(kops_dot(NULL, &x[3], &out, &x[0], KOPS_AXIS(0) | KOPS_AXIS(1)));
    SUCCEEDS(kops_synchronize(NULL));
    fetch_mirrors();
    real of_row = 0, weighted = 0;
    for (int j = 0; j < COLS; j++) of_row += get(&row, j);
    for (int i = 0; i < ROWS && !g_test_failed(); i++) {
        g_assert_true(get(&sums, i) == COLS * get(&column, i) + of_row);
        weighted += get(&sums, i) * get(&column, i);
    }
    g_assert_true(get(&total, 0) == weighted);
    kops_free(&out);
}
