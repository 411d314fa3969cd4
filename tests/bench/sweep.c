/* Draws the sweep's cases: any operation, dtype, rank and layout, with 10 to 100 million elements,
 * and products with 1 to 4,096 on each side. */
#include "sweep.h"
#include "families.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How the output follows from the input. */
typedef enum form {
    MAP,
    MAP_OF_TWO,
    CONVERSION,
    TEST,
    SUM,
    SUM_OF_TWO,
    STATISTIC,
    INDEX,
    SCAN,
    LAYER,
    PRODUCT
} form;

typedef struct operation {
    const char *name;
    prepare_fn *prepare;
    form form;
    bool integers;
    int op;
    unsigned variant;
} operation;

static const operation elementwise[] = {
    {"copy", prepare_copy, CONVERSION, .integers = true},
    {"copy", prepare_copy, MAP, .integers = true},
    {"add", prepare_add, MAP_OF_TWO, .integers = true},
    {"add alpha", prepare_add, MAP_OF_TWO, .variant = ALPHA},
    {"mul", prepare_mul, MAP_OF_TWO, .integers = true},
    {"mul scalar", prepare_mul, MAP, true, .variant = SCALAR},
    {"div", prepare_binary, MAP_OF_TWO, .op = KOPS_OP_DIV},
    {"maximum", prepare_binary, MAP_OF_TWO, true, .op = KOPS_OP_MAXIMUM},
    {"lt", prepare_binary, TEST, true, .op = KOPS_OP_LT},
    {"abs", prepare_function, MAP, true, .op = KOPS_OP_ABS},
    {"sqrt", prepare_function, MAP, .op = KOPS_OP_SQRT},
    {"exp", prepare_function, MAP, .op = KOPS_OP_EXP},
    {"log", prepare_function, MAP, .op = KOPS_OP_LOG},
    {"sin", prepare_function, MAP, .op = KOPS_OP_SIN},
    {"tanh", prepare_function, MAP, .op = KOPS_OP_TANH},
    {"sigmoid", prepare_function, MAP, .op = KOPS_OP_SIGMOID},
    {"gelu", prepare_function, MAP, .op = KOPS_OP_GELU}};

static const operation reduce[] = {
    {"sum", prepare_sum, SUM, .integers = true},
    {"mean", prepare_sum, SUM, .variant = MEAN},
    {"dot", prepare_dot, SUM_OF_TWO, .integers = false},
    {"max", prepare_statistic, STATISTIC, true, .op = KOPS_MAX},
    {"argmax", prepare_statistic, INDEX, true, .op = KOPS_ARGMAX},
    {"norm2", prepare_statistic, SUM, .op = KOPS_NORM2},
    {"logsumexp", prepare_statistic, STATISTIC, .op = KOPS_LOGSUMEXP},
    {"variance", prepare_variance, STATISTIC, .integers = false},
    {"running sum", prepare_running_sum, SCAN, .integers = true}};

static const operation normalize[] = {
    {"layer norm", prepare_layer_norm, LAYER, .integers = false},
    {"rms norm", prepare_rms_norm, LAYER, .integers = false},
    {"softmax", prepare_softmax, LAYER, .integers = false},
    {"log softmax", prepare_softmax, LAYER, .variant = LOGARITHM}};

static const operation product = {"matmul", prepare_product, PRODUCT, .integers = true};

static const char *const dtype_names[] = {"",    "bool", "u8",  "i8",   "u16", "i16",
                                          "i32", "i64",  "f16", "bf16", "f32", "f64"};

/* ---- Drawing --------------------------------------------------------------------------------- */

static uint64_t state;

/* SplitMix64, so that cases with adjacent numbers have nothing in common. */
static double uniform(void) {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

static int below(int n) {
    return (int)(uniform() * n);
}

#define PICK(array) ((array)[below(COUNT(array))])

static int64_t power_above(int64_t n) {
    return (int64_t)exp2(ceil(log2((double)n)));
}

/* Near `size`: often a power of two, and sometimes just beside one. */
static int64_t draw_extent(double size, int64_t least) {
    const int kind = below(6);
    const int64_t n =
        kind > 2 ? llround(size) : llround(exp2(round(log2(size)))) + (kind ? 0 : 2 * below(2) - 1);
    return n > least ? n : least;
}

static kops_dtype draw_dtype(bool integers) {
    static const kops_dtype floating[] = {KOPS_F32, KOPS_F32, KOPS_F32, KOPS_F64,
                                          KOPS_F64, KOPS_F16, KOPS_BF16};
    static const kops_dtype integer[] = {KOPS_U8, KOPS_I8, KOPS_I16, KOPS_I32, KOPS_I64};
    return integers && !below(3) ? PICK(integer) : PICK(floating);
}

/* Each axis takes a random share of the digits. The longest makes up the size. */
static int draw_shape(int64_t *shape) {
    const int rank = 1 + (below(7) + 1) / 2;
    const double size = pow(10, 1 + 7 * uniform());
    double shares[MOST_AXES], all = 0, left = size;
    int longest = 0;
    for (int axis = 0; axis < rank; axis++) {
        all += shares[axis] = -log(1 - uniform());
        if (shares[axis] > shares[longest]) longest = axis;
    }
    for (int axis = 0; axis < rank; axis++)
        if (axis != longest)
            left /= (double)(shape[axis] = draw_extent(pow(size, shares[axis] / all), 2));
    shape[longest] = draw_extent(left, 2);
    return rank;
}

typedef enum layout { DENSE, PERMUTED, PADDED, GAPPED, REVERSED, BROADCAST } layout;

static void lay_out(int64_t *strides, const int64_t *shape, int rank, layout kind) {
    int order[MOST_AXES] = {0}; /* the fastest axis first */
    for (int i = 0; i < rank; i++) order[i] = rank - 1 - i;
    for (int i = 0; kind == PERMUTED && i < rank - 1; i++) {
        const int other = i == 0 ? 1 + below(rank - 1) : i + below(rank - i), moved = order[i];
        order[i] = order[other], order[other] = moved;
    }
    const int odd_one = below(rank);
    const int absent = kind == BROADCAST && rank > 1 ? 1 + below((1 << rank) - 2) : 0;
    int64_t stride = kind == GAPPED ? 2 + below(2) : 1;
    for (int i = 0; i < rank; i++) {
        const int axis = order[i];
        strides[axis] = absent >> axis & 1                    ? 0
                        : kind == REVERSED && axis == odd_one ? -stride
                                                              : stride;
        if (strides[axis]) stride *= shape[axis];
        if (kind == PADDED && i == 0)
            stride = below(2) ? power_above(stride + 1) : stride + 1 + below(4);
    }
}

static layout draw_input_layout(void) {
    static const layout layouts[] = {DENSE,    DENSE,    DENSE,  DENSE,  DENSE,  DENSE,   PERMUTED,
                                     PERMUTED, PERMUTED, PADDED, PADDED, GAPPED, REVERSED};
    return PICK(layouts);
}

static void draw_tensors(bench_row *row, form form) {
    static const layout of_outputs[] = {DENSE, DENSE, DENSE, DENSE, DENSE, PERMUTED, PADDED};
    const int rank = draw_shape(row->shape);
    const bool reduces = form >= SUM && form <= INDEX, floating = row->dtype >= KOPS_F16;
    lay_out(row->strides.a, row->shape, rank, draw_input_layout());
    if (form == MAP_OF_TWO || form == TEST || form == SUM_OF_TWO)
        lay_out(row->strides.b, row->shape, rank, below(3) ? draw_input_layout() : BROADCAST);
    if (!reduces) lay_out(row->strides.out, row->shape, rank, PICK(of_outputs));
    if (form >= SUM) {
        const bool several = form != SCAN && !below(3);
        row->axes = several ? 1 + (unsigned)below((1 << rank) - 1)
                            : 1u << (below(2) ? rank - 1 : below(rank));
    }
    if (form == CONVERSION) row->out_dtype = draw_dtype(true);
    if (form == TEST) row->out_dtype = KOPS_BOOL;
    if (form == INDEX) row->out_dtype = KOPS_I64;
    if ((form == SUM || form == SUM_OF_TWO || form == SCAN) && row->dtype < KOPS_F32)
        row->out_dtype = floating ? KOPS_F32 : KOPS_I64;
}

/* By rows or by columns, and sometimes with a power of two between them. */
static void lay_out_matrix(int64_t *strides, int64_t rows, int64_t cols) {
    const int inner = below(3) != 0;
    const int64_t length = inner ? cols : rows;
    strides[inner] = 1;
    strides[!inner] = below(4) ? length : power_above(length + 1);
}

static void draw_product(bench_row *row) {
    enum { LONGEST = 4096, BATCHED_WORK = 1 << 28 };
    int64_t *side = row->shape;
    if (row->dtype < KOPS_F16 && row->dtype != KOPS_U8) row->dtype = KOPS_I8;
    for (int i = 0; i < 3; i++) {
        side[i] = draw_extent(pow(LONGEST, uniform()), 1);
        if (side[i] > LONGEST) side[i] = LONGEST;
    }
    const int64_t most = BATCHED_WORK / ((side[0] + 8) * (side[1] + 8) * (side[2] + 8));
    if (most > 1 && !below(5)) {
        row->batch = (int)draw_extent(pow((double)most, uniform()), 2);
    } else {
        lay_out_matrix(row->strides.a, side[0], side[2]);
        lay_out_matrix(row->strides.b, side[2], side[1]);
    }
}

/* ---- Naming ---------------------------------------------------------------------------------- */

__attribute__((format(printf, 2, 3))) static void append(char *name, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t used = strlen(name);
    vsnprintf(name + used, NAME_BYTES - used, format, values);
    va_end(values);
}

/* Unless they are those of a row-major array, or there is no such operand. */
static void append_strides(char *name, const char *operand, const int64_t *strides,
                           const int64_t *shape) {
    int rank = MOST_AXES;
    while (!shape[rank - 1]) rank--;
    bool dense = true, given = false;
    int64_t size = 1;
    for (int axis = rank - 1; axis >= 0; size *= shape[axis--])
        dense &= strides[axis] == size, given |= strides[axis] != 0;
    if (dense || !given) return;
    append(name, " %s", operand);
    for (int axis = 0; axis < rank; axis++)
        append(name, "%c%" PRId64, axis ? ',' : '=', strides[axis]);
}

static void write_name(char *name, int64_t number, const operation *op, const bench_row *row) {
    const int64_t *shape = row->shape;
    snprintf(name, NAME_BYTES, "#%" PRId64 " %s %s", number, op->name, dtype_names[row->dtype]);
    if (op->form == CONVERSION) append(name, " to %s", dtype_names[row->out_dtype]);
    if (row->batch) append(name, " %d of", row->batch);
    for (int axis = 0; axis < MOST_AXES && shape[axis]; axis++) {
        const bool reduced = row->axes >> axis & 1;
        append(name, "%c%s%" PRId64 "%s", axis ? 'x' : ' ', reduced ? "(" : "", shape[axis],
               reduced ? ")" : "");
    }
    append_strides(name, "out", row->strides.out, shape);
    append_strides(name, "a", row->strides.a,
                   op->form == PRODUCT ? SHAPE(shape[0], shape[2]) : shape);
    append_strides(name, "b", row->strides.b,
                   op->form == PRODUCT ? SHAPE(shape[2], shape[1]) : shape);
}

bench_row sweep_case(int64_t number, char name[NAME_BYTES]) {
    state = (uint64_t)number << 32;
    const int family = below(10);
    const operation *op = family < 3   ? &PICK(elementwise)
                          : family < 6 ? &PICK(reduce)
                          : family < 8 ? &PICK(normalize)
                                       : &product;
    bench_row row = {name, op->prepare, .dtype = draw_dtype(op->integers), .variant = op->variant,
                     .op = op->op};
    if (op->form == PRODUCT)
        draw_product(&row);
    else
        draw_tensors(&row, op->form);
    write_name(name, number, op, &row);
    return row;
}
