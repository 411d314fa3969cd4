/* Picks the tiles of elementwise work. The plan's axes are in the output's order. */
#include "tile/map.h"

enum {
    /* Tiles that need no buffer are large enough to hide their bookkeeping. */
    DIRECT_ELEMENTS = 16 << 10,
    ENOUGH_TILES = 16, /* for each thread to get an even share; past that they grow */
    /* Past this cost such a tile is a thread's worth of work, so tiles are made smaller. */
    COSTLY = KOPS_BYTES_PER_WORKER / DIRECT_ELEMENTS,
    /* Smaller buffered tiles let one operand's loads overlap the others' work. */
    BUFFERED_BYTES = 4 << 10,
    /* Below this, starting a row costs more than making the tile dense. */
    SHORT_ROW = 16,
    /* Below this, it is worth joining rows if that moves no more operands through a buffer. */
    JOINED_ROW = 128,
    /* A transposed tile spans at least a few cache lines of each operand. */
    TRANSPOSED_COLS = 64,
    TRANSPOSED_BLOCK = 16 /* rows that the widest vectors turn at once */
};

/* Whether the two axes alone would make small tiles, or use a small part of each cache line. */
static bool needs_bundles(const kops_plan *plan, int transposed) {
    const int64_t cols = plan->shape[0], rows = plan->shape[transposed ? transposed : 1];
    if (kops_plan_rank(plan) < 3) return false;
    if (cols * rows < KOPS_SMALL_TILE) return true;
    if (transposed > 1 && cols < SHORT_ROW) return true;
    for (const kops_operand *x = plan->operands + 1; transposed && x < plan->operands + plan->count;
         x++)
        if (x->stride[transposed] && rows * kops_abs(x->stride[transposed]) < KOPS_CACHE_LINE / 4 &&
            kops_abs(x->stride[0]) > KOPS_CACHE_LINE)
            return true;
    return false;
}

/* Of the axes outside the mask, the one along which some input moves least, or else the first. */
static int next_row_axis(const kops_plan *plan, unsigned taken) {
    int best = -1;
    int64_t least = INT64_MAX;
    for (const kops_operand *x = plan->operands + 1; x < plan->operands + plan->count; x++) {
        const int finest = kops_finest_axis(plan, x, taken);
        if (finest < 0 || kops_abs(x->stride[finest]) >= least) continue;
        best = finest, least = kops_abs(x->stride[finest]);
    }
    return best < 0 ? kops_finest_axis(plan, plan->operands, taken) : best;
}

/* Columns take the output's first axes, and rows the inputs' first. Gives the axis of the rows. */
static int bundle_axes(kops_plan *plan, bool *transposed) {
    for (int axis = 1; plan->shape[axis] > 1; axis++) {
        /* Rows that are long enough take only axes so short that they would leave gaps. */
        if (plan->shape[0] >= 2 * SHORT_ROW && plan->shape[axis] > JOINED_ROW / plan->shape[0])
            break;
        /* A long axis that the inputs want too serves both sides as the rows. */
        if (plan->shape[axis] >= KOPS_SMALL_TILE / plan->shape[0] && next_row_axis(plan, 1) == axis)
            break;
        kops_plan_bundle(plan, 0, axis);
    }
    const int rows = next_row_axis(plan, 1);
    if (rows < 0) return *transposed = false, 1;
    const kops_bundle *cols = kops_bundle_at(plan, 0);
    const int outermost = cols ? cols->axes[cols->count - 1] : 0;
    *transposed = false;
    for (const kops_operand *x = plan->operands + 1; x < plan->operands + plan->count; x++)
        *transposed |=
            x->stride[rows] && kops_abs(x->stride[rows]) < kops_abs(x->stride[outermost]);

    const int64_t enough = *transposed ? TRANSPOSED_BLOCK : KOPS_SMALL_TILE / 2 / plan->shape[0];
    for (int axis;
         plan->shape[rows] <= enough && (axis = next_row_axis(plan, 1 | 1u << rows)) >= 0;)
        kops_plan_bundle(plan, rows, axis);
    return rows;
}

/* The size of an operand's elements in its buffer, or 0 if it needs none. */
static int64_t buffered_size(const kops_tiling *tiling, const kops_map *map, int i) {
    const kops_operand *operand = &tiling->plan->operands[i];
    if (i && map->splat[i - 1] && kops_is_splat(tiling, operand)) return 0;
    return kops_buffered_size(tiling, operand, i ? map->in[i - 1] : map->out);
}

static bool should_be_flat(const kops_tiling *tiling, const kops_map *map) {
    const kops_plan *plan = tiling->plan;
    if (plan->shape[tiling->row_axis] == 1 || tiling->cols >= JOINED_ROW) return false;
    kops_tiling flat = *tiling;
    flat.flat = true;
    const bool fills_vectors =
        tiling->cols >= SHORT_ROW && tiling->cols * kops_size(map->out) >= KOPS_CACHE_LINE / 2;
    for (int i = 0; i < plan->count && fills_vectors; i++)
        if (buffered_size(&flat, map, i) && !buffered_size(tiling, map, i)) return false;
    return true;
}

/* Whether it is far less to transpose the output than the inputs that cross it. Long rows
 * of it would lose the chance to stream. */
static bool turns_output(const kops_plan *plan, int crossing) {
    int64_t along = 0, across = 0;
    for (const kops_operand *x = plan->operands; x < plan->operands + plan->count; x++) {
        const int finest = kops_finest_axis(plan, x, 0);
        if (!x->stride[0] || !x->stride[crossing]) continue;
        if (finest == 0) along += kops_size(x->dtype);
        if (finest == crossing) across += kops_size(x->dtype);
    }
    return across >= (plan->shape[0] < 4 * TRANSPOSED_COLS ? 2 : 4) * along &&
           plan->shape[crossing] >= TRANSPOSED_COLS;
}

/* The columns of a transposed tile, which cover whole lines of an input whose axis is among them.
 */
static int64_t transposed_cols(const kops_plan *plan) {
    const kops_bundle *cols = kops_bundle_at(plan, 0);
    for (const kops_operand *x = plan->operands + 1; cols && x < plan->operands + plan->count; x++)
        if (kops_abs(x->stride[cols->axes[cols->count - 1]]) == kops_size(x->dtype))
            return kops_max(TRANSPOSED_COLS, 8 * cols->unit);
    return TRANSPOSED_COLS;
}

/* Large tiles are few, so they are made alike, in a number that the threads divide. */
static void even_out(kops_tiling *tiling, int threads) {
    const int64_t width = tiling->plan->shape[tiling->col_axis];
    const bool by_rows = tiling->cols == width;
    int64_t *side = by_rows ? &tiling->rows : &tiling->cols;
    const int64_t extent = by_rows ? tiling->plan->shape[tiling->row_axis] : width;
    const int64_t parts = kops_ceil_div(extent, *side);
    if (parts <= threads) return;
    *side = kops_round_up(kops_ceil_div(extent, kops_round_up(parts, threads)),
                          by_rows ? 1 : KOPS_CACHE_LINE);
}

/* `least` is the fewest columns for a transposed tile, and 0 for any other. */
static void size_tiles(kops_tiling *tiling, const kops_map *map, int64_t least, int threads) {
    const kops_plan *plan = tiling->plan;
    const int64_t height = plan->shape[tiling->row_axis];
    int64_t size = 0;
    bool refills = false; /* some buffer for each tile */
    for (int i = 0; i < plan->count; i++) {
        const int64_t own = buffered_size(tiling, map, i);
        size = kops_max(size, own);
        refills |= own && !kops_is_constant(&plan->operands[i], tiling->row_axis);
    }
    const bool overlaps = (refills || height == 1) && !least && !plan->bundle_count;
    const int64_t direct =
        kops_clamp(kops_plan_extent(plan, KOPS_EVERY_AXIS) / ENOUGH_TILES / threads,
                   map->cost > COSTLY ? DIRECT_ELEMENTS / 8 : DIRECT_ELEMENTS, 4 * DIRECT_ELEMENTS);
    int64_t room = size ? (overlaps ? BUFFERED_BYTES : KOPS_TILE_BYTES) / size : direct;
    if (least) {
        /* Bands are made alike, since some threads may get only tiles of the last. */
        const int64_t most = kops_min(height, room / least);
        const int64_t even = kops_ceil_div(height, kops_ceil_div(height, most));
        const int64_t rows = kops_min(most, kops_round_up(even, TRANSPOSED_BLOCK));
        room = kops_min(room, rows * (room / rows / least * least));
        tiling->cols = kops_min(tiling->cols, room / rows);
    }
    tiling->cols = kops_min(tiling->cols, room);
    tiling->rows = height == 1 ? 1 : kops_min(height, room / tiling->cols);
    /* A column of splats passes through a buffer too. */
    tiling->rows = kops_min(tiling->rows, KOPS_TILE_BYTES / (int64_t)sizeof(kops_value));
    if (!size && !least && !tiling->flat) even_out(tiling, threads);
    /* Flat tiles that hold whole vectors keep the next tile aligned. */
    if (tiling->flat && tiling->rows < height && tiling->rows > KOPS_CACHE_LINE)
        tiling->rows -= tiling->rows % KOPS_CACHE_LINE;
    kops_fit_bundles(tiling);
}

kops_tiling kops_map_tiling(kops_plan *plan, const kops_map *map, bool is_large, int threads) {
    const int crossing = kops_crossing_axis(plan, 1, plan->count, 1);
    if (crossing && turns_output(plan, crossing) && !needs_bundles(plan, crossing))
        kops_plan_swap(plan, 0, crossing);
    bool transposed = crossing;
    kops_tiling tiling = {.plan = plan, .row_axis = crossing ? crossing : 1};
    if (needs_bundles(plan, crossing)) tiling.row_axis = bundle_axes(plan, &transposed);
    tiling.cols = plan->shape[0];
    tiling.flat = (!transposed || tiling.cols <= TRANSPOSED_COLS) && should_be_flat(&tiling, map);

    /* Tiles then follow each other along a transposed input's lines, which can be fetched ahead. */
    const bool goes_down = transposed && is_large && !plan->bundle_count &&
                           plan->shape[tiling.row_axis] > 2 * TRANSPOSED_BLOCK;
    size_tiles(&tiling, map,
               goes_down    ? 2 * TRANSPOSED_COLS
               : transposed ? transposed_cols(plan)
                            : 0,
               threads);
    if (goes_down) {
        kops_plan_swap(plan, 0, tiling.row_axis);
        tiling.col_axis = tiling.row_axis, tiling.row_axis = 0;
    }
    return tiling;
}
