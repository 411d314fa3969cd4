/* kops on a GPU, from plain C: scales a matrix's columns, and sums its rows.
 *
 *     cc gpu.c $(pkg-config --cflags --libs kops) && ./a.out
 */
#include <kops.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 64, COLS = 1000, SKIPPED = 77 };

static void must(kops_status status) {
    if (status == KOPS_OK) return;
    fprintf(stderr, "%s\n", kops_last_error());
    exit(EXIT_FAILURE);
}

/* A copy in the first GPU's memory. */
static kops_tensor to_gpu(kops_tensor x) {
    kops_tensor copy;
    must(kops_alloc(NULL, &copy, x.dtype, x.ndim, x.shape, KOPS_CUDA(0)));
    must(kops_copy(NULL, &copy, &x));
    return copy;
}

int main(void) {
    if (kops_cuda_device_count() == 0) {
        puts("Found no GPU, so nothing was run. kops-info says why.");
        return SKIPPED;
    }

    static float values[ROWS][COLS], weights[COLS], sums[ROWS];
    for (int col = 0; col < COLS; col++) {
        weights[col] = col % 2 ? 1.5F : 0.5F;
        for (int row = 0; row < ROWS; row++) values[row][col] = (float)(row + 1);
    }
    kops_tensor x = to_gpu(kops_matrix(values, KOPS_F32, ROWS, COLS));
    kops_tensor w = to_gpu(kops_vector(weights, KOPS_F32, COLS));
    kops_tensor totals;
    must(kops_alloc(NULL, &totals, KOPS_F32, 1, (int64_t[]){ROWS}, KOPS_CUDA(0)));

    /* The same calls as on the host. They only queue their work. */
    must(kops_mul(NULL, &x, &x, &w));
    must(kops_reduce(NULL, KOPS_SUM, &totals, &x, KOPS_AXIS(1)));

    /* A call that writes host memory waits. */
    const kops_tensor result = kops_vector(sums, KOPS_F32, ROWS);
    must(kops_copy(NULL, &result, &totals));
    kops_free(&x), kops_free(&w), kops_free(&totals);

    /* The weights average 1, and f32 holds every partial sum exactly. */
    int wrong = 0;
    for (int row = 0; row < ROWS; row++) wrong += sums[row] != (float)((row + 1) * COLS);
    printf("The row sums run from %g to %g, and %d are wrong.\n", sums[0], sums[ROWS - 1], wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
