/* The benchmark's model. A row of a family's table prepares a problem and enters ways to solve it.
 * Every entry is checked, then timed, and a contestant is credited with its fastest right entry. */
#ifndef KOPS_BENCH_H
#define KOPS_BENCH_H

#include "config.h"

#include <kops.h>
#include <stdbool.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { KI = 1 << 10, MI = 1 << 20, MOST_ENTRIES = 16, MOST_AXES = 4 };

typedef enum contestant {
    KOPS,
    ONEDNN,
    OPENBLAS,
    PYTORCH,
    LOOP,
    CUB,
    CUBLAS,
    BANDWIDTH, /* from here on they solve nothing: this only moves the problem's bytes, */
    PEAK,      /* only does its multiply-adds, */
    LAUNCH,    /* only launches an empty kernel, */
    ALONE,     /* or is kops again, on one thread */
    CONTESTANTS
} contestant;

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
typedef void prepare_fn(bench_problem *p);

typedef struct bench_row {
    const char *name;
    prepare_fn *prepare;
    run_fn *loop; /* the plain loop, whose state is the problem; may be NULL */
    kops_dtype dtype;
    kops_dtype out_dtype;     /* 0: as dtype */
    int64_t shape[MOST_AXES]; /* ends at the first 0 */
    unsigned variant;         /* flags from families.h */
    int op;                   /* a kops_op or kops_reduction, where prepare serves several */
    int batch;                /* products, which lie one below the other; 0 for one */
    int binades;              /* over which the sizes of a sum's terms are spread */
    int threads;              /* 0: as many as kops takes by default */
    unsigned axes;            /* a bit for each that is reduced; 0 for the family's usual one */
    struct {
        int64_t out[MOST_AXES], a[MOST_AXES], b[MOST_AXES];
    } strides; /* as bench_strided takes them; those of out are positive */
} bench_row;

typedef struct bench_family {
    const char *name;
    const bench_row *rows;
    int count;
} bench_family;

extern const bench_family bench_families[]; /* ends at one with no name */

struct bench_problem {
    const bench_row *row;
    kops_context *ctx;
    kops_tensor out; /* every entry writes it */
    kops_tensor a, b, bias;
    struct {
        kops_tensor out, a, b, bias;
    } placed; /* the same, where kops works on them */
    double alpha;
    void *extra; /* whatever else the family needs */

    bench_truth (*truth)(const bench_problem *p, int64_t index);
    double bound; /* the error that kops.h allows, as a share of the magnitude; 0 is exact */

    /* The work that no solution can avoid, besides writing out. Both 0: too little to measure. */
    int64_t bytes_read, multiply_adds;
    kops_dtype multiplied_as;
    bool computes; /* functions such as exp take longer than that, however well they are done */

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

/* The platform: the host, or a GPU. Problems are prepared and checked in host memory on both. */

typedef struct bench_limit {
    contestant who; /* that kops is held against */
    double target;  /* the share of its speed that kops should reach; 0 if none is set */
} bench_limit;

extern const char bench_program[];
extern const contestant bench_columns[]; /* ends at CONTESTANTS */
extern const char bench_legend[];
extern const bool bench_has_targets;
/* Calls are timed in batches of at least this many seconds, beside which the clock and bench_wait
 * are free. */
extern const double bench_shortest_batch;

void bench_begin(void); /* prints the peers' versions */
void bench_enter_limits(bench_problem *p);
bench_limit bench_limit_of(const bench_problem *p, const bench_result results[CONTESTANTS]);

/* Where entries find a view of bench_alloc's memory, which must have its values by then. */
kops_tensor bench_place(kops_tensor x);
/* Runs an entry once, from p->out as it is, and leaves the result there. */
void bench_solve(const bench_problem *p, const bench_entry *entry);
void bench_wait(void); /* for the entries' work to end */

/* data.c. Memory is zeroed, and lives until bench_release. A failure ends the program. */

_Noreturn void bench_fail(const char *what, const char *why);
void *bench_alloc(int64_t bytes);
kops_tensor bench_block_of(const void *address); /* what bench_alloc made around it, as bytes */
void bench_defer(void (*release)(void *), void *object);
void bench_release(void);

static inline void bench_must(kops_status status) {
    if (status != KOPS_OK) bench_fail("kops", kops_last_error());
}

/* Row-major, with a shape as in bench_row. */
kops_tensor bench_tensor(kops_dtype dtype, const int64_t *shape);
kops_tensor bench_random(kops_dtype dtype, const int64_t *shape, double low, double high);
/* Random, and row-major if all the strides are 0. Else an axis with a stride of 0 has extent 1. */
kops_tensor bench_strided(kops_dtype dtype, const int64_t *shape, const int64_t *strides,
                          double low, double high);
kops_tensor bench_output(const bench_row *row, const int64_t *shape); /* its dtype and strides */
kops_tensor bench_convert(kops_tensor x, kops_dtype dtype);
kops_expr *bench_expr(const char *names, const char *formula);
#define SHAPE(...) ((const int64_t[MOST_AXES]){__VA_ARGS__})

double bench_epsilon(kops_dtype dtype); /* of its compute type; 0 for integers */
int64_t bench_count(const kops_tensor *x);
int64_t bench_bytes(const kops_tensor *x);
int64_t bench_traffic(const kops_tensor *x); /* bytes, with the gaps that share cache lines */
int64_t bench_offset(const kops_tensor *x, int64_t index); /* of a row-major index */
double bench_load(const kops_tensor *x, int64_t offset);   /* by distance from data, in elements */
double bench_element(const kops_tensor *x, int64_t index); /* by row-major index */

/* The elements of x that differ only along `axes` from the one at a row-major index into `shape`.
 */
kops_tensor bench_group(kops_tensor x, unsigned axes, const int64_t *shape, int64_t index);
/* Zeroed memory, which is the same each time for one group. */
void *bench_memo(const kops_tensor *group, int64_t bytes);

/* Kahan's, for checks whose error must not grow with length. */
typedef struct bench_sum {
    long double value, excess;
} bench_sum;

static inline void bench_add(bench_sum *sum, long double term) {
    const long double next = sum->value + (term -= sum->excess);
    *sum = (bench_sum){next, (next - sum->value) - term};
}

static inline kops_axes bench_axes(unsigned axes) {
    return KOPS_NO_AXES | axes;
}

#endif
