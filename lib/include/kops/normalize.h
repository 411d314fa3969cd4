/* Normalization. All of it is floating work (F). */
#ifndef KOPS_NORMALIZE_H
#define KOPS_NORMALIZE_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Outputs have their inputs' shapes. Before scale and shift, a result is within 16 epsilon of the
 * largest finite one that shares its statistics, also when the mean dwarfs the spread or the
 * squares would overflow. Where the mean is computed, a constant gives exactly 0, for any epsilon
 * argument. A negative epsilon argument is refused. Results share the statistics of a computed mean
 * even if their given stddevs differ. */

/* Samples of one rank, dtype and device, each with its own extents and strides. */
typedef struct kops_batch {
    const kops_tensor *samples;
    int64_t count;
} kops_batch;

/* All zero is the default. Mean, stddev and multiplier each hold no tensor, one for the whole
 * batch, or one a sample, and broadcast against the sample. */
typedef struct kops_normalize_options {
    kops_batch mean;       /* none: computed over the axes */
    kops_batch stddev;     /* none: computed over the axes, about the mean in use */
    kops_batch multiplier; /* stands for 1 / sqrt(stddev^2 + epsilon); not together with stddev */
    double epsilon;
    double ddof;         /* for a computed stddev: 1 for Bessel's correction */
    int64_t pool;        /* non-zero: statistics over all samples; kept extents must agree */
    int64_t reserved[6]; /* zero */
} kops_normalize_options;

/* out = (in - mean) / sqrt(stddev^2 + epsilon) * scale + shift. Where that root is 0, or n - ddof
 * is not positive, out = shift. Options may be NULL. */
kops_status kops_normalize(kops_context *ctx, kops_batch out, kops_batch in, kops_axes axes,
                           double scale, double shift, const kops_normalize_options *options);

#ifdef __cplusplus
}
#endif
#endif
