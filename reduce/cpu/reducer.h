/* A reduction as the host's driver sees it: a state for each output, and four kernels.
 *
 * Each family of reductions has a file of kernels, whose `describe` completes a reducer. */
#ifndef KOPS_REDUCE_CPU_REDUCER_H
#define KOPS_REDUCE_CPU_REDUCER_H

#include "elementwise/cpu/evaluate.h"
#include "reduce/range.h"
#include "reduce/reduce.h"

#include <string.h>

/* The states of a run of outputs. Each field of the state has a plane, with a slot for each output,
 * and room after them for kernels to work in whole vectors. */
typedef struct kops_states {
    char *data;
    int64_t pitch; /* bytes in a plane */
} kops_states;

enum { KOPS_MOST_PLANES = 16, KOPS_LEAST_PITCH = 2 * KOPS_CACHE_LINE };

static inline int64_t kops_states_pitch(int64_t count, int64_t slot) {
    return kops_round_up(count * slot + KOPS_CACHE_LINE, KOPS_LEAST_PITCH);
}

static inline void *kops_plane(kops_states states, int index) {
    return states.data + index * states.pitch;
}

/* The planes from `index` on. */
static inline kops_states kops_planes_from(kops_states states, int index) {
    return (kops_states){kops_plane(states, index), states.pitch};
}

/* Terms, and the states that they go to: one for each row, or one for each column. */
typedef struct kops_reduce_tile {
    kops_terms terms;
    int64_t rows, cols;
    bool by_rows;
    kops_states states, spare;
    const void *centres;    /* for terms that are measured from one, in the compute type */
    int64_t position, step; /* the index of each state's first term, and from one to the next */
} kops_reduce_tile;

static inline int64_t kops_tile_states(const kops_reduce_tile *tile) {
    return tile->by_rows ? tile->rows : tile->cols;
}

typedef struct kops_reducer kops_reducer;
typedef void kops_add_fn(const kops_reducer *r, const kops_reduce_tile *tile);

struct kops_reducer {
    const kops_reduce_task *task;
    kops_dtype reads; /* the dtype of a tile's terms */

    void (*clear)(const kops_reducer *r, kops_states states);
    kops_add_fn *add;
    /* `from` may be the next `count` slots of the same planes. */
    void (*merge)(const kops_reducer *r, kops_states into, kops_states from, int64_t count);
    /* Turns states of terms that had the given scale into results. Some may have left the range on
     * the way. The last plane then has the kops_scale that each output wants, and this returns them
     * all. NULL if the states are the results. */
    unsigned (*finish)(const kops_reducer *r, kops_states states, int64_t count, kops_scale scale);

    int planes, spare_planes;            /* no more than KOPS_MOST_PLANES together */
    int slot;                            /* bytes for each output in a plane */
    int first_result;                    /* the plane that has it; the others follow */
    kops_dtype gives;                    /* the dtype of the results */
    bool takes_products;                 /* terms may have a second factor */
    bool rereads;                        /* `add` goes over a tile more than once */
    bool stops_early;                    /* a first plane that is not 0 decides the result */
    int64_t shallow_row, shallow_column; /* the most terms that shallow.h takes; may be 0 */
    uint64_t flip, force, offset;        /* bits that the family applies to each term */
};

static inline void kops_clear_to_zero(const kops_reducer *r, kops_states states) {
    memset(states.data, 0, (size_t)(r->planes * states.pitch));
}

KOPS_INLINE bool kops_is_unsigned(kops_dtype dtype) {
    return dtype == KOPS_BOOL || dtype == KOPS_U8 || dtype == KOPS_U16;
}

KOPS_INLINE uint64_t kops_top_bit(kops_dtype dtype) {
    return (uint64_t)1 << (8 * kops_size(dtype) - 1);
}

/* The bits to flip that reverse a dtype's order. */
KOPS_INLINE uint64_t kops_negation(kops_dtype dtype) {
    return kops_is_floating(dtype) ? kops_top_bit(dtype) : UINT64_MAX;
}

/* `describe` takes a reducer that has its task, the dtype that it reads, and slots of 8 bytes. */
#define KOPS_FAMILY(name)                   \
    struct name {                           \
        void (*describe)(kops_reducer * r); \
    };                                      \
    KOPS_DISPATCH(name)

KOPS_FAMILY(kops_index_kernels)
KOPS_FAMILY(kops_product_kernels)
KOPS_FAMILY(kops_tally_kernels)
KOPS_FAMILY(kops_extreme_kernels)
KOPS_FAMILY(kops_logsumexp_kernels)
KOPS_FAMILY(kops_moment_kernels)

void kops_reducer_init(kops_reducer *r, const kops_reduce_task *task, kops_isa isa);

/* Tells a reducer that all its tiles go by rows, along which it may read a narrower dtype. */
void kops_reducer_suit_rows(kops_reducer *r, kops_isa isa);

#endif
