/* Brings tiles of terms to a reducer. */
#include "reduce/cpu/feeder.h"

#include "reduce/cpu/kernels.h"

int64_t kops_feeder_bytes(const kops_reducer *r, int64_t pitch) {
    const int64_t source =
        kops_reads_one_array(r) ? KOPS_TILE_BYTES : kops_evaluator_bytes(r->task->expr);
    return r->spare_planes * pitch + KOPS_TILE_BYTES + source;
}

void kops_feeder_init(kops_feeder *f, const kops_reducer *r, const kops_sweep *sweep, kops_isa isa,
                      int64_t pitch, char *memory) {
    f->reducer = r, f->sweep = sweep, f->isa = isa;
    f->spare = (kops_states){memory, pitch};
    f->buffer = kops_plane(f->spare, r->spare_planes);
    char *source = f->buffer + KOPS_TILE_BYTES;
    if (!kops_reads_one_array(r)) {
        kops_evaluator_init(&f->evaluator, r->task->expr, &sweep->tiling, isa, r->reads, source);
        return;
    }
    f->port = (kops_port){.tiling = &sweep->tiling,
                          .operand = &sweep->tiling.plan->operands[0],
                          .isa = isa,
                          .dtype = r->reads,
                          .buffer = source,
                          .stage = f->buffer};
}

static kops_panel panel_from(kops_panel panel, kops_dtype dtype, int64_t row, int64_t col) {
    if (panel.data)
        panel.data = kops_panel_row(panel, row) + (panel.splat ? 0 : col * kops_size(dtype));
    return panel;
}

/* Works the terms out in the buffer, and adds them from there. */
static void add_piece(const kops_feeder *f, const kops_reducer *r, kops_reduce_tile *piece,
                      double factor) {
    const int64_t size = kops_size(r->reads), stored = kops_size(f->reducer->reads);
    const kops_panel buffer = {.data = f->buffer, .pitch = piece->cols * size};
    if (r->reads != f->reducer->reads) {
        const kops_block from = {piece->terms.a.data, piece->terms.a.pitch, stored};
        kops_transfer(f->isa, r->reads, (kops_block){buffer.data, buffer.pitch, size},
                      f->reducer->reads, from, piece->rows, piece->cols, NULL);
        piece->terms.a = buffer;
    }
    kops_sum_kernels_for(f->isa)->of[r->reads].multiply(f->buffer, piece, factor);
    piece->terms = (kops_terms){.a = buffer};
    r->add(r, piece);
}

/* Only a tile that was meant to be read in place can be too large for one piece. */
static void add_multiplied(const kops_feeder *f, const kops_reduce_tile *tile, kops_scale scale) {
    const kops_reduce_task *task = f->reducer->task;
    const kops_dtype stored = f->reducer->reads;
    kops_reducer r = *f->reducer;
    if (kops_is_half(stored)) {
        r.reads = task->work;
        kops_sum_kernels_for(f->isa)->describe(&r);
    }
    const int64_t room = KOPS_TILE_BYTES / kops_size(r.reads);
    /* The width of a tile of columns follows the threads, so it may not set a piece's depth. */
    const bool fixed = scale && !tile->by_rows && !f->sweep->tiling.flat;
    const int64_t cols = kops_min(tile->cols, fixed ? room / KOPS_ROW_BLOCK : room);
    const int64_t rows = fixed ? KOPS_ROW_BLOCK : room / cols;
    for (int64_t row = 0; row < tile->rows; row += rows)
        for (int64_t col = 0; col < tile->cols; col += cols) {
            kops_reduce_tile piece = *tile;
            piece.terms.a = panel_from(tile->terms.a, stored, row, col);
            piece.terms.b = panel_from(tile->terms.b, stored, row, col);
            piece.rows = kops_min(rows, tile->rows - row);
            piece.cols = kops_min(cols, tile->cols - col);
            piece.states.data += (tile->by_rows ? row : col) * r.slot;
            add_piece(f, &r, &piece, kops_scale_factor(task->op, task->work, scale));
        }
}

static void add(const kops_feeder *f, const kops_reduce_tile *tile, kops_scale scale) {
    const kops_reducer *r = f->reducer;
    if (scale || (tile->terms.b.data && !r->takes_products))
        add_multiplied(f, tile, scale);
    else
        r->add(r, tile);
}

static const kops_operand *positions_of(const kops_feeder *f) {
    return &f->sweep->tiling.plan->operands[f->reducer->task->expr->inputs + 1];
}

kops_reduce_tile kops_feeder_tile(kops_feeder *f, const kops_cursor *at) {
    const kops_reducer *r = f->reducer;
    const kops_sweep *sweep = f->sweep;
    const kops_sweep_shape shape = kops_sweep_shape_at(sweep, at);
    const kops_terms terms = kops_reads_one_array(r)
                                 ? (kops_terms){.a = kops_port_read(&f->port, at)}
                                 : kops_evaluate(&f->evaluator, at);
    kops_reduce_tile tile = {.terms = {kops_sweep_panel(sweep, terms.a, r->reads, 0),
                                       kops_sweep_panel(sweep, terms.b, r->reads, 0)},
                             .rows = shape.rows,
                             .cols = shape.cols,
                             .by_rows = sweep->by_rows,
                             .spare = f->spare};
    if (kops_gives_index(r->task->op)) {
        const kops_tiling *tiling = &sweep->tiling;
        const int axis = sweep->by_rows ? tiling->col_axis : tiling->row_axis;
        tile.position = kops_cursor_offset(at, tiling->plan, positions_of(f));
        tile.step = positions_of(f)->stride[axis] * sweep->fold;
    }
    return tile;
}

void kops_feed(kops_feeder *f, const kops_cursor *at, kops_states states, kops_scale scale) {
    const kops_reducer *r = f->reducer;
    const kops_sweep *sweep = f->sweep;
    const kops_sweep_shape shape = kops_sweep_shape_at(sweep, at);
    kops_reduce_tile tile = kops_feeder_tile(f, at);
    tile.states = states;
    if (shape.rows) add(f, &tile, scale);
    if (!shape.rest) return;
    tile.terms.a = panel_from(tile.terms.a, r->reads, shape.rows, 0);
    tile.terms.b = panel_from(tile.terms.b, r->reads, shape.rows, 0);
    tile.position += shape.rows * tile.step;
    tile.rows = 1, tile.cols = shape.rest;
    add(f, &tile, scale);
}

/* Each fold has so far given its terms the positions of the first fold's. */
static void correct_positions(const kops_feeder *f, kops_states states) {
    const kops_tiling *tiling = &f->sweep->tiling;
    const int64_t step = positions_of(f)->stride[tiling->row_axis];
    int64_t *position = kops_plane(states, f->reducer->first_result);
    for (int64_t fold = 0; fold < f->sweep->fold; fold++)
        for (int64_t col = 0; col < tiling->cols; col++, position++)
            if (*position != INT64_MAX) *position += fold * step;
}

void kops_unfold(const kops_feeder *f, kops_states states) {
    const kops_reducer *r = f->reducer;
    if (f->sweep->fold > 1 && kops_gives_index(r->task->op)) correct_positions(f, states);
    for (int64_t fold = f->sweep->fold / 2; fold; fold /= 2) {
        const int64_t half = fold * f->sweep->tiling.cols;
        r->merge(r, states, (kops_states){states.data + half * r->slot, states.pitch}, half);
    }
}
