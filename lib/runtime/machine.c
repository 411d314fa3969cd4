/* Runs the probe once. */
#include "runtime/machine.h"

#include <pthread.h>

static kops_machine machine;

static void probe(void) {
    kops_fp_state saved; /* hwloc does arithmetic, which must not fire the caller's traps */
    kops_fp_enter(&saved);
    kops_probe_features(&machine);
    kops_probe_topology(&machine);
    machine.quota = kops_probe_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    kops_fp_leave(&saved);
}

const kops_machine *kops_machine_get(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe);
    return &machine;
}
