/* The architecture's code paths and floating-point control register. Outside the vector layer,
 * only this header and the feature probe know the architecture. */
#ifndef KOPS_RUNTIME_ARCH_H
#define KOPS_RUNTIME_ARCH_H

#include "runtime/base.h"

/* In order of preference. */
typedef enum kops_isa {
    KOPS_ISA_PORTABLE,
    KOPS_ISA_AVX2,
    KOPS_ISA_AVX512,
    KOPS_ISA_NEON,
    KOPS_ISA_COUNT
} kops_isa;

#ifdef __x86_64__

#define KOPS_EACH_BUILT_ISA(X, name)     \
    X(name, portable, KOPS_ISA_PORTABLE) \
    X(name, avx2, KOPS_ISA_AVX2) X(name, avx512, KOPS_ISA_AVX512)

typedef uint32_t kops_fp_state;

enum {
    KOPS_MXCSR_FLAGS = 0x3f,     /* sticky exception flags, which affect nothing */
    KOPS_MXCSR_STANDARD = 0x1f80 /* no traps, round to nearest, subnormals kept */
};

static inline bool kops_fp_is_standard(kops_fp_state state) {
    return (state & ~(uint32_t)KOPS_MXCSR_FLAGS) == KOPS_MXCSR_STANDARD;
}

/* Sets IEEE 754's default behaviour. Writing the register stalls the pipeline, so it is skipped
 * where it would change nothing. */
static inline void kops_fp_enter(kops_fp_state *saved) {
    static const uint32_t standard = KOPS_MXCSR_STANDARD;
    __asm__ volatile("stmxcsr %0" : "=m"(*saved));
    if (KOPS_UNLIKELY(!kops_fp_is_standard(*saved)))
        __asm__ volatile("ldmxcsr %0" : : "m"(standard) : "memory");
}

static inline void kops_fp_leave(const kops_fp_state *saved) {
    if (KOPS_UNLIKELY(!kops_fp_is_standard(*saved)))
        __asm__ volatile("ldmxcsr %0" : : "m"(*saved) : "memory");
}

/* Orders this thread's streaming stores before its later ones. */
static inline void kops_stream_fence(void) {
    __asm__ volatile("sfence" : : : "memory");
}

#elif defined(__AARCH64EL__)

#define KOPS_EACH_BUILT_ISA(X, name) \
    X(name, portable, KOPS_ISA_PORTABLE) X(name, neon, KOPS_ISA_NEON)

/* FPCR holds only controls: rounding, traps, FZ, FZ16, DN and AHP, and on later processors AH, FIZ,
 * NEP and EBF. With all of them clear, arithmetic is IEEE 754's default. */
typedef uint64_t kops_fp_state;

/* Writing the register stalls the pipeline, so it is skipped where it would change nothing. */
static inline void kops_fp_enter(kops_fp_state *saved) {
    __asm__ volatile("mrs %0, fpcr" : "=r"(*saved));
    if (KOPS_UNLIKELY(*saved)) __asm__ volatile("msr fpcr, xzr" : : : "memory");
}

static inline void kops_fp_leave(const kops_fp_state *saved) {
    if (KOPS_UNLIKELY(*saved)) __asm__ volatile("msr fpcr, %0" : : "r"(*saved) : "memory");
}

static inline void kops_stream_fence(void) {
}

#else

#include <fenv.h>

#define KOPS_EACH_BUILT_ISA(X, name) X(name, portable, KOPS_ISA_PORTABLE)

typedef fenv_t kops_fp_state;

static inline void kops_fp_enter(kops_fp_state *saved) {
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}

static inline void kops_fp_leave(const kops_fp_state *saved) {
    fesetenv(saved);
}

static inline void kops_stream_fence(void) {
}

#endif

/* A kernel file defines `const struct name VEC_TARGET(name)` once for each code path. This declares
 * them all, and `name_for(isa)` to pick one. */
#define KOPS_DISPATCH(name)                                       \
    KOPS_EACH_BUILT_ISA(KOPS_DISPATCH_DECLARE, name)              \
    static inline const struct name *name##_for(kops_isa isa) {   \
        static const struct name *const table[KOPS_ISA_COUNT] = { \
            KOPS_EACH_BUILT_ISA(KOPS_DISPATCH_ENTRY, name)};      \
        return table[isa];                                        \
    }
#define KOPS_DISPATCH_DECLARE(name, suffix, isa) extern const struct name name##_##suffix;
#define KOPS_DISPATCH_ENTRY(name, suffix, isa) [isa] = &name##_##suffix,

#endif
