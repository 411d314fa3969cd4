/* How the time of each job grows with ten times the work: make bench-growth. */
#include "tests/size/jobs.h"

#include <stdio.h>
#include <time.h>

/* Ten would be in proportion, and a hundred quadratic. The rest allows for caches and noise. */
enum { USUAL = 1 << 21, TIMES = 10, MOST_RATIO = 30, TRIES = 2 };

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static job_data part_of(const job_data *whole, int64_t first, int64_t elements) {
    return (job_data){.elements = elements,
                      .out = kops_slice(whole->out, 0, first, elements, 1),
                      .x = kops_slice(whole->x, 0, first, elements, 1),
                      .y = kops_slice(whole->y, 0, first, elements, 1),
                      .outs = whole->outs + first / SAMPLE_LENGTH,
                      .samples = whole->samples + first / SAMPLE_LENGTH};
}

/* Small calls take the parts of the large arrays in turn, so that they too read from memory. */
static double seconds_for(kops_context *ctx, const job *j, const job_data *whole, int parts) {
    const int64_t elements = whole->elements / parts;
    double best = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        const double start = thread_seconds();
        for (int64_t first = 0; first < whole->elements; first += elements) {
            const job_data part = part_of(whole, first, elements);
            SUCCEEDS(j->call(ctx, &part));
        }
        best = fmin(best, thread_seconds() - start);
    }
    return best / parts;
}

TEST("/growth/time-is-in-proportion-to-the-work") {
    kops_context *ctx;
    SUCCEEDS(kops_context_create(&ctx));
    SUCCEEDS(kops_set_threads(ctx, 1));
    const job_data data = new_job_data((int64_t)TIMES * USUAL);
    printf("# %-28s %12s %12s %6s\n", "job", "usual", "ten times", "ratio");
    for (const job *j = jobs; j < jobs + job_count; j++) {
        const double usual = seconds_for(ctx, j, &data, TIMES);
        const double large = seconds_for(ctx, j, &data, 1), ratio = large / usual;
        printf("# %-28s %9.2f ms %9.2f ms %6.1f\n", j->name, 1e3 * usual, 1e3 * large, ratio);
        if (ratio > MOST_RATIO) fail("%s took %.1f times as long", j->name, ratio);
    }
    kops_context_destroy(ctx);
}
