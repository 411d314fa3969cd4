/* Reductions over the parts of an array that a team of processes hold, with the same bits however
 * it is split. <kops_mpi.h> documents the calls and supplies the team for MPI; this header is for
 * other transports. */
#ifndef KOPS_GLOBAL_H
#define KOPS_GLOBAL_H

#include "context.h"
#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kops_merge {
    KOPS_MERGE_ADD,       /* each word becomes the sum over the team, wrapping */
    KOPS_MERGE_LEAST_PAIR /* each two words become the least such pair, by the first, then second */
} kops_merge;

typedef struct kops_team {
    int rank; /* from 0 */
    /* A collective that leaves the same words on every rank. Gives 0, or an error's number. */
    int (*merge)(void *link, kops_merge how, int64_t *words, int count);
    void *link;
    const char *caller; /* to name in messages; may be NULL */
} kops_team;

kops_status kops_global_sum(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                            kops_axes axes, int64_t count, const kops_team *team);
kops_status kops_global_dot(kops_context *ctx, const kops_tensor *out, const kops_tensor *a,
                            const kops_tensor *b, kops_axes axes, int64_t count,
                            const kops_team *team);
kops_status kops_global_moments(kops_context *ctx, const kops_tensor *mean,
                                const kops_tensor *variance, const kops_tensor *x, kops_axes axes,
                                double ddof, int64_t count, const kops_team *team);

/* Where the results go. Any may be NULL. */
typedef struct kops_extrema {
    const kops_tensor *min, *argmin, *max, *argmax;
} kops_extrema;

kops_status kops_global_extrema(kops_context *ctx, const kops_extrema *out, const kops_tensor *x,
                                kops_axes axes, const int64_t *origin, const int64_t *whole,
                                int64_t count, const kops_team *team);

#ifdef __cplusplus
}
#endif
#endif
