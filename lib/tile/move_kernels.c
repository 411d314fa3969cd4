/* Copies between layouts. Only the size of an element matters here. Compiled once for each code
 * path.
 *
 * Nothing outside `to` is written, and nothing is read outside the span of `from`. A load may cover
 * a gap inside that span, if the gap is too small to hold a page. */
#include "tile/runs.h"
#include "tile/transpose.h"

enum { SMALLEST_PAGE = 4096 };

/* Each way of moving does all of this, or else some first rows or columns, and says how many. */
typedef struct move_job {
    int64_t size;
    kops_block to, from;
    int64_t rows, cols;
} move_job;

KOPS_INLINE move_job flipped(move_job m) {
    return (move_job){m.size, kops_flipped(m.to), kops_flipped(m.from), m.cols, m.rows};
}

KOPS_INLINE move_job rest(move_job m, int64_t row, int64_t col) {
    return (move_job){m.size, kops_block_at(m.to, row, col), kops_block_at(m.from, row, col),
                      m.rows - row, m.cols - col};
}

KOPS_INLINE move_job upside_down(move_job m) {
    m.to = kops_block_at(m.to, m.rows - 1, 0), m.to.row_stride *= -1;
    m.from = kops_block_at(m.from, m.rows - 1, 0), m.from.row_stride *= -1;
    return m;
}

/* ---- Any strides ----------------------------------------------------------------------------- */

KOPS_INLINE void join_four(int64_t size, char *to, const char *from, int64_t stride) {
    uint64_t x[4] = {0};
    KOPS_UNROLL
    for (int i = 0; i < 4; i++) memcpy(&x[i], from + i * stride, (size_t)size);
    if (size == 4) {
        vec_store_bytes(
            to, (vec)(vec_u32){(uint32_t)x[0], (uint32_t)x[1], (uint32_t)x[2], (uint32_t)x[3]}, 16);
    } else {
        vec_store_bytes(to, (vec)(vec_u64){x[0], x[1]}, 16);
        vec_store_bytes(to + 16, (vec)(vec_u64){x[2], x[3]}, 16);
    }
}

KOPS_INLINE void copy_elements(int64_t size, const move_job m) {
    for (int64_t row = 0; row < m.rows; row++) {
        char *out = kops_block_at(m.to, row, 0).data;
        const char *in = kops_block_at(m.from, row, 0).data;
        int64_t col = 0;
        /* A core does more loads than stores, so large elements are put together first. */
        for (; size >= 4 && m.to.col_stride == size && col + 4 <= m.cols; col += 4)
            join_four(size, out + col * size, in + col * m.from.col_stride, m.from.col_stride);
#pragma GCC unroll 4
        for (; col < m.cols; col++)
            memcpy(out + col * m.to.col_stride, in + col * m.from.col_stride, (size_t)size);
    }
}

KOPS_APART void move_elements(move_job m) {
    enum { SHORT = 8 }; /* fewer elements than this do not pay for a loop */
    if (m.cols < SHORT && m.rows > m.cols) m = flipped(m);
    if (m.rows && m.cols) KOPS_WITH_SIZE(m.size, copy_elements, m);
}

/* Both blocks have adjacent columns. */
KOPS_INLINE void copy_runs(int64_t piece, const move_job m) {
    const int64_t bytes = m.cols * m.size;
#pragma GCC unroll 2
    for (int64_t row = 0; row < m.rows; row++)
        kops_copy_run(piece, kops_block_at(m.to, row, 0).data, kops_block_at(m.from, row, 0).data,
                      bytes);
}

/* `to` has adjacent columns, and `from` one element a row. */
KOPS_INLINE void spread(int64_t size, const move_job m) {
    const kops_dtype type = size == 1   ? KOPS_U8
                            : size == 2 ? KOPS_U16
                            : size == 4 ? KOPS_I32
                                        : KOPS_I64;
    const int64_t lanes = vec_lanes(type);
    /* In a dense block a whole vector may spill into later rows, which are yet to be written. */
    const bool dense = m.to.row_stride == m.cols * size;
    for (int64_t row = 0; row < m.rows; row++) {
        const vec v = vec_splat(type, kops_block_at(m.from, row, 0).data);
        const int64_t room = dense ? (m.rows - row) * m.cols : m.cols;
        char *out = kops_block_at(m.to, row, 0).data;
        int64_t i = 0;
        for (; i < m.cols && i + lanes <= room; i += lanes) vec_store(type, out, i, lanes, v);
        if (i < m.cols) vec_store(type, out, i, m.cols - i, v);
    }
}

/* ---- Short rows into a dense block: gapped, reversed or broadcast ---------------------------- */

/* A step loads a window that holds several rows of `from`, picks their elements, and stores as many
 * bytes. Both reach on into later rows. Words are picked across a vector, and bytes in a block. */
typedef struct picking {
    vec index;
    bool words;
    int64_t rows;  /* in a step */
    int64_t start; /* of the window, from the step's first element */
    int64_t reach; /* the rows that must exist, from a step's first on */
} picking;

/* Of the same for each of 16 lanes, which compilers vectorize. */
KOPS_INLINE void find_sources(uint16_t *sources, const move_job *m, int64_t lane, int64_t start) {
    const uint16_t width = (uint16_t)(m->size / lane), row_lanes = (uint16_t)(m->cols * width);
    const uint16_t inverse = (uint16_t)(256 / row_lanes + (256 % row_lanes != 0));
    const uint16_t per_row = (uint16_t)(m->from.row_stride / lane);
    const uint16_t per_col = (uint16_t)(m->from.col_stride / lane), halve = width > 1;
    for (uint16_t i = 0; i < 16; i++) {
        const uint16_t row = (uint16_t)(i * inverse) >> 8, within = (uint16_t)(i - row * row_lanes);
        sources[i] = (uint16_t)(row * per_row + (halve ? within >> 1 : within) * per_col +
                                (within & halve) - (uint16_t)(start / lane));
    }
}

/* Says whether a window holds at least `fewest` rows. */
KOPS_APART bool plan_picking(picking *p, const move_job *m, int fewest) {
    p->words = m->size >= 4;
    const int64_t window = p->words ? VEC_BYTES : KOPS_BLOCK, pitch = kops_abs(m->from.row_stride);
    const int64_t across = (m->cols - 1) * m->from.col_stride, span = kops_abs(across) + m->size;
    const int64_t bytes = m->cols * m->size;
    if (!pitch || pitch > SMALLEST_PAGE || span + (fewest - 1) * pitch > window ||
        fewest * bytes > window)
        return false;
    if (p->words && (m->from.row_stride | m->from.col_stride) % 4) return false;
    const int64_t by_loads = (uint32_t)(window - span) / (uint32_t)pitch + 1;
    const int64_t by_stores = (uint32_t)window / (uint32_t)bytes;
    p->rows = kops_min(by_loads, by_stores);
    p->reach = kops_max(by_loads + (span + (by_loads - 1) * pitch < window),
                        by_stores + (by_stores * bytes < window));
    p->start = kops_min(across, 0) + (m->from.row_stride < 0 ? span - window : 0);

    uint16_t sources[16];
    if (p->words) {
        uint32_t index[16];
        find_sources(sources, m, 4, p->start);
        for (int i = 0; i < 16; i++) index[i] = sources[i] & (VEC_BYTES / 4 - 1);
        p->index = vec_load_bytes(index, VEC_BYTES);
    } else {
        uint8_t index[16];
        find_sources(sources, m, 1, p->start);
        for (int i = 0; i < 16; i++) index[i] = sources[i] & (KOPS_BLOCK - 1);
        p->index = vec_load_bytes(index, KOPS_BLOCK);
    }
    return true;
}

KOPS_INLINE int64_t pick_steps(bool words, const picking p, const move_job m) {
    const int64_t window = words ? VEC_BYTES : KOPS_BLOCK;
    int64_t row = 0;
#pragma GCC unroll 2
    for (; row <= m.rows - p.reach; row += p.rows) {
        const vec v = vec_load_bytes(m.from.data + row * m.from.row_stride + p.start, window);
        vec_store_bytes(m.to.data + row * m.to.row_stride,
                        words ? vec_pick(v, p.index) : vec_pick_bytes(v, p.index), window);
    }
    return row;
}

static void pick_rows(const picking *p, move_job m) {
    const int64_t done = p->words ? pick_steps(true, *p, m) : pick_steps(false, *p, m);
    if (done < m.rows) move_elements(rest(m, done, 0));
}

/* One row of a block, as rows of one element. */
KOPS_INLINE move_job on_end(move_job m, int64_t row) {
    m = rest(m, row, 0), m.rows = 1;
    return flipped(m);
}

/* `to` has adjacent columns, and `from` is not its transpose. */
static void gather(const move_job m) {
    enum { WORTH_PLANNING = 32 }; /* elements */
    const bool runs = m.from.col_stride == m.size;
    const bool may_pick = VEC_HAS_PICK && m.rows * m.cols >= WORTH_PLANNING;
    const move_job first_row = on_end(m, 0);
    picking p;
    if (may_pick && m.to.row_stride == m.cols * m.size && m.cols > 1 &&
        plan_picking(&p, &m, runs || !m.from.col_stride ? 2 : 1))
        pick_rows(&p, m);
    else if (runs)
        KOPS_WITH_PIECE(m.cols * m.size, copy_runs, m);
    else if (m.from.col_stride == 0)
        KOPS_WITH_SIZE(m.size, spread, m);
    else if (may_pick && plan_picking(&p, &first_row, 3) &&
             m.cols >= (p.rows < 4 ? 8 : 2) * p.reach)
        for (int64_t row = 0; row < m.rows; row++) pick_rows(&p, on_end(m, row));
    else
        move_elements(m);
}

/* ---- Transposes ------------------------------------------------------------------------------ */

/* Calls function(unit, order, ...) with the unit as a constant, and no order where none is needed.
 */
#define WITH_UNIT(p, order, function, ...)             \
    do {                                               \
        const int64_t unit_ = (p).size * (p).together; \
        if (!VEC_HAS_PICK || (p).together == 1) {      \
            if (unit_ == 1)                            \
                function(1, NULL, __VA_ARGS__);        \
            else if (unit_ == 2)                       \
                function(2, NULL, __VA_ARGS__);        \
            else                                       \
                function(4, NULL, __VA_ARGS__);        \
        } else {                                       \
            if (unit_ == 2)                            \
                function(2, order, __VA_ARGS__);       \
            else if (unit_ == 4)                       \
                function(4, order, __VA_ARGS__);       \
            else                                       \
                function(8, order, __VA_ARGS__);       \
        }                                              \
    } while (0)

/* The rows are a few channels. Gives the columns done. */
KOPS_APART int64_t split_channels(const move_job *m) {
    const int64_t pitch = m->from.col_stride;
    if (pitch < m->rows * m->size || pitch > SMALLEST_PAGE) return 0;
    const kops_pixels p = kops_pixels_of(m->size, m->rows, pitch);
    const int64_t count = m->cols - p.spare;
    if (count * m->size < VEC_BYTES) return 0;
    uint8_t places[KOPS_BLOCK];
    kops_pixel_places(&p, places);
    const vec order = vec_load_blocks((const char *)places, 0);
    WITH_UNIT(p, &order, split_pixels, p, m->to, m->from.data, count);
    return count;
}

/* The columns are a few channels. Gives the rows done. */
KOPS_APART int64_t join_channels(const move_job *m) {
    if (m->to.row_stride != m->cols * m->size) return 0;
    const kops_pixels p = kops_pixels_of(m->size, m->cols, m->to.row_stride);
    const int64_t count = m->rows - p.spare;
    if (count * m->size < VEC_BYTES) return 0;
    uint8_t places[KOPS_BLOCK], sources[KOPS_BLOCK] = {0};
    kops_pixel_places(&p, places);
    for (int64_t i = 0; p.together > 1 && i < p.together * p.pitch; i++)
        sources[places[i]] = (uint8_t)i;
    const vec order = vec_load_blocks((const char *)sources, 0);
    WITH_UNIT(p, &order, join_pixels, p, m->to.data, m->from, count);
    return count;
}

KOPS_APART void move_transposed(const move_job *m) {
    const bool few_rows = m->rows * m->size < KOPS_BLOCK, few_cols = m->cols * m->size < KOPS_BLOCK;
    if (few_rows)
        move_elements(rest(*m, 0, split_channels(m)));
    else if (few_cols)
        move_elements(rest(*m, join_channels(m), 0));
    else
        KOPS_WITH_SIZE(m->size, transpose, m->to, m->from, m->rows, m->cols);
}

static void move(int64_t size, kops_block to, kops_block from, int64_t rows, int64_t cols) {
    move_job m = {size, to, from, rows, cols};
    if ((cols == 1 || to.col_stride != size) && to.row_stride == size) m = flipped(m);
    if (m.to.row_stride == m.cols * m.to.col_stride &&
        m.from.row_stride == m.cols * m.from.col_stride)
        m.cols *= m.rows, m.rows = 1;
    const bool crosses =
        m.rows > 1 && kops_abs(m.from.row_stride) == size && kops_abs(m.from.col_stride) > size;
    if (m.to.col_stride != size || m.cols == 1) {
        move_elements(m);
    } else if (crosses) {
        if (m.from.row_stride < 0) m = upside_down(m);
        move_transposed(&m);
    } else {
        gather(m);
    }
}

const struct kops_move_kernels VEC_TARGET(kops_move_kernels) = {move};
