/* Turns times into speeds and ratios, and prints them. */
#include "report.h"
#include "ranking.h"

#include <math.h>

enum { STREAMING_BYTES = 64 * MI }; /* more than most processes have of a cache */

static int name_width;
static bool sweeping;

static const char *const titles[CONTESTANTS] = {
    [KOPS] = "kops",       [ONEDNN] = "oneDNN",  [OPENBLAS] = "OpenBLAS",
    [PYTORCH] = "PyTorch", [LOOP] = "loop",      [CUB] = "CUB",
    [CUBLAS] = "cuBLAS",   [BANDWIDTH] = "copy", [LAUNCH] = "launch"};

/* A ratio or speed that does not apply is 0. */
typedef struct figures {
    double over_peer, of_limit, target, speed;
    const char *unit;
} figures;

static int targets, targets_met;

static figures work_out(const bench_problem *p, const bench_result results[CONTESTANTS]) {
    const double seconds = results[KOPS].seconds;
    double peer = INFINITY;
    for (int who = KOPS + 1; who < BANDWIDTH; who++)
        if (results[who].seconds > 0 && !results[who].wrong)
            peer = fmin(peer, results[who].seconds);

    const bench_limit limit = bench_limit_of(p, results);
    const double of_limit = results[limit.who].wrong ? 0 : results[limit.who].seconds / seconds;
    const bool by_arithmetic = limit.who == PEAK || limit.who == CUBLAS;
    const int64_t bytes = p->bytes_read ? p->bytes_read + bench_bytes(&p->out) : 0;
    return (figures){.over_peer = isinf(peer) ? 0 : peer / seconds,
                     .of_limit = of_limit,
                     .target = of_limit > 0 ? limit.target : 0,
                     .speed =
                         (double)(by_arithmetic ? 2 * p->multiply_adds : bytes) / seconds / 1e9,
                     .unit = by_arithmetic ? "Gop/s" : "GB/s"};
}

void report_begin(FILE *csv, bool sweep) {
    sweeping = sweep, name_width = sweep ? 76 : 46;
    char machine[4096];
    kops_describe(machine, sizeof machine);
    fputs(machine, stdout);
    bench_begin();
    printf("\n%-*s", name_width, "time of a call");
    for (const contestant *who = bench_columns; *who < CONTESTANTS; who++)
        printf("%9s ", titles[*who]);
    printf("%7s%9s%12s%s\n", "x peer", "of limit", "speed", bench_has_targets ? "  target" : "");
    if (!csv) return;
    fputs("row", csv);
    for (const contestant *who = bench_columns; *who < CONTESTANTS; who++)
        fprintf(csv, ",%s seconds,%s result", titles[*who], titles[*who]);
    fprintf(csv, ",x peer,of limit,speed,unit%s\n", bench_has_targets ? ",target" : "");
}

static void print_time(bench_result result) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (result.seconds == 0) {
        printf("%9s ", "-");
        return;
    }
    double time = result.seconds * 1e9;
    int unit = 0;
    for (; time >= 999.5 && unit < COUNT(units) - 1; unit++) time /= 1000;
    const int decimals = (time < 99.95) + (time < 9.995);
    printf("%6.*f %-2s%c", decimals, time, units[unit], result.wrong ? '!' : ' ');
}

static void print_field(FILE *csv, double value) {
    fputc(',', csv);
    if (value > 0) fprintf(csv, "%.4g", value);
}

static void write_row(FILE *csv, const char *name, const bench_result results[CONTESTANTS],
                      const figures *f) {
    fprintf(csv, "\"%s\"", name);
    for (const contestant *who = bench_columns; *who < CONTESTANTS; who++) {
        const bench_result result = results[*who];
        const bool checked = result.seconds > 0 && *who < BANDWIDTH;
        print_field(csv, result.seconds);
        fprintf(csv, ",%s", result.wrong ? "wrong" : checked ? "right" : "");
    }
    print_field(csv, f->over_peer);
    print_field(csv, f->of_limit);
    print_field(csv, f->speed);
    fprintf(csv, ",%s", f->speed > 0 ? f->unit : "");
    if (bench_has_targets) print_field(csv, f->target);
    fputc('\n', csv);
}

static void print_speed(const figures *f) {
    if (f->of_limit == 0 && f->speed == 0) return;
    if (f->of_limit > 0)
        printf("%8.0f%%", 100 * f->of_limit);
    else
        printf("%9s", "-");
    if (f->speed >= 99999.5)
        printf("%6.0f T%s", f->speed / 1000, f->unit + 1);
    else if (f->speed > 0)
        printf("%6.0f %-*s", f->speed, f->target > 0 ? 5 : 0, f->unit);
    else
        printf("%12s", "");
}

void report_row(FILE *csv, const char *name, const bench_problem *p,
                const bench_result results[CONTESTANTS]) {
    const figures f = work_out(p, results);
    printf("%-*s", name_width, name);
    for (const contestant *who = bench_columns; *who < CONTESTANTS; who++)
        print_time(results[*who]);
    if (f.over_peer > 0)
        printf("%7.2f", f.over_peer);
    else
        printf("%7s", "-");
    print_speed(&f);
    if (f.target > 0) {
        const bool met = f.of_limit >= f.target && !results[KOPS].wrong;
        targets++, targets_met += met;
        printf("  %.0f%% %s", 100 * f.target, met ? "met" : "MISSED");
    }
    printf("\n");
    fflush(stdout);
    if (sweeping) {
        const bool streams = !p->multiply_adds && !p->computes &&
                             p->bytes_read + bench_bytes(&p->out) > STREAMING_BYTES;
        const double alone = results[ALONE].seconds / results[KOPS].seconds;
        ranking_add(name, (double[RANKINGS]){f.over_peer, streams ? f.of_limit : 0, alone});
    }
    if (csv) write_row(csv, name, results, &f);
}

void report_end(void) {
    printf("\n"
           "!         a wrong result\n"
           "x peer    the time of the fastest other right result over that of kops\n"
           "%s\n",
           bench_legend);
    if (sweeping) ranking_print();
    if (targets) printf("\n%d of %d targets met\n", targets_met, targets);
}
