/* Machines unlike this one get sane numbers from the probe, and the same results from the plans. */
#include "tests/runtime/errands.h"
#include "tests/runtime/topologies.h"

typedef struct expectation {
    const char *description;
    int cores, numa_nodes, l1, l2, llc; /* caches in KiB */
} expectation;

static const expectation machines[] = {
    {LARGE_SERVER, 128, 2, 32, 1024, 512 << 10},
    {"package:2 core:64 pu:2", 128, 1, 32, 256, 256 << 10},
    {"pu:1", 1, 1, 32, 256, 2 << 10},
    /* Caches without cores, no third level, an L2 for four cores, and sizes that cannot be true. */
    {"l2:6(size=524288) l1d:1(size=49152) pu:1", 6, 1, 48, 512, 3 << 10},
    {"l2:2(size=2097152) l1d:4(size=65536) core:1 pu:1", 8, 1, 64, 512, 4 << 10},
    {"l3:1(size=64) l2:3(size=32) l1d:1(size=16) core:1 pu:1", 3, 1, 32, 256, 6 << 10},
};

TEST("/runtime/topology/cores-and-caches-are-read-or-else-assumed") {
    EACH(expectation, e, machines) {
        const kops_machine *m = synthetic_machine(e->description);
        const expectation got = {e->description,     m->cores,           m->numa_nodes,
                                 (int)(m->l1 >> 10), (int)(m->l2 >> 10), (int)(m->llc >> 10)};
        if (got.cores != e->cores || got.numa_nodes != e->numa_nodes || got.l1 != e->l1 ||
            got.l2 != e->l2 || got.llc != e->llc)
            fail("%s gives %d cores, %d nodes, and caches of %d, %d and %d KiB", e->description,
                 got.cores, got.numa_nodes, got.l1, got.l2, got.llc);
    }
}

/* Caches set the order of a product's sums, so these get whole numbers, which any order adds alike.
 */
static void make_whole(const errand *e) {
    EACH(kops_tensor, x, e->in) if (x->dtype) randomize(x, SMALL);
    randomize(e->out, SMALL);
}

TEST("/runtime/topology/plans-for-other-machines-give-the-same-results") {
    EACH(errand_kind, kind, errand_kinds) {
        const bool product = g_str_has_prefix(kind->name, "gemm");
        for (int i = 0; i < rounds(product ? 10 : 1); i++, release_all()) {
            const errand e = draw_errand(kind, small_tier() ? 20000 : 200000);
            if (product) make_whole(&e);
            g_autoptr(GBytes) wanted = results_of(&e, 1);
            EACH(expectation, m, machines) {
                kops_context *ctx = context_for(&e, 1);
                move_to(ctx, synthetic_machine(m->description));
                SUCCEEDS(kind->call(ctx, &e));
                if (!leaves_results(&e, wanted))
                    fail("the results differ on %s\n%s", m->description, describe_errand(&e));
                kops_context_destroy(ctx);
            }
        }
    }
}
