/* Reductions over an array that is spread over the ranks of an MPI communicator. Only this header
 * uses MPI, so one build of the library serves any MPI, or none.
 *
 *   Parts       Each rank passes its own part, which may have no elements. Parts may differ along
 *               the reduced axes, and in strides and device.
 *   Results     Every rank gets them all, with the same bits for any number of ranks, any split and
 *               any math mode. Outputs have the shapes of kops_reduce's, any dtype and any device.
 *               One that may be NULL must be so on all ranks or on none.
 *   Count       The number of results, and so of an output's elements. As in any MPI collective,
 *               all ranks must make the same call with the same count and communicator.
 *   Errors      If any other argument is bad on some rank, or memory runs out there, every rank
 *               returns a failure with a message, and no output changes. A failure to store the
 *               merged results stays on its rank. An error that MPI returns gives KOPS_ERR_DEVICE.
 *   Messages    A call is one MPI_Allreduce. Before a message of more than 1 MB, a short one makes
 *               sure that every rank has the memory for it.
 */
#ifndef KOPS_MPI_H
#define KOPS_MPI_H

#include "kops.h"

#include <mpi.h>

/* ---- The team behind the calls --------------------------------------------------------------- */

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
static inline void kops_mpi_least_pairs(void *from, void *into, int *count, MPI_Datatype *type) {
    const int64_t *a = (const int64_t *)from;
    int64_t *b = (int64_t *)into;
    (void)type;
    for (int i = 0; i < *count; i++, a += 2, b += 2)
        if (a[0] < b[0] || (a[0] == b[0] && a[1] < b[1])) b[0] = a[0], b[1] = a[1];
}

static inline int kops_mpi_merge(void *link, kops_merge how, int64_t *words, int count) {
    MPI_Comm comm = *(MPI_Comm *)link;
    /* Unsigned words may wrap. */
    if (how == KOPS_MERGE_ADD)
        return MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_UINT64_T, MPI_SUM, comm);

    MPI_Datatype pair = MPI_DATATYPE_NULL;
    MPI_Op least = MPI_OP_NULL;
    int error = MPI_Type_contiguous(2, MPI_INT64_T, &pair);
    if (!error) error = MPI_Type_commit(&pair);
    if (!error) error = MPI_Op_create(kops_mpi_least_pairs, 1, &least);
    if (!error) error = MPI_Allreduce(MPI_IN_PLACE, words, count / 2, pair, least, comm);
    if (least != MPI_OP_NULL) MPI_Op_free(&least);
    if (pair != MPI_DATATYPE_NULL) MPI_Type_free(&pair);
    return error;
}

/* The library refuses a rank of -1, where MPI would abort. */
static inline kops_team kops_mpi_team(MPI_Comm *comm, const char *caller) {
    kops_team team = {-1, kops_mpi_merge, comm, caller};
    int started = 0, ended = 0, between_groups = 1;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started && !ended && *comm != MPI_COMM_NULL) MPI_Comm_test_inter(*comm, &between_groups);
    if (!between_groups) MPI_Comm_rank(*comm, &team.rank);
    return team;
}

/* ---- The calls ------------------------------------------------------------------------------- */

/* The exact sum, rounded once to out's dtype. An integer out saturates. */
static inline kops_status kops_mpi_sum(kops_context *ctx, const kops_tensor *out,
                                       const kops_tensor *x, kops_axes axes, int64_t count,
                                       MPI_Comm comm) {
    const kops_team team = kops_mpi_team(&comm, __func__);
    return kops_global_sum(ctx, out, x, axes, count, &team);
}

/* The same of a * b, with no product rounded. */
static inline kops_status kops_mpi_dot(kops_context *ctx, const kops_tensor *out,
                                       const kops_tensor *a, const kops_tensor *b, kops_axes axes,
                                       int64_t count, MPI_Comm comm) {
    const kops_team team = kops_mpi_team(&comm, __func__);
    return kops_global_dot(ctx, out, a, b, axes, count, &team);
}

/* As kops_moments, from exact sums of x and of its squares. Either output may be NULL. */
static inline kops_status kops_mpi_moments(kops_context *ctx, const kops_tensor *mean,
                                           const kops_tensor *variance, const kops_tensor *x,
                                           kops_axes axes, double ddof, int64_t count,
                                           MPI_Comm comm) {
    const kops_team team = kops_mpi_team(&comm, __func__);
    return kops_global_moments(ctx, mean, variance, x, axes, ddof, count, &team);
}

/* KOPS_MIN, KOPS_ARGMIN, KOPS_MAX and KOPS_ARGMAX of an array of shape `whole`, of which x is the
 * block that starts at index `origin`. Both have a value for each of x's axes, and only those of
 * reduced axes are read. The parts that have elements must all be floating, or all not. */
static inline kops_status kops_mpi_extrema(kops_context *ctx, const kops_extrema *out,
                                           const kops_tensor *x, kops_axes axes,
                                           const int64_t *origin, const int64_t *whole,
                                           int64_t count, MPI_Comm comm) {
    const kops_team team = kops_mpi_team(&comm, __func__);
    return kops_global_extrema(ctx, out, x, axes, origin, whole, count, &team);
}

#endif
