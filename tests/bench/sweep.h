/* Random rows, which look for the shapes and layouts that a chosen list would miss. */
#ifndef KOPS_BENCH_SWEEP_H
#define KOPS_BENCH_SWEEP_H

#include "bench.h"

enum { NAME_BYTES = 160 };

/* A case depends on its number alone. Its name, which starts with that, says all about it. */
bench_row sweep_case(int64_t number, char name[NAME_BYTES]);

#endif
