/* Scans across lanes and along them. Compiled once for each code path. */
#include "reduce/cpu/scan_kernels.h"

#include "reduce/scan_state.h"

/* A state stays in registers for this many steps. More rows at once would fight for cache sets. */
enum { STEPS_AT_ONCE = 4 };

/* From the compute type to the state's, and back. */
KOPS_INLINE vec widened(kops_scan_op op, kops_dtype work, vec x) {
    return kops_state_type(op, work) == work ? x : vec_cast(KOPS_F64, KOPS_F32, x);
}

KOPS_INLINE vec value_of(kops_scan_op op, kops_dtype work, vec_state s) {
    const vec value = vec_state_value(op, work, s);
    return kops_state_type(op, work) == work ? value : vec_cast(KOPS_F32, KOPS_F64, value);
}

/* ---- Across ---------------------------------------------------------------------------------- */

KOPS_INLINE vec_state load_states(kops_scan_op op, kops_dtype work, const char *row, int64_t plane,
                                  int64_t i, int64_t n) {
    const kops_dtype type = kops_state_type(op, work);
    return (vec_state){vec_load(type, row, i, n), kops_state_parts(op, work) > 1
                                                      ? vec_load(type, row + plane, i, n)
                                                      : vec_zero()};
}

KOPS_INLINE void store_states(kops_scan_op op, kops_dtype work, char *row, int64_t plane, int64_t i,
                              int64_t n, vec_state s) {
    const kops_dtype type = kops_state_type(op, work);
    vec_store(type, row, i, n, s.a);
    if (kops_state_parts(op, work) > 1) vec_store(type, row + plane, i, n, s.b);
}

/* Takes lanes i to i + n - 1 through all the steps of p. */
KOPS_INLINE void advance(kops_scan_op op, kops_dtype work, bool of_states,
                         const kops_across_args *p, int64_t i, int64_t n) {
    vec_state s = p->fresh ? vec_state_empty(op, work)
                           : load_states(op, work, p->states.data, p->states.plane, i, n);
    for (int64_t step = 0; step < p->steps; step++) {
        const char *x = p->x.data + step * p->x.pitch;
        if (of_states) {
            const vec_state next = load_states(op, work, x, p->x.plane, i, n);
            if (p->out.data)
                store_states(op, work, p->out.data + step * p->out.pitch, p->out.plane, i, n, s);
            s = vec_state_join(op, work, s, next);
        } else {
            s = vec_state_step(op, work, s, widened(op, work, vec_load(work, x, i, n)));
            if (p->out.data)
                vec_store(work, p->out.data + step * p->out.pitch, i, n, value_of(op, work, s));
        }
    }
    store_states(op, work, p->states.data, p->states.plane, i, n, s);
}

KOPS_INLINE void across(kops_scan_op op, kops_dtype work, bool of_states,
                        const kops_across_args *args) {
    const int64_t lanes = vec_lanes(kops_state_type(op, work));
    const int64_t at_once = args->lanes > lanes ? STEPS_AT_ONCE : args->steps;
    kops_across_args p = *args;
    for (int64_t left = args->steps;; p.fresh = false) {
        p.steps = kops_min(left, at_once);
        int64_t i = 0;
        for (; i + lanes <= p.lanes; i += lanes) advance(op, work, of_states, &p, i, lanes);
        if (i < p.lanes) advance(op, work, of_states, &p, i, p.lanes - i);
        if (!(left -= p.steps)) return;
        p.x.data += p.steps * p.x.pitch;
        if (p.out.data) p.out.data += p.steps * p.out.pitch;
    }
}

/* ---- Along ----------------------------------------------------------------------------------- */

/* A group of at most 32 elements is scanned as a tree in the compute type, which for a sum is five
 * roundings. The total before it is rounded once, and one addition joins the two. That is seven of
 * the eight roundings that 4 epsilon allow. */
enum { GROUP = 32, VECTORS_AT_ONCE = 4, WORDS = VEC_BYTES / 4, BLOCK = 16 };

/* The vector whose 32-bit lanes count up from `first`. */
KOPS_INLINE vec count_from(int64_t first) {
    static const int32_t counts[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_add(KOPS_I32, vec_load_bytes(counts, VEC_BYTES),
                   vec_bits(KOPS_I32, (uint64_t)first));
}

/* Moves the lanes up by `bytes`, and brings in the last of `below`. */
KOPS_INLINE vec shift_in(vec below, vec v, int64_t bytes) {
    return vec_pick2(below, v, count_from(WORDS - bytes / 4));
}

/* What each lane joins in the round that reaches back by `bytes`, with `none` where there is
 * nothing. Blocks are scanned first, since shuffles within them are the cheaper ones. */
KOPS_INLINE vec reach_back(kops_dtype type, vec none, vec v, int64_t bytes) {
    if (VEC_BYTES == BLOCK) return shift_in(none, v, bytes);
    if (bytes >= BLOCK) {
        const vec to_last = vec_bits(KOPS_I32, kops_size(type) == 4 ? 3 : 2);
        return vec_pick2(none, v, vec_or(count_from(WORDS - bytes / 4), to_last));
    }
    const vec_u32 word = (vec_u32)count_from(0) % 4 * 4;
    const vec first = (vec)(word < (uint32_t)bytes);
    const vec from = (vec)((word - (uint32_t)bytes) * 0x01010101 + 0x03020100);
    return vec_or(vec_pick_bytes(v, vec_or(from, first)), vec_and(first, none));
}

KOPS_INLINE vec spread_lane(kops_dtype type, vec v, int64_t lane) {
    const int64_t words = kops_size(type) / 4;
    const vec within = vec_and(count_from(0), vec_bits(KOPS_I32, (uint64_t)words - 1));
    return vec_pick(v, vec_add(KOPS_I32, within, vec_bits(KOPS_I32, (uint64_t)(lane * words))));
}

/* Scans each group of `group` vectors in place, as one row. The vectors go side by side, since each
 * alone is a long chain. */
KOPS_INLINE void scan_groups(kops_scan_op op, kops_dtype work, vec *v, int count, int group) {
    const int64_t lanes = vec_lanes(work);
    KOPS_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)lanes); round++) {
        KOPS_UNROLL
        for (int k = 0; k < count; k++)
            v[k] = vec_combine(
                op, work, v[k],
                reach_back(work, vec_identity(op, work), v[k], kops_size(work) << round));
    }
    KOPS_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)group); round++) {
        KOPS_UNROLL
        for (int k = 0; k < count; k++)
            if (k >> round & 1)
                v[k] = vec_combine(op, work, v[k],
                                   spread_lane(work, v[(k >> round << round) - 1], lanes - 1));
    }
}

/* The value of a state that is the same in all lanes, in all lanes of the compute type. */
KOPS_INLINE vec common_value(kops_scan_op op, kops_dtype work, vec_state s) {
    const vec value = value_of(op, work, s);
    return kops_state_type(op, work) == work ? value : spread_lane(work, value, 0);
}

typedef struct row {
    const char *x;
    char *out;
    vec_state total; /* so far, in every lane */
} row;

/* Takes `count` vectors of n elements each, which are whole if there are several. */
KOPS_INLINE void along_vectors(kops_scan_op op, kops_dtype work, row *r, int64_t i, int count,
                               int64_t n) {
    const int64_t lanes = vec_lanes(work);
    const bool rounds = op == KOPS_SCAN_SUM && work != KOPS_I64;
    const int group = rounds ? (int)kops_min(GROUP / lanes, count) : count;
    vec v[VECTORS_AT_ONCE], carry = vec_zero();
    KOPS_UNROLL
    for (int k = 0; k < count; k++) v[k] = vec_load(work, r->x, i + k * lanes, n);
    /* The next piece arrives while this one, which its total brought in, is worked on. */
    KOPS_UNROLL
    for (int at = 0; at < (count > 1) * count * VEC_BYTES; at += KOPS_CACHE_LINE)
        __builtin_prefetch(r->x + (i + KOPS_SCAN_PIECE) * kops_size(work) + at);
    scan_groups(op, work, v, count, group);
    KOPS_UNROLL
    for (int k = 0; k < count; k++) {
        if (k % group == 0) carry = common_value(op, work, r->total);
        vec_store(work, r->out, i + k * lanes, n, vec_combine(op, work, carry, v[k]));
        if (k % group == group - 1)
            r->total = vec_state_step(op, work, r->total,
                                      widened(op, work, spread_lane(work, v[k], n - 1)));
    }
}

KOPS_INLINE vec_state spread_state(kops_scan_op op, kops_dtype work, const kops_lone_state *s) {
    const kops_dtype type = kops_state_type(op, work);
    if (!s) return vec_state_empty(op, work);
    return (vec_state){vec_splat(type, s->parts),
                       kops_state_parts(op, work) > 1 ? vec_splat(type, s->parts + 1) : vec_zero()};
}

KOPS_INLINE void along(kops_scan_op op, kops_dtype work, const kops_along_args *args) {
    const kops_along_args p = *args;
    const int64_t lanes = vec_lanes(work);
    const vec_state before = spread_state(op, work, p.before);
    for (int64_t index = 0; index < p.rows; index++) {
        row r = {kops_panel_row(p.x, index), kops_panel_row(p.out, index), before};
        int64_t i = 0;
        for (; i + VECTORS_AT_ONCE * lanes <= p.cols; i += VECTORS_AT_ONCE * lanes)
            along_vectors(op, work, &r, i, VECTORS_AT_ONCE, lanes);
        for (; i < p.cols; i += lanes)
            along_vectors(op, work, &r, i, 1, kops_min(lanes, p.cols - i));
    }
}

/* Each lane gathers a total of its own, which needs no shuffle until the end. */
KOPS_INLINE void total(kops_scan_op op, kops_dtype work, const char *x,
                       const kops_lone_state *before, kops_lone_state *after) {
    const int64_t lanes = vec_lanes(work);
    vec_state s = vec_state_empty(op, work);
    for (int64_t i = 0; i < KOPS_SCAN_PIECE; i += 4 * lanes) {
        vec v[4];
        KOPS_UNROLL
        for (int k = 0; k < 4; k++) v[k] = vec_load(work, x, i + k * lanes, lanes);
        vec tree = vec_combine(op, work, vec_combine(op, work, v[0], v[1]),
                               vec_combine(op, work, v[2], v[3]));
        if (kops_state_type(op, work) != work)
            tree = vec_combine(op, work, tree, vec_swap(tree, VEC_BYTES / 2));
        s = vec_state_step(op, work, s, widened(op, work, tree));
    }
    for (int64_t bytes = kops_size(kops_state_type(op, work)); bytes < VEC_BYTES; bytes *= 2)
        s = vec_state_join(op, work, s,
                           (vec_state){shift_in(s.a, s.a, bytes), shift_in(s.b, s.b, bytes)});
    store_states(op, work, (char *)after->parts, sizeof *after->parts, 0, 1,
                 vec_state_join(op, work, spread_state(op, work, before), s));
}

/* ---- The table ------------------------------------------------------------------------------- */

/* A floating product's tree could overflow where no running product does. */
#define GOES_ALONG(op, work)                  \
    (KOPS_SCAN_##op != KOPS_SCAN_LOGSUMEXP && \
     (KOPS_SCAN_##op != KOPS_SCAN_PROD || KOPS_##work == KOPS_I64))

#define DEFINE(op, work)                                                                 \
    static void across_##op##_##work(const kops_across_args *args) {                     \
        across(KOPS_SCAN_##op, KOPS_##work, false, args);                                \
    }                                                                                    \
    static void states_##op##_##work(const kops_across_args *args) {                     \
        across(KOPS_SCAN_##op, KOPS_##work, true, args);                                 \
    }                                                                                    \
    static inline void along_##op##_##work(const kops_along_args *args) {                \
        if (GOES_ALONG(op, work)) along(KOPS_SCAN_##op, KOPS_##work, args);              \
    }                                                                                    \
    static inline void total_##op##_##work(const char *x, const kops_lone_state *before, \
                                           kops_lone_state *after) {                     \
        if (GOES_ALONG(op, work)) total(KOPS_SCAN_##op, KOPS_##work, x, before, after);  \
    }
KOPS_EACH_SCAN(DEFINE)

#define ENTRY(op, work)                                                                 \
    [KOPS_SCAN_##op][KOPS_##work] = {across_##op##_##work, states_##op##_##work,        \
                                     GOES_ALONG(op, work) ? along_##op##_##work : NULL, \
                                     GOES_ALONG(op, work) ? total_##op##_##work : NULL},
const struct kops_scan_kernels VEC_TARGET(kops_scan_kernels) = {{KOPS_EACH_SCAN(ENTRY)}};
