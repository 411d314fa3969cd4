/* The wide accumulator, which holds any sum of products exactly, and its rounding. It serves the
 * host and GPUs. All of it is integer arithmetic, so the FP state has no say. */
#ifndef KOPS_REDUCE_WIDE_H
#define KOPS_REDUCE_WIDE_H

#include "runtime/base.h"

#include <kops/exact.h>
#include <string.h>

/* Digit i is worth 2^(32 i + KOPS_LEAST_PLACE). Products reach from 2^-2148 to 2^2048, which leaves
 * 255 bits of headroom. A carried digit is in [-2^31, 2^31): unlike two's complement, that keeps a
 * negative number as short as a positive one. */
enum { KOPS_DIGIT_BITS = 32, KOPS_DIGITS = 140, KOPS_LEAST_PLACE = -2176 };

/* Terms that are not finite, in the order of their words in a kops_exact. */
enum { KOPS_SAW_INFINITY = 1, KOPS_SAW_MINUS_INFINITY = 2, KOPS_SAW_NAN = 4, KOPS_SPECIALS = 3 };

/* Only the digits from `low` to `high` - 1 exist, so the cost of starting and of rounding a sum
 * follows its span. */
typedef struct kops_wide {
    int64_t digit[KOPS_DIGITS];
    int low, high;
    unsigned specials;
    unsigned pending; /* additions since the last carry */
} kops_wide;

/* nvcc would unroll these rare loops to several times the size of a kernel. */
#ifdef __CUDA_ARCH__
#define WIDE_ROLLED _Pragma("unroll 1")
#else
#define WIDE_ROLLED
#endif

__extension__ typedef unsigned __int128 kops_u128;

/* ---- Terms ----------------------------------------------------------------------------------- */

/* magnitude * 2^place, unless it is special. */
typedef struct kops_term {
    uint64_t magnitude;
    int place;
    bool negative;
    unsigned special;
} kops_term;

KOPS_INLINE unsigned kops_infinity_of(bool negative) {
    return negative ? KOPS_SAW_MINUS_INFINITY : KOPS_SAW_INFINITY;
}

KOPS_INLINE kops_term kops_real_term(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    const uint64_t unit = (uint64_t)1 << 52, fraction = bits & (unit - 1);
    const int field = (int)(bits >> 52 & 0x7ff);
    kops_term t = {field ? fraction | unit : fraction, field - 1075 + !field, bits >> 63 != 0, 0};
    if (field == 0x7ff)
        t.special = fraction ? (unsigned)KOPS_SAW_NAN : kops_infinity_of(t.negative);
    return t;
}

KOPS_INLINE kops_term kops_whole_term(int64_t x) {
    const kops_term t = {x < 0 ? 0 - (uint64_t)x : (uint64_t)x, 0, x < 0, 0};
    return t;
}

/* a * b, as a low and a high term. */
KOPS_INLINE void kops_multiply_terms(kops_term a, kops_term b, kops_term *low, kops_term *high) {
    const kops_u128 product = (kops_u128)a.magnitude * b.magnitude;
    kops_term t = {(uint64_t)product, a.place + b.place, a.negative != b.negative, 0};
    if (KOPS_UNLIKELY(a.special | b.special))
        t.special = (a.special | b.special) & KOPS_SAW_NAN || !product
                        ? (unsigned)KOPS_SAW_NAN
                        : kops_infinity_of(t.negative);
    *low = t;
    t.magnitude = (uint64_t)(product >> 64), t.place += 64;
    *high = t;
}

/* What a finite term adds to three neighbouring digits. Each part is below 2^32 in magnitude. */
typedef struct kops_parts {
    int first;
    int64_t part[3];
} kops_parts;

KOPS_INLINE kops_parts kops_parts_of(kops_term t) {
    const unsigned offset = (unsigned)(t.place - KOPS_LEAST_PLACE), shift = offset % 32;
    const uint64_t upper = t.magnitude >> (32 - shift);
    const int64_t sign = 1 - 2 * (int64_t)t.negative;
    const kops_parts parts = {(int)(offset / 32),
                              {sign * (uint32_t)(t.magnitude << shift), sign * (uint32_t)upper,
                               sign * (int64_t)(upper >> 32)}};
    return parts;
}

/* ---- Adding ---------------------------------------------------------------------------------- */

KOPS_INLINE void kops_wide_clear(kops_wide *w) {
    w->low = w->high = 0;
    w->specials = w->pending = 0;
}

/* Brings the digits from `low` to `high` - 1 into being. */
KOPS_INLINE void kops_wide_cover(kops_wide *w, int low, int high) {
    if (w->low == w->high) w->low = w->high = low;
    WIDE_ROLLED
    while (w->low > low) w->digit[--w->low] = 0;
    WIDE_ROLLED
    while (w->high < high) w->digit[w->high++] = 0;
}

/* Carries, and drops zeros from both ends. The last digit keeps what it is given. Words come from
 * users too, so the arithmetic is unsigned, and wraps. */
KOPS_INLINE void kops_wide_carry(kops_wide *w) {
    uint64_t carry = 0;
    WIDE_ROLLED
    for (int i = w->low; i < w->high; i++) {
        const uint64_t sum = (uint64_t)w->digit[i] + carry;
        w->digit[i] = i == KOPS_DIGITS - 1 ? (int64_t)sum : (int32_t)sum;
        carry = (uint64_t)((int64_t)(sum - (uint64_t)w->digit[i]) >> KOPS_DIGIT_BITS);
        if (carry && i == w->high - 1) w->digit[w->high++] = 0;
    }
    WIDE_ROLLED
    while (w->high > w->low && !w->digit[w->high - 1]) w->high--;
    WIDE_ROLLED
    while (w->low < w->high && !w->digit[w->low]) w->low++;
    w->pending = 0;
}

/* Additions between carries. Each is below 2^32, so a digit stays below 2^62. */
enum { KOPS_MOST_PENDING = 1 << 29 };

KOPS_INLINE void kops_wide_add(kops_wide *w, kops_term t) {
    if (KOPS_UNLIKELY(t.special)) {
        w->specials |= t.special;
        return;
    }
    if (!t.magnitude) return;
    const kops_parts p = kops_parts_of(t);
    if (KOPS_UNLIKELY(p.first < w->low || p.first + 3 > w->high))
        kops_wide_cover(w, p.first, p.first + 3);
    for (int i = 0; i < 3; i++) w->digit[p.first + i] += p.part[i];
    if (KOPS_UNLIKELY(++w->pending == KOPS_MOST_PENDING)) kops_wide_carry(w);
}

KOPS_INLINE void kops_wide_add_product(kops_wide *w, kops_term a, kops_term b) {
    kops_term low, high;
    kops_multiply_terms(a, b, &low, &high);
    kops_wide_add(w, low);
    kops_wide_add(w, high);
}

/* Adds digits from `low` to `high` - 1, of up to 2^62 each, and carries. */
KOPS_INLINE void kops_wide_add_digits(kops_wide *w, const int64_t *digits, int low, int high) {
    WIDE_ROLLED
    while (high > low && !digits[high - 1]) high--;
    WIDE_ROLLED
    while (low < high && !digits[low]) low++;
    if (low < high) kops_wide_cover(w, low, high);
    WIDE_ROLLED
    for (int i = low; i < high; i++)
        w->digit[i] = (int64_t)((uint64_t)w->digit[i] + (uint64_t)digits[i]);
    kops_wide_carry(w);
}

KOPS_INLINE void kops_wide_merge(kops_wide *w, const kops_wide *other) {
    w->specials |= other->specials;
    kops_wide_add_digits(w, other->digit, other->low, other->high);
}

/* ---- Totals ---------------------------------------------------------------------------------- */

/* Adds a total, whose words may be those of many, and carries. */
KOPS_INLINE void kops_wide_add_total(kops_wide *w, const kops_exact *total) {
    for (int i = 0; i < KOPS_SPECIALS; i++)
        if (total->words[KOPS_DIGITS + i]) w->specials |= 1U << i;
    kops_wide_add_digits(w, total->words, 0, KOPS_DIGITS);
}

KOPS_INLINE bool kops_is_infinity(unsigned specials) {
    return specials == KOPS_SAW_INFINITY || specials == KOPS_SAW_MINUS_INFINITY;
}

/* Adds a total to w, and makes the sum the total. It keeps only what can still affect the value. */
KOPS_INLINE void kops_wide_deposit(kops_wide *w, kops_exact *total) {
    kops_wide_add_total(w, total);
    WIDE_ROLLED
    for (int i = 0; i < KOPS_EXACT_WORDS; i++) total->words[i] = 0;
    if (w->specials) {
        total->words[KOPS_DIGITS + (kops_is_infinity(w->specials) ? w->specials - 1 : 2)] = 1;
        return;
    }
    WIDE_ROLLED
    for (int i = w->low; i < w->high; i++) total->words[i] = w->digit[i];
}

/* ---- Rounding -------------------------------------------------------------------------------- */

typedef enum kops_rounding {
    KOPS_TO_NEAREST,
    /* An inexact result gets an odd last bit, so a later rounding to f32 acts as the only one. */
    KOPS_TO_ODD,
    /* To the nearest 53 bits, with a scale wherever f64 lacks the range for those. */
    KOPS_TO_SCALED
} kops_rounding;

/* value * root * root. The root is a power of two, and 1 unless the rounding is scaled. */
typedef struct kops_rounded {
    double value, root;
} kops_rounded;

/* The leading 64 bits of a carried sum that is not 0. The last one is set if any later one is. */
KOPS_INLINE kops_term kops_wide_lead(const kops_wide *w) {
    const int first = w->high - 3;
    const bool negative = w->digit[w->high - 1] < 0;
    kops_u128 lead = 0;
    for (int i = w->high - 1; i >= first; i--) {
        const kops_u128 digit = (kops_u128)(i >= w->low ? w->digit[i] : 0);
        lead = (lead << KOPS_DIGIT_BITS) + digit;
    }
    if (negative) lead = 0 - lead;

    /* The later digits make less than a unit, with the sign of the first that is not 0. */
    int next = first - 1;
    WIDE_ROLLED
    while (next >= w->low && !w->digit[next]) next--;
    const bool more = next >= w->low;
    if (more && (w->digit[next] < 0) != negative) lead--;

    int zeros = 0;
    for (int step = 64; step; step /= 2)
        if (!(lead >> (128 - step))) lead <<= step, zeros += step;
    const kops_term t = {(uint64_t)(lead >> 64) | (more || (uint64_t)lead),
                         first * KOPS_DIGIT_BITS + KOPS_LEAST_PLACE + 64 - zeros, negative, 0};
    return t;
}

KOPS_INLINE double kops_double_of(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* How many of the leading 64 bits an f64 has no room for. */
KOPS_INLINE int kops_dropped_bits(kops_term lead) {
    return (int)kops_clamp(-1074 - lead.place, 64 - 53, 65);
}

KOPS_INLINE kops_u128 kops_dropped_part(kops_term lead) {
    return lead.magnitude & (((kops_u128)1 << kops_dropped_bits(lead)) - 1);
}

KOPS_INLINE double kops_round_lead(kops_term lead, bool to_odd) {
    const int dropped = kops_dropped_bits(lead), exponent = lead.place + 63;
    const kops_u128 rest = kops_dropped_part(lead), half = (kops_u128)1 << (dropped - 1);
    uint64_t bits = (uint64_t)((kops_u128)lead.magnitude >> dropped);
    if (to_odd)
        bits |= rest != 0;
    else
        bits += rest > half || (rest == half && bits % 2);
    /* The leading bit, and a carry out of it, add to the exponent's field. */
    bits += (uint64_t)kops_max(exponent + 1022, 0) << 52;
    if (exponent > 1023) bits = (uint64_t)0x7ff << 52;
    return kops_double_of(bits | (uint64_t)lead.negative << 63);
}

KOPS_INLINE double kops_special_value(unsigned specials) {
    if (specials == KOPS_SAW_INFINITY) return kops_double_of(0x7ff0000000000000);
    return kops_double_of(specials == KOPS_SAW_MINUS_INFINITY ? 0xfff0000000000000
                                                              : 0x7ff8000000000000);
}

/* Carries, and rounds once. An exact zero is +0. */
KOPS_INLINE kops_rounded kops_wide_round(kops_wide *w, kops_rounding how) {
    enum { ROOT = 600 }; /* its square brings either end of the range well inside that of f64 */
    kops_rounded r = {0, 1};
    kops_wide_carry(w);
    if (w->specials) r.value = kops_special_value(w->specials);
    if (w->specials || w->low == w->high) return r;

    kops_term lead = kops_wide_lead(w);
    const int exponent = lead.place + 63;
    if (how == KOPS_TO_SCALED && exponent >= 1023)
        lead.place -= 2 * ROOT, r.root = 0x1p600;
    else if (how == KOPS_TO_SCALED && exponent < -1022 && kops_dropped_part(lead))
        lead.place += 2 * ROOT, r.root = 0x1p-600;
    r.value = kops_round_lead(lead, how == KOPS_TO_ODD);
    return r;
}

#endif
