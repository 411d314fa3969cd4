/* Exact sums of products. */
#include "tests/reduce/bignum.h"

/* Adds x * 2^place, with x below 2^32. */
static void add_at(uint32_t *words, uint64_t x, int place) {
    const int bit = place - BIG_LEAST_PLACE;
    x <<= bit % 32;
    for (int i = bit / 32; x; i++) {
        x += words[i];
        words[i] = (uint32_t)x;
        x >>= 32;
    }
}

static uint64_t leading_bits(real x, int *place) {
    const real fraction = frexpl(fabsl(x), place);
    *place -= 64;
    return (uint64_t)(fraction * 0x1p64L);
}

void big_add_product(bignum *sum, real a, real b) {
    const bool negative = !signbit(a) != !signbit(b);
    if (!isfinite(a) || !isfinite(b)) {
        *(isnan(a * b) ? &sum->nan : &sum->infinite[negative]) = true;
        return;
    }
    int a_place, b_place;
    const uint64_t x = leading_bits(a, &a_place), y = leading_bits(b, &b_place);
    for (int i = 0; i < 64; i += 32)
        for (int j = 0; j < 64; j += 32) {
            const uint64_t part = (x >> i & UINT32_MAX) * (y >> j & UINT32_MAX);
            add_at(sum->words[negative], part & UINT32_MAX, a_place + b_place + i + j);
            add_at(sum->words[negative], part >> 32, a_place + b_place + i + j + 32);
        }
}

/* a - b in two's complement. Gives whether it is negative. */
static bool subtract(uint32_t *difference, const uint32_t *a, const uint32_t *b) {
    bool borrow = false;
    for (int i = 0; i < BIG_WORDS; i++) {
        difference[i] = a[i] - b[i] - borrow;
        borrow = a[i] < (uint64_t)b[i] + borrow;
    }
    return borrow;
}

static bool bit_at(const uint32_t *words, int place) {
    const int bit = place - BIG_LEAST_PLACE;
    return words[bit / 32] >> bit % 32 & 1;
}

static bool any_bit_below(const uint32_t *words, int place) {
    const int bit = place - BIG_LEAST_PLACE;
    bool any = words[bit / 32] & ((1U << bit % 32) - 1);
    for (int i = 0; i < bit / 32; i++) any |= words[i] != 0;
    return any;
}

real big_rounded(const bignum *sum, kops_dtype type) {
    if (sum->nan || (sum->infinite[0] && sum->infinite[1])) return NAN;
    if (sum->infinite[0] || sum->infinite[1]) return sum->infinite[0] ? INFINITY : -INFINITY;
    uint32_t size[BIG_WORDS];
    const bool negative = subtract(size, sum->words[0], sum->words[1]);
    if (negative) subtract(size, sum->words[1], sum->words[0]);

    int word = BIG_WORDS - 1;
    while (word >= 0 && !size[word]) word--;
    if (word < 0) return 0;
    int top = BIG_LEAST_PLACE + 32 * word + 31;
    while (!bit_at(size, top)) top--;
    const int last = type == KOPS_F32 ? MAX(top - 23, -149) : MAX(top - 52, -1074);
    uint64_t kept = 0;
    for (int place = top; place >= last; place--) kept = 2 * kept + bit_at(size, place);
    kept += bit_at(size, last - 1) && (kept % 2 || any_bit_below(size, last - 1));
    real value = ldexpl((real)kept, last);
    if (value > most_of(type)) value = INFINITY;
    return negative ? -value : value;
}

kops_exact big_total(const bignum *sum) {
    enum { DIGITS = 140, SKIPPED = (-2176 - BIG_LEAST_PLACE) / 32 };
    uint32_t words[BIG_WORDS];
    subtract(words, sum->words[0], sum->words[1]);
    kops_exact total = {{0}};
    if (sum->nan || sum->infinite[0] || sum->infinite[1]) {
        const real value = big_rounded(sum, KOPS_F64);
        total.words[DIGITS + (isnan(value) ? 2 : value < 0)] = 1;
        return total;
    }
    for (int i = 0, carry = 0; i < DIGITS; i++) {
        const int64_t digit = (int64_t)words[SKIPPED + i] + carry;
        carry = digit > INT32_MAX;
        total.words[i] = digit - carry * ((int64_t)1 << 32);
    }
    return total;
}
