/* Starts and ends MPI, and watches what the library asks of it and of malloc. */
#include "tests/mpi/world.h"

static int collectives;
static bool no_memory;

static void leave_world(void) {
    MPI_Finalize();
}

world join_world(void) {
    int started, provided;
    MPI_Initialized(&started);
    if (!started) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        atexit(leave_world);
    }
    world w;
    MPI_Comm_rank(MPI_COMM_WORLD, &w.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &w.ranks);
    collectives = 0;
    return w;
}

/* MPI's profiling interface lets a program stand in front of any call. */
int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    collectives++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int count_collectives(void) {
    const int count = collectives;
    collectives = 0;
    return count;
}

void refuse_memory(void) {
    no_memory = true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses the names */
void *__real_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
    const bool refused = no_memory;
    no_memory = false;
    return refused ? NULL : __real_calloc(count, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Halves the ranks again and again, and cuts their block along any axis each time. */
static void cut(int rank, int ranks, unsigned mask, int ndim, const int64_t *first,
                const int64_t *extent, int64_t (*own)[KOPS_MAX_DIMS]) {
    int64_t begin[KOPS_MAX_DIMS], size[KOPS_MAX_DIMS];
    for (int i = 0; i < ndim; i++) begin[i] = first[i], size[i] = extent[i];
    if (ranks == 1) {
        for (int i = 0; i < ndim && rank == 0; i++) own[0][i] = begin[i], own[1][i] = size[i];
        return;
    }
    int axis;
    do axis = (int)random_in(0, ndim - 1);
    while (!(mask >> axis & 1));
    const int64_t early = one_in(5) ? 0 : random_in(0, extent[axis]);
    const int half = ranks / 2;
    const bool backwards = one_in(2); /* the lower ranks need not hold the lower indices */
    size[axis] = early;
    cut(backwards ? rank - (ranks - half) : rank, half, mask, ndim, begin, size, own);
    begin[axis] += early, size[axis] = extent[axis] - early;
    cut(backwards ? rank : rank - half, ranks - half, mask, ndim, begin, size, own);
}

kops_tensor own_part(world w, kops_tensor x, unsigned mask, int64_t *origin) {
    int64_t own[2][KOPS_MAX_DIMS] = {{0}};
    cut(w.rank, w.ranks, mask, x.ndim, (int64_t[KOPS_MAX_DIMS]){0}, x.shape, own);
    for (int axis = 0; axis < x.ndim; axis++) {
        origin[axis] = own[0][axis];
        x = kops_slice(x, axis, own[1][axis] ? own[0][axis] : 0, own[1][axis], 1);
    }
    if (!size_of(&x)) x.data = NULL;
    return x;
}
