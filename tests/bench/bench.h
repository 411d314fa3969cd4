/* The benchmark's model. A row of a family's table prepares a problem and enters ways to solve it.
 * Every entry is checked, then timed, and a contestant is credited with its fastest right entry. */
#ifndef KOPS_BENCH_H
#define KOPS_BENCH_H

#include "config.h"

#include <kops.h>
#include <stdbool.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { KI = 1 << 10, MI = 1 << 20, MOST_ENTRIES = 16 };

/* The last two solve nothing: they only move the problem's bytes, or only do its multiply-adds. */
typedef enum contestant { KOPS, ONEDNN, OPENBLAS, LOOP, BANDWIDTH, PEAK, CONTESTANTS } contestant;

typedef void run_fn(void *state);

typedef struct bench_entry {
    contestant who;
    run_fn *run;
    void *state;
} bench_entry;

/* An element's true value, and the magnitude that its error is measured against. */
typedef struct bench_truth {
    double value, magnitude;
} bench_truth;

typedef struct bench_problem bench_problem;

typedef struct bench_row {
    const char *name;
    void (*prepare)(bench_problem *p);
    run_fn *loop; /* the plain loop, whose state is the problem; may be NULL */
    kops_dtype dtype;
    int64_t shape[3];     /* ends at the first 0 */
    unsigned variant;     /* the family's own flags */
    kops_dtype out_dtype; /* 0: as dtype */
    int threads;          /* 0: as many as kops takes by default */
} bench_row;

typedef struct bench_family {
    const char *name;
    const bench_row *rows;
    int count;
} bench_family;

extern const bench_family bench_elementwise, bench_normalize, bench_reduce, bench_gemm;

struct bench_problem {
    const bench_row *row;
    kops_context *ctx;
    kops_tensor out; /* row-major; every entry writes it */
    kops_tensor a, b, bias;
    double alpha;
    void *extra; /* whatever else the family needs */

    bench_truth (*truth)(const bench_problem *p, int64_t index);
    double bound; /* the error that kops.h allows, as a share of the magnitude; 0 is exact */

    /* The work that no solution can avoid, besides writing out. Both 0: too little to measure. */
    int64_t bytes_read, multiply_adds;
    kops_dtype multiplied_as;

    bench_entry entries[MOST_ENTRIES];
    int entry_count;
};

/* measure.c */

typedef struct bench_result {
    double seconds; /* a call; 0 if the contestant has no entry */
    bool wrong;
} bench_result;

void bench_enter(bench_problem *p, contestant who, run_fn *run, void *state);
/* Spends about `seconds` timing each entry. */
void bench_measure(const bench_problem *p, double seconds, bench_result results[CONTESTANTS]);

/* limits.c */

void bench_enter_limits(bench_problem *p);

/* data.c. Memory is zeroed, and lives until bench_release. A failure ends the program. */

_Noreturn void bench_fail(const char *what, const char *why);
void *bench_alloc(int64_t bytes);
void bench_defer(void (*release)(void *), void *object);
void bench_release(void);

static inline void bench_must(kops_status status) {
    if (status != KOPS_OK) bench_fail("kops", kops_last_error());
}

/* Row-major, with a shape as in bench_row. */
kops_tensor bench_tensor(kops_dtype dtype, const int64_t shape[3]);
kops_tensor bench_random(kops_dtype dtype, const int64_t shape[3], double low, double high);
kops_tensor bench_convert(kops_tensor x, kops_dtype dtype);
#define SHAPE(...) ((const int64_t[3]){__VA_ARGS__})

int64_t bench_count(const kops_tensor *x);
int64_t bench_bytes(const kops_tensor *x);
double bench_load(const kops_tensor *x, int64_t offset);   /* by distance from data, in elements */
double bench_element(const kops_tensor *x, int64_t index); /* by row-major index */

#endif
