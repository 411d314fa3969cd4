/* libFuzzer's target for formulas: make fuzz. What comes before a semicolon, if there is
 * one, is the list of names. A refusal must give a column within the text. A formula that compiles
 * must give the same whether its inputs are arrays, or scalars that are folded into it. */
#include <kops.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 8 << 10, MOST_INPUTS = 16 }; /* long enough for scalars to be folded */

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s; the last error was: %s\n", what, kops_last_error());
    abort();
}

static void compare_ways(const kops_expr *expr, int count, kops_dtype dtype) {
    static double values[MOST_INPUTS], results[LENGTH];
    kops_tensor scalars[MOST_INPUTS], arrays[MOST_INPUTS];
    for (int i = 0; i < count; i++) {
        scalars[i] = kops_scalar(&values[i], dtype), arrays[i] = kops_vector(&values[i], dtype, 1);
        kops_copy(NULL, &arrays[i], KOPS_REAL(2.25 * i - 3));
    }
    double single = 0;
    const kops_tensor one = kops_vector(&single, KOPS_F64, 1);
    const kops_tensor many = kops_vector(results, KOPS_F64, LENGTH);
    const kops_status status = kops_expr_eval(NULL, expr, &one, arrays, count);
    require(status == KOPS_OK || status == KOPS_ERR_DTYPE, "evaluation failed");
    require(kops_expr_eval(NULL, expr, &many, scalars, count) == status, "the statuses differ");
    const double last = results[LENGTH - 1];
    require(status != KOPS_OK || single == last || (isnan(single) && isnan(last)),
            "the results differ");
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    char *text = strndup((const char *)data, size);
    if (!text) return 0;
    char *end = strchr(text, ';');
    if (end) *end = '\0';
    const char *names = end ? text : "a, b, c", *formula = end ? end + 1 : text;

    kops_expr *expr = NULL;
    if (kops_expr_create(&expr, names, formula) == KOPS_OK) {
        int count = names[strspn(names, " \t\n\v\f\r")] != '\0';
        for (const char *c = names; *c; c++) count += *c == ',';
        compare_ways(expr, count, KOPS_F64);
        compare_ways(expr, count, KOPS_I64);
    } else if (!strstr(kops_last_error(), "is longer than")) {
        const char *place = strstr(kops_last_error(), "column ");
        const long column = place ? strtol(place + strlen("column "), NULL, 10) : 0;
        require(column >= 1 && (size_t)column <= size + 1, "the column is outside the text");
    }
    kops_expr_destroy(expr);
    free(text);
    return 0;
}
