/* Groups, which are the elements that differ only along reduced axes, and their totals. The tests
 * of normalization use these too. */
#ifndef TESTS_REDUCE_GROUPS_H
#define TESTS_REDUCE_GROUPS_H

#include "tests/support/support.h"

/* A bit for each reduced axis. */
typedef unsigned axis_mask;
#define AXIS(i) (1u << (i))

static inline axis_mask every_axis(int ndim) {
    return AXIS(ndim) - 1;
}

static inline axis_mask random_axes(int ndim) {
    return (axis_mask)random_in(0, every_axis(ndim));
}

/* Any of the ways to write that set. */
static inline kops_axes spell_axes(axis_mask mask, int ndim) {
    if (mask == every_axis(ndim) && one_in(2)) return KOPS_ALL_AXES;
    kops_axes axes = KOPS_NO_AXES;
    for (int i = 0; i < ndim; i++)
        if (mask & AXIS(i)) axes |= KOPS_AXIS(one_in(2) ? i : i - ndim);
    return axes;
}

/* One element for each group. Broadcasting it to s tells each element's group. */
static inline shape groups_of(shape s, axis_mask reduced) {
    for (int i = 0; i < s.ndim; i++)
        if (reduced & AXIS(i)) s.extent[i] = 1;
    return s;
}

typedef struct grouping {
    shape shape;
    axis_mask axes;
} grouping;

/* One for each way in which the host cuts a dense array into tiles. No extent divides evenly. */
static const grouping tilings[] = {
    {{1, {70001}}, AXIS(0)},                 /* one row, in chunks */
    {{2, {3, 33001}}, AXIS(1)},              /* rows longer than a tile */
    {{2, {9, 4500}}, AXIS(1)},               /* a few rows to a tile */
    {{2, {2100, 33}}, AXIS(1)},              /* more rows than a tile has totals */
    {{2, {4501, 3}}, AXIS(1)},               /* short rows, transposed */
    {{2, {301, 31}}, AXIS(1)},               /* the longest of those */
    {{3, {3001, 3, 7}}, AXIS(0) | AXIS(2)},  /* short rows, run as one */
    {{3, {3, 5, 7}}, AXIS(0) | AXIS(2)},     /* every axis is short */
    {{3, {37, 5, 301}}, AXIS(0) | AXIS(2)},  /* a row's total spans several rows */
    {{2, {25001, 3}}, AXIS(0)},              /* a few columns, folded, in chunks */
    {{2, {37, 2}}, AXIS(0)},                 /* too few rows to fold fully */
    {{3, {3, 1001, 15}}, AXIS(1)},           /* several folded groups */
    {{3, {301, 3, 2}}, AXIS(1)},             /* an outer axis gives the columns */
    {{2, {11, 4101}}, AXIS(0)},              /* more columns than a tile has totals */
    {{2, {4203, 17}}, AXIS(0)},              /* columns, in chunks */
    {{3, {2, 1101, 35}}, AXIS(1)},           /* several groups of those */
    {{4, {5, 7, 9, 19}}, AXIS(0) | AXIS(2)}, /* reduced and kept axes alternate */
    {{4, {70, 3, 5, 4}}, AXIS(1) | AXIS(3)}, /* they do, and are so short that they are bundled */
    {{3, {40, 33, 2}}, AXIS(1)},             /* channels, too few and shallow to fold */
    {{2, {3, 1501}}, 0}};                    /* nothing is reduced */

/* Long double alone would drift past f64's bound after a few thousand terms. */
typedef struct total {
    real sum, lost;
} total;

static inline void add_term(total *t, real term) {
    const real sum = t->sum + term;
    if (isfinite(sum))
        t->lost += fabsl(t->sum) >= fabsl(term) ? (t->sum - sum) + term : (term - sum) + t->sum;
    t->sum = sum;
}

static inline real value_of(total t) {
    return t.sum + t.lost;
}

/* Long products leave even the range of long double, so their exponents are kept apart. */
typedef struct long_product {
    real mantissa;
    int64_t exponent;
} long_product;

/* Gives the product so far, or a value that is past the range of f64 if that is. */
static inline real add_factor(long_product *p, real x) {
    int gained = 0;
    p->mantissa *= x;
    if (isfinite(p->mantissa)) p->mantissa = frexpl(p->mantissa, &gained);
    p->exponent += gained;
    return ldexpl(p->mantissa, (int)CLAMP(p->exponent, -5000, 5000));
}

#endif
