/* Finds the instruction sets that both the processor and the operating system support, and the
 * processor's quirks. */
#include "runtime/machine.h"

bool kops_loads_chase_stores;

#ifdef __x86_64__

#include <cpuid.h>

typedef struct registers {
    unsigned a, b, c, d;
} registers;

/* Bits of XCR0: the registers that the operating system saves. */
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };
/* Bits of leaf 7, subleaf 1, which older compilers do not name. */
enum { HAS_AVX_VNNI = 1 << 4, HAS_AVX512_BF16 = 1 << 5 };

static registers cpuid(unsigned leaf, unsigned subleaf) {
    registers r = {0};
    __get_cpuid_count(leaf, subleaf, &r.a, &r.b, &r.c, &r.d);
    return r;
}

static bool all(unsigned value, unsigned bits) {
    return (value & bits) == bits;
}

void kops_probe_features(kops_machine *machine) {
    const registers basic = cpuid(1, 0), wide = cpuid(7, 0);
    const registers more = wide.a >= 1 ? cpuid(7, 1) : (registers){0};
    unsigned saved = 0;
    if (basic.c & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");

    kops_loads_chase_stores = cpuid(0, 0).b == signature_INTEL_ebx;
    machine->isas = 1u << KOPS_ISA_PORTABLE;
    if (!all(saved, SAVES_YMM) || !all(basic.c, bit_AVX | bit_FMA | bit_F16C) ||
        !all(wide.b, bit_AVX2 | bit_BMI2))
        return;
    machine->isas |= 1u << KOPS_ISA_AVX2;
    if (more.a & HAS_AVX_VNNI) machine->features |= KOPS_FEATURE_AVX_VNNI;

    if (!all(saved, SAVES_ZMM) ||
        !all(wide.b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | (unsigned)bit_AVX512VL))
        return;
    machine->isas |= 1u << KOPS_ISA_AVX512;
    if (wide.c & bit_AVX512VNNI) machine->features |= KOPS_FEATURE_AVX512_VNNI;
    if (more.a & HAS_AVX512_BF16) machine->features |= KOPS_FEATURE_AVX512_BF16;
}

#elif defined(__AARCH64EL__)

#include <sys/auxv.h>

/* Bits of AT_HWCAP2, which older C libraries do not name. */
enum { HAS_I8MM = 1 << 13, HAS_BF16 = 1 << 14 };

void kops_probe_features(kops_machine *machine) {
    const unsigned long basic = getauxval(AT_HWCAP), more = getauxval(AT_HWCAP2);
    machine->isas = 1u << KOPS_ISA_PORTABLE | 1u << KOPS_ISA_NEON;
    if (basic & HWCAP_ASIMDDP) machine->features |= KOPS_FEATURE_DOTPROD;
    if (more & HAS_I8MM) machine->features |= KOPS_FEATURE_I8MM;
    if (more & HAS_BF16) machine->features |= KOPS_FEATURE_BF16;
}

#else

void kops_probe_features(kops_machine *machine) {
    machine->isas = 1u << KOPS_ISA_PORTABLE;
}

#endif
