/* Arm's part of instructions.h.
 *
 * The statements are volatile, which keeps them in the order written: a tile leaves two registers
 * free, and a compiler that moved loads up would spill. */
#ifndef KOPS_GEMM_CPU_INSTRUCTIONS_NEON_H
#define KOPS_GEMM_CPU_INSTRUCTIONS_NEON_H

#include "simd/convert.h"

/* These add a product of x and y to the variable `sum`; the last, of x and y's lane `lane`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the text of an asm statement cannot have them */
#define NEON_ADD(text, x, y) __asm__ volatile(text : "+w"(sum) : "w"(x), "w"(y))
#define NEON_ADD_AT(text, x, y, lane) __asm__ volatile(text : "+w"(sum) : "w"(x), y, "i"(lane))
/* NOLINTEND(bugprone-macro-parentheses) */
#define NEON_ADD_BY_LANE(text, x, y)           \
    switch (lane) {                            \
    case 0: NEON_ADD_AT(text, x, y, 0); break; \
    case 1: NEON_ADD_AT(text, x, y, 1); break; \
    case 2: NEON_ADD_AT(text, x, y, 2); break; \
    default: NEON_ADD_AT(text, x, y, 3);       \
    }

/* An extension's instruction goes by its encoding. Assemblers take its name only under flags that
 * would let the compiler use it elsewhere, and that a user's -march would override. The symbols
 * turn a register's name into its number. */
#define NEON_NUMBERS \
    "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define NEON_ENCODED(name, opcode, more)                                                   \
    ".ifndef .Lkops_v0\n.irp n," NEON_NUMBERS "\n.set .Lkops_v\\n, \\n\n.endr\n.endif\n\t" \
    ".inst " #opcode " | .Lkops_%0 | (.Lkops_%1 << 5)" more " // " #name
#define NEON_PRODUCT(name, opcode) NEON_ENCODED(name, opcode, " | (.Lkops_%2 << 16)")
#define NEON_PRODUCT_BY_LANE(name, opcode) \
    NEON_ENCODED(name, opcode, " | (.Lkops_%2 << 16) | ((%3 & 1) << 21) | ((%3 >> 1) << 11)")

/* ---- What other targets have too ------------------------------------------------------------- */

KOPS_INLINE vec gemm_widen(kops_dtype from, vec v) {
    return neon_widen(from == KOPS_I8 ? KOPS_I8 : KOPS_U8, v);
}

/* A full tile has no register to keep the mask in. */
KOPS_INLINE vec gemm_odd_bf16(vec v) {
    static const vec_u32 mask = {0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000};
    vec loaded;
    __asm__ volatile("ldr %q0, %1" : "=w"(loaded) : "Q"(mask));
    return vec_and(v, loaded);
}

KOPS_INLINE vec gemm_split_bf16(const char *p, bool odd) {
    const vec pairs = vec_load_bytes(p, VEC_BYTES);
    return odd ? gemm_odd_bf16(pairs) : vec_split_bf16(pairs, false);
}

KOPS_INLINE vec gemm_add_product(kops_dtype type, vec sum, vec a, vec b) {
    return vec_fused(type, a, b, sum);
}

/* The two products in a lane are not neighbours, so this serves only sums of all the lanes. */
KOPS_INLINE vec gemm_dot_i16(vec sum, vec a, vec b) {
    NEON_ADD("smlal %0.4s, %1.4h, %2.4h\n\tsmlal2 %0.4s, %1.8h, %2.8h", a, b);
    return sum;
}

/* Unlike signs need I8MM, and like ones DotProd. */
KOPS_INLINE vec gemm_dot_bytes(kops_dtype A, kops_dtype B, vec sum, vec a, vec b) {
    if (A != B)
        NEON_ADD(NEON_PRODUCT(usdot, 0x4e809c00), A == KOPS_U8 ? a : b, A == KOPS_U8 ? b : a);
    else if (A == KOPS_I8)
        NEON_ADD(NEON_PRODUCT(sdot, 0x4e809400), a, b);
    else
        NEON_ADD(NEON_PRODUCT(udot, 0x6e809400), a, b);
    return sum;
}

KOPS_INLINE vec gemm_dot_bf16(vec sum, vec a, vec b) {
    NEON_ADD(NEON_PRODUCT(bfdot, 0x6e40fc00), a, b);
    return sum;
}

/* ---- What only Arm has ----------------------------------------------------------------------- */

/* vec_load_bytes for a power of two, which gcc would follow with a move to clear the rest. */
KOPS_INLINE vec neon_load_low(const char *p, int64_t bytes) {
    vec v;
    switch (bytes) {
    case 2: __asm__("ldr %h0, %1" : "=w"(v) : "m"(*(const char(*)[2])p)); break;
    case 4: __asm__("ldr %s0, %1" : "=w"(v) : "m"(*(const char(*)[4])p)); break;
    case 8: __asm__("ldr %d0, %1" : "=w"(v) : "m"(*(const char(*)[8])p)); break;
    default: v = vec_load_bytes(p, bytes);
    }
    return v;
}

/* One lane of a, times each lane of b. For bytes a lane is four elements, and b has a's sign. For
 * i16, b is the low half of a vector, and a has to be in one of the first 16 registers. */
KOPS_INLINE vec neon_multiply_by_lane(kops_dtype A, vec sum, vec a, int lane, vec b) {
    switch (A) {
    case KOPS_U8: NEON_ADD_BY_LANE(NEON_PRODUCT_BY_LANE(udot, 0x6f80e000), b, "w"(a)) break;
    case KOPS_I8: NEON_ADD_BY_LANE(NEON_PRODUCT_BY_LANE(sdot, 0x4f80e000), b, "w"(a)) break;
    case KOPS_I16: NEON_ADD_BY_LANE("smlal %0.4s, %1.4h, %2.h[%3]", b, "x"(a)) break;
    case KOPS_F32: NEON_ADD_BY_LANE("fmla %0.4s, %1.4s, %2.s[%3]", b, "w"(a)) break;
    case KOPS_F64: NEON_ADD_BY_LANE("fmla %0.2d, %1.2d, %2.d[%3 & 1]", b, "w"(a)) break;
    default: return vec_muladd(KOPS_I64, vec_bits(KOPS_I64, ((vec_u64)a)[lane]), b, sum);
    }
    return sum;
}

/* USMMLA takes its unsigned factor first, which turns the block of sums round. */
KOPS_INLINE bool neon_block_is_by_columns(kops_dtype A, kops_dtype B) {
    return A == KOPS_I8 && B == KOPS_U8;
}

/* The halves of a are two rows, those of b are two columns, and the sums are a 2 x 2 block. */
KOPS_INLINE vec neon_multiply_block(kops_dtype A, kops_dtype B, vec sum, vec a, vec b) {
    if (A == KOPS_BF16)
        NEON_ADD(NEON_PRODUCT(bfmmla, 0x6e40ec00), a, b);
    else if (A != B)
        NEON_ADD(NEON_PRODUCT(usmmla, 0x4e80ac00), A == KOPS_U8 ? a : b, A == KOPS_U8 ? b : a);
    else if (A == KOPS_I8)
        NEON_ADD(NEON_PRODUCT(smmla, 0x4e80a400), a, b);
    else
        NEON_ADD(NEON_PRODUCT(ummla, 0x6e80a400), a, b);
    return sum;
}

/* Rounds two vectors of f32 to one of bf16. It needs BF16. */
KOPS_INLINE vec neon_round_to_bf16(vec low, vec high) {
    vec v;
    __asm__(NEON_ENCODED(bfcvtn, 0x0ea16800, "") : "=w"(v) : "w"(low));
    __asm__(NEON_ENCODED(bfcvtn2, 0x4ea16800, "") : "+w"(v) : "w"(high));
    return v;
}

#endif
