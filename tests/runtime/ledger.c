/* The linker sends the drivers' calls here. A stage lasts from one start or end of a parallel loop
 * to the next, and its work is the bytes that threads read through ports. A loop that has no ports
 * weighs what its planner told kops_workers, and is shared as its tiles are, or else its tasks. */
#include "tests/runtime/ledger.h"

#include "gemm/cpu/driver.h"
#include "runtime/parallel.h"
#include "tile/tiling.h"

#include <omp.h>
#include <string.h>

enum { THREADS = 1024 };
enum { BYTES, TILE_AREA, TASKS, MEASURES };

static bool is_open, worked[THREADS];
static double stage[MEASURES][THREADS], estimate;
static ledger totals;
bool every_task_is_worth_a_thread;

static void note(int measure, double amount) {
    if (is_open) stage[measure][omp_get_thread_num()] += amount;
}

static void end_stage(void) {
    for (int measure = 0; measure < MEASURES; measure++) {
        double sum = 0, most = 0;
        for (int i = 0; i < THREADS; i++) {
            const double own = stage[measure][i];
            sum += own, most = own > most ? own : most, worked[i] |= own > 0;
        }
        if (sum == 0) continue;
        const double weight = measure == BYTES ? 1 : estimate / sum;
        totals.work += sum * weight, totals.span += most * weight;
        break;
    }
    memset(stage, 0, sizeof stage);
}

void open_ledger(void) {
    memset(worked, 0, sizeof worked);
    totals = (ledger){0}, is_open = true;
}

ledger close_ledger(void) {
    end_stage();
    is_open = false;
    for (int i = 0; i < THREADS; i++) totals.threads += worked[i];
    return totals;
}

typedef struct loop {
    kops_task_fn *run;
    void *job;
} loop;

static void count_tasks(void *data, int worker, int64_t begin, int64_t end) {
    const loop *l = data;
    note(TASKS, (double)(end - begin));
    l->run(l->job, worker, begin, end);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(kops_workers) __real_kops_workers;
__typeof__(kops_parallel_for) __real_kops_parallel_for;
__typeof__(kops_port_read) __real_kops_port_read;
__typeof__(kops_cursor_next) __real_kops_cursor_next;
__typeof__(kops_gemm_drive) __real_kops_gemm_drive;

int __wrap_kops_workers(const kops_call *call, int64_t tasks, int64_t bytes) {
    if (!omp_get_level()) estimate = (double)bytes;
    return __real_kops_workers(call, tasks, every_task_is_worth_a_thread ? INT64_MAX : bytes);
}

void __wrap_kops_parallel_for(const kops_call *call, int workers, int64_t tasks, kops_task_fn *run,
                              void *job) {
    if (!is_open || omp_get_level()) {
        __real_kops_parallel_for(call, workers, tasks, run, job);
        return;
    }
    /* What a lone task has counted so far is no work, if it goes on to start a loop of its own. */
    stage[TASKS][0] = stage[TILE_AREA][0] = 0;
    end_stage();
    __real_kops_parallel_for(call, workers, tasks, count_tasks, &(loop){run, job});
    end_stage();
}

kops_panel __wrap_kops_port_read(kops_port *port, const kops_cursor *at) {
    note(BYTES, (double)(at->rows * at->cols * kops_size(port->operand->dtype)));
    return __real_kops_port_read(port, at);
}

void __wrap_kops_cursor_next(kops_cursor *at, const kops_tiling *tiling, unsigned mask) {
    if (mask == KOPS_EVERY_AXIS) note(TILE_AREA, (double)(at->rows * at->cols));
    __real_kops_cursor_next(at, tiling, mask);
}

void __wrap_kops_gemm_drive(const kops_gemm_job *job, char *room, kops_gemm_area area,
                            int64_t slice) {
    const int64_t most = job->route.slice_depth,
                  depth = kops_min(most, job->plan->k - slice * most);
    note(TILE_AREA, (double)(area.rows * area.cols * depth));
    if (!is_open) __real_kops_gemm_drive(job, room, area, slice);
}
/* NOLINTEND(bugprone-reserved-identifier) */
