/* Products. Compiled once for each code path.
 *
 * An integer state is the product so far. A floating one is a vec_product, so that terms may meet
 * in any order and never leave the range on the way. */
#include "reduce/cpu/walker.h"

typedef vec_product product_running;

KOPS_INLINE bool is_whole(const kops_walker *w) {
    return w->stored == KOPS_I64;
}

KOPS_INLINE vec_product product_start(const kops_walker *w) {
    return is_whole(w) ? vec_pair_of(vec_bits(KOPS_I64, 1), vec_zero()) : vec_product_of_nothing();
}

KOPS_INLINE vec_pair product_take(const kops_walker *w, int64_t row, int64_t col, int64_t n) {
    const kops_dtype type = w->stored;
    const vec one = is_whole(w) ? vec_bits(type, 1) : vec_real(type, 1);
    vec x = vec_pad(type, kops_walker_load(w, row, col, n), n, one);
    if (is_whole(w)) return vec_pair_of(x, vec_zero());
    if (type == KOPS_F32) x = vec_cast(KOPS_F64, type, x);
    vec exponent = vec_zero();
    x = vec_split_off(x, &exponent, type == KOPS_F64);
    return vec_pair_of(x, exponent);
}

/* Mantissas are below 2, so the product of a few needs no splitting. */
KOPS_INLINE vec_pair product_join(const kops_walker *w, vec_pair p, vec_pair q) {
    if (is_whole(w)) return vec_pair_of(vec_mul(KOPS_I64, p.a, q.a), vec_zero());
    return vec_pair_of(vec_mul(KOPS_F64, p.a, q.a), vec_add(KOPS_F64, p.b, q.b));
}

KOPS_INLINE vec_product product_gather(const kops_walker *w, vec_product so_far, vec_pair p) {
    return is_whole(w) ? product_join(w, so_far, p) : vec_merge_products(so_far, p);
}

KOPS_INLINE void product_aim(kops_walker *w, int64_t index) {
    (void)w, (void)index;
}

KOPS_INLINE void multiply_into(const kops_walker *w, int64_t i, int64_t n, vec_pair p) {
    void *mantissas = kops_plane(w->tile.states, 0), *exponents = kops_plane(w->tile.states, 1);
    p = product_gather(
        w, vec_pair_of(vec_load(KOPS_F64, mantissas, i, n), vec_load(KOPS_F64, exponents, i, n)),
        p);
    vec_store(KOPS_F64, mantissas, i, n, p.a), vec_store(KOPS_F64, exponents, i, n, p.b);
}

KOPS_INLINE void product_end_row(const kops_walker *w, int64_t row, vec_product p) {
    KOPS_UNROLL
    for (int bytes = VEC_BYTES / 2; bytes >= 8; bytes /= 2)
        p = product_join(w, p, vec_pair_of(vec_swap(p.a, bytes), vec_swap(p.b, bytes)));
    multiply_into(w, row, 1, p);
}

KOPS_INLINE void product_end_columns(const kops_walker *w, int64_t col, int64_t n, vec_pair p) {
    (void)n;
    multiply_into(w, col, VEC_SLOTS, p);
}

#define WALK(name) product_##name
#include "reduce/cpu/walk.h"

#define DEFINE_ADD(type)                                                          \
    static void add_##type(const kops_reducer *r, const kops_reduce_tile *tile) { \
        kops_walker w = kops_walker_for(KOPS_##type, 0, tile);                    \
        (void)r;                                                                  \
        w.lanes = VEC_SLOTS, w.heavy = true;                                      \
        product_tile(&w);                                                         \
    }
#define EACH_TYPE(X) X(I64) X(F32) X(F64)
EACH_TYPE(DEFINE_ADD)

static void clear(const kops_reducer *r, kops_states states) {
    const vec_product one = product_start(&(kops_walker){.stored = r->reads});
    vec_fill_plane(states, 0, one.a), vec_fill_plane(states, 1, one.b);
}

static void merge(const kops_reducer *r, kops_states into, kops_states from, int64_t count) {
    const kops_walker w = {.stored = r->reads, .tile.states = into};
    for (int64_t i = 0; i < count; i += VEC_SLOTS)
        multiply_into(&w, i, VEC_SLOTS, vec_get_pairs(from, 0, i));
}

static unsigned finish(const kops_reducer *r, kops_states states, int64_t count, kops_scale scale) {
    (void)scale;
    for (int64_t i = 0; i < count && r->reads != KOPS_I64; i += VEC_SLOTS) {
        const vec_product p = vec_get_pairs(states, 0, i);
        vec_set_slots(states, 0, i, vec_product_value(p.a, p.b));
    }
    return 0;
}

#define ADD(type) [KOPS_##type] = add_##type,
static void describe(kops_reducer *r) {
    static kops_add_fn *const adds[] = {EACH_TYPE(ADD)};
    r->clear = clear, r->add = adds[r->reads], r->merge = merge, r->finish = finish;
    r->planes = 2;
    r->gives = r->reads == KOPS_I64 ? KOPS_I64 : KOPS_F64;
}

const struct kops_product_kernels VEC_TARGET(kops_product_kernels) = {describe};
