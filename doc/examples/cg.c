/* Conjugate gradients under MPI, with residuals that do not depend on the number of ranks.
 *
 *     mpicc cg.c $(pkg-config --cflags --libs kops) && mpirun -n 3 ./a.out
 *
 * It solves Poisson's equation on a square grid, of which each rank has some rows, and does so
 * twice: with kops_mpi_dot, and with local dot products that MPI_SUM adds up.
 */
#include <kops_mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, STEPS = 240, PRINT_EVERY = 30 };

typedef struct grid {
    int first, rows;  /* this rank's part */
    int above, below; /* the ranks with the neighbouring rows */
} grid;

static void must(kops_status status) {
    if (status == KOPS_OK) return;
    fprintf(stderr, "%s\n", kops_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

typedef double dot_fn(const kops_tensor *a, const kops_tensor *b);

static double exact_dot(const kops_tensor *a, const kops_tensor *b) {
    double total = 0;
    const kops_tensor out = kops_scalar(&total, KOPS_F64);
    must(kops_mpi_dot(NULL, &out, a, b, KOPS_ALL_AXES, 1, MPI_COMM_WORLD));
    return total;
}

static double plain_dot(const kops_tensor *a, const kops_tensor *b) {
    double total = 0;
    const kops_tensor out = kops_scalar(&total, KOPS_F64);
    must(kops_dot(NULL, &out, a, b, KOPS_ALL_AXES));
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

/* A rank's rows, inside a border that holds its neighbours' rows or the boundary's zeros. */
typedef double field[SIDE + 2][SIDE + 2];

static kops_tensor inside(const grid *g, field f) {
    return kops_slice(kops_matrix(f[1], KOPS_F64, g->rows, SIDE + 2), 1, 1, SIDE, 1);
}

static void swap_row(double *sent, int to, double *received, int from) {
    MPI_Sendrecv(sent, SIDE + 2, MPI_DOUBLE, to, 0, received, SIDE + 2, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Each point takes the same steps on whichever rank has it, so this needs no help to reproduce. */
static void apply_laplacian(const grid *g, field out, field u) {
    swap_row(u[1], g->above, u[g->rows + 1], g->below);
    swap_row(u[g->rows], g->below, u[0], g->above);
    for (int i = 1; i <= g->rows; i++)
        for (int j = 1; j <= SIDE; j++)
            out[i][j] = 4 * u[i][j] - u[i - 1][j] - u[i + 1][j] - u[i][j - 1] - u[i][j + 1];
}

/* Records the norm of the residual before the first step and after each. */
static void solve(const grid *g, dot_fn *dot, double *norms) {
    field solution = {{0}}, residual = {{0}}, direction = {{0}}, image = {{0}};
    for (int i = 1; i <= g->rows; i++)
        for (int j = 1; j <= SIDE; j++) residual[i][j] = 1.0 / (g->first + i + 2 * j);
    const kops_tensor x = inside(g, solution), r = inside(g, residual);
    const kops_tensor p = inside(g, direction), q = inside(g, image);

    must(kops_copy(NULL, &p, &r));
    double rho = dot(&r, &r);
    norms[0] = sqrt(rho);
    for (int step = 1; step <= STEPS; step++) {
        apply_laplacian(g, image, direction);
        const double alpha = rho / dot(&p, &q), before = rho;
        must(kops_add(NULL, &x, &x, &p, alpha));
        must(kops_add(NULL, &r, &r, &q, -alpha));
        rho = dot(&r, &r);
        must(kops_add(NULL, &p, &r, &p, rho / before));
        norms[step] = sqrt(rho);
    }
}

int main(int argc, char **argv) {
    int rank, ranks, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Ranks past the last row have no part, which kops_mpi_dot allows. */
    const int each = (SIDE + ranks - 1) / ranks;
    const int first = rank * each < SIDE ? rank * each : SIDE;
    const int end = first + each < SIDE ? first + each : SIDE;
    const grid g = {first, end - first, first > 0 && first < end ? rank - 1 : MPI_PROC_NULL,
                    end < SIDE ? rank + 1 : MPI_PROC_NULL};

    double exact[STEPS + 1], plain[STEPS + 1];
    solve(&g, exact_dot, exact);
    solve(&g, plain_dot, plain);
    if (rank == 0) {
        printf("Residuals on %d ranks\nstep  %-22s  %s\n", ranks, "kops_mpi_dot", "MPI_SUM");
        for (int step = 0; step <= STEPS; step += PRINT_EVERY)
            printf("%4d  %.16e  %.16e\n", step, exact[step], plain[step]);
    }
    MPI_Finalize();
    const double tolerance = 1e-10 * exact[0];
    return exact[STEPS] < tolerance && plain[STEPS] < tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}
