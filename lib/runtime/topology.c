/* Asks hwloc for the cores and caches that this process may use. */
#include "runtime/machine.h"

#include <hwloc.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* Where a cache is not reported, these are small enough for any server core. */
enum { ASSUMED_L1 = 32 << 10, ASSUMED_L2 = 256 << 10, ASSUMED_LLC_PER_CORE = 2 << 20 };

/* A virtual machine may report a cache that no core has. Plans would cut it into nothing. */
enum { LEAST_L1 = 8 << 10, LEAST_L2 = 32 << 10 };

static bool add_openmp_places(hwloc_cpuset_t cpus) {
    bool added = true;
    for (int place = 0; added && place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        int *ids = calloc((size_t)count, sizeof *ids);
        if (!ids) return false;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++) added &= hwloc_bitmap_set(cpus, (unsigned)ids[i]) == 0;
        free(ids);
    }
    return added;
}

/* hwloc's allowed set ignores taskset and mpirun, so read the binding. Where OpenMP binds threads,
 * that may show just one of them, and its places are what the team will get. They say nothing
 * of a machine that hwloc makes up or reads from a file. */
static bool find_usable(hwloc_topology_t topology, hwloc_cpuset_t cpus) {
    const bool placed = hwloc_topology_is_thissystem(topology) &&
                        omp_get_proc_bind() != omp_proc_bind_false && omp_get_num_places() > 0;
    return (placed ? add_openmp_places(cpus)
                   : hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_PROCESS) == 0) &&
           hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_allowed_cpuset(topology)) == 0;
}

typedef struct census {
    int count;
    int64_t cache_bytes;
} census;

static census take_census(hwloc_topology_t topology, hwloc_cpuset_t cpus, hwloc_obj_type_t type) {
    census found = {0};
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_type(topology, type, object));) {
        if (!hwloc_bitmap_intersects(object->cpuset, cpus)) continue;
        found.count++;
        if (hwloc_obj_type_is_dcache(type)) found.cache_bytes += (int64_t)object->attr->cache.size;
    }
    return found;
}

static void read_topology(hwloc_topology_t topology, hwloc_cpuset_t cpus, kops_machine *machine) {
    machine->cores = take_census(topology, cpus, HWLOC_OBJ_CORE).count;
    if (!machine->cores) machine->cores = take_census(topology, cpus, HWLOC_OBJ_PU).count;
    machine->numa_nodes = take_census(topology, cpus, HWLOC_OBJ_NUMANODE).count;

    const int64_t cores = kops_max(machine->cores, 1);
    const int64_t l2 = take_census(topology, cpus, HWLOC_OBJ_L2CACHE).cache_bytes;
    machine->l1 = take_census(topology, cpus, HWLOC_OBJ_L1CACHE).cache_bytes / cores;
    machine->l2 = l2 / cores;
    machine->llc = kops_max(l2, take_census(topology, cpus, HWLOC_OBJ_L3CACHE).cache_bytes);

    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    if (model) snprintf(machine->model, sizeof machine->model, "%s", model);
}

void kops_probe_topology(kops_machine *machine) {
    hwloc_topology_t topology;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (cpus && hwloc_topology_init(&topology) == 0) {
        if (hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) == 0 &&
            hwloc_topology_load(topology) == 0 && find_usable(topology, cpus))
            read_topology(topology, cpus, machine);
        hwloc_topology_destroy(topology);
    }
    hwloc_bitmap_free(cpus);

    /* OpenMP knows the binding too, but counts hardware threads. */
    if (!machine->cores) machine->cores = omp_get_num_procs();
    if (!machine->numa_nodes) machine->numa_nodes = 1;
    if (machine->l1 < LEAST_L1) machine->l1 = ASSUMED_L1;
    if (machine->l2 < LEAST_L2) machine->l2 = ASSUMED_L2;
    if (machine->llc < machine->l2) machine->llc = (int64_t)ASSUMED_LLC_PER_CORE * machine->cores;
}
