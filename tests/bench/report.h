/* The benchmark's output: a table for people, and CSV. */
#ifndef KOPS_BENCH_REPORT_H
#define KOPS_BENCH_REPORT_H

#include "bench.h"

#include <stdio.h>

/* csv may be NULL. A sweep ends with its worst cases. */
void report_begin(FILE *csv, bool sweep);
void report_row(FILE *csv, const char *name, const bench_problem *p,
                const bench_result results[CONTESTANTS]);
void report_end(void);

#endif
