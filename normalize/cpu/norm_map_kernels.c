/* Turns records into coefficients, and maps tiles by them. Compiled once for each code path. */
#include "normalize/cpu/lanes.h"
#include "normalize/record.h"

/* ---- Coefficients ---------------------------------------------------------------------------- */

static double given_or(const kops_mapped_tile *t, const kops_statistic_run *run, int operand,
                       int64_t i, double otherwise) {
    return run->given[operand] ? kops_get_real(t->task->work, run->given[operand], i) : otherwise;
}

static void set_plane(const kops_mapped_tile *t, int plane, int64_t i, double x) {
    if (t->task->work == KOPS_F32)
        kops_set_real(KOPS_F32, t->planes[plane], i, x);
    else
        kops_set_real(KOPS_F64, t->planes[plane], i, x);
}

/* Says whether statistic i can do without care. If so, and `folds`, it gets just its line. */
static bool set_coefficients(const kops_mapped_tile *t, const kops_statistic_run *run, int64_t i,
                             bool folds) {
    const kops_normalization *task = t->task;
    const kops_summary none = {.scale = 1};
    const kops_statistic s =
        kops_statistic_of(task, run->records ? &run->records[i * run->step].summary : &none,
                          given_or(t, run, KOPS_SAMPLE_MEAN, i, 0));
    kops_coefficients c = kops_coefficients_of(task, &s, run->varies[KOPS_SAMPLE_SPREAD],
                                               given_or(t, run, KOPS_SAMPLE_SPREAD, i, 0));
    const double weight = given_or(t, run, KOPS_SAMPLE_WEIGHT, i, task->scale);
    const double bias = given_or(t, run, KOPS_SAMPLE_BIAS, i, task->shift);
    if (folds) {
        const bool blank = kops_is_blank(task, &s, weight);
        if (!blank && !kops_can_fold(task->work, c, weight)) return false;
        const kops_line line = kops_fold(c.offset, blank ? 0 : c.factor, weight, bias);
        c.pivot = s.pivot, c.factor = line.gain, c.offset = line.bias;
    }
    const double all[KOPS_PLANES] = {c.pivot, c.factor, c.offset, c.scale, c.boost, weight, bias};
    for (int plane = 0; plane < (folds ? KOPS_PLANE_SCALE : KOPS_PLANES); plane++)
        set_plane(t, plane, i, all[plane]);
    return true;
}

KOPS_INLINE void prepare_softmax(kops_dtype work, kops_mapped_tile *t,
                                 const kops_statistic_run *run) {
    const int64_t lanes = vec_lanes(work);
    char *pivots = t->planes[KOPS_PLANE_PIVOT], *factors = t->planes[KOPS_PLANE_FACTOR];
    for (int64_t i = 0; i < run->count; i++) {
        const kops_summary *s = &run->records[i * run->step].summary;
        kops_set_real(work, pivots, i, s->mean[0]);
        kops_set_real(work, factors, i, kops_exponentials_of(s));
    }
    for (int64_t i = 0; i < run->count; i += lanes) {
        const int64_t n = kops_min(lanes, run->count - i);
        const vec_line line = vec_softmax_line(
            work, t->task->kind, t->task->masked,
            vec_softmax_pivot(work, vec_load(work, pivots, i, n)), vec_load(work, factors, i, n));
        vec_store(work, pivots, i, lanes, line.pivot);
        vec_store(work, factors, i, lanes, line.factor);
        vec_store(work, t->planes[KOPS_PLANE_OFFSET], i, lanes, line.offset);
    }
    t->form = t->task->kind == KOPS_NORM_SOFTMAX ? KOPS_MAP_EXP : KOPS_MAP_LINE;
}

static void prepare(kops_mapped_tile *t, const kops_statistic_run *run) {
    if (kops_is_softmax(t->task->kind)) {
        if (t->task->work == KOPS_F32)
            prepare_softmax(KOPS_F32, t, run);
        else
            prepare_softmax(KOPS_F64, t, run);
        return;
    }
    bool folds =
        !run->careful && !run->varies[KOPS_SAMPLE_MEAN] && !run->varies[KOPS_SAMPLE_SPREAD];
    for (int64_t i = 0; i < run->count && folds; i++) folds = set_coefficients(t, run, i, true);
    for (int64_t i = 0; i < run->count && !folds; i++) set_coefficients(t, run, i, false);
    t->form = run->varies[KOPS_SAMPLE_WEIGHT] ? KOPS_MAP_WEIGHTED : KOPS_MAP_LINE;
    if (!folds) t->form = KOPS_MAP_CAREFUL;
}

/* ---- Mapping --------------------------------------------------------------------------------- */

/* Where a row is. Its coefficients are read at `phase`, which by rows stays on their splats. */
typedef struct place {
    const char *planes[KOPS_PLANES];
    char *rows[KOPS_SAMPLE_OPERANDS];
    int64_t phase, moves, period;
} place;

KOPS_INLINE kops_dtype work_for(kops_dtype stored) {
    return stored == KOPS_F64 ? KOPS_F64 : KOPS_F32;
}

KOPS_INLINE vec coefficient(kops_dtype work, const place *p, int plane) {
    return vec_load(work, p->planes[plane], p->phase, vec_lanes(work));
}

/* An element's own value, if it has one, or else its statistic's. */
KOPS_INLINE vec own_or(kops_dtype work, const place *p, int operand, int plane, int64_t i,
                       int64_t n) {
    return p->rows[operand] ? vec_load(work, p->rows[operand], i, n) : coefficient(work, p, plane);
}

KOPS_INLINE vec careful_result(kops_dtype work, const kops_normalization *task, const place *p,
                               vec x, int64_t i, int64_t n) {
    const vec_coefficients c = {
        own_or(work, p, KOPS_SAMPLE_MEAN, KOPS_PLANE_PIVOT, i, n),
        coefficient(work, p, KOPS_PLANE_SCALE), coefficient(work, p, KOPS_PLANE_OFFSET),
        coefficient(work, p, KOPS_PLANE_FACTOR), coefficient(work, p, KOPS_PLANE_BOOST)};
    const char *spreads = p->rows[KOPS_SAMPLE_SPREAD];
    const vec spread = spreads ? vec_load(work, spreads, i, n) : vec_zero();
    return vec_careful_result(work, task, x, c, spreads, spread,
                              own_or(work, p, KOPS_SAMPLE_WEIGHT, KOPS_PLANE_WEIGHT, i, n),
                              own_or(work, p, KOPS_SAMPLE_BIAS, KOPS_PLANE_BIAS, i, n));
}

KOPS_INLINE void map_step(kops_dtype stored, kops_map_form form, const kops_normalization *task,
                          place *p, int64_t i, int64_t n, bool stream) {
    const kops_dtype work = work_for(stored);
    const vec x = vec_read(stored, p->rows[KOPS_SAMPLE_IN], i, n);
    const vec_line line = {coefficient(work, p, KOPS_PLANE_PIVOT),
                           coefficient(work, p, KOPS_PLANE_FACTOR),
                           coefficient(work, p, KOPS_PLANE_OFFSET)};
    vec y = vec_on_line(work, x, line);
    if (form == KOPS_MAP_WEIGHTED)
        y = vec_muladd(work, y, vec_load(work, p->rows[KOPS_SAMPLE_WEIGHT], i, n),
                       vec_load(work, p->rows[KOPS_SAMPLE_BIAS], i, n));
    if (form == KOPS_MAP_EXP)
        y = vec_mul(work, vec_exp_nonpositive(work, vec_sub(work, x, line.pivot)), line.factor);
    if (form == KOPS_MAP_CAREFUL) y = careful_result(work, task, p, x, i, n);
    vec_write(stored == KOPS_U8 ? work : stored, p->rows[KOPS_SAMPLE_OUT], i, n, y, stream);
    p->phase += n & p->moves;
    /* As a branch, it keeps each step from waiting for the one before. */
    if (__builtin_expect_with_probability(p->phase >= p->period, 0, 0.999)) p->phase -= p->period;
}

/* The cheapest form is worth unrolling. */
KOPS_INLINE void map_row(kops_dtype stored, kops_map_form form, const kops_mapped_tile *t,
                         place p) {
    const kops_dtype out = stored == KOPS_U8 ? KOPS_F32 : stored;
    const int64_t lanes = vec_lanes(work_for(stored)), cols = t->cols;
    const kops_normalization task = *t->task;             /* which no store can alias */
    const bool backwards = stored == out && t->by_rows && /* a phase only moves forwards */
                           vec_chases(p.rows[KOPS_SAMPLE_IN], p.rows[KOPS_SAMPLE_OUT], t->stream);
    if (form == KOPS_MAP_LINE) {
        VEC_FOR_EACH(out, p.rows[KOPS_SAMPLE_OUT], cols, lanes, t->stream, backwards, map_step,
                     stored, form, &task, &p);
        return;
    }
    const vec_run run = vec_plan_run(out, p.rows[KOPS_SAMPLE_OUT], cols, lanes, t->stream);
    for (int64_t i = 0, stop = run.head ? run.head : cols; i < cols; i = stop, stop = cols) {
        for (vec_sweep s = vec_take_steps(&i, stop, lanes, backwards); s.at != s.past; s.at += s.by)
            map_step(stored, form, &task, &p, s.at, lanes, run.stream);
        if (i < stop) map_step(stored, form, &task, &p, i, stop - i, run.stream);
    }
}

KOPS_INLINE void map_rows(kops_dtype stored, kops_map_form form, const kops_mapped_tile *t) {
    const kops_dtype work = work_for(stored);
    const int planes = form == KOPS_MAP_CAREFUL ? KOPS_PLANES : KOPS_PLANE_SCALE;
    vec splats[KOPS_PLANES];
    for (int64_t row = 0; row < t->rows; row++) {
        place p = {.moves = t->by_rows ? 0 : -1, .period = t->period};
        KOPS_UNROLL
        for (int i = 0; i < planes; i++) {
            if (t->by_rows) splats[i] = vec_splat(work, t->planes[i] + row * kops_size(work));
            p.planes[i] = t->by_rows ? (const char *)&splats[i] : t->planes[i];
        }
        KOPS_UNROLL
        for (int i = 0; i < KOPS_SAMPLE_OPERANDS; i++)
            p.rows[i] = t->panels[i].data ? kops_panel_row(t->panels[i], row) : NULL;
        map_row(stored, form, t, p);
    }
}

#define DEFINE_LINE(type)                               \
    static void map_##type(const kops_mapped_tile *t) { \
        map_rows(KOPS_##type, KOPS_MAP_LINE, t);        \
    }
DEFINE_LINE(U8)
DEFINE_LINE(F16)
DEFINE_LINE(BF16)

KOPS_INLINE void map_any_form(kops_dtype work, const kops_mapped_tile *t) {
    switch (t->form) {
    case KOPS_MAP_LINE: map_rows(work, KOPS_MAP_LINE, t); break;
    case KOPS_MAP_WEIGHTED: map_rows(work, KOPS_MAP_WEIGHTED, t); break;
    case KOPS_MAP_EXP: map_rows(work, KOPS_MAP_EXP, t); break;
    default: map_rows(work, KOPS_MAP_CAREFUL, t);
    }
}

static void map_F32(const kops_mapped_tile *t) {
    map_any_form(KOPS_F32, t);
}

static void map_F64(const kops_mapped_tile *t) {
    map_any_form(KOPS_F64, t);
}

const struct kops_norm_map_kernels VEC_TARGET(kops_norm_map_kernels) = {
    prepare, {[KOPS_U8] = map_U8, [KOPS_F16] = map_F16, map_BF16, map_F32, map_F64}};
