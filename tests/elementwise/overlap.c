/* Inputs that share memory with the output are read as they were before the call. */
#include "tests/elementwise/request.h"

#include <sys/resource.h>

TEST("/elementwise/overlap/works-in-place-in-any-layout") {
    EACH_DTYPE(dtype) EACH_OUTPUT_LAYOUT(l) {
        request r = with_operands(PICK(each_kernel), dtype, random_shape(3, rounds(3000)), DENSE, l,
                                  random_layout());
        r.out = r.a;
        check_request(r);
        r.b = r.a;
        check_request(r);
        r.a = random_array(random_dtype(), random_part_of(shape_of(&r.out)), DENSE, WILD);
        check_request(r);
        release_all();
    }
}

/* The last vector of such a row overlaps the one before it. */
TEST("/elementwise/overlap/short-rows-are-changed-only-once-in-place") {
    EACH_DTYPE(dtype) EACH(request, kernel, each_kernel) {
        const shape s = SHAPE(3, random_in(65, 250) / dtype_bytes(dtype) | 1);
        request r = with_operands(*kernel, dtype, s, DENSE, PADDED, PADDED);
        r.out = r.verb == COPY || one_in(2) ? r.a : r.b;
        check_request(r);
        release_all();
    }
}

TEST("/elementwise/overlap/converts-in-place-to-any-width") {
    EACH_DTYPE(from) EACH_DTYPE(to) {
        const int64_t n = random_in(2, rounds(3000));
        const kops_tensor memory = random_array(KOPS_I64, SHAPE(n), DENSE, WILD);
        request r = one_in(2) ? PICK(each_kernel) : (request){.verb = COPY};
        r.out = kops_vector(memory.data, to, n);
        r.a = r.b = kops_vector(memory.data, from, n);
        check_request(r);
        release_all();
    }
}

TEST("/elementwise/overlap/a-narrow-input-may-lie-anywhere-in-a-wide-output") {
    enum { N = 100 };
    const kops_tensor out = random_array(KOPS_I64, SHAPE(N), DENSE, WILD);
    const kops_tensor bytes = kops_vector(out.data, KOPS_U8, N * sizeof(int64_t));
    for (int64_t at = 1; at + N <= bytes.shape[0]; at += N - 1)
        check_request((request){.verb = COPY, .out = out, .a = kops_slice(bytes, 0, at, N, 1)});
}

static void check_shifts(int64_t n, kops_dtype dtype) {
    const int64_t shifts[] = {1, 33, n - 1};
    const kops_tensor x = random_array(dtype, SHAPE(2 * n), DENSE, WILD);
    EACH(int64_t, shift, shifts) {
        const kops_tensor low = kops_slice(x, 0, 0, n, 1), high = kops_slice(x, 0, *shift, n, 1);
        check_request((request){.verb = COPY, .out = high, .a = low});
        check_request((request){.verb = ADD, .alpha = -1, .out = low, .a = low, .b = high});
    }
    release_all();
}

TEST("/elementwise/overlap/shifts-either-way") {
    EACH(kops_dtype, dtype, each_width) check_shifts(300, *dtype);
}

LARGE_TEST("/elementwise/overlap/shifts-across-threads") {
    check_shifts(50000, KOPS_F64);
}

TEST("/elementwise/overlap/reverses-and-transposes-onto-itself") {
    EACH(kops_dtype, dtype, each_width) {
        const int64_t n = small_tier() ? 19 : 150;
        const kops_tensor x = random_array(*dtype, SHAPE(n, n), DENSE, WILD);
        check_request((request){.verb = COPY, .out = x, .a = kops_slice(x, 1, n - 1, n, -1)});
        check_request((request){.verb = COPY, .out = x, .a = kops_transpose(x, 0, 1)});
        check_request(
            (request){.verb = ADD, .alpha = 1, .out = x, .a = x, .b = kops_transpose(x, 0, 1)});
        release_all();
    }
}

TEST("/elementwise/overlap/a-broadcast-part-of-the-output-keeps-its-old-values") {
    const kops_tensor x = random_array(KOPS_F32, SHAPE(40, rounds(300)), DENSE, ORDINARY);
    const kops_tensor row = kops_select(x, 0, 0);
    const kops_tensor parts[] = {row, kops_slice(x, 0, 0, 1, 1), kops_slice(x, 1, 0, 1, 1),
                                 kops_broadcast(row, 2, x.shape), kops_select(row, 0, 0)};
    EACH(kops_tensor, part, parts)
    check_request((request){.verb = MUL, .out = x, .a = x, .b = *part});
}

/* Some view of the square matrix x with the given shape. */
static kops_tensor random_window(kops_tensor x, shape s) {
    if (one_in(2)) x = kops_transpose(x, 0, 1);
    for (int axis = 0; axis < 2; axis++) {
        const int64_t step = random_in(1, 2), reach = (s.extent[axis] - 1) * step;
        const int64_t first = random_in(0, x.shape[axis] - 1 - reach);
        x = one_in(3) ? kops_slice(x, axis, first + reach, s.extent[axis], -step)
                      : kops_slice(x, axis, first, s.extent[axis], step);
    }
    return x;
}

TEST("/elementwise/overlap/random-windows-of-one-array-match-the-oracle") {
    for (int i = 0; i < rounds(300); i++) {
        const int64_t n = random_in(1, 24);
        const kops_tensor x = random_array(random_dtype(), SHAPE(2 * n, 2 * n), DENSE, WILD);
        const shape s = SHAPE(random_in(1, n), random_in(1, n));
        request r = PICK(each_kernel);
        r.out = random_window(x, s);
        r.a = random_window(x, s);
        r.b = random_window(x, s);
        check_request(r);
        release_all();
    }
}

static int64_t peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (int64_t)usage.ru_maxrss << 10;
}

static void square_a_large_array(G_GNUC_UNUSED const void *data) {
    const int64_t bytes = 64 << 20;
    const kops_tensor x = array(KOPS_U8, SHAPE(1024, bytes / 1024), TRANSPOSED);
    const int64_t before = peak_bytes();
    SUCCEEDS(kops_mul(NULL, &x, &x, &x));
    g_assert_cmpint(peak_bytes() - before, <, bytes / 2);
}

LARGE_HOST_TEST("/elementwise/overlap/working-in-place-costs-no-copy") {
    in_child(square_a_large_array, NULL);
}
