/* The heat equation on a square, with each step written as one formula over shifted views.
 *
 *     cc heat.c $(pkg-config --cflags --libs kops) && ./a.out
 *
 * It starts from sin(pi x) sin(pi y), which keeps its shape and shrinks by a known factor.
 */
#include <kops.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 126, STEPS = 200 }; /* inner points along a side; a border of zeros lies around them */

static void must(kops_status status) {
    if (status == KOPS_OK) return;
    fprintf(stderr, "%s\n", kops_last_error());
    exit(EXIT_FAILURE);
}

/* The inner points of a grid, or their neighbours at an offset. */
static kops_tensor inner(kops_tensor grid, int down, int right) {
    return kops_slice(kops_slice(grid, 0, 1 + down, N, 1), 1, 1 + right, N, 1);
}

static void evaluate(const char *names, const char *formula, kops_tensor out,
                     const kops_tensor *inputs, int count) {
    kops_expr *expr;
    must(kops_expr_create(&expr, names, formula));
    must(kops_expr_eval(NULL, expr, &out, inputs, count));
    kops_expr_destroy(expr);
}

int main(void) {
    const double h = 1.0 / (N + 1), dt = 0.2 * h * h;
    static double cells[2][N + 2][N + 2], coordinates[N];
    const kops_tensor grids[] = {kops_matrix(cells[0], KOPS_F64, N + 2, N + 2),
                                 kops_matrix(cells[1], KOPS_F64, N + 2, N + 2)};

    /* A row of x and a column of y broadcast to the whole grid. */
    for (int i = 0; i < N; i++) coordinates[i] = (i + 1) * h;
    const kops_tensor x = kops_vector(coordinates, KOPS_F64, N), y = kops_unsqueeze(x, 1);
    evaluate("x, y", "sin(pi * x) * sin(pi * y)", inner(grids[0], 0, 0), (kops_tensor[]){x, y}, 2);
    const double first = cells[0][N / 2][N / 3];

    /* Compile once, and evaluate at every step. dt / h**2 is worked out once a call. */
    kops_expr *step;
    must(
        kops_expr_create(&step, "u, n, s, w, e, dt, h", "u + dt / h**2 * (n + s + w + e - 4 * u)"));
    for (int t = 0; t < STEPS; t++) {
        const kops_tensor u = grids[t % 2], next = inner(grids[(t + 1) % 2], 0, 0);
        const kops_tensor inputs[] = {inner(u, 0, 0),  inner(u, -1, 0), inner(u, 1, 0),
                                      inner(u, 0, -1), inner(u, 0, 1),  *KOPS_REAL(dt),
                                      *KOPS_REAL(h)};
        must(kops_expr_eval(NULL, step, &next, inputs, 7));
    }
    kops_expr_destroy(step);

    const double got = cells[STEPS % 2][N / 2][N / 3] / first;
    const double wanted = pow(1 - 4 * dt / (h * h) * (1 - cos(acos(-1) * h)), STEPS);
    printf("After %d steps the heat is %.12f of what it was; the scheme's factor is %.12f.\n",
           STEPS, got, wanted);
    return fabs(got - wanted) < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
