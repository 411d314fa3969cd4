/* Turns times into speeds and ratios, and prints them. */
#include "report.h"
#include "peers.h"

#include <math.h>

enum { NAME_WIDTH = 46 };

static const char *const titles[] = {
    [KOPS] = "kops", [ONEDNN] = "oneDNN", [OPENBLAS] = "OpenBLAS", [LOOP] = "loop"};

/* A ratio or speed that does not apply is 0. */
typedef struct figures {
    double over_peer, of_limit, speed;
    const char *unit;
} figures;

static figures work_out(const bench_problem *p, const bench_result results[CONTESTANTS]) {
    const double seconds = results[KOPS].seconds;
    double peer = INFINITY;
    for (int who = ONEDNN; who <= LOOP; who++)
        if (results[who].seconds > 0 && !results[who].wrong)
            peer = fmin(peer, results[who].seconds);

    const bool by_arithmetic = results[PEAK].seconds > results[BANDWIDTH].seconds;
    const double limit = results[by_arithmetic ? PEAK : BANDWIDTH].seconds;
    const int64_t work =
        by_arithmetic ? 2 * p->multiply_adds : p->bytes_read + bench_bytes(&p->out);
    return (figures){.over_peer = isinf(peer) ? 0 : peer / seconds,
                     .of_limit = limit / seconds,
                     .speed = limit > 0 ? (double)work / seconds / 1e9 : 0,
                     .unit = by_arithmetic ? "Gop/s" : "GB/s"};
}

void report_begin(FILE *csv) {
    char machine[4096];
    kops_describe(machine, sizeof machine);
    printf("%speers: oneDNN %s; OpenBLAS %s\n\n", machine, onednn_version(), openblas_version());
    printf("%-*s", NAME_WIDTH, "time of a call");
    for (int who = KOPS; who <= LOOP; who++) printf("%9s ", titles[who]);
    printf("%7s%9s%12s\n", "x peer", "of limit", "speed");
    if (!csv) return;
    fputs("row", csv);
    for (int who = KOPS; who <= LOOP; who++)
        fprintf(csv, ",%s seconds,%s result", titles[who], titles[who]);
    fputs(",x peer,of limit,speed,unit\n", csv);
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

void report_row(FILE *csv, const char *name, const bench_problem *p,
                const bench_result results[CONTESTANTS]) {
    const figures f = work_out(p, results);
    printf("%-*s", NAME_WIDTH, name);
    for (int who = KOPS; who <= LOOP; who++) print_time(results[who]);
    if (f.over_peer > 0)
        printf("%7.2f", f.over_peer);
    else
        printf("%7s", "-");
    if (f.speed > 0) printf("%8.0f%%%6.0f %s", 100 * f.of_limit, f.speed, f.unit);
    printf("\n");
    fflush(stdout);

    if (!csv) return;
    fprintf(csv, "\"%s\"", name);
    for (int who = KOPS; who <= LOOP; who++) {
        print_field(csv, results[who].seconds);
        fprintf(csv, ",%s", results[who].wrong ? "wrong" : results[who].seconds > 0 ? "right" : "");
    }
    print_field(csv, f.over_peer);
    print_field(csv, f.of_limit);
    print_field(csv, f.speed);
    fprintf(csv, ",%s\n", f.speed > 0 ? f.unit : "");
}

void report_end(void) {
    puts("\n"
         "!         a wrong result\n"
         "x peer    the time of the fastest other right result over that of kops\n"
         "of limit  the time to only move the bytes, or only do the multiply-adds, over that of "
         "kops");
}
