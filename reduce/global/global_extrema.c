/* Global extrema and their indices. Each result becomes a pair of words, of which the least wins.
 */
#include "reduce/global/exchange.h"

#include <inttypes.h>

typedef struct pair {
    int64_t key, index;
} pair;

/* Values travel apart from indices, since -0 is below +0 for the one and ties for the other. */
typedef struct entry {
    pair min, argmin, max, argmax;
} entry;

enum { ENTRY_WORDS = sizeof(entry) / sizeof(int64_t) };

/* ---- Keys, which order as their values do. NaN's comes first either way. --------------------- */

static int64_t flip_negative(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t key_of(int64_t bits, bool floating, bool largest_first) {
    if (floating && (bits & INT64_MAX) > 0x7ff0000000000000) return INT64_MIN;
    const int64_t key = floating ? flip_negative(bits) : bits;
    return largest_first ? ~key : key;
}

static int64_t bits_of(int64_t key, bool floating, bool largest_first) {
    if (floating && key == INT64_MIN) return 0x7ff8000000000000;
    if (largest_first) key = ~key;
    return floating ? flip_negative(key) : key;
}

/* ---- This rank's part ------------------------------------------------------------------------ */

typedef struct part {
    const kops_extrema *out;
    const kops_tensor *x;
    kops_axes axes;
    const int64_t *origin, *whole;
    kops_reduce_task task; /* once the rest is checked */
} part;

static bool is_reduced(const part *p, int axis) {
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the rank is checked */
    return p->task.axes >> axis & 1;
}

static kops_status check_block(const kops_exchange *e, const part *p) {
    const kops_extrema *out = p->out;
    if (p->task.axes && (!p->origin || !p->whole))
        return KOPS_FAIL(e->name, KOPS_ERR_ARGUMENT, "%s is NULL", p->origin ? "whole" : "origin");
    int64_t depth = 1;
    for (int axis = 0; axis < p->task.ndim; axis++) {
        if (!is_reduced(p, axis)) continue;
        const int64_t first = p->origin[axis], extent = p->task.shape[axis], whole = p->whole[axis];
        if (first < 0 || whole < extent || first > whole - extent)
            return KOPS_FAIL(e->name, KOPS_ERR_SHAPE,
                             "on axis %d, x has %" PRId64 " elements from origin %" PRId64
                             ", but whole has %" PRId64,
                             axis, extent, first, whole);
        depth = kops_mul_capped(depth, whole);
    }
    if (depth == INT64_MAX) return KOPS_FAIL(e->name, KOPS_ERR_ARGUMENT, "whole's size overflows");
    if (out->argmin) KOPS_TRY(kops_check_index_room(e->name, "argmin", out->argmin->dtype, depth));
    if (out->argmax) KOPS_TRY(kops_check_index_room(e->name, "argmax", out->argmax->dtype, depth));
    return KOPS_OK;
}

/* Keeps the order of indices, so the part's first of a tie is still the first. */
static int64_t global_index(const part *p, int64_t local) {
    int64_t index = 0, stride = 1;
    for (int axis = p->task.ndim - 1; axis >= 0; axis--) {
        if (!is_reduced(p, axis)) continue;
        index += (p->origin[axis] + local % p->task.shape[axis]) * stride;
        local /= p->task.shape[axis], stride *= p->whole[axis];
    }
    return index;
}

static kops_status fetch(const kops_exchange *e, int64_t *first, kops_dtype dtype,
                         const kops_tensor *found) {
    if (!found) return KOPS_OK;
    const kops_tensor results = kops_results_like(found, first, dtype, ENTRY_WORDS);
    return kops_copy(e->ctx, &results, found);
}

/* Leaves values, as f64 or int64, in min.key and max.key, and local indices in their places. An
 * index needs its value too. `room` is two int64 arrays for results. */
static kops_status find_extrema(const kops_exchange *e, const part *p, const kops_tensor *room) {
    entry *first = (entry *)e->words;
    const bool floating = kops_is_floating(p->x->dtype);
    const kops_dtype wide = floating ? KOPS_F64 : KOPS_I64;
    kops_tensor values[] = {room[0], room[1]};
    values[0].dtype = values[1].dtype = floating ? kops_lane_type(p->x->dtype) : KOPS_I64;
    const kops_tensor *min = p->out->min || p->out->argmin ? values : NULL;
    const kops_tensor *max = p->out->max || p->out->argmax ? values + 1 : NULL;
    KOPS_TRY(kops_minmax(e->ctx, min, max, p->x, p->axes));
    KOPS_TRY(fetch(e, &first->min.key, wide, min));
    KOPS_TRY(fetch(e, &first->max.key, wide, max));
    if (p->out->argmin) {
        KOPS_TRY(kops_reduce(e->ctx, KOPS_ARGMIN, room, p->x, p->axes));
        KOPS_TRY(fetch(e, &first->argmin.index, KOPS_I64, room));
    }
    if (!p->out->argmax) return KOPS_OK;
    KOPS_TRY(kops_reduce(e->ctx, KOPS_ARGMAX, room, p->x, p->axes));
    return fetch(e, &first->argmax.index, KOPS_I64, room);
}

/* Results are made on x's device, with the reduced axes kept as 1. */
static kops_status find_on_device(const kops_exchange *e, const part *p) {
    const kops_tensor *x = p->x;
    int64_t shape[KOPS_MAX_DIMS];
    for (int axis = 0; axis < x->ndim; axis++)
        shape[axis] = is_reduced(p, axis) ? 1 : x->shape[axis];
    kops_tensor memory;
    KOPS_TRY(kops_alloc(e->ctx, &memory, KOPS_I64, 2, (int64_t[]){2, e->count}, x->device));
    const kops_tensor room[] = {kops_reshape(kops_select(memory, 0, 0), x->ndim, shape),
                                kops_reshape(kops_select(memory, 0, 1), x->ndim, shape)};
    const kops_status status = find_extrema(e, p, room);
    kops_free(&memory);
    return status;
}

static void make_keys(const part *p, pair *value, pair *place, bool floating, bool largest_first) {
    const int64_t bits = value->key, unsigned_zero = floating && bits == INT64_MIN ? 0 : bits;
    value->key = key_of(bits, floating, largest_first);
    *place = (pair){key_of(unsigned_zero, floating, largest_first), global_index(p, place->index)};
}

static kops_status contribute(kops_exchange *e, part *p) {
    const kops_extrema *out = p->out;
    if (!out) return KOPS_FAIL(e->name, KOPS_ERR_ARGUMENT, "out is NULL");
    const kops_named outputs[] = {
        {"min", out->min}, {"argmin", out->argmin}, {"max", out->max}, {"argmax", out->argmax}};
    KOPS_TRY(kops_exchange_admit(e, &p->task, outputs, KOPS_COUNT(outputs),
                                 &(kops_named){"x", p->x}, 1, p->axes));
    KOPS_TRY(check_block(e, p));

    entry *entries = (entry *)e->words;
    const bool floating = kops_is_floating(p->x->dtype), empty = !p->task.depth || !e->count;
    e->facts[floating ? KOPS_HAS_REALS : KOPS_HAS_INTEGERS] = !empty;
    if (!empty) KOPS_TRY(find_on_device(e, p));
    for (entry *own = entries; own < entries + e->count; own++) {
        if (empty) {
            own->min = own->argmin = own->max = own->argmax = (pair){INT64_MAX, INT64_MAX};
        } else {
            make_keys(p, &own->min, &own->argmin, floating, false);
            make_keys(p, &own->max, &own->argmax, floating, true);
        }
    }
    return KOPS_OK;
}

/* ---- The merged results ---------------------------------------------------------------------- */

static kops_status store(const kops_exchange *e, const kops_tensor *out, int64_t *first,
                         bool floating) {
    if (!out) return KOPS_OK;
    const kops_tensor results =
        kops_results_like(out, first, floating ? KOPS_F64 : KOPS_I64, ENTRY_WORDS);
    return kops_copy(e->ctx, out, &results);
}

static kops_status deliver(const kops_exchange *e, const kops_extrema *out) {
    entry *entries = (entry *)e->words;
    if (!e->count) return KOPS_OK;
    const bool floating = e->facts[KOPS_HAS_REALS], integer = e->facts[KOPS_HAS_INTEGERS];
    if (floating && integer)
        return KOPS_FAIL(e->name, KOPS_ERR_DTYPE, "x is floating on some ranks, but not on all");
    if (!floating && !integer)
        return KOPS_FAIL(e->name, KOPS_ERR_SHAPE, "x has no elements on any rank, so no extrema");
    for (entry *all = entries; all < entries + e->count; all++) {
        all->min.key = bits_of(all->min.key, floating, false);
        all->max.key = bits_of(all->max.key, floating, true);
    }
    KOPS_TRY(store(e, out->min, &entries->min.key, floating));
    KOPS_TRY(store(e, out->max, &entries->max.key, floating));
    KOPS_TRY(store(e, out->argmin, &entries->argmin.index, false));
    return store(e, out->argmax, &entries->argmax.index, false);
}

kops_status kops_global_extrema(kops_context *ctx, const kops_extrema *out, const kops_tensor *x,
                                kops_axes axes, const int64_t *origin, const int64_t *whole,
                                int64_t count, const kops_team *team) {
    kops_exchange e;
    KOPS_TRY(
        kops_exchange_open(&e, ctx, team, __func__, KOPS_MERGE_LEAST_PAIR, count, 0, ENTRY_WORDS));
    part p = {.out = out, .x = x, .axes = axes, .origin = origin, .whole = whole};
    const kops_status status = kops_exchange_merge(&e, contribute(&e, &p));
    return kops_exchange_close(&e, status ? status : deliver(&e, out));
}
