/* The back ends of exact sums and of reproducible reductions. */
#ifndef KOPS_REDUCE_REPRODUCIBLE_H
#define KOPS_REDUCE_REPRODUCIBLE_H

#include "reduce/passes.h"
#include "reduce/reduce.h"

/* Whether the terms are anything but those of kops_reduce or kops_dot. */
static inline bool kops_has_formula(const kops_reduce_task *task) {
    return task->expr != &kops_expr_identity && task->expr != &kops_expr_product;
}

kops_recipe kops_recipe_for(const kops_reduce_task *task);
kops_product_order kops_product_order_for(int64_t depth);

/* As kops_plan_reduce, but the reduced axes keep their order and their direction. */
void kops_plan_in_order(kops_plan *plan, const kops_reduce_task *task);

/* On the host, products have a driver of their own. */
kops_status kops_passes_cpu(kops_call *call, const kops_reduce_task *task);
kops_status kops_passes_cuda(kops_call *call, const kops_reduce_task *task);
kops_status kops_ordered_product_cpu(kops_call *call, const kops_reduce_task *task);

/* Adds the sums of kops_expr_identity or kops_expr_product to totals, whose first words are out[0].
 * That is on the inputs' device. The task's `work` holds every input exactly, but those of int64.
 */
kops_status kops_exact_add_cpu(kops_call *call, const kops_reduce_task *task);
kops_status kops_exact_add_cuda(kops_call *call, const kops_reduce_task *task);

/* The dtype in which those two read an input. */
static inline kops_dtype kops_exact_type_of(const kops_reduce_task *task, int input) {
    return task->inputs[input]->dtype == KOPS_I64 ? KOPS_I64 : task->work;
}

#endif
