/* The header's rules on dtypes, one value at a time, and with no code from the library. */
#ifndef TESTS_SUPPORT_ORACLE_H
#define TESTS_SUPPORT_ORACLE_H

#include <kops.h>
#include <stdbool.h>

/* Holds every value of every dtype exactly. */
typedef long double real;

#define EACH_DTYPE(d) for (kops_dtype d = KOPS_BOOL; d <= KOPS_F64; d++) /* NOLINT */

const char *dtype_name(kops_dtype dtype);
int64_t dtype_bytes(kops_dtype dtype);
bool is_floating(kops_dtype dtype);
real least_of(kops_dtype dtype); /* finite */
real most_of(kops_dtype dtype);
real epsilon_of(kops_dtype floating);
real tiniest_of(kops_dtype floating); /* the least subnormal */

real load(kops_dtype dtype, const void *element);
void store(kops_dtype dtype, void *element, real value); /* rounds as `rounded` does */

/* What a floating result, or an integer one, becomes in dtype. */
real rounded(kops_dtype dtype, real value);
real wrapped(kops_dtype dtype, int64_t value);

/* KOPS_I64, KOPS_F32 or KOPS_F64, for operands whose first `outputs` are outputs. `floating` says
 * that the operation is (F), or that something besides its inputs makes it so. */
kops_dtype compute_type(const kops_tensor *operands, int count, int outputs, bool floating);

/* Whether an alpha or a beta leaves integer work integer. */
bool is_whole(double factor);

/* a + b * c with one rounding to the compute type, or wrapping in int64. Each of the three is
 * converted to the compute type first. */
real fused(kops_dtype compute, real a, real b, real c);

/* The values that an output element may have. NaN at both ends asks for NaN. */
typedef struct range {
    real least, most;
} range;

/* Just this value, and a zero of just this sign. */
range exactly(real value);
/* A result in the compute type, once stored. */
range stored(kops_dtype dtype, kops_dtype compute, real value);
/* A floating result with at most this error, once stored. A zero may have either sign. */
range stored_within(kops_dtype dtype, real value, real error);
bool in_range(range allowed, real value);

#endif
