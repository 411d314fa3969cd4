/* However an array is split, one collective gives the bits that one rank gets from all of it.
 * tests/reduce/global_test.c holds those of one rank to an oracle. */
#include "tests/mpi/world.h"

#include <inttypes.h>

typedef struct request {
    kops_tensor whole, part;
    int64_t origin[KOPS_MAX_DIMS];
    kops_axes axes;
    shape kept;
    int64_t count;
} request;

static request draw(world w, kops_dtype dtype, values kind) {
    shape s;
    do s = random_shape(4, 1500);
    while (!s.ndim || !elements_in(s));
    request r = {.whole = random_array(dtype, s, random_layout(), kind)};
    unsigned mask = (unsigned)random_in(1, (1 << s.ndim) - 1);
    for (int axis = 0; axis < s.ndim; axis++) {
        if (!(mask >> axis & 1)) r.kept.extent[r.kept.ndim++] = s.extent[axis];
        if (elements_in(r.kept) > 300) r.kept.ndim--, mask |= 1U << axis;
    }
    r.axes = KOPS_NO_AXES | mask, r.count = elements_in(r.kept);
    r.part = own_part(w, r.whole, mask, r.origin);
    return r;
}

/* Two outputs of one dtype: for the split array, and for the whole. */
typedef struct twins {
    kops_tensor split, whole;
} twins;

static twins outputs_for(const request *r, kops_dtype dtype) {
    return (twins){array(dtype, r->kept, random_output_layout()), array(dtype, r->kept, DENSE)};
}

static void compare(const char *what, const request *r, const twins *out) {
    for (int64_t i = 0; i < r->count; i++) {
        if (in_range(exactly(get(&out->whole, i)), get(&out->split, i))) continue;
        fail("%s %" PRId64 " of %s is %La, but on one rank %La", what, i, describe(&r->whole),
             get(&out->split, i), get(&out->whole, i));
        return;
    }
}

static values random_kind(void) {
    return one_in(3) ? WILD : ORDINARY;
}

TEST("/mpi/sums-and-dot-products-of-any-split") {
    const world w = join_world();
    for (int round = 0; round < rounds(100); round++, release_all()) {
        const request r = draw(w, random_dtype(), random_kind());
        const twins sum = outputs_for(&r, one_in(2) ? KOPS_F64 : random_dtype());
        const twins dot = outputs_for(&r, KOPS_F64);
        SUCCEEDS(kops_mpi_sum(NULL, &sum.whole, &r.whole, r.axes, r.count, MPI_COMM_SELF));
        SUCCEEDS(
            kops_mpi_dot(NULL, &dot.whole, &r.whole, &r.whole, r.axes, r.count, MPI_COMM_SELF));
        count_collectives();
        SUCCEEDS(kops_mpi_sum(NULL, &sum.split, &r.part, r.axes, r.count, MPI_COMM_WORLD));
        g_assert_cmpint(count_collectives(), ==, 1);
        SUCCEEDS(kops_mpi_dot(NULL, &dot.split, &r.part, &r.part, r.axes, r.count, MPI_COMM_WORLD));
        g_assert_cmpint(count_collectives(), ==, 1);
        compare("sum", &r, &sum);
        compare("dot product", &r, &dot);
    }
}

TEST("/mpi/moments-of-any-split") {
    const world w = join_world();
    for (int round = 0; round < rounds(100); round++, release_all()) {
        const request r = draw(w, random_dtype(), random_kind());
        const twins mean = outputs_for(&r, KOPS_F64), variance = outputs_for(&r, KOPS_F64);
        const double ddof = one_in(2);
        SUCCEEDS(kops_mpi_moments(NULL, &mean.whole, &variance.whole, &r.whole, r.axes, ddof,
                                  r.count, MPI_COMM_SELF));
        count_collectives();
        SUCCEEDS(kops_mpi_moments(NULL, &mean.split, &variance.split, &r.part, r.axes, ddof,
                                  r.count, MPI_COMM_WORLD));
        g_assert_cmpint(count_collectives(), ==, 1);
        compare("mean", &r, &mean);
        compare("variance", &r, &variance);
    }
}

/* Small values tie often. */
TEST("/mpi/extrema-of-any-split-are-those-of-kops-reduce") {
    static const kops_reduction ops[] = {KOPS_MIN, KOPS_ARGMIN, KOPS_MAX, KOPS_ARGMAX};
    const world w = join_world();
    for (int round = 0; round < rounds(200); round++, release_all()) {
        const request r = draw(w, random_dtype(), one_in(2) ? WILD : SMALL);
        twins out[4];
        const kops_tensor *asked[4];
        for (int i = 0; i < 4; i++) {
            out[i] = outputs_for(&r, i % 2 ? KOPS_I32 : r.whole.dtype);
            SUCCEEDS(kops_reduce(NULL, ops[i], &out[i].whole, &r.whole, r.axes));
            asked[i] = one_in(3) ? NULL : &out[i].split;
        }
        const kops_extrema all = {asked[0], asked[1], asked[2], asked[3]};
        SUCCEEDS(kops_mpi_extrema(NULL, &all, &r.part, r.axes, r.origin, r.whole.shape, r.count,
                                  MPI_COMM_WORLD));
        g_assert_cmpint(count_collectives(), ==, 1);
        for (int i = 0; i < 4; i++)
            if (asked[i]) compare(text("reduction %d", ops[i]), &r, &out[i]);
    }
}

TEST("/mpi/zeros-of-both-signs-tie-for-an-index-but-not-for-a-value") {
    const world w = join_world();
    const kops_tensor x = VECTOR(KOPS_F32, w.rank == w.ranks - 1 ? -0.0 : 0);
    const kops_tensor min = scalar(KOPS_F32, 1), where = scalar(KOPS_I64, -1);
    SUCCEEDS(kops_mpi_extrema(NULL, &(kops_extrema){.min = &min, .argmin = &where}, &x,
                              KOPS_AXIS(0), &(int64_t){w.rank}, &(int64_t){w.ranks}, 1,
                              MPI_COMM_WORLD));
    g_assert_true(in_range(exactly(-0.0), get(&min, 0)));
    g_assert_true(get(&where, 0) == 0);
}

TEST("/mpi/no-elements-on-any-rank") {
    join_world();
    const kops_tensor x = kops_matrix(NULL, KOPS_F64, 0, 2), out = VECTOR(KOPS_F64, 7, 7);
    const int64_t zeros[2] = {0};
    REFUSED(kops_mpi_extrema(NULL, &(kops_extrema){.max = &out}, &x, KOPS_AXIS(0), zeros, zeros, 2,
                             MPI_COMM_WORLD),
            KOPS_ERR_SHAPE, "kops_mpi_extrema", "no elements");
    SUCCEEDS(kops_mpi_sum(NULL, &out, &x, KOPS_AXIS(0), 2, MPI_COMM_WORLD));
    g_assert_true(get(&out, 0) == 0 && get(&out, 1) == 0);
    SUCCEEDS(kops_mpi_moments(NULL, &out, NULL, &x, KOPS_AXIS(0), 0, 2, MPI_COMM_WORLD));
    g_assert_true(isnan(get(&out, 0)) && isnan(get(&out, 1)));
}

TEST("/mpi/a-message-past-a-megabyte") {
    enum { RESULTS = 900 };
    const world w = join_world();
    const kops_tensor x = array(KOPS_I32, SHAPE(RESULTS), DENSE);
    for (int i = 0; i < RESULTS; i++) set(&x, i, i + w.rank);
    SUCCEEDS(kops_mpi_sum(NULL, &x, &x, KOPS_NO_AXES, RESULTS, MPI_COMM_WORLD));
    const int of_ranks = w.ranks * (w.ranks - 1) / 2;
    for (int i = 0; i < RESULTS; i++) g_assert_true(get(&x, i) == i * w.ranks + of_ranks);
}
