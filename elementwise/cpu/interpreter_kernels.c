/* The interpreter that interpreter.h describes. Compiled once for each code path. */
#include "elementwise/cpu/interpreter.h"
#include "elementwise/cpu/kernels.h"
#include "elementwise/lanewise.h"

enum {
    VECTORS = KOPS_BLOCK_VECTORS,
    BLOCK = VECTORS * VEC_BYTES,
    /* Aligning a row's stores may cost one more block. */
    WORTH_ALIGNING = 6 * BLOCK,
    AHEAD = 2 << 10, /* bytes */
    WAKE = 512 << 10 /* an input this close behind another finds its lines in a near cache */
};

#define EACH_VECTOR(j) \
    KOPS_UNROLL        \
    for (int j = 0; j < VECTORS; j++) /* NOLINT */

/* ---- Light steps ----------------------------------------------------------------------------- */

/* Some light steps, and the rows that they are to do, of at least one vector each. */
typedef struct chain {
    const kops_interpreter *m;
    const kops_step *first, *end;
    int64_t bytes;
    bool aligns; /* the stores to the output */
    bool stream, fetches;
    int64_t more_rows, pitch, out_pitch; /* the pitch is that of every input that moves */
} chain;

KOPS_INLINE int64_t skew_of(const char *out, bool aligns) {
    return aligns ? (int64_t)((uintptr_t)out % VEC_BYTES) : 0;
}

KOPS_INLINE char *block_at(kops_spot spot, int64_t at) {
    return spot.data + (at & spot.moves);
}

KOPS_INLINE char *out_pad(const kops_interpreter *m) {
    return m->pads + (int64_t)m->expr->inputs * BLOCK;
}

/* The bytes of the next block. What it leaves is nothing, or at least a vector. */
KOPS_INLINE int64_t block_bytes(int64_t left, int64_t skew) {
    const int64_t most = BLOCK - skew;
    if (left <= most) return left;
    return left - most < VEC_BYTES ? most - VEC_BYTES : most;
}

/* Streams each byte of an edge block once, in pieces that end where aligned vectors do. */
KOPS_APART void stream_edge(char *to, const char *from, int64_t bytes) {
    for (int64_t at = 0, piece; at < bytes; at += piece) {
        piece = kops_min(VEC_BYTES - skew_of(to + at, true), bytes - at);
        if (piece == VEC_BYTES)
            vec_stream_bytes(to + at, vec_load_bytes(from + at, VEC_BYTES), VEC_BYTES);
        else
            vec_stream_bytes(to + at, vec_load_bytes(from + at, piece), piece);
    }
}

#define FORM(op, held) ((op)*3 + (held))
#define OPERAND(held, i) \
    ((held) == (i) ? acc[j] : vec_load_bytes(block_at(s->args[i], at) + offset[j], VEC_BYTES))

/* The case of an operation whose operand number `held` is in the accumulator. */
#define CASE(type, held, name, function, inputs, cost, traits)                          \
    case FORM(KOPS_DO_##name, held):                                                    \
        if ((cost) || !KOPS_WORKS_IN(type, traits) || (held) >= (inputs) ||             \
            ((held) && (traits)&KOPS_COMMUTES))                                         \
            __builtin_unreachable();                                                    \
        else                                                                            \
            for (int left = (traits)&KOPS_HOT ? s->repeats : 0;; s++) {                 \
                EACH_VECTOR(j)                                                          \
                acc[j] = lane_value(type, traits,                                       \
                                    KOPS_CALL(function, inputs, type, OPERAND(held, 0), \
                                              OPERAND(held, 1), OPERAND(held, 2)));     \
                if (!left--) return s;                                                  \
            }
#define CASES(type, ...) \
    CASE(type, 0, __VA_ARGS__) CASE(type, 1, __VA_ARGS__) CASE(type, 2, __VA_ARGS__)

/* A literal type in each copy keeps the other types' code from ever being inlined. It gives the
 * last step that it did. */
#define DEFINE_OPERATE(type)                                                              \
    KOPS_INLINE const kops_link *operate_##type(vec *acc, const kops_link *s, int64_t at, \
                                                const int64_t *offset) {                  \
        switch (s->form) {                                                                \
            KOPS_EACH_OPERATION(CASES_##type)                                             \
        default: __builtin_unreachable();                                                 \
        }                                                                                 \
    }
#define CASES_I64(...) CASES(KOPS_I64, __VA_ARGS__)
#define CASES_F32(...) CASES(KOPS_F32, __VA_ARGS__)
#define CASES_F64(...) CASES(KOPS_F64, __VA_ARGS__)
/* NOLINTBEGIN(readability-function-size): they have a case for each row of the table */
DEFINE_OPERATE(I64)
DEFINE_OPERATE(F32)
DEFINE_OPERATE(F64)
/* NOLINTEND(readability-function-size) */

KOPS_INLINE void load_block(vec *acc, const char *from, const int64_t *offset) {
    EACH_VECTOR(j) acc[j] = vec_load_bytes(from + offset[j], VEC_BYTES);
}

KOPS_INLINE void store_block(char *to, const vec *acc, const int64_t *offset, bool stream) {
    EACH_VECTOR(j) vec_put(KOPS_U8, to + offset[j], 0, VEC_BYTES, acc[j], stream);
}

KOPS_INLINE void fetch_ahead(const kops_interpreter *m, int64_t at) {
    for (int i = 0; i < m->lead_count; i++) {
        const char *block = m->spots[m->leads[i].input].data + at + m->leads[i].ahead;
        KOPS_UNROLL
        for (int line = 0; line < BLOCK; line += KOPS_CACHE_LINE) __builtin_prefetch(block + line);
    }
}

/* One load of both halves would wait until the store of `data` had left the core, behind all the
 * streamed stores of the last strip. */
KOPS_INLINE kops_spot read_spot(const volatile kops_spot *spot) {
    return (kops_spot){spot->data, spot->moves};
}

/* Looks up the places of a chain's steps, and gives the last link. */
KOPS_INLINE const kops_link *link_steps(const chain *c) {
    const kops_spot *spots = c->m->spots;
    kops_link *link = c->m->links;
    for (const kops_step *s = c->first; s < c->end; s++, link++) {
        for (int i = 0; i < s->inputs; i++)
            if (s->args[i] != KOPS_NOWHERE) link->args[i] = read_spot(&spots[s->args[i]]);
        link->keep = s->keep == KOPS_NOWHERE ? (kops_spot){0} : read_spot(&spots[s->keep]);
        link->form = (uint16_t)FORM(s->op, s->held);
        link->repeats = s->repeats, link->loads = s->loads;
    }
    return link - 1;
}

/* One row of a chain. */
typedef struct span {
    const kops_interpreter *m;
    const kops_link *first, *last;
    int64_t start; /* the offset that brings the inputs to this row */
    kops_spot result;
    bool stream, fetches;
    bool repeats; /* some elements, to make its last block a full one */
} span;

/* Does blocks of `bytes` each, from offset `at` to `stop`. In a block that is not full the vectors
 * overlap, so that no access needs a mask. All of a block is read before any of it is written. */
KOPS_INLINE void run_blocks(kops_dtype type, const span *c, int64_t at, int64_t stop, int64_t bytes,
                            int64_t skew) {
    int64_t offset[VECTORS];
    EACH_VECTOR(j) offset[j] = j ? kops_min((int64_t)j * VEC_BYTES - skew, bytes - VEC_BYTES) : 0;
    for (; at < stop; at += BLOCK) {
        vec acc[VECTORS];
        const kops_link *s = c->first;
        if (c->fetches) fetch_ahead(c->m, at);
        load_block(acc, block_at(s->args[0], at), offset);
        for (;;) {
            if (type == KOPS_I64) s = operate_I64(acc, s, at, offset);
            if (type == KOPS_F32) s = operate_F32(acc, s, at, offset);
            if (type == KOPS_F64) s = operate_F64(acc, s, at, offset);
            if (s == c->last) break;
            if (KOPS_UNLIKELY(s->keep.data)) store_block(block_at(s->keep, at), acc, offset, false);
            if (KOPS_UNLIKELY((++s)->loads)) load_block(acc, block_at(s->args[0], at), offset);
        }
        char *to = block_at(c->result, at - c->start);
        if (!c->stream) {
            store_block(to, acc, offset, false);
        } else if (bytes == BLOCK) {
            store_block(to, acc, offset, true);
        } else {
            store_block(out_pad(c->m), acc, offset, false);
            stream_edge(to, out_pad(c->m), bytes);
        }
    }
}

KOPS_INLINE void run_span(kops_dtype type, const span *c, int64_t at, int64_t end, int64_t skew) {
    for (; at < end; skew = 0) {
        if (c->repeats && at > end - BLOCK) at = end - BLOCK;
        const int64_t left = end - at,
                      bytes = c->repeats && !skew ? BLOCK : block_bytes(left, skew);
        /* Full blocks run on for as long as they leave nothing, or a vector. */
        const int64_t full = (left % BLOCK && !c->repeats ? left - VEC_BYTES : left) & -BLOCK;
        const int64_t stop = at + (bytes == BLOCK ? full : bytes);
        /* With constant offsets, a step needs one address and not eight. */
        if (bytes == BLOCK && type != KOPS_I64)
            run_blocks(type, c, at, stop, BLOCK, 0);
        else
            run_blocks(type, c, at, stop, bytes, skew);
        at = stop;
    }
}

KOPS_INLINE bool is_in_place(const kops_interpreter *m) {
    for (int i = 0; i < m->expr->inputs; i++)
        if (m->spots[i].data == m->spots[KOPS_PLACE_OUT].data) return true;
    return false;
}

/* One offset carries all inputs from row to row, so only the result's spot has to change. */
KOPS_INLINE void run_chain(kops_dtype type, const chain *c) {
    span row = {c->m, c->m->links, link_steps(c), .stream = c->stream, .fetches = c->fetches};
    row.repeats = c->more_rows && c->bytes >= BLOCK && !c->stream && !is_in_place(c->m);
    for (int64_t i = 0; i <= c->more_rows; i++) {
        char *out = row.last->keep.data + i * c->out_pitch;
        row.start = i * c->pitch, row.result = (kops_spot){out, row.last->keep.moves};
        run_span(type, &row, row.start, row.start + c->bytes, skew_of(out, c->aligns));
    }
}

#define DEFINE_CHAIN(type)                             \
    KOPS_APART void run_chain_##type(const chain *c) { \
        run_chain(KOPS_##type, c);                     \
    }
DEFINE_CHAIN(I64)
DEFINE_CHAIN(F32)
DEFINE_CHAIN(F64)

/* ---- Rows ------------------------------------------------------------------------------------ */

KOPS_INLINE void run_light(const chain *c) {
    if (c->m->work == KOPS_F64)
        run_chain_F64(c);
    else if (c->m->work == KOPS_F32)
        run_chain_F32(c);
    else
        run_chain_I64(c);
}

/* `arrays` has a bit for each input that is not a splat. */
static void run_function(const kops_interpreter *m, const kops_step *s, unsigned arrays,
                         int64_t bytes, bool stream) {
    kops_map_args args;
    args.out = (kops_panel){.data = m->spots[s->keep].data};
    args.rows = 1, args.cols = m->work == KOPS_F32 ? bytes / 4 : bytes / 8, args.stream = stream;
    for (int i = 0; i < s->inputs; i++) {
        const kops_spot *spot = &m->spots[s->args[i]];
        args.in[i] = (kops_panel){spot->data, 0, !spot->moves || !(s->depends & arrays)};
    }
    VEC_TARGET(kops_function_kernels).run[s->op][m->work](&args);
}

static void run_strip(const kops_interpreter *m, unsigned arrays, int64_t bytes, bool stream) {
    const kops_step *end = m->expr->steps + m->expr->step_count;
    bool fetches = true;
    for (const kops_step *s = m->expr->steps, *next; s < end; s = next) {
        next = s + 1;
        if (kops_facts_of(s->op).cost) {
            run_function(m, s, arrays, bytes, stream && next == end);
            continue;
        }
        while (next < end && !kops_facts_of(next->op).cost) next++;
        run_light(&(chain){m, s, next, bytes, .aligns = stream && next == end,
                           .stream = stream && next == end, .fetches = fetches});
        fetches = false;
    }
}

/* Says whether the rows should align their stores, and may turn streaming off. */
KOPS_INLINE bool plan_stores(const char *out, int64_t pitch, int64_t bytes, bool *stream) {
    *stream = vec_plan_run(KOPS_U8, out, bytes, VEC_BYTES, *stream).stream &&
              vec_plan_run(KOPS_U8, out + pitch, bytes, VEC_BYTES, *stream).stream;
    return *stream || bytes >= WORTH_ALIGNING;
}

static void run_light_rows(const kops_interpreter *m, int64_t bytes, bool stream, int64_t rows,
                           int64_t pitch, int64_t out_pitch) {
    const kops_step *steps = m->expr->steps;
    const bool aligns = plan_stores(m->spots[KOPS_PLACE_OUT].data, out_pitch, bytes, &stream);
    run_light(&(chain){m, steps, steps + m->expr->step_count, bytes, aligns, stream,
                       m->lead_count > 0, rows - 1, pitch, out_pitch});
}

static void run_row(kops_interpreter *m, unsigned arrays, int64_t bytes, bool stream) {
    const kops_expr *expr = m->expr;
    if (!expr->calls) {
        run_light_rows(m, bytes, stream, 1, 0, 0);
        return;
    }
    kops_spot *out = &m->spots[KOPS_PLACE_OUT];
    int64_t skew = skew_of(out->data, plan_stores(out->data, 0, bytes, &stream));
    for (int64_t strip; bytes; bytes -= strip, skew = 0) {
        strip = bytes - (KOPS_STRIP_BYTES - skew) < VEC_BYTES ? bytes : KOPS_STRIP_BYTES - skew;
        run_strip(m, arrays, strip, stream);
        for (int i = 0; i < expr->inputs; i++) m->spots[i].data += strip & m->spots[i].moves;
        out->data += strip;
    }
}

/* Less than a vector goes through padded copies. */
static void run_short_row(kops_interpreter *m, unsigned arrays, int64_t bytes) {
    for (int i = 0; i < m->expr->inputs; i++) {
        char *pad = m->pads + (int64_t)i * BLOCK;
        if (arrays >> i & 1)
            vec_store_bytes(pad, vec_load_bytes(m->spots[i].data, bytes), VEC_BYTES);
        m->spots[i].data = pad;
    }
    char *out = m->spots[KOPS_PLACE_OUT].data;
    m->spots[KOPS_PLACE_OUT].data = out_pad(m);
    run_row(m, arrays, VEC_BYTES, false);
    vec_store_bytes(out, vec_load_bytes(out_pad(m), VEC_BYTES), bytes);
}

/* A block of one value, which stands for a whole row of it. */
KOPS_INLINE kops_spot spread(char *block, kops_dtype work, const void *value) {
    const vec v = work == KOPS_F32 ? vec_splat(KOPS_F32, value) : vec_splat(KOPS_I64, value);
    EACH_VECTOR(j) vec_store_bytes(block + (int64_t)j * VEC_BYTES, v, VEC_BYTES);
    return (kops_spot){block, 0};
}

/* One instruction here reads many arrays, which hides their streams from the processor. So large
 * calls prefetch, except for the views of a stencil that follow in another's wake. */
static void find_leads(kops_interpreter *m, const kops_map_tile *tile, int64_t bytes) {
    const int inputs = m->expr->inputs;
    m->lead_count = 0;
    for (int i = 0; i < inputs && tile->from_memory; i++) {
        const kops_panel x = tile->in[i];
        bool leads = !x.splat && (x.pitch || tile->rows == 1);
        for (int j = 0; j < inputs; j++)
            leads &= (uintptr_t)tile->in[j].data - (uintptr_t)x.data - 1 >= WAKE;
        if (!leads) continue;
        m->leads[m->lead_count].input = i;
        m->leads[m->lead_count++].ahead =
            tile->rows > 1 && bytes < 2 * AHEAD ? kops_ceil_div(AHEAD, bytes) * x.pitch : AHEAD;
    }
}

/* Says whether the arrays have one pitch, as the views of a stencil do, and the splats none. */
static bool find_pitch(const kops_map_tile *tile, int inputs, int64_t *pitch) {
    for (int i = 0; i < inputs; i++)
        if (!tile->in[i].splat) *pitch = tile->in[i].pitch;
    for (int i = 0; i < inputs; i++)
        if (tile->in[i].pitch != (tile->in[i].splat ? 0 : *pitch)) return false;
    return true;
}

static void run(void *interpreter, const kops_map_tile *tile) {
    kops_interpreter *m = interpreter;
    const int inputs = m->expr->inputs;
    const int64_t bytes = tile->cols * kops_size(m->work), rows = tile->rows;
    int64_t pitch = 0;
    const bool together =
        rows > 1 && bytes >= VEC_BYTES && !m->expr->calls && find_pitch(tile, inputs, &pitch);
    find_leads(m, tile, bytes);
    for (int64_t row = 0; row < (together ? 1 : rows); row++) {
        unsigned arrays = 0;
        for (int i = 0; i < inputs; i++) {
            char *data = kops_panel_row(tile->in[i], row);
            if (!tile->in[i].splat)
                m->spots[i] = (kops_spot){data, -1}, arrays |= 1u << i;
            else if (row == 0 || tile->in[i].pitch)
                m->spots[i] = spread(m->pads + (int64_t)i * BLOCK, m->work, data);
        }
        m->spots[KOPS_PLACE_OUT] = (kops_spot){kops_panel_row(tile->out, row), -1};
        if (together)
            run_light_rows(m, bytes, tile->stream, rows, pitch, tile->out.pitch);
        else if (bytes >= VEC_BYTES)
            run_row(m, arrays, bytes, tile->stream);
        else
            run_short_row(m, arrays, bytes);
    }
}

static void start(kops_interpreter *m, const kops_expr *expr, kops_dtype work) {
    m->links = (kops_link *)&m->spots[KOPS_FIRST_LITERAL + expr->literal_count];
    m->expr = expr, m->work = work, m->pads = (char *)m + kops_interpreter_head_bytes(expr);
    char *memory = out_pad(m) + BLOCK;
    for (int i = 0; i < expr->literal_count; i++, memory += BLOCK)
        m->spots[KOPS_FIRST_LITERAL + i] =
            spread(memory, work, kops_number_in(&expr->literals[i], work));
    /* Without strips, a value waits only until the end of its block. */
    for (int i = 0; i < expr->slots; i++, memory += expr->calls ? KOPS_STRIP_ROOM : BLOCK)
        m->spots[KOPS_FIRST_SLOT + i] = (kops_spot){memory, expr->calls ? -1 : 0};
}

const struct kops_interpreter_kernels VEC_TARGET(kops_interpreter_kernels) = {start, run};
