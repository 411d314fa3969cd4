/* Checks a problem's entries, then times them in turns. */
#include "bench.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum {
    PROBES = 1009, /* outputs checked; prime, so that they fall on all lanes and columns */
    TURNS = 3      /* for each entry, so that a noisy moment does not fall on one alone */
};

/* Peers promise no bound, so they are wrong only past this share of the magnitude. */
static const double peer_bound = 1e-3;
/* Seconds, beside which a first call's cold caches and set-up are nothing. */
#define LONG_CALL 2.0

void bench_enter(bench_problem *p, contestant who, run_fn *run, void *state) {
    if (p->entry_count == MOST_ENTRIES) bench_fail(p->row->name, "too many entries");
    p->entries[p->entry_count++] = (bench_entry){who, run, state};
}

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* OpenBLAS may have its own threads, and all others share OpenMP's. An idle pool spins for a while,
 * so between the two this waits, for a second at most, until the process uses no processor time. */
static void switch_pool(contestant next) {
    static bool on_openblas;
    if (on_openblas == (next == OPENBLAS)) return;
    on_openblas = next == OPENBLAS;
    for (int nap = 0; nap < 100; nap++) {
        const double used = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        if (read_clock(CLOCK_PROCESS_CPUTIME_ID) - used < 1e-3) return;
    }
}

static double time_batch(const bench_entry *entry, int64_t calls) {
    const double start = read_clock(CLOCK_MONOTONIC);
    for (int64_t i = 0; i < calls; i++) entry->run(entry->state);
    bench_wait();
    return read_clock(CLOCK_MONOTONIC) - start;
}

/* The time of one call in the fastest batch. */
static double take_turn(const bench_entry *entry, double seconds) {
    const double end = read_clock(CLOCK_MONOTONIC) + seconds;
    double best = INFINITY;
    int64_t calls = 1;
    do {
        const double elapsed = time_batch(entry, calls);
        if (elapsed < bench_shortest_batch)
            calls *= 2;
        else
            best = fmin(best, elapsed / (double)calls);
    } while (isinf(best) || read_clock(CLOCK_MONOTONIC) < end);
    return best;
}

static int64_t probe_index(const bench_problem *p, int probe) {
    return (bench_count(&p->out) - 1) * probe / (PROBES - 1);
}

static void find_truths(const bench_problem *p, bench_truth truths[PROBES]) {
    for (int probe = 0; probe < PROBES; probe++) {
        const int64_t index = probe_index(p, probe);
        const bool repeat = probe > 0 && index == probe_index(p, probe - 1);
        truths[probe] = repeat ? truths[probe - 1] : p->truth(p, index);
    }
}

/* The most that rounding from the compute type to dtype can add to the error. */
static double store_error(kops_dtype dtype, double value) {
    if (dtype == KOPS_F16) return fmax(0x1p-11 * fabs(value), 0x1p-25);
    return dtype == KOPS_BF16 ? 0x1p-8 * fabs(value) : 0;
}

static bool is_right(const bench_problem *p, contestant who, const bench_truth truths[PROBES]) {
    const double bound = who == KOPS || p->bound == 0 ? p->bound : fmax(p->bound, peer_bound);
    for (int probe = 0; probe < PROBES; probe++) {
        const bench_truth truth = truths[probe];
        const double error = fabs(bench_element(&p->out, probe_index(p, probe)) - truth.value);
        if (!(error <= bound * truth.magnitude + store_error(p->out.dtype, truth.value)))
            return false;
    }
    return true;
}

/* Makes the outputs that will be checked NaN, if they are floating. */
static void spoil(const bench_problem *p) {
    const size_t size = kops_dtype_size(p->out.dtype);
    for (int probe = 0; probe < PROBES; probe++)
        memset((char *)p->out.data + bench_offset(&p->out, probe_index(p, probe)) * (int64_t)size,
               0xff, size);
}

static bool beats(bench_result a, bench_result b) {
    return b.seconds == 0 || (a.wrong == b.wrong ? a.seconds < b.seconds : b.wrong);
}

/* An entry that is far behind the first, and spends a whole allowance on one call, needs no more.
 */
static bool is_hopeless(double seconds, double first, double allowance) {
    return seconds > allowance && seconds > 3 * first;
}

void bench_measure(const bench_problem *p, double seconds, bench_result results[CONTESTANTS]) {
    bench_truth truths[PROBES];
    bench_result each[MOST_ENTRIES] = {0};
    find_truths(p, truths);
    memset(results, 0, CONTESTANTS * sizeof *results);

    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < p->entry_count; i++) {
            const bench_entry *entry = &p->entries[i];
            if (turn > 0 && is_hopeless(each[i].seconds, each[0].seconds, seconds)) continue;
            switch_pool(entry->who);
            if (turn == 0) {
                spoil(p);
                const double start = read_clock(CLOCK_MONOTONIC);
                bench_solve(p, entry);
                each[i].seconds = read_clock(CLOCK_MONOTONIC) - start;
                each[i].wrong = entry->who < BANDWIDTH && !is_right(p, entry->who, truths);
            }
            if (i == 0 || !is_hopeless(each[i].seconds, each[0].seconds, LONG_CALL))
                each[i].seconds = fmin(each[i].seconds, take_turn(entry, seconds / TURNS));
            if (beats(each[i], results[entry->who])) results[entry->who] = each[i];
        }
    }
    switch_pool(KOPS);
}
