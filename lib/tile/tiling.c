/* Cursors and ports. */
#include "tile/tiling.h"

#include "tile/box.h"

void kops_fit_bundles(kops_tiling *t) {
    if (!t->plan->bundle_count) return;
    const int64_t down = kops_plan_unit(t->plan, t->row_axis),
                  across = kops_plan_unit(t->plan, t->col_axis);
    const int64_t area = kops_max(t->rows * t->cols, down * across);
    t->cols = kops_max(kops_min(t->cols, area / down) / across, 1) * across;
    t->rows = kops_max(kops_min(t->rows, area / t->cols) / down, 1) * down;
}

static int64_t tiles_along(const kops_tiling *tiling, int axis) {
    const int64_t extent = tiling->plan->shape[axis], step = kops_tile_step(tiling, axis);
    return step == 1 ? extent : kops_ceil_div(extent, step);
}

int64_t kops_tile_count(const kops_tiling *tiling, unsigned mask) {
    int64_t count = 1;
    for (int axis = 0; axis < tiling->plan->ndim; axis++)
        if (mask >> axis & 1) count *= tiles_along(tiling, axis);
    return count;
}

static void measure_tile(kops_cursor *at, const kops_tiling *tiling) {
    const int64_t *shape = tiling->plan->shape;
    at->rows = kops_min(tiling->rows, shape[tiling->row_axis] - at->index[tiling->row_axis]);
    at->cols = kops_min(tiling->cols, shape[tiling->col_axis] - at->index[tiling->col_axis]);
}

void kops_cursor_seek(kops_cursor *at, const kops_tiling *tiling, unsigned mask, int64_t tile) {
    for (int axis = 0; axis < tiling->plan->ndim; axis++) {
        if (!(mask >> axis & 1)) continue;
        at->index[axis] = 0;
        if (tile == 0) continue;
        const int64_t count = kops_max(tiles_along(tiling, axis), 1);
        at->index[axis] = tile % count * kops_tile_step(tiling, axis);
        tile /= count;
    }
    measure_tile(at, tiling);
}

void kops_cursor_next(kops_cursor *at, const kops_tiling *tiling, unsigned mask) {
    for (int axis = 0; axis < tiling->plan->ndim; axis++) {
        if (!(mask >> axis & 1)) continue;
        at->index[axis] += kops_tile_step(tiling, axis);
        if (at->index[axis] < tiling->plan->shape[axis]) break;
        at->index[axis] = 0;
    }
    measure_tile(at, tiling);
}

bool kops_is_direct(const kops_tiling *tiling, const kops_operand *operand, kops_dtype dtype) {
    const int64_t size = kops_size(dtype), width = tiling->plan->shape[tiling->col_axis];
    return operand->dtype == dtype && !operand->uneven && !tiling->crowded &&
           operand->stride[tiling->col_axis] == size &&
           (!tiling->flat ||
            (tiling->cols == width && operand->stride[tiling->row_axis] == width * size));
}

static kops_block locate(const kops_port *port, const kops_cursor *at) {
    return kops_tile_of(port->tiling, port->operand, at);
}

/* Adds `count` elements of a tile's side to the box of an uneven operand. */
static void add_side(kops_box *box, const kops_port *port, const kops_cursor *at, int axis,
                     int64_t count) {
    const kops_bundle *bundle = kops_bundle_at(port->tiling->plan, axis);
    const int64_t *stride = port->operand->stride;
    if (!(port->operand->uneven >> axis & 1)) {
        kops_box_extend(box, count, stride[axis]);
        return;
    }
    const int last = bundle->count - 1;
    const int64_t outermost = stride[bundle->axes[last]];
    for (int i = 0; i < last; i++)
        kops_box_extend(box, bundle->extents[i], stride[bundle->axes[i]]);
    kops_box_extend(box, count / bundle->unit, outermost);
    box->data += at->index[axis] / bundle->unit * outermost - at->index[axis] * stride[axis];
}

static void find_box(kops_box *box, const kops_port *port, const kops_cursor *at, int64_t rows,
                     int64_t cols) {
    box->data = locate(port, at).data, box->dtype = port->operand->dtype, box->ndim = 0;
    add_side(box, port, at, port->tiling->col_axis, cols);
    add_side(box, port, at, port->tiling->row_axis, rows);
}

/* Fills the buffer with dense rows, unless it has them already. */
static void load(kops_port *port, const kops_cursor *at, kops_dtype dtype, kops_block source,
                 int64_t rows, int64_t cols) {
    kops_box box;
    if (port->operand->uneven) find_box(&box, port, at, rows, cols), source.data = box.data;
    if (port->held == source.data && port->held_cols == cols && port->held_rows >= rows) return;
    const kops_block buffer = {port->buffer, cols * kops_size(dtype), kops_size(dtype)};
    if (port->operand->uneven)
        kops_gather_box(port->isa, dtype, port->buffer, &box, port->stage);
    else
        kops_transfer_tile(port->isa, dtype, buffer, port->operand->dtype, source, rows, cols,
                           port->stage);
    port->held = source.data, port->held_rows = rows, port->held_cols = cols;
}

kops_panel kops_port_read(kops_port *port, const kops_cursor *at) {
    const kops_block source = locate(port, at);
    const bool splat = port->splat_dtype && kops_is_splat(port->tiling, port->operand);
    const kops_dtype dtype = splat ? port->splat_dtype : port->dtype;
    if (splat ? port->operand->dtype == dtype && !port->operand->uneven
              : kops_is_direct(port->tiling, port->operand, dtype))
        return (kops_panel){source.data, source.row_stride, splat};

    const bool one_row =
        kops_is_constant(port->operand, port->tiling->row_axis) && (splat || !port->tiling->flat);
    const int64_t cols = splat ? 1 : at->cols;
    load(port, at, dtype, source, one_row ? 1 : at->rows, cols);
    return (kops_panel){port->buffer, one_row ? 0 : cols * kops_size(dtype), splat};
}

kops_panel kops_direct_panel(const kops_port *port, const kops_cursor *at) {
    const kops_block place = locate(port, at);
    return (kops_panel){.data = place.data, .pitch = place.row_stride};
}

kops_panel kops_port_target(const kops_port *port, const kops_cursor *at) {
    if (!kops_is_direct(port->tiling, port->operand, port->dtype))
        return (kops_panel){.data = port->buffer, .pitch = at->cols * kops_size(port->dtype)};
    return kops_direct_panel(port, at);
}

void kops_port_commit(const kops_port *port, const kops_cursor *at, kops_panel target) {
    if (target.data != port->buffer) return;
    if (port->operand->uneven) {
        kops_box box;
        find_box(&box, port, at, at->rows, at->cols);
        kops_scatter_box(port->isa, &box, port->dtype, port->buffer, port->stage);
        return;
    }
    const kops_block buffer = {target.data, target.pitch, kops_size(port->dtype)};
    kops_transfer_tile(port->isa, port->operand->dtype, locate(port, at), port->dtype, buffer,
                       at->rows, at->cols, port->stage);
}
