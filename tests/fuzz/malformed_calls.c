/* Every operation, with the rules for its arguments that are not tensors. Each of the functions
 * that give an argument notes whether that dooms the call. */
#include "tests/fuzz/malformed.h"

static int64_t number(const arguments *a, enum which which, int64_t usual) {
    return a->spoilt == which ? a->number : usual;
}

static double real(const arguments *a, enum which which, double usual) {
    return a->spoilt == which ? a->real : usual;
}

static bool within(int64_t n, int64_t least, int64_t most) {
    return n >= least && n <= most;
}

static kops_op op(arguments *a, kops_op usual, kops_op last, kops_op first_floating,
                  kops_op last_floating) {
    const int n = (int)number(a, OP, usual), first = (int)last / 100 * 100;
    a->must_fail |=
        n != (int)usual && !within(n, first, last) && !within(n, first_floating, last_floating);
    return (kops_op)n;
}

static kops_op unary_op(arguments *a, kops_op usual) {
    return op(a, usual, KOPS_OP_BIT_NOT, KOPS_OP_RECIPROCAL, KOPS_OP_GELU_TANH);
}

static kops_reduction reduction(arguments *a) {
    const int n = (int)number(a, OP, KOPS_SUM);
    a->must_fail |= !within(n, KOPS_SUM, KOPS_NANMAX) && !within(n, KOPS_MEAN, KOPS_NANMEAN);
    return (kops_reduction)n;
}

static kops_axes axes(arguments *a) {
    kops_axes set = (kops_axes)number(a, AXES, (int64_t)KOPS_AXIS(-1));
    if (a->spoilt == AXES && a->place % 4) set = KOPS_NO_AXES | (uint32_t)set;
    a->must_fail |= set >> 32 != 1;
    return set;
}

static int axis(arguments *a, const kops_tensor *x) {
    const int n = (int)number(a, AXIS, 1);
    a->must_fail |= !within(n, -(int64_t)x->ndim, (int64_t)x->ndim - 1);
    return n;
}

static double epsilon(arguments *a) {
    const double value = real(a, EPSILON, 1e-5);
    a->must_fail |= !(value >= 0);
    return value;
}

static double factor(const arguments *a, int place) {
    return a->place % 2 == place ? real(a, FACTOR, 2) : 2;
}

static void reserve(arguments *a, int64_t *words) {
    words[a->place % 6] = number(a, RESERVED, 0);
    a->must_fail |= words[a->place % 6] != 0;
}

/* Whether to give NULL for the pointer at this place, of so many. */
static bool drops(arguments *a, int place, int places) {
    const bool dropped = a->spoilt == HANDLE && a->place % places == place;
    a->must_fail |= dropped;
    return dropped;
}

#define CALL(name) static kops_status name(kops_context *ctx, arguments *a)
#define X(i) (a->at[i])

/* ---- Elementwise ----------------------------------------------------------------------------- */

static const kops_expr *formula(arguments *a) {
    static kops_expr *expr;
    if (!expr) kops_expr_create(&expr, "a, b", "a * b - a");
    return drops(a, 0, 2) ? NULL : expr;
}

static const kops_tensor *inputs(arguments *a) {
    return drops(a, 1, 2) ? NULL : a->x + 1;
}

static int input_count(arguments *a) {
    const int n = (int)number(a, COUNT_OF, 2);
    a->must_fail |= n != 2;
    return n;
}

CALL(copy) {
    return kops_copy(ctx, X(0), X(1));
}

CALL(take) {
    return kops_take(ctx, X(0), X(1), X(2), axis(a, a->x + 1));
}

CALL(add) {
    return kops_add(ctx, X(0), X(1), X(2), factor(a, 0));
}

CALL(mul) {
    return kops_mul(ctx, X(0), X(1), X(2));
}

CALL(unary) {
    return kops_unary(ctx, unary_op(a, KOPS_OP_EXP), X(0), X(1));
}

CALL(binary) {
    return kops_binary(ctx, op(a, KOPS_OP_SUB, KOPS_OP_SHIFT_RIGHT, KOPS_OP_DIV, KOPS_OP_FMAX),
                       X(0), X(1), X(2));
}

CALL(ternary) {
    return kops_ternary(ctx, op(a, KOPS_OP_WHERE, KOPS_OP_CLAMP, KOPS_OP_LERP, KOPS_OP_LERP), X(0),
                        X(1), X(2), X(3));
}

CALL(expr_eval) {
    const kops_expr *expr = formula(a);
    const kops_tensor *x = inputs(a);
    return kops_expr_eval(ctx, expr, X(0), x, input_count(a));
}

/* ---- Reductions ------------------------------------------------------------------------------ */

CALL(reduce) {
    return kops_reduce(ctx, reduction(a), X(0), X(1), axes(a));
}

CALL(dot) {
    return kops_dot(ctx, X(0), X(1), X(2), axes(a));
}

CALL(expr_reduce) {
    return kops_expr_reduce(ctx, reduction(a), formula(a), X(0), inputs(a), input_count(a),
                            axes(a));
}

CALL(minmax) {
    return kops_minmax(ctx, X(0), X(1), X(2), axes(a));
}

CALL(moments) {
    return kops_moments(ctx, X(0), X(1), X(2), axes(a), real(a, DDOF, 1));
}

CALL(nan_moments) {
    return kops_nan_moments(ctx, X(0), X(1), X(2), axes(a), real(a, DDOF, 1));
}

CALL(scan) {
    return kops_scan(ctx, reduction(a), X(0), X(1), axis(a, a->x + 1));
}

/* A count that a machine might just have the memory for would only test its patience. */
static int64_t results(arguments *a) {
    const int64_t n = number(a, COUNT_OF, a->rows);
    a->must_fail |= n < 0;
    return within(n, 1000, (int64_t)1 << 40) ? n + ((int64_t)1 << 40) : n;
}

static kops_exact *totals(arguments *a) {
    const int64_t n = results(a);
    return n > MOST_TOTALS || (n > 0 && drops(a, 0, 1)) ? NULL : a->totals;
}

CALL(exact_add) {
    return kops_exact_add(ctx, totals(a), results(a), X(0), axes(a));
}

CALL(exact_add_dot) {
    return kops_exact_add_dot(ctx, totals(a), results(a), X(0), X(1), axes(a));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is kops_team's */
static int merge(void *link, kops_merge how, int64_t *words, int count) {
    require(how <= KOPS_MERGE_LEAST_PAIR && count >= 0 && (words || !count),
            "a merge is malformed");
    return drops(link, 3, 7);
}

static const kops_team *team(arguments *a) {
    static kops_team t;
    t = (kops_team){drops(a, 0, 7) ? -1 : 0, drops(a, 1, 7) ? NULL : merge, a, NULL};
    return drops(a, 2, 7) ? NULL : &t;
}

CALL(global_sum) {
    return kops_global_sum(ctx, X(0), X(1), axes(a), results(a), team(a));
}

CALL(global_dot) {
    return kops_global_dot(ctx, X(0), X(1), X(2), axes(a), results(a), team(a));
}

CALL(global_moments) {
    return kops_global_moments(ctx, X(0), X(1), X(2), axes(a), real(a, DDOF, 1), results(a),
                               team(a));
}

CALL(global_extrema) {
    int64_t origin[KOPS_MAX_DIMS] = {0}, whole[KOPS_MAX_DIMS];
    for (int i = 0; i < KOPS_MAX_DIMS; i++) whole[i] = a->x[4].shape[i];
    origin[1] = number(a, AXIS, 0), whole[1] = number(a, POOL, whole[1]);
    const bool loses = a->spoilt == HANDLE;
    return kops_global_extrema(ctx, drops(a, 4, 7) ? NULL : &(kops_extrema){X(0), X(1), X(2), X(3)},
                               X(4), axes(a), loses && a->place % 7 == 5 ? NULL : origin,
                               loses && a->place % 7 == 6 ? NULL : whole, results(a), team(a));
}

/* ---- Normalization --------------------------------------------------------------------------- */

/* Two samples, or fewer, since a greater count would lie about memory. */
static kops_batch batch(arguments *a, int place) {
    kops_batch b = {a->x + 2 * place, 2};
    if (a->spoilt == COUNT_OF && (a->place >> place & 1)) b.count = a->number > 2 ? 1 : a->number;
    a->must_fail |= b.count < 0;
    if (drops(a, place, 4)) b.samples = NULL;
    return b;
}

static kops_normalize_options normalize_options(arguments *a) {
    kops_normalize_options o = {
        .epsilon = epsilon(a), .ddof = real(a, DDOF, 1), .pool = number(a, POOL, 0)};
    reserve(a, o.reserved);
    return o;
}

CALL(normalize) {
    const kops_normalize_options o = normalize_options(a);
    return kops_normalize(ctx, batch(a, 0), batch(a, 1), axes(a), factor(a, 0), factor(a, 1), &o);
}

CALL(normalize_by) {
    kops_normalize_options o = normalize_options(a);
    o.mean = batch(a, 2);
    *(a->place % 2 ? &o.multiplier : &o.stddev) = batch(a, 3);
    return kops_normalize(ctx, batch(a, 0), batch(a, 1), axes(a), factor(a, 0), factor(a, 1), &o);
}

CALL(normalize_and_save) {
    const kops_normalize_options o = normalize_options(a);
    return kops_normalize_and_save(ctx, batch(a, 0), batch(a, 1), batch(a, 2), batch(a, 3), axes(a),
                                   factor(a, 0), factor(a, 1), &o);
}

CALL(layer_norm) {
    return kops_layer_norm(ctx, X(0), X(1), axes(a), X(2), X(3), epsilon(a));
}

CALL(rms_norm) {
    return kops_rms_norm(ctx, X(0), X(1), axes(a), X(2), epsilon(a));
}

CALL(add_layer_norm) {
    return kops_add_layer_norm(ctx, X(0), X(1), X(2), X(3), axes(a), X(4), X(5), epsilon(a));
}

CALL(add_rms_norm) {
    return kops_add_rms_norm(ctx, X(0), X(1), X(2), X(3), axes(a), X(4), epsilon(a));
}

CALL(group_norm) {
    const int64_t groups = number(a, COUNT_OF, 1);
    a->must_fail |= groups < 1;
    return kops_group_norm(ctx, X(0), X(1), groups, X(2), X(3), epsilon(a));
}

CALL(softmax) {
    return kops_softmax(ctx, X(0), X(1), axes(a));
}

CALL(log_softmax) {
    return kops_log_softmax(ctx, X(0), X(1), axes(a));
}

CALL(masked_softmax) {
    return kops_masked_softmax(ctx, X(0), X(1), axes(a), factor(a, 0), X(2));
}

/* ---- Products -------------------------------------------------------------------------------- */

static kops_gemm_options gemm_options(arguments *a, int first) {
    kops_gemm_options o = {.bias = X(first),
                           .a_scale = X(first + 1),
                           .b_scale = X(first + 2),
                           .a_zero = X(first + 3),
                           .activation = unary_op(a, KOPS_OP_NONE)};
    reserve(a, o.reserved);
    return o;
}

CALL(matmul) {
    return kops_matmul(ctx, X(0), X(1), X(2));
}

CALL(gemm) {
    const kops_gemm_options o = gemm_options(a, 3);
    return kops_gemm(ctx, X(0), X(1), X(2), factor(a, 0), factor(a, 1), &o);
}

CALL(pack) {
    const int dtype = (int)number(a, OP, KOPS_F32);
    a->must_fail |= !within(dtype, KOPS_BOOL, KOPS_F64);
    kops_packed *b = NULL;
    const kops_status status = kops_pack(ctx, drops(a, 0, 1) ? NULL : &b, X(0), (kops_dtype)dtype);
    require((b != NULL) == (status == KOPS_OK), "the handle does not go with the status");
    kops_packed_destroy(b);
    return status;
}

/* A b that cannot be packed leaves NULL. */
CALL(gemm_packed) {
    const kops_gemm_options o = gemm_options(a, 3);
    kops_packed *b = NULL;
    if (!drops(a, 0, 1) && (!a->must_fail || !X(2) || is_malformed(X(2), false)))
        kops_pack(ctx, &b, X(2), a->x[2].dtype);
    const kops_status status = kops_gemm_packed(ctx, X(0), X(1), b, factor(a, 0), factor(a, 1), &o);
    kops_packed_destroy(b);
    return status;
}

#define ROW(name, operands) \
    { "kops_" #name, operands, name }

// clang-format off
const signature signatures[] = {
    ROW(copy, "=mn mn"),
    ROW(take, "=mk mn #k"),
    ROW(add, "=mn mn mn"),
    ROW(mul, "=bmn mn m1"),
    ROW(unary, "=mn mn"),
    ROW(binary, "=mn mn n"),
    ROW(ternary, "=mn mn mn mn"),
    ROW(expr_eval, "=mn +mn +mn"),
    ROW(reduce, "=m mn"),
    ROW(reduce, "=1 n"),
    ROW(dot, "=m mn mn"),
    ROW(dot, "=bm b1n m1"),
    ROW(expr_reduce, "=m +m1 +n"),
    ROW(minmax, "=?m =?m mn"),
    ROW(moments, "=?m =?m mn"),
    ROW(nan_moments, "=?bm =?bm1 bmn"),
    ROW(scan, "=bmn bmn"),
    ROW(exact_add, "mn"),
    ROW(exact_add_dot, "m1 n"),
    ROW(global_sum, "=m mn"),
    ROW(global_dot, "=m mn n"),
    ROW(global_moments, "=?m =?m mn"),
    ROW(global_extrema, "=?m =?#m =?m =?#m mn"),
    ROW(normalize, "=+mn =+mk +mn +mk"),
    {"kops_normalize", "=+mn =+mk +mn +mk +m1 +m1 +m1 +1", normalize_by},
    ROW(normalize_and_save, "=+mn =+mk =+m1 =+m1 =+m1 =+m1 +mn +mk"),
    ROW(layer_norm, "=mn mn ?n ?n"),
    ROW(rms_norm, "=mn mn ?n"),
    ROW(add_layer_norm, "=mn =?mn mn mn ?n ?n"),
    ROW(add_rms_norm, "=mn =?mn mn n ?n"),
    ROW(group_norm, "=bmn bmn ?m ?m"),
    ROW(softmax, "=mn mn"),
    ROW(log_softmax, "=bmn bmn"),
    ROW(masked_softmax, "=mn mn ?n"),
    ROW(matmul, "=mn mk kn"),
    ROW(matmul, "=bm bmk k"),
    ROW(gemm, "=bmn bmk kn ?n"),
    ROW(gemm, "=mn #mk #kn ?mn ?m1 ?n ?#m1"),
    ROW(pack, "kn"),
    ROW(gemm_packed, "=mn mk kn ?n")};
// clang-format on
const int signature_count = LENGTH(signatures);
