/* Arrays of any dtype and layout. Each lies between two pages that fault when touched, and the
 * bytes around and between its elements are canaries. They last until release_all. */
#ifndef TESTS_SUPPORT_ARRAY_H
#define TESTS_SUPPORT_ARRAY_H

#include "tests/support/harness.h"
#include "tests/support/oracle.h"

typedef struct shape {
    int ndim;
    int64_t extent[KOPS_MAX_DIMS];
} shape;

#define SHAPE(...) ((shape){COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define RANK_0 ((shape){0})

shape shape_of(const kops_tensor *x);
int64_t elements_in(shape s);
/* Up to `rank` axes and `elements` elements, with extents that favour the edges of vectors. */
shape random_shape(int rank, int64_t elements);
/* A shape that broadcasts to s: it may lack leading axes, and have 1 for any extent. */
shape random_part_of(shape s);

typedef enum layout {
    DENSE,      /* row-major, and ends at a guard page */
    OFFSET,     /* row-major, and starts one element past an aligned address */
    TRANSPOSED, /* column-major */
    GAPPED,     /* uses every second or third element */
    PADDED,     /* has room after each row */
    REVERSED,   /* all strides are negative, and it starts at a guard page */
    SHUFFLED,   /* any order of axes, with any of the above on each */
    BROADCAST,  /* some strides are 0, so it is for inputs only */
    LAYOUTS
} layout;

#define EACH_LAYOUT(l) for (layout l = DENSE; l < LAYOUTS; l++)          /* NOLINT */
#define EACH_OUTPUT_LAYOUT(l) for (layout l = DENSE; l < BROADCAST; l++) /* NOLINT */
layout random_layout(void);
layout random_output_layout(void);
kops_dtype random_dtype(void);

typedef enum values {
    SMALL,    /* whole numbers from -8 to 8, as far as the dtype has them */
    ORDINARY, /* floating: from -4 to 4; integer: the whole range */
    WILD      /* any bits, and often a limit, a tie, a zero, an infinity or NaN */
} values;

kops_tensor array(kops_dtype dtype, shape s, layout l); /* holds canaries */
kops_tensor random_array(kops_dtype dtype, shape s, layout l, values kind);
kops_tensor constant_array(kops_dtype dtype, shape s, layout l, real value);
kops_tensor array_of(kops_dtype dtype, shape s, const real *row_major);
kops_tensor scalar(kops_dtype dtype, real value);
#define VECTOR(dtype, ...) \
    array_of(dtype, SHAPE(COUNT(((real[]){__VA_ARGS__}))), (real[]){__VA_ARGS__})

/* Moves two dense arrays of up to 512 KiB so that out starts a little over 1 MiB past in. From then
 * on, kernels run backwards over such arrays on any processor. */
void make_chase(kops_tensor *in, kops_tensor *out);

void randomize(const kops_tensor *x, values kind);

/* Elements by their row-major index. */
int64_t size_of(const kops_tensor *x);
void *element(const kops_tensor *x, int64_t index);
real get(const kops_tensor *x, int64_t index);
void set(const kops_tensor *x, int64_t index, real value);
/* The element that broadcasting pairs with an index into s. */
int64_t broadcast_index(const shape *part, const shape *s, int64_t index);
real get_broadcast(const kops_tensor *x, const shape *s, int64_t index);

const char *describe(const kops_tensor *x); /* dtype, shape, strides and alignment */

/* The memory between two guard pages, and a copy of it that save_blocks makes. */
typedef struct block {
    char *memory, *saved;
    size_t size;
} block;

block *block_at(const void *address); /* NULL outside every array */
void save_blocks(void);
bool blocks_are_as_saved(void);
void release_arrays(void);

#endif
