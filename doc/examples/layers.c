/* Two steps of a transformer's block, each as one call: a residual add with its RMS norm, and the
 * softmax of causal attention.
 *
 *     cc layers.c $(pkg-config --cflags --libs kops) && ./a.out
 */
#include <kops.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { TOKENS = 5, PADDING = 1, WIDTH = 64 }; /* the first token only pads the sequence */

static void must(kops_status status) {
    if (status == KOPS_OK) return;
    fprintf(stderr, "%s\n", kops_last_error());
    exit(EXIT_FAILURE);
}

int main(void) {
    static float stream[TOKENS][WIDTH], update[TOKENS][WIDTH], normed[TOKENS][WIDTH];
    static float scores[TOKENS][TOKENS];
    static bool visible[TOKENS][TOKENS];
    for (int i = 0; i < TOKENS; i++) {
        for (int j = 0; j < WIDTH; j++) {
            stream[i][j] = sinf((float)(i + j));
            update[i][j] = cosf((float)(i * j));
        }
        for (int j = PADDING; j <= i; j++) visible[i][j] = true;
    }

    /* stream += update, and normed = 0.5 * rms_norm(stream). */
    const kops_tensor x = kops_matrix(stream, KOPS_F32, TOKENS, WIDTH),
                      dx = kops_matrix(update, KOPS_F32, TOKENS, WIDTH),
                      h = kops_matrix(normed, KOPS_F32, TOKENS, WIDTH);
    must(kops_add_rms_norm(NULL, &h, &x, &x, &dx, KOPS_AXIS(-1), KOPS_REAL(0.5), 1e-6));

    /* Each token attends to itself and those before it. The softmax works in place. */
    const kops_tensor keys = kops_transpose(h, 0, 1),
                      attention = kops_matrix(scores, KOPS_F32, TOKENS, TOKENS),
                      mask = kops_matrix(visible, KOPS_BOOL, TOKENS, TOKENS);
    must(kops_matmul(NULL, &attention, &h, &keys));
    must(kops_masked_softmax(NULL, &attention, &attention, KOPS_AXIS(-1), 1 / sqrt(WIDTH), &mask));

    /* The padding sees nothing, and gets zeros where a plain softmax would give NaN. */
    bool right = true;
    for (int i = 0; i < TOKENS; i++) {
        double sum = 0;
        for (int j = 0; j < TOKENS; j++) {
            printf("%6.3f", scores[i][j]);
            sum += scores[i][j];
            right = right && (scores[i][j] > 0) == visible[i][j];
        }
        printf("\n");
        right = right && fabs(sum - (i >= PADDING)) < 1e-6;
    }
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
