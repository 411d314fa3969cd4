/* Measures the error of sums against their length, and prints doc/error.svg. */
#include <kops.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHORTEST = 4, LONGEST = 26, LENGTHS = LONGEST - SHORTEST + 1, TRIALS = 8 }; /* powers of 2 */
enum { PLAIN, DEFAULT, REPRODUCIBLE, WAYS };

/* ---- Measuring ------------------------------------------------------------------------------- */

__extension__ typedef __int128 exact;

/* The worst relative error over the trials, in epsilons. */
typedef double errors[WAYS][LENGTHS];

static void must(kops_status status) {
    if (status == KOPS_OK) return;
    fprintf(stderr, "%s\n", kops_last_error());
    exit(EXIT_FAILURE);
}

/* A whole number below 2^bits, which the dtype holds and integers add exactly. */
static uint64_t draw(int bits) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> (64 - bits);
}

static double library_sum(kops_math math, const kops_tensor *x, int64_t length) {
    float narrow = 0;
    double wide = 0;
    const kops_tensor part = kops_slice(*x, 0, 0, length, 1);
    const kops_tensor out = kops_scalar(x->dtype == KOPS_F32 ? (void *)&narrow : &wide, x->dtype);
    must(kops_set_math(NULL, math));
    must(kops_reduce(NULL, KOPS_SUM, &out, &part, KOPS_ALL_AXES));
    return narrow + wide;
}

static void run_trial(const kops_tensor *x, errors worst) {
    const int bits = x->dtype == KOPS_F32 ? 24 : 53;
    exact truth = 0;
    float narrow = 0;
    double wide = 0;
    for (int64_t i = 0, k = 0; k < LENGTHS; k++) {
        for (; i < (int64_t)1 << (SHORTEST + k); i++) {
            const uint64_t term = draw(bits);
            truth += term;
            if (x->dtype == KOPS_F32)
                narrow += ((float *)x->data)[i] = (float)term;
            else
                wide += ((double *)x->data)[i] = (double)term;
        }
        const double sums[WAYS] = {narrow + wide, library_sum(KOPS_MATH_DEFAULT, x, i),
                                   library_sum(KOPS_MATH_REPRODUCIBLE, x, i)};
        for (int way = 0; way < WAYS; way++) {
            const double error = fabs((double)((exact)sums[way] - truth)) / (double)truth;
            worst[way][k] = fmax(worst[way][k], ldexp(error, bits - 1));
        }
    }
}

static void measure(kops_dtype dtype, errors worst) {
    kops_tensor x;
    must(kops_alloc(NULL, &x, dtype, 1, &(int64_t){1 << LONGEST}, KOPS_HOST));
    for (int trial = 0; trial < TRIALS; trial++) run_trial(&x, worst);
    kops_free(&x);
}

/* ---- Drawing, with both axes logarithmic ----------------------------------------------------- */

enum { WIDTH = 330, HEIGHT = 260, LEFT = 70, TOP = 60, GAP = 40 };
enum { LEAST_DECADE = -1, MOST_DECADE = 7 };

static const struct {
    const char *name, *style;
} ways[WAYS] = {{"plain loop", "stroke='#d55e00' stroke-width='2'"},
                {"kops, default", "stroke='#0072b2' stroke-width='2'"},
                {"kops, reproducible", "stroke='#009e73' stroke-width='2' stroke-dasharray='2 2'"}};
static const char *const bound_style = "stroke='#555' stroke-dasharray='6 4'";

static double x_of(double length) {
    return (log2(length) - SHORTEST) / (LONGEST - SHORTEST) * WIDTH;
}

static double y_of(double error) {
    return (MOST_DECADE - fmax(log10(error), LEAST_DECADE)) / (MOST_DECADE - LEAST_DECADE) * HEIGHT;
}

static void draw_power(double x, double y, const char *anchor, int exponent) {
    printf("<text x='%.1f' y='%.1f' text-anchor='%s'>1e%d</text>\n", x, y, anchor, exponent);
}

static void draw_panel(int index, const char *title, errors worst) {
    printf("<g transform='translate(%d %d)'>\n", LEFT + index * (WIDTH + GAP), TOP);
    for (int decade = LEAST_DECADE; decade <= MOST_DECADE; decade++) {
        const double y = y_of(pow(10, decade));
        printf("<path d='M0 %.1fh%d' stroke='#ddd'/>\n", y, WIDTH);
        if (index == 0) draw_power(-8, y + 4, "end", decade);
    }
    for (int decade = 2; pow(10, decade) < 1 << LONGEST; decade++) {
        const double x = x_of(pow(10, decade));
        printf("<path d='M%.1f 0v%d' stroke='#ddd'/>\n", x, HEIGHT);
        draw_power(x, HEIGHT + 18, "middle", decade);
    }
    printf("<path d='M0 %.1fh%d' %s/>\n", y_of(4), WIDTH, bound_style);
    for (int way = 0; way < WAYS; way++) {
        printf("<polyline fill='none' %s points='", ways[way].style);
        for (int k = 0; k < LENGTHS; k++)
            printf("%.1f,%.1f ", x_of(ldexp(1, SHORTEST + k)), y_of(worst[way][k]));
        puts("'/>");
    }
    printf("<text x='%d' y='-10' text-anchor='middle' font-weight='bold'>%s</text>\n", WIDTH / 2,
           title);
    printf("<text x='%d' y='%d' text-anchor='middle'>terms</text>\n</g>\n", WIDTH / 2, HEIGHT + 38);
}

static void draw_key(int index, const char *name, const char *style) {
    const int x = LEFT + index * 175;
    printf("<path d='M%d 18h28' %s/>\n<text x='%d' y='22'>%s</text>\n", x, style, x + 34, name);
}

int main(void) {
    static errors f32, f64;
    measure(KOPS_F32, f32);
    measure(KOPS_F64, f64);

    const int width = LEFT + 2 * WIDTH + GAP + 20, height = TOP + HEIGHT + 50;
    printf(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
        "font-family='sans-serif' font-size='13'>\n<rect width='%d' height='%d' fill='white'/>\n",
        width, height, width, height);
    printf("<text transform='translate(20 %d) rotate(-90)' text-anchor='middle'>"
           "relative error, in epsilons</text>\n",
           TOP + HEIGHT / 2);
    for (int way = 0; way < WAYS; way++) draw_key(way, ways[way].name, ways[way].style);
    draw_key(WAYS, "the promised bound", bound_style);
    draw_panel(0, "f32", f32);
    draw_panel(1, "f64", f64);
    puts("</svg>");
    return EXIT_SUCCESS;
}
