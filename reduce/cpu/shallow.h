/* The kernels for reductions that have few terms for each output. */
#ifndef KOPS_REDUCE_CPU_SHALLOW_H
#define KOPS_REDUCE_CPU_SHALLOW_H

#include "reduce/cpu/reducer.h"

enum { KOPS_SHALLOW_COLUMN = 20 }; /* the most terms, by columns */

struct kops_shallow_kernels {
    /* The most terms by rows, or 0 if the task has only a kernel by columns. */
    int64_t (*longest_row)(const kops_reduce_task *task);
    /* Writes one of the task's results for each row or column of a tile that has all their terms,
     * as kops_shallow_result. Returns false if the tile needs the general way's care. */
    bool (*run)(const kops_reduce_task *task, const kops_reduce_tile *tile, int result, void *out);
    /* The same for the integers that a reducer reads and gives, by columns. */
    bool (*run_integers)(const kops_reducer *r, const kops_reduce_tile *tile, void *out);
};

KOPS_DISPATCH(kops_shallow_kernels)

static inline bool kops_has_shallow_kernel(const kops_reduce_task *task) {
    const unsigned ops = 1 << KOPS_REDUCE_MIN | 1 << KOPS_REDUCE_MAX | 1 << KOPS_REDUCE_SUM |
                         1 << KOPS_REDUCE_MEAN | 1 << KOPS_REDUCE_NORM2 |
                         1 << KOPS_REDUCE_LOGSUMEXP | 1 << KOPS_REDUCE_MOMENTS |
                         1 << KOPS_REDUCE_ARGMIN | 1 << KOPS_REDUCE_ARGMAX;
    return ops >> task->op & 1 && task->work != KOPS_I64 && !task->skip_nan;
}

static inline bool kops_has_shallow_integers(const kops_reducer *r) {
    const kops_reduce_op op = r->task->op;
    if (op == KOPS_REDUCE_SUM) return r->reads == KOPS_I64;
    return (op == KOPS_REDUCE_MIN || op == KOPS_REDUCE_MAX) && r->reads >= KOPS_U8 &&
           r->reads <= KOPS_I64;
}

/* The compute type, or for an index the integers of its size. */
static inline kops_dtype kops_shallow_result(const kops_reduce_task *task) {
    if (!kops_gives_index(task->op)) return task->work;
    return task->work == KOPS_F32 ? KOPS_I32 : KOPS_I64;
}

#endif
