/* The host's interpreter of formulas.
 *
 * Its accumulator is a block of 8 vector registers. A run of light steps takes a block from the
 * inputs to the output with no store on the way, so that all arrays advance together, as in a loop
 * written by hand. A formula with other steps goes a strip at a time, which stays in L1 while runs
 * of light steps and those steps' own kernels take turns on it. */
#ifndef KOPS_ELEMENTWISE_CPU_INTERPRETER_H
#define KOPS_ELEMENTWISE_CPU_INTERPRETER_H

#include "elementwise/expr.h"
#include "tile/map.h"

enum {
    KOPS_BLOCK_VECTORS = 8,
    KOPS_BLOCK_ROOM = KOPS_BLOCK_VECTORS * 64, /* bytes, for the widest vectors */
    /* A strip is long enough to hide the calls, and short enough for prefetching to run ahead. */
    KOPS_STRIP_BYTES = 2048,
    KOPS_STRIP_ROOM = KOPS_STRIP_BYTES + KOPS_CACHE_LINE
};

/* Where a place is. The block at an offset into a row or strip lies at data + (offset & moves). */
typedef struct kops_spot {
    char *data;
    int64_t moves; /* all ones or all zeros */
} kops_spot;

/* A light step with its places looked up, so that an operand's address is one load away. */
typedef struct kops_link {
    kops_spot args[3], keep; /* which has no data if the step keeps nothing */
    uint16_t form, repeats;
    bool loads;
} kops_link;

/* One worker's state, at the start of kops_interpreter_bytes of aligned memory. */
typedef struct kops_interpreter {
    const kops_expr *expr;
    kops_dtype work;
    kops_link *links; /* room for one a step */
    char *pads;       /* a block for each input and one for the output, for splats and edges */
    /* The inputs that are fetched from memory before their turn, and by how many bytes. */
    int lead_count;
    struct {
        int input;
        int64_t ahead;
    } leads[KOPS_MAX_INPUTS];
    kops_spot spots[];
} kops_interpreter;

struct kops_interpreter_kernels {
    void (*start)(kops_interpreter *m, const kops_expr *expr, kops_dtype work);
    /* The tile is in the compute type. Its output is apart from each input, or is that input. */
    void (*run)(void *interpreter, const kops_map_tile *tile);
};

KOPS_DISPATCH(kops_interpreter_kernels)

static inline int64_t kops_interpreter_head_bytes(const kops_expr *expr) {
    const size_t places = KOPS_FIRST_LITERAL + (size_t)expr->literal_count;
    return kops_round_up((int64_t)(sizeof(kops_interpreter) + places * sizeof(kops_spot) +
                                   (size_t)expr->step_count * sizeof(kops_link)),
                         KOPS_CACHE_LINE);
}

static inline int64_t kops_interpreter_bytes(const kops_expr *expr) {
    return kops_interpreter_head_bytes(expr) + (int64_t)expr->slots * KOPS_STRIP_ROOM +
           (int64_t)(expr->inputs + 1 + expr->literal_count) * KOPS_BLOCK_ROOM;
}

/* One operation on a tile whose operands are all in a compute type that it has a meaning in. A test
 * gives 1 or 0 in that type. */
void kops_apply_to_tile(kops_isa isa, kops_operation op, kops_dtype work,
                        const kops_map_args *args);

#endif
