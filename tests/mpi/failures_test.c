/* A failure on one rank is one on all, changes no output, and leaves the communicator usable. */
#include "tests/mpi/world.h"

typedef enum call { SUM, DOT, MOMENTS, EXTREMA, CALLS } call;

static const char *const names[] = {"kops_mpi_sum", "kops_mpi_dot", "kops_mpi_moments",
                                    "kops_mpi_extrema"};

/* Reduces axis 0 of x, which has two rows. */
static kops_status make(call c, const kops_tensor *out, const kops_tensor *x, int64_t count,
                        MPI_Comm comm) {
    const kops_axes axes = KOPS_AXIS(0);
    switch (c) {
    case SUM: return kops_mpi_sum(NULL, out, x, axes, count, comm);
    case DOT: return kops_mpi_dot(NULL, out, x, x, axes, count, comm);
    case MOMENTS: return kops_mpi_moments(NULL, NULL, out, x, axes, 0, count, comm);
    default:
        return kops_mpi_extrema(NULL, &(kops_extrema){.max = out}, x, axes, (int64_t[]){0, 0},
                                (int64_t[]){2, 0}, count, comm);
    }
}

static kops_tensor ones(shape s) {
    return constant_array(KOPS_F64, s, DENSE, 1);
}

TEST("/mpi/a-bad-argument-on-one-rank-fails-all-with-its-message") {
    const world w = join_world();
    const kops_tensor x = ones(SHAPE(2, 3)), out = ones(SHAPE(3));
    const kops_tensor wide = ones(SHAPE(2, 4)), long_out = ones(SHAPE(4)), refused = {0};
    const kops_tensor elsewhere = kops_on(out, KOPS_CUDA(63));
    const struct {
        const kops_tensor *out, *x;
        kops_status status;
        const char *words;
    } faults[] = {{&out, NULL, KOPS_ERR_ARGUMENT, "NULL"},
                  {&refused, &refused, KOPS_ERR_ARGUMENT, "dtype 0"},
                  {&long_out, &x, KOPS_ERR_SHAPE, "[4]"},
                  {&long_out, &wide, KOPS_ERR_SHAPE, "count"},
                  {&elsewhere, &x, KOPS_ERR_DEVICE, "63"}};
    for (call c = SUM; c < CALLS; c++) {
        for (int i = 0; i < COUNT(faults); i++) {
            const int culprit = (int)random_in(0, w.ranks - 1);
            const bool guilty = w.rank == culprit;
            const char *who = guilty ? names[c] : text("rank %d failed", culprit);
            REFUSED(make(c, guilty ? faults[i].out : &out, guilty ? faults[i].x : &x, 3,
                         MPI_COMM_WORLD),
                    faults[i].status, names[c], who, faults[i].words);
            g_assert_cmpint(count_collectives(), ==, 1);
        }
        SUCCEEDS(make(c, &out, &x, 3, MPI_COMM_WORLD));
        count_collectives();
    }
}

TEST("/mpi/failures-on-several-ranks") {
    const world w = join_world();
    const kops_tensor x = ones(SHAPE(2, 3)), out = ones(SHAPE(3));
    const bool guilty = w.rank > 0 || w.ranks == 1;
    for (call c = SUM; c < CALLS; c++)
        REFUSED(make(c, &out, guilty ? NULL : &x, 3, MPI_COMM_WORLD), KOPS_ERR_ARGUMENT, names[c],
                guilty ? "NULL" : "failed");
}

TEST("/mpi/no-memory-on-one-rank-fails-all") {
    const world w = join_world();
    static const int64_t counts[] = {1, 300, 20000};
    EACH(int64_t, count, counts) {
        const kops_tensor x = ones(SHAPE(2, *count)), out = ones(SHAPE(*count));
        for (call c = SUM; c < CALLS; c++) {
            if (*count > 300 && c != EXTREMA && c != SUM) continue;
            if (w.rank == random_in(0, w.ranks - 1)) refuse_memory();
            REFUSED(make(c, &out, &x, *count, MPI_COMM_WORLD), KOPS_ERR_MEMORY, "no memory");
        }
    }
}

TEST("/mpi/extrema-refuse-a-mix-of-floating-and-integer-parts") {
    const world w = join_world();
    if (w.ranks == 1) {
        g_test_skip("needs two ranks");
        return;
    }
    const kops_tensor x = constant_array(w.rank ? KOPS_I32 : KOPS_F32, SHAPE(2, 3), DENSE, 1);
    const kops_tensor out = ones(SHAPE(3));
    REFUSED(make(EXTREMA, &out, &x, 3, MPI_COMM_WORLD), KOPS_ERR_DTYPE, "x", "floating");
}

TEST("/mpi/refuses-an-output-that-only-some-ranks-ask-for") {
    const world w = join_world();
    if (w.ranks == 1) {
        g_test_skip("needs two ranks");
        return;
    }
    const kops_tensor x = ones(SHAPE(2)), out = ones(RANK_0), other = ones(RANK_0);
    const kops_tensor *on_one = w.rank == 1 ? &other : NULL;
    REFUSED(kops_mpi_moments(NULL, &out, on_one, &x, KOPS_ALL_AXES, 0, 1, MPI_COMM_WORLD),
            KOPS_ERR_ARGUMENT, "variance", "some ranks");
    REFUSED(kops_mpi_extrema(NULL, &(kops_extrema){.min = &out, .argmax = on_one}, &x,
                             KOPS_ALL_AXES, &(int64_t){0}, x.shape, 1, MPI_COMM_WORLD),
            KOPS_ERR_ARGUMENT, "argmax", "some ranks");
}

TEST("/mpi/refuses-a-null-communicator-and-an-absurd-count") {
    join_world();
    const kops_tensor x = ones(SHAPE(2, 3)), out = ones(SHAPE(3));
    for (call c = SUM; c < CALLS; c++) {
        REFUSED(make(c, &out, &x, 3, MPI_COMM_NULL), KOPS_ERR_ARGUMENT, names[c], "comm");
        REFUSED(make(c, &out, &x, -1, MPI_COMM_WORLD), KOPS_ERR_ARGUMENT, "count", "-1");
        REFUSED(make(c, &out, &x, INT64_MAX, MPI_COMM_WORLD), KOPS_ERR_ARGUMENT, "count");
    }
}

TEST("/first-use/mpi/refuses-a-call-before-mpi-starts") {
    const kops_tensor x = ones(SHAPE(2, 3)), out = ones(SHAPE(3));
    REFUSED(make(SUM, &out, &x, 3, MPI_COMM_WORLD), KOPS_ERR_ARGUMENT, "MPI_Init");
}
