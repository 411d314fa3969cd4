/* A formula's program, which both back ends run. The machine has one accumulator, which is a few
 * registers wide, and reads its other operands where they lie. */
#ifndef KOPS_ELEMENTWISE_STEP_H
#define KOPS_ELEMENTWISE_STEP_H

#include "elementwise/operations.h"
#include "tensor/plan.h"

/* The places where values lie, by number. The inputs come first. */
enum {
    /* For values that must wait. No formula of 4,096 characters needs more, but to share them. */
    KOPS_EXPR_SLOTS = 16,
    KOPS_PLACE_OUT = KOPS_MAX_INPUTS,
    KOPS_FIRST_SLOT,
    KOPS_FIRST_LITERAL = KOPS_FIRST_SLOT + KOPS_EXPR_SLOTS,
    KOPS_NOWHERE = UINT16_MAX
};

/* Puts an operation's result in the accumulator. One that is not light always loads and keeps, and
 * the next step loads too, so that the host can run it as a kernel of its own. */
typedef struct kops_step {
    uint8_t op, inputs;
    uint8_t held;     /* the operand that is in the accumulator */
    bool loads;       /* that is operand 0, and has yet to be put there */
    uint16_t args[3]; /* the operands' places */
    uint16_t keep;    /* a place that gets the result too, or KOPS_NOWHERE */
    uint16_t depends; /* a bit for each input that has a say in the result */
    uint16_t repeats; /* later steps that only do the same with another operand, as in a stencil */
} kops_step;

/* A step that takes places 0, 1 and 2, and so is a whole program. */
static inline kops_step kops_lone_step(kops_operation op) {
    const uint8_t inputs = kops_facts_of(op).inputs;
    const kops_step step = {
        (uint8_t)op, inputs, 0, true, {0, 1, 2}, KOPS_PLACE_OUT, (uint16_t)((1 << inputs) - 1), 0};
    return step;
}

#endif
