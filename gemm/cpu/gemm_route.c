/* Picks a product's orientation, feed and block sizes. */
#include "gemm/cpu/route.h"

#include "gemm/cpu/choice.h"
#include "gemm/cpu/pack.h"

enum {
    /* No sum of this many 8-bit products overflows i32: 255 * 255 * 2^15 < 2^31. */
    EXACT_DEPTH = 1 << 15,
    /* With fewer tiles than this, k is sliced so that a large machine has work for every core. */
    ENOUGH_TASKS = 128,
    TILES_A_TASK = 4, /* or more, once k is sliced */
    /* A slice this deep hides the cost of storing its sums and adding them. */
    LEAST_SLICE = 2048,
    /* Up to this many rows, packing b would cost more than its better locality gives back. */
    FEW_ROWS = 48,
    /* Rows of b that are swept side by side: few enough for the prefetchers to follow from memory,
     * and enough to pay for loading and storing the sums. A cache can feed twice as many. */
    SWEPT_ROWS = 16,
    MOST_SWEPT_ROWS = 2 * SWEPT_ROWS,
    LONE_ROWS = 4, /* of a, whose sums are so cheap that half as many long streams are better */
    /* Short rows of b are swept in pieces of this many bytes, which pay for a block's set-up. */
    SWEPT_BYTES = 8 << 10,
    /* Rows that are a multiple of this apart fall into one or two of L1's sets. */
    ALIASED_PITCH = 2048,
    /* Up to this many rows, the time that packing waits for memory is worth hiding. */
    WAITING_ROWS = 256,
    /* There, if a large b's rows have this many bytes, a block that is only this deep reads them in
     * long runs. */
    LONG_ROW = 2048,
    SHALLOW = 64
};

/* ---- Orientation and feed -------------------------------------------------------------------- */

/* A product as it stands, or transposed. */
typedef struct view {
    int64_t m, n, k;
    int64_t a_step;  /* bytes along k, if a is stored by columns; else 0 */
    int64_t b_pitch; /* bytes along k, either way */
    kops_dtype a, b;
    bool a_by_rows, b_by_rows, b_by_cols, c_by_rows;
} view;

static view view_of(const kops_gemm_plan *plan, bool transposed) {
    const kops_tensor *a = &plan->x[transposed ? KOPS_GEMM_B : KOPS_GEMM_A];
    const kops_tensor *b = &plan->x[transposed ? KOPS_GEMM_A : KOPS_GEMM_B];
    const int across = transposed ? -2 : -1, down = transposed ? -1 : -2;
    return (view){.m = transposed ? plan->n : plan->m,
                  .n = transposed ? plan->m : plan->n,
                  .k = plan->k,
                  .a_step = kops_gemm_adjacent(a, across) || !kops_gemm_adjacent(a, down)
                                ? 0
                                : a->stride[a->ndim + across] * kops_size(a->dtype),
                  .b_pitch = kops_abs(b->stride[b->ndim + down]) * kops_size(b->dtype),
                  .a = a->dtype,
                  .b = b->dtype,
                  .a_by_rows = kops_gemm_adjacent(a, across),
                  .b_by_rows = kops_gemm_adjacent(b, across),
                  .b_by_cols = kops_gemm_adjacent(b, down),
                  .c_by_rows = kops_gemm_adjacent(&plan->x[KOPS_GEMM_C], across)};
}

typedef struct candidate {
    const kops_gemm_microkernel *kernel;
    kops_gemm_feed feed;
    double cycles;
    int64_t a_depth; /* from depth_by_columns */
} candidate;

/* How much of k a strip can keep in L1 if it reads an a that is stored by columns in place, or 0 if
 * that is too little. Each step takes a line, and a power of two in the stride leaves sets unused.
 */
static int64_t depth_by_columns(const view *v, const kops_gemm_microkernel *kernel,
                                kops_gemm_feed feed) {
    enum { LINES = 256, LEAST_DEPTH = 64, LONGEST_STEP = 1024 /* or the pages are too many */ };
    if (!kernel->strides_a || v->a != kernel->a || feed == KOPS_FEED_COLUMNS || v->a_step <= 0 ||
        v->a_step > LONGEST_STEP)
        return 0;
    const int64_t depth = LINES / kops_max((v->a_step & -v->a_step) / KOPS_CACHE_LINE, 1);
    /* In a wide c, the passes of shallower blocks would cost more than transposing a. */
    return depth >= LEAST_DEPTH && (v->k <= depth || v->n <= 2 * depth) ? depth : 0;
}

/* A model that only has to rank candidates. Its unit is the cycle, and its weights are for one
 * vector: multiplied, copied, transposed, or folded to a single sum. */
static candidate weigh(const kops_gemm_plan *plan, const view *v,
                       const kops_gemm_microkernel *kernel, kops_gemm_feed feed) {
    const double multiply = 0.5, copy = 2, transpose = 5, fold = 3, set_up = 30;
    const double one_vector_wide = 2, both_factors_loaded = 1.5;
    const double m = (double)v->m, n = (double)v->n, per_lane = 1 / (double)kernel->lanes;
    const double steps = (double)plan->k / (double)kernel->group;
    const double row_vectors =
        (double)plan->k * per_lane * (double)kops_size(kernel->a) / (double)kops_size(kernel->sum);
    double cycles = m * n * per_lane * (v->c_by_rows ? copy : copy + transpose);
    const bool copies_a = v->a != kernel->a || kops_gemm_pairs_rows(kernel, feed);
    const int64_t a_depth = depth_by_columns(v, kernel, feed);
    if (!a_depth) cycles += m * row_vectors * (!v->a_by_rows ? transpose : copies_a ? copy : 0);
    if (feed == KOPS_FEED_COLUMNS) {
        const double columns = (double)kops_round_up(v->n, KOPS_GEMM_DOT_COLS);
        cycles += m * columns * (row_vectors * multiply * both_factors_loaded + fold);
    } else {
        const double vectors = (double)((v->n + kernel->lanes - 1) & -kernel->lanes) * per_lane;
        cycles += m * steps * multiply * (vectors == 1 ? one_vector_wide : vectors);
        /* Each panel's transposition has a set-up. So has a conversion, but for a as for b. */
        const bool by_panels = !v->b_by_rows && v->k > KOPS_GEMM_STAGED_ROWS && v->b == kernel->b;
        if (feed == KOPS_FEED_BLOCKS)
            cycles += vectors * (steps * (v->b_by_rows ? copy : transpose) + by_panels * set_up);
    }
    return (candidate){kernel, feed, cycles, a_depth};
}

static bool b_fits(const view *v, int64_t cache) {
    return kops_mul_capped(v->k, v->n) <= cache / 2 / kops_size(v->b);
}

/* The last cache is guessed, since what a process reaches of it follows its binding, and the bits
 * must not. */
static bool comes_from_memory(const kops_machine *machine, const view *v) {
    enum { LAST_CACHE_IN_L2S = 32 };
    return !b_fits(v, LAST_CACHE_IN_L2S * machine->l2);
}

/* Whether so much of the time goes into fetching b that a pass to pack it would not be repaid. Each
 * further strip costs more if it has to widen b again, or finds it evicted. */
static bool is_starved(const kops_machine *machine, const view *v,
                       const kops_gemm_microkernel *kernel) {
    enum { COSTLY_STRIPS = 2, STRIPS = 3, NEAR_STRIPS = 4 };
    const bool costly = kops_size(v->b) < 4 || v->b_pitch % ALIASED_PITCH == 0;
    const int64_t strips = costly                          ? COSTLY_STRIPS
                           : comes_from_memory(machine, v) ? STRIPS
                                                           : NEAR_STRIPS;
    return v->m <= strips * kernel->rows * kernel->group;
}

static bool reads_rows(const kops_machine *machine, const view *v,
                       const kops_gemm_microkernel *kernel) {
    return v->b_by_rows && kernel->group == 1 && v->n >= kernel->lanes &&
           (b_fits(v, machine->l2) || v->k <= MOST_SWEPT_ROWS || is_starved(machine, v, kernel));
}

/* Past this many rows, narrow weights are widened once for a block, and not for each strip. In a
 * strip, bytes take three instructions and 16 bits one, for which only cores with narrow vectors
 * have a unit to spare. */
static int64_t rows_to_widen(const kops_gemm_microkernel *kernel) {
    return kernel->b == KOPS_I8 ? 24 : kernel->lanes == 8 ? 192 : 48;
}

static candidate best_feed(const kops_context *ctx, const kops_gemm_plan *plan, bool transposed) {
    const view v = view_of(plan, transposed);
    const bool few = v.m <= FEW_ROWS;
    const kops_gemm_microkernel *direct =
        few || plan->packed ? kops_gemm_choose(ctx, plan, v.a, v.b, true) : NULL;
    if (plan->packed) return weigh(plan, &v, direct, KOPS_FEED_PACKED);
    if (direct && direct->b != v.b) direct = NULL;

    const candidate tiles =
        direct && reads_rows(ctx->machine, &v, direct)
            ? weigh(plan, &v, direct, KOPS_FEED_ROWS)
            : weigh(plan, &v, kops_gemm_choose(ctx, plan, v.a, v.b, false), KOPS_FEED_BLOCKS);
    if (!direct || !v.b_by_cols || kops_gemm_is_ordered(plan)) return tiles;
    const candidate dots = weigh(plan, &v, direct, KOPS_FEED_COLUMNS);
    return dots.cycles < tiles.cycles ? dots : tiles;
}

/* ---- Cuts ------------------------------------------------------------------------------------ */

/* The size of the fewest equal pieces of at most about `most`, in whole units. */
static int64_t even_piece(int64_t total, int64_t most, int64_t unit) {
    if (total <= most) return kops_max(total, 1);
    return kops_round_up(kops_ceil_div(total, kops_ceil_div(total, most)), unit);
}

static void cut_slices(const kops_gemm_plan *plan, kops_gemm_route *route) {
    int64_t most = plan->k;
    if (plan->k >= 2 * (int64_t)LEAST_SLICE && !kops_gemm_is_ordered(plan)) {
        const int64_t tiles = plan->batches * kops_ceil_div(plan->m, route->kernel->rows) *
                              kops_ceil_div(plan->n, route->kernel->width);
        /* A power of two leaves c to be cut into few parts, which whole tiles can fill evenly. */
        const int64_t least = kops_ceil_div(ENOUGH_TASKS, kops_max(tiles, 1));
        const int64_t slices = least > 1 ? TILES_A_TASK << kops_ceil_log2(least) : 1;
        most = kops_max(kops_ceil_div(plan->k, slices), LEAST_SLICE);
    }
    if (plan->bytes && (route->onednn || !kops_gemm_wraps(plan)))
        most = kops_min(most, EXACT_DEPTH);
    route->slice_depth = even_piece(plan->k, most, KOPS_CACHE_LINE);
    route->slices = kops_max(kops_ceil_div(plan->k, route->slice_depth), 1);
}

/* If b is stored by rows and few rows meet it, shallow blocks read it in long runs. Gives their
 * depth, or 0. */
static int64_t shallow_depth(const kops_machine *machine, const kops_gemm_plan *plan,
                             const kops_gemm_route *route) {
    const kops_gemm_microkernel *kernel = route->kernel;
    const view v = view_of(plan, false);
    if (plan->packed || route->feed == KOPS_FEED_COLUMNS || !v.b_by_rows) return 0;
    if (is_starved(machine, &v, kernel) && v.n > 2 * route->layout.width &&
        (v.m <= kernel->rows || !b_fits(&v, machine->l2))) {
        const bool far = comes_from_memory(machine, &v), deep = v.k > MOST_SWEPT_ROWS;
        if (far && deep && v.m <= LONE_ROWS && kernel->group == 1 && v.b_pitch >= SWEPT_BYTES / 2)
            return SWEPT_ROWS / 2;
        const bool more = !deep || (!far && v.b_pitch % ALIASED_PITCH);
        return kops_max((more ? MOST_SWEPT_ROWS : SWEPT_ROWS) * kernel->group,
                        SWEPT_BYTES / kops_max(v.b_pitch, 1) / SWEPT_ROWS * SWEPT_ROWS);
    }
    const bool far = route->fetches_source && comes_from_memory(machine, &v);
    return far && v.n * kops_size(v.b) >= LONG_ROW ? SHALLOW : 0;
}

/* How much of k a block can have, for the caches. */
static int64_t most_depth(const kops_machine *machine, const kops_gemm_plan *plan,
                          const kops_gemm_route *route) {
    const kops_gemm_microkernel *kernel = route->kernel;
    const int64_t a_size = kops_size(kernel->a);
    if (route->feed == KOPS_FEED_COLUMNS) return machine->l1 / 2 / kops_size(kernel->b);
    /* One strip reads a packed b just once, which goes fastest in long runs. */
    if (plan->packed && plan->m <= kernel->rows) return machine->l2 / 4 / (plan->m * a_size);
    return machine->l1 * 5 / 8 / (kernel->rows * a_size);
}

/* A tile's rows of a stay in L1 while a block of b streams past from L2. */
static void cut_blocks(const kops_machine *machine, const kops_gemm_plan *plan,
                       kops_gemm_route *route, int64_t a_depth) {
    route->revisits_sums = false;
    if (kops_mul_capped(plan->k, plan->n) <= machine->l1 / 2 / 8) {
        route->block_depth = route->slice_depth;
        route->block_cols = plan->n;
        return;
    }
    const int64_t shallow = shallow_depth(machine, plan, route);
    int64_t most = most_depth(machine, plan, route);
    if (shallow) most = kops_min(most, shallow);
    if (a_depth) most = kops_min(most, a_depth);
    route->block_depth = even_piece(route->slice_depth, most,
                                    shallow ? kops_min(SWEPT_ROWS * route->kernel->group, shallow)
                                            : KOPS_CACHE_LINE);
    route->revisits_sums =
        shallow && route->slice_depth > route->block_depth && plan->m <= FEW_ROWS;
    /* A block's sums are kept too, which bounds its width if it is shallow or is read just once. */
    int64_t column_bytes = 2 * (int64_t)KOPS_CACHE_LINE;
    if (!plan->packed || plan->m > route->kernel->rows)
        column_bytes = kops_max(route->block_depth * kops_size(route->kernel->b), column_bytes);
    /* A next block that is on its way needs as much room. */
    const int64_t b_bytes = machine->l2 /
                            (route->feed == KOPS_FEED_PACKED || route->fetches_source ? 3 : 2),
                  width = route->layout.width;
    route->block_cols = kops_max(b_bytes / column_bytes / width, 1) * width;
}

void kops_gemm_find_route(const kops_context *ctx, kops_gemm_plan *plan, bool onednn,
                          kops_gemm_route *route) {
    route->onednn = onednn;
    candidate best = best_feed(ctx, plan, false);
    if (!plan->packed && !route->onednn) {
        const candidate transposed = best_feed(ctx, plan, true);
        if (transposed.cycles < best.cycles) {
            best = transposed;
            kops_gemm_transpose(plan);
        }
    }
    /* Widened bytes take twice the instructions at each stage, which changes no ranking. */
    const double cycles =
        best.cycles * (double)plan->batches * (best.kernel->a == KOPS_I16 ? 2 : 1);
    route->cycles = cycles < 0x1p56 ? (int64_t)cycles : (int64_t)1 << 56;
    route->kernel = best.kernel;
    route->feed = best.feed;
    route->a_by_columns = best.a_depth != 0;
    if (plan->packed && best.kernel->widen && plan->m > rows_to_widen(best.kernel)) {
        route->widener = best.kernel;
        route->kernel = kops_gemm_choose(ctx, plan, KOPS_F32, KOPS_F32, true);
        route->feed = KOPS_FEED_WIDENED;
    }
    route->layout = kops_gemm_layout_for(route->kernel, plan->n);
    const kops_tensor *b = &plan->x[KOPS_GEMM_B];
    route->fetches_source =
        route->feed == KOPS_FEED_BLOCKS && plan->m <= WAITING_ROWS &&
        kops_mul_capped(plan->k, plan->n) > ctx->machine->l2 / kops_size(b->dtype) &&
        (kops_gemm_adjacent(b, -1) || kops_gemm_adjacent(b, -2));
    cut_slices(plan, route);
    cut_blocks(ctx->machine, plan, route, best.a_depth);
}
