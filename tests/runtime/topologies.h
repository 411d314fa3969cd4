/* Machines that hwloc makes up, from descriptions for HWLOC_SYNTHETIC. */
#ifndef TESTS_RUNTIME_TOPOLOGIES_H
#define TESTS_RUNTIME_TOPOLOGIES_H

#include "runtime/context.h"

/* Two sockets of 64 cores with two threads each, and a last-level cache for every 8 cores. */
#define LARGE_SERVER                                                                    \
    "package:2 [numa] l3:8(size=33554432) l2:8(size=1048576) l1d:1(size=32768) core:1 " \
    "pu:2"

/* What the probe makes of one. It has this processor's instructions, and lasts as arrays do. */
const kops_machine *synthetic_machine(const char *description);

/* Gives the context that machine, and a thread for each of its cores. */
void move_to(kops_context *ctx, const kops_machine *machine);

#endif
