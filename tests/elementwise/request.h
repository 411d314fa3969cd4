/* One call of kops_copy, kops_add or kops_mul, checked against the header's rules. */
#ifndef TESTS_ELEMENTWISE_REQUEST_H
#define TESTS_ELEMENTWISE_REQUEST_H

#include "tests/support/support.h"

typedef enum verb { COPY, ADD, MUL } verb;

typedef struct request {
    verb verb;
    double alpha;
    kops_tensor out, a, b; /* a copy has no b */
    const range *expected; /* optional: stands in for the oracle */
    kops_math math;
    bool small_caches;
} request;

void check_request(request r);

/* Requests with no operands yet, which between them reach every kernel. */
extern const request each_kernel[5];

/* r with new operands of one dtype and shape, and wild inputs. */
request with_operands(request r, kops_dtype dtype, shape s, layout out, layout a, layout b);

/* The dtypes of 1, 2, 4 and 8 bytes, for work that only cares how wide an element is. */
extern const kops_dtype each_width[4];

#endif
