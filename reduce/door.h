/* Checks a reduction's arguments, and builds its task. A public call takes these steps in order:
 * open, admit each output, admit each input, and settle. The first array gives the device. */
#ifndef KOPS_REDUCE_DOOR_H
#define KOPS_REDUCE_DOOR_H

#include "reduce/reduce.h"
#include "tensor/check.h"

typedef struct kops_reduce_door {
    kops_reduce_task task;
    const char *names[KOPS_MOST_RESULTS]; /* of the outputs */
    kops_footprint prints[KOPS_MOST_RESULTS];
    kops_typing typing;
    bool placed;  /* the call has its device */
    bool overlap; /* some output may share memory with some input */
} kops_reduce_door;

/* Finds what a public value stands for, or refuses it as the argument "op". */
kops_status kops_reduce_decode(const kops_call *call, kops_reduction op, kops_reduce_op *own,
                               bool *skip_nan);

void kops_door_open(kops_reduce_door *door, kops_reduce_op op, bool skip_nan,
                    const kops_expr *expr);
kops_status kops_door_output(kops_call *call, kops_reduce_door *door, int result, const char *name,
                             const kops_tensor *out);
kops_status kops_door_input(kops_call *call, kops_reduce_door *door, int index, const char *name,
                            const kops_tensor *x);

/* Checks the axes and the outputs' shapes, and completes the task. Its `outputs` and `depth` may
 * still be 0, and it may have no output at all. */
kops_status kops_door_settle(const kops_call *call, kops_reduce_door *door, kops_axes axes);

/* Refuses an output whose dtype cannot hold every index below `depth`. */
kops_status kops_check_index_room(const char *who, const char *name, kops_dtype dtype,
                                  int64_t depth);

#endif
