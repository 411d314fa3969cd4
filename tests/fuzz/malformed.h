/* libFuzzer's target for malformed descriptors and options. Its bytes choose a sound call, and then
 * what to spoil in it. It needs no GLib, and aborts when the library breaks a rule. */
#ifndef TESTS_FUZZ_MALFORMED_H
#define TESTS_FUZZ_MALFORMED_H

#include <kops.h>
#include <stdbool.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* ---- malformed.c: the bytes, which give zeros once they are used up, and the verdicts -------- */

int next_below(int bound); /* at most 256 */
int64_t next_number(void); /* small, or at a limit, or any */
int next_int(void);
double next_real(void);

void require(bool holds, const char *what);
/* The latest error is one line that is new to this input, and names the call. */
void require_message(const char *call);
void require_status(const char *call, kops_status status, bool must_fail);
void forget_message(void);

/* ---- descriptors.c: spoiling them, and the header's rules for them --------------------------- */

void spoil_tensor(kops_tensor *x);
bool is_malformed(const kops_tensor *x, bool is_output);

/* Of a tensor that is not malformed. The addresses are equal if it has no elements. */
typedef struct reach {
    __int128 begin, end, elements;
} reach;

reach reach_of(const kops_tensor *x);

/* ---- Operations ------------------------------------------------------------------------------ */

enum { MOST_OPERANDS = 8, MOST_TOTALS = 4 };

/* All that any operation takes. What is not spoilt is sound for each. */
typedef struct arguments {
    kops_tensor x[MOST_OPERANDS];
    const kops_tensor *at[MOST_OPERANDS]; /* x + i, or NULL */
    kops_exact *totals;
    int64_t rows;

    /* The number that is spoilt, if any, and what becomes of it. */
    enum which {
        NOTHING,
        OP,
        AXES,
        AXIS,
        COUNT_OF,
        RESERVED,
        HANDLE,
        FACTOR,
        EPSILON,
        DDOF,
        POOL,
        WHICH_END
    } spoilt;
    int64_t number;
    double real;
    int place; /* among several of a kind */

    bool must_fail;
} arguments;

/* Each operand is a word: a letter for each extent, after marks. "=" is for an output, "?" for one
 * that may be NULL, "+" for a member of an array, and "#" for integers. */
typedef struct signature {
    const char *name, *operands;
    kops_status (*call)(kops_context *ctx, arguments *a);
} signature;

extern const signature signatures[];
extern const int signature_count;

void try_operation(void);
void try_views(void);
void try_another_call(void);

#endif
