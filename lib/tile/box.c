/* Moves a box as a stack of blocks. It fits in a cache, so any two of its axes can make them. */
#include "tile/box.h"

/* Elements that pay for a call of the move kernel, or bytes that do, and elements for its loop. */
enum { WORTH_A_MOVE = 128, MOVED_BYTES = 256, WORTH_A_LOOP = 16 };

typedef struct plane {
    int rows, cols; /* axes */
} plane;

static int longest_axis(const kops_box *box, int except) {
    int best = except == 0;
    for (int axis = best + 1; axis < box->ndim; axis++)
        if (axis != except && box->shape[axis] > box->shape[best]) best = axis;
    return best;
}

/* The axes along which the buffer and the array move least, since vectors can take those. If they
 * are too short, the finest long one and the longest. */
static plane choose_plane(const kops_box *box, int64_t size) {
    int finest = 1;
    for (int axis = 2; axis < box->ndim; axis++)
        if (box->stride[axis] && kops_abs(box->stride[axis]) < kops_abs(box->stride[finest]))
            finest = axis;
    const int64_t area = box->shape[0] * box->shape[finest];
    if (area >= WORTH_A_MOVE || area * size >= MOVED_BYTES) return (plane){finest, 0};
    int cols = longest_axis(box, -1);
    for (int axis = 0; axis < box->ndim; axis++)
        if (box->shape[axis] >= WORTH_A_LOOP &&
            kops_abs(box->stride[axis]) < kops_abs(box->stride[cols]))
            cols = axis;
    return (plane){longest_axis(box, cols), cols};
}

static int64_t elements_of(const kops_box *box) {
    int64_t count = 1;
    for (int axis = 0; axis < box->ndim; axis++) count *= box->shape[axis];
    return count;
}

/* A first axis that fills a word on both sides, such as a complex number, moves as one element.
 * Gives the size of an element. */
static int64_t join_words(kops_box *box) {
    const int64_t size = kops_size(box->dtype);
    if (box->ndim < 3 || box->stride[0] != size) return size;
    const int64_t word = box->shape[0] * size;
    if (word > 8 || word & (word - 1)) return size;
    box->ndim--;
    for (int axis = 0; axis < box->ndim; axis++)
        box->shape[axis] = box->shape[axis + 1], box->stride[axis] = box->stride[axis + 1];
    return word;
}

static void move_box(kops_isa isa, kops_box box, char *buffer, bool inward) {
    const int64_t size = join_words(&box);
    while (box.ndim < 2) box.shape[box.ndim] = 1, box.stride[box.ndim++] = 0;
    int64_t dense[KOPS_MAX_DIMS], index[KOPS_MAX_DIMS];
    for (int axis = 0; axis < box.ndim; axis++)
        dense[axis] = axis ? dense[axis - 1] * box.shape[axis - 1] : size, index[axis] = 0;

    const plane p = choose_plane(&box, size);
    const int64_t rows = box.shape[p.rows], cols = box.shape[p.cols];
    kops_block near = {buffer, dense[p.rows], dense[p.cols]};
    kops_block far = {box.data, box.stride[p.rows], box.stride[p.cols]};
    kops_move_fn *move = kops_move_kernels_for(isa)->move;
    box.shape[p.rows] = box.shape[p.cols] = 1;
    for (int axis = 0; axis < box.ndim;) {
        move(size, inward ? near : far, inward ? far : near, rows, cols);
        for (axis = 0; axis < box.ndim && index[axis] + 1 == box.shape[axis]; index[axis++] = 0)
            near.data -= index[axis] * dense[axis], far.data -= index[axis] * box.stride[axis];
        if (axis < box.ndim) index[axis]++, near.data += dense[axis], far.data += box.stride[axis];
    }
}

void kops_gather_box(kops_isa isa, kops_dtype dtype, char *buffer, const kops_box *box,
                     char *stage) {
    move_box(isa, *box, dtype == box->dtype ? buffer : stage, true);
    if (dtype != box->dtype) kops_convert(isa, dtype, buffer, box->dtype, stage, elements_of(box));
}

void kops_scatter_box(kops_isa isa, const kops_box *box, kops_dtype dtype, char *buffer,
                      char *stage) {
    if (dtype != box->dtype) kops_convert(isa, box->dtype, stage, dtype, buffer, elements_of(box));
    move_box(isa, *box, dtype == box->dtype ? buffer : stage, false);
}
