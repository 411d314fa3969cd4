/* Probes made-up machines. */
#include "tests/runtime/topologies.h"

#include "tests/support/support.h"

const kops_machine *synthetic_machine(const char *description) {
    const kops_machine *own = kops_machine_get();
    kops_machine *machine = temporary(1, sizeof *machine);
    machine->isas = own->isas, machine->features = own->features;
    g_setenv("HWLOC_SYNTHETIC", description, true);
    kops_probe_topology(machine);
    g_unsetenv("HWLOC_SYNTHETIC");
    return machine;
}

void move_to(kops_context *ctx, const kops_machine *machine) {
    ctx->machine = machine;
    SUCCEEDS(kops_set_threads(ctx, machine->cores));
}
