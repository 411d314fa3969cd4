/* Logsumexp, and softmax's maximum and sum. Compiled once for each code path.
 *
 * A tile's maxima raise the states' references where they must. Its exponentials are then summed,
 * while it is in the cache. A state is a vec_exponentials. */
#include "reduce/cpu/kernels.h"
#include "reduce/cpu/walker.h"

enum { SUM = 0, REFERENCE = 2, MAXIMUM, PLANES };
enum { TILE_KEYS, CENTRES, SPARES };

KOPS_INLINE vec_exponentials get_state(kops_states s, int64_t i) {
    return (vec_exponentials){vec_get_pairs(s, SUM, i), vec_get_slots(s, REFERENCE, i),
                              vec_get_slots(s, MAXIMUM, i)};
}

KOPS_INLINE void set_state(kops_states s, int64_t i, vec_exponentials e) {
    vec_set_pairs(s, SUM, i, e.sum);
    vec_set_slots(s, REFERENCE, i, e.reference);
    vec_set_slots(s, MAXIMUM, i, e.maximum);
}

static void clear(const kops_reducer *r, kops_states states) {
    memset(states.data, 0, (size_t)(REFERENCE * states.pitch));
    vec_fill_plane(states, REFERENCE, vec_real(KOPS_F64, kops_first_reference(r->reads)));
    vec_fill_plane(states, MAXIMUM, vec_real(KOPS_F64, -INFINITY));
}

/* Leaves each state's greatest term, negated, in the plane of keys. */
static void find_maxima(kops_dtype work, kops_reduce_tile pass) {
    static const kops_reduce_task task = {.op = KOPS_REDUCE_MAX};
    kops_reducer maximum = {.task = &task, .reads = work};
    VEC_TARGET(kops_extreme_kernels).describe(&maximum);
    pass.states = kops_planes_from(pass.spare, TILE_KEYS);
    maximum.clear(&maximum, pass.states);
    maximum.add(&maximum, &pass);
}

KOPS_INLINE void add(kops_dtype work, const kops_reducer *r, const kops_reduce_tile *tile) {
    kops_reduce_tile pass = *tile;
    void *centres = kops_plane(pass.spare, CENTRES);
    const int64_t count = kops_round_up(kops_tile_states(tile), vec_lanes(work));
    find_maxima(work, pass);
    for (int64_t i = 0; i < count; i += VEC_SLOTS) {
        const vec key =
            vec_load_as(KOPS_F64, work, kops_plane(pass.spare, TILE_KEYS), i, VEC_SLOTS);
        const vec_exponentials e = vec_raise(get_state(pass.states, i), vec_neg(KOPS_F64, key));
        set_state(pass.states, i, e);
        vec_store(work, centres, i, VEC_SLOTS, vec_convert(work, KOPS_F64, e.reference));
    }
    pass.centres = centres;
    VEC_TARGET(kops_sum_kernels).of[work].add[KOPS_FORM_EXP](r, &pass);
}

static void add_f32(const kops_reducer *r, const kops_reduce_tile *tile) {
    add(KOPS_F32, r, tile);
}

static void add_f64(const kops_reducer *r, const kops_reduce_tile *tile) {
    add(KOPS_F64, r, tile);
}

static void merge(const kops_reducer *r, kops_states into, kops_states from, int64_t count) {
    (void)r;
    for (int64_t i = 0; i < count; i += VEC_SLOTS)
        set_state(into, i, vec_merge_exponentials(get_state(into, i), get_state(from, i)));
}

static unsigned finish(const kops_reducer *r, kops_states states, int64_t count, kops_scale scale) {
    const bool apart = r->task->op == KOPS_REDUCE_SOFTMAX;
    (void)scale;
    for (int64_t i = 0; i < count; i += VEC_SLOTS) {
        const vec_exponentials e = get_state(states, i);
        if (apart)
            vec_set_pairs(states, 0, i, (vec_pair){e.maximum, vec_softmax_sum(e)});
        else
            vec_set_slots(states, 0, i, vec_logsumexp(e));
    }
    return 0;
}

static void describe(kops_reducer *r) {
    r->clear = clear, r->merge = merge, r->finish = finish;
    r->add = r->reads == KOPS_F32 ? add_f32 : add_f64;
    r->planes = PLANES, r->spare_planes = SPARES, r->rereads = true;
    r->gives = KOPS_F64;
}

const struct kops_logsumexp_kernels VEC_TARGET(kops_logsumexp_kernels) = {describe};
