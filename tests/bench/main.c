/* Runs the rows that the command line asks for. */
#include "families.h"
#include "report.h"
#include "sweep.h"

#include <errno.h>
#include <getopt.h>
#include <omp.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "[OPTION]... [REGEX]\n"
    "Checks and times the rows whose names match REGEX, or all. Fails if kops is wrong.\n"
    "  --csv FILE    also write the figures to FILE\n"
    "  --seconds S   time each contestant for S seconds a row (default 0.12, or in a sweep 0.02)\n"
    "  --cap N       cut each extent down to N, for a quick check\n"
    "  --scale N     multiply each row's first extent, or its batch, by N\n"
    "  --sweep N     run N random cases in place of the rows, and rank them\n"
    "  --from N      the number of the sweep's first case (default 1)\n"
    "  --most N      leave out the sweep's cases with more than N elements\n"
    "  --list        only print the rows' names\n"
    "KOPS_NUM_THREADS sets the threads of every contestant.\n";

typedef struct settings {
    const char *filter, *csv_path;
    double seconds;
    int64_t cap, scale, sweep, from, most;
    bool list;
} settings;

static int print_usage(FILE *to) {
    return fprintf(to, "Usage: %s %s", bench_program, usage);
}

static int64_t whole_number(int least, const char *rule) {
    char *end;
    const int64_t number = strtoll(optarg, &end, 10);
    if (*end || number < least || number > INT32_MAX) bench_fail(optarg, rule);
    return number;
}

static settings parse(int argc, char **argv) {
    static const struct option options[] = {
        {"csv", required_argument, NULL, 'c'},   {"seconds", required_argument, NULL, 's'},
        {"cap", required_argument, NULL, 'n'},   {"list", no_argument, NULL, 'l'},
        {"scale", required_argument, NULL, 'x'}, {"sweep", required_argument, NULL, 'w'},
        {"from", required_argument, NULL, 'f'},  {"most", required_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},        {0}};
    settings s = {
        .filter = "", .seconds = -1, .cap = INT64_MAX, .scale = 1, .from = 1, .most = INT64_MAX};
    char *end;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'c': s.csv_path = optarg; break;
        case 'l': s.list = true; break;
        case 's':
            s.seconds = strtod(optarg, &end);
            if (end == optarg || *end || !(s.seconds >= 0 && s.seconds <= 3600))
                bench_fail(optarg, "--seconds takes a number from 0 to 3600");
            break;
        case 'n': s.cap = whole_number(4, "--cap takes a whole number from 4 up"); break;
        case 'x': s.scale = whole_number(1, "--scale takes a whole number from 1 up"); break;
        case 'w': s.sweep = whole_number(1, "--sweep takes a whole number from 1 up"); break;
        case 'f': s.from = whole_number(1, "--from takes a whole number from 1 up"); break;
        case 'm': s.most = whole_number(1, "--most takes a whole number from 1 up"); break;
        case 'h': exit(print_usage(stdout) < 0);
        default: print_usage(stderr); exit(EXIT_FAILURE);
        }
    }
    if (optind < argc) s.filter = argv[optind++];
    if (optind < argc) bench_fail(argv[optind], "there can be only one REGEX");
    if (s.sweep && (s.cap < INT64_MAX || s.scale > 1))
        bench_fail("--sweep", "its cases cannot be capped or scaled");
    if (s.scale > 1000) bench_fail("--scale", "the most is 1000");
    if (s.seconds < 0) s.seconds = s.sweep ? 0.02 : 0.12;
    return s;
}

static void release_context(void *ctx) {
    kops_context_destroy(ctx);
}

/* The first entry is that of kops, and its state is the problem. */
static void enter_alone(bench_problem *p) {
    bench_problem *twin = bench_alloc(sizeof *twin);
    *twin = *p;
    bench_must(kops_context_create(&twin->ctx));
    bench_defer(release_context, twin->ctx);
    bench_must(kops_set_threads(twin->ctx, 1));
    bench_enter(p, ALONE, p->entries->run, twin);
}

/* Returns whether kops was right. */
static bool run_row(const char *name, bench_row row, const settings *s, FILE *csv) {
    if (row.batch)
        row.batch *= (int)s->scale;
    else
        row.shape[0] *= s->scale;
    for (int axis = 0; axis < COUNT(row.shape); axis++)
        if (row.shape[axis] > s->cap) row.shape[axis] = s->cap;
    if (row.batch > s->cap) row.batch = (int)s->cap;
    bench_problem p = {.row = &row};
    bench_must(kops_context_create(&p.ctx));
    /* Not 0: a new context would follow what an earlier row told OpenMP. */
    bench_must(kops_set_threads(p.ctx, row.threads ? row.threads : kops_get_threads(NULL)));
    omp_set_num_threads(kops_get_threads(p.ctx));
    srand48(1); /* a row has the same data under any filter */

    row.prepare(&p);
    p.placed.out = bench_place(p.out), p.placed.bias = bench_place(p.bias);
    p.placed.a = bench_place(p.a), p.placed.b = bench_place(p.b);
    if (row.loop) bench_enter(&p, LOOP, row.loop, &p);
    bench_enter_limits(&p);
    if (s->sweep && kops_get_threads(p.ctx) > 1) enter_alone(&p);

    bench_result results[CONTESTANTS];
    bench_measure(&p, s->seconds, results);
    report_row(csv, name, &p, results);
    bench_release();
    kops_context_destroy(p.ctx);
    return !results[KOPS].wrong;
}

static int64_t elements_of(const bench_row *row) {
    int64_t count = row->batch ? row->batch : 1;
    const int64_t *n = row->shape;
    if (row->prepare == prepare_product) return count * (n[0] * n[1] + (n[0] + n[1]) * n[2]);
    for (int axis = 0; axis < MOST_AXES && n[axis]; axis++) count *= n[axis];
    return count;
}

/* Gives false past the last row, or the sweep's last case. */
static bool find_row(const settings *s, int64_t index, bench_row *row, char name[NAME_BYTES]) {
    if (s->sweep) {
        *row = sweep_case(s->from + index, name);
        return index < s->sweep;
    }
    const bench_family *family = bench_families;
    for (; family->name && index >= family->count; family++) index -= family->count;
    if (!family->name) return false;
    *row = family->rows[index];
    snprintf(name, NAME_BYTES, "%s %s", family->name, row->name);
    return true;
}

int main(int argc, char **argv) {
    const settings s = parse(argc, argv);
    regex_t filter;
    if (regcomp(&filter, s.filter, REG_EXTENDED | REG_NOSUB))
        bench_fail(s.filter, "not a regular expression");
    FILE *csv = s.csv_path ? fopen(s.csv_path, "w") : NULL;
    if (s.csv_path && !csv) bench_fail(s.csv_path, strerror(errno));

    int matches = 0;
    bool right = true;
    bench_row row;
    char name[NAME_BYTES];
    for (int64_t index = 0; find_row(&s, index, &row, name); index++) {
        if (regexec(&filter, name, 0, NULL, 0) || (s.sweep && elements_of(&row) > s.most)) continue;
        if (matches++ == 0 && !s.list) report_begin(csv, s.sweep > 0);
        if (s.list)
            puts(name);
        else
            right &= run_row(name, row, &s, csv);
    }
    regfree(&filter);
    if (csv && fclose(csv)) bench_fail(s.csv_path, strerror(errno));
    if (!matches) bench_fail(s.filter, "no row matches; --list prints their names");
    if (!s.list) report_end();
    if (!right) bench_fail("kops", "a result was wrong");
    return EXIT_SUCCESS;
}
