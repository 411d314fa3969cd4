/* The layout of every public struct, on the 64-bit targets that kops has. */
#include "tests/compatibility/pins.h"

SIZE(kops_tensor, 216);
FIELD(kops_tensor, data, 0, void *);
FIELD(kops_tensor, dtype, 8, kops_dtype);
FIELD(kops_tensor, device, 12, int32_t);
FIELD(kops_tensor, ndim, 16, int32_t);
FIELD(kops_tensor, shape, 24, int64_t[12]);
FIELD(kops_tensor, stride, 120, int64_t[12]);

SIZE(kops_exact, 1280);
FIELD(kops_exact, words, 0, int64_t[160]);

SIZE(kops_team, 32);
FIELD(kops_team, rank, 0, int);
FIELD(kops_team, merge, 8, int (*)(void *, kops_merge, int64_t *, int));
FIELD(kops_team, link, 16, void *);
FIELD(kops_team, caller, 24, const char *);

SIZE(kops_extrema, 32);
FIELD(kops_extrema, min, 0, const kops_tensor *);
FIELD(kops_extrema, argmin, 8, const kops_tensor *);
FIELD(kops_extrema, max, 16, const kops_tensor *);
FIELD(kops_extrema, argmax, 24, const kops_tensor *);

SIZE(kops_batch, 16);
FIELD(kops_batch, samples, 0, const kops_tensor *);
FIELD(kops_batch, count, 8, int64_t);

SIZE(kops_normalize_options, 120);
FIELD(kops_normalize_options, mean, 0, kops_batch);
FIELD(kops_normalize_options, stddev, 16, kops_batch);
FIELD(kops_normalize_options, multiplier, 32, kops_batch);
FIELD(kops_normalize_options, epsilon, 48, double);
FIELD(kops_normalize_options, ddof, 56, double);
FIELD(kops_normalize_options, pool, 64, int64_t);
FIELD(kops_normalize_options, reserved, 72, int64_t[6]);

SIZE(kops_gemm_options, 88);
FIELD(kops_gemm_options, a_zero, 0, const kops_tensor *);
FIELD(kops_gemm_options, a_scale, 8, const kops_tensor *);
FIELD(kops_gemm_options, b_scale, 16, const kops_tensor *);
FIELD(kops_gemm_options, bias, 24, const kops_tensor *);
FIELD(kops_gemm_options, activation, 32, kops_op);
FIELD(kops_gemm_options, reserved, 40, int64_t[6]);

OPAQUE(kops_context);
OPAQUE(kops_expr);
OPAQUE(kops_packed);
TYPE(kops_axes, uint64_t);
