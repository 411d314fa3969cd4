/* What the processor and the operating system offer this process. */
#ifndef KOPS_RUNTIME_MACHINE_H
#define KOPS_RUNTIME_MACHINE_H

#include "runtime/arch.h"

/* Extensions that only GEMM microkernels use. */
typedef enum kops_feature {
    KOPS_FEATURE_AVX_VNNI = 1 << 0,
    KOPS_FEATURE_AVX512_VNNI = 1 << 1,
    KOPS_FEATURE_AVX512_BF16 = 1 << 2,
    KOPS_FEATURE_DOTPROD = 1 << 3, /* this and the rest are Arm's */
    KOPS_FEATURE_I8MM = 1 << 4,
    KOPS_FEATURE_BF16 = 1 << 5
} kops_feature;

typedef struct kops_machine {
    char model[64];
    unsigned isas;     /* a bit for each kops_isa that can run */
    unsigned features; /* of kops_feature */
    int cores;         /* physical cores inside the process's binding */
    int quota;         /* the cgroup's limit in whole processors, or 0 */
    int numa_nodes;
    int64_t l1, l2; /* bytes of data cache for one core */
    int64_t llc;    /* bytes in all the last-level caches that those cores reach */
} kops_machine;

/* Whether the processor needs vec_chases. The probe sets it, and kernels have no machine to ask. */
extern bool kops_loads_chase_stores;

/* Probes at first use. */
const kops_machine *kops_machine_get(void);

/* The last-level cache that a call can count on. A process that has few of a server's cores, as an
 * MPI rank or a virtual machine does, shares it with those on the others. */
static inline int64_t kops_own_cache(const kops_machine *machine) {
    enum { MOST_FOR_A_CORE = 16 << 20 };
    return kops_min(machine->llc, (int64_t)machine->cores * MOST_FOR_A_CORE);
}

/* The parts of the probe. Each fills its own fields. */
void kops_probe_features(kops_machine *machine);
void kops_probe_topology(kops_machine *machine);
/* membership is a file like /proc/self/cgroup, and root a folder like /sys/fs/cgroup. */
int kops_probe_quota(const char *membership, const char *root);

#endif
