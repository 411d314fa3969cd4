/* Normalization. All of it is floating work (F). */
#ifndef KOPS_NORMALIZE_H
#define KOPS_NORMALIZE_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Outputs have their inputs' shapes. Before weight, bias, scale and shift, a result is within 16
 * epsilon of the largest finite one that shares its statistics (or of 1, if that is more, for
 * log-softmax), also when the mean dwarfs the spread or the squares would overflow. Where the mean
 * is computed and subtracted, a constant gives exactly 0, for any epsilon argument. A negative
 * epsilon argument is refused. Where a given stddev or multiplier varies among results that share a
 * computed mean, the bound holds for in - mean, before that is applied. */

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
 * is not positive, out = shift. Options may be NULL. With a given stddev, an epsilon whose root is
 * outside the normal range of f32 makes the work f64. */
kops_status kops_normalize(kops_context *ctx, kops_batch out, kops_batch in, kops_axes axes,
                           double scale, double shift, const kops_normalize_options *options);

/* The same, and also stores the computed means and stddevs, which a later call can take as given
 * ones. Each of those batches is empty, or has a tensor for each sample, or with a pool just one.
 * A tensor has its sample's shape, with the axes kept as 1. A stddev counts ddof but not epsilon.
 * As in kops_moments, a mean of nothing is NaN, and so is a stddev where n - ddof is not positive.
 * Asking for a statistic that is given is refused. Where the mean dwarfs the spread, only an f64
 * mean holds enough digits to give the same results again. */
kops_status kops_normalize_and_save(kops_context *ctx, kops_batch out, kops_batch mean,
                                    kops_batch stddev, kops_batch in, kops_axes axes, double scale,
                                    double shift, const kops_normalize_options *options);

/* As PyTorch defines them, except that a root of 0 gives the bias, for any finite weight. Weight
 * and bias may be NULL, and broadcast against x. */
kops_status kops_layer_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                            kops_axes axes, const kops_tensor *weight, const kops_tensor *bias,
                            double epsilon);
kops_status kops_rms_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                          kops_axes axes, const kops_tensor *weight, double epsilon);

/* sum = x + residual, and out = the norm of sum. The norm sees the sum as it is stored, after its
 * rounding to sum's dtype. If sum is NULL, it is rounded to the compute type and not kept. The
 * residual broadcasts against x. Either output may be the same view as x or the residual. Even then
 * the sum passes through scratch of x's size in reproducible mode, and where the terms of
 * a statistic are too many, or too scattered, to stay in a cache. */
kops_status kops_add_layer_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *sum,
                                const kops_tensor *x, const kops_tensor *residual, kops_axes axes,
                                const kops_tensor *weight, const kops_tensor *bias, double epsilon);
kops_status kops_add_rms_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *sum,
                              const kops_tensor *x, const kops_tensor *residual, kops_axes axes,
                              const kops_tensor *weight, double epsilon);

/* x is batch x channels x ..., in any layout; weight and bias have one value a channel. */
kops_status kops_group_norm(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                            int64_t groups, const kops_tensor *weight, const kops_tensor *bias,
                            double epsilon);

/* A row that is all -inf, or holds +inf or NaN, gives NaN. */
kops_status kops_softmax(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                         kops_axes axes);
kops_status kops_log_softmax(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                             kops_axes axes);

/* The softmax of the scores x * scale + mask, each step rounded to the compute type. The mask may
 * be NULL, and broadcasts against x. It is floating, or else bool: then true keeps x * scale, and
 * false gives -inf, whatever x is. A row whose scores are all -inf gives zeros. Scores pass
 * through scratch where the sum of kops_add_layer_norm would. */
kops_status kops_masked_softmax(kops_context *ctx, const kops_tensor *out, const kops_tensor *x,
                                kops_axes axes, double scale, const kops_tensor *mask);

#ifdef __cplusplus
}
#endif
#endif
