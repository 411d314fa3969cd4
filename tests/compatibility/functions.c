/* The signature of every public function. */
#include "tests/compatibility/pins.h"

#define CTX kops_context *
#define T const kops_tensor *

FUNCTION(kops_last_error, const char *, void);
FUNCTION(kops_version, const char *, void);

FUNCTION(kops_dtype_size, size_t, kops_dtype);
FUNCTION(kops_scalar, kops_tensor, const void *, kops_dtype);
FUNCTION(kops_vector, kops_tensor, const void *, kops_dtype, int64_t);
FUNCTION(kops_matrix, kops_tensor, const void *, kops_dtype, int64_t, int64_t);
FUNCTION(kops_row_major, kops_tensor, const void *, kops_dtype, int, const int64_t *);
FUNCTION(kops_column_major, kops_tensor, const void *, kops_dtype, int, const int64_t *);
FUNCTION(kops_strided, kops_tensor, const void *, kops_dtype, int, const int64_t *,
         const int64_t *);
FUNCTION(kops_on, kops_tensor, kops_tensor, int);
FUNCTION(kops_transpose, kops_tensor, kops_tensor, int, int);
FUNCTION(kops_permute, kops_tensor, kops_tensor, const int *);
FUNCTION(kops_slice, kops_tensor, kops_tensor, int, int64_t, int64_t, int64_t);
FUNCTION(kops_select, kops_tensor, kops_tensor, int, int64_t);
FUNCTION(kops_unsqueeze, kops_tensor, kops_tensor, int);
FUNCTION(kops_broadcast, kops_tensor, kops_tensor, int, const int64_t *);
FUNCTION(kops_reshape, kops_tensor, kops_tensor, int, const int64_t *);

FUNCTION(kops_context_create, kops_status, kops_context **);
FUNCTION(kops_context_destroy, void, CTX);
FUNCTION(kops_set_threads, kops_status, CTX, int);
FUNCTION(kops_set_isa, kops_status, CTX, const char *);
FUNCTION(kops_set_math, kops_status, CTX, kops_math);
FUNCTION(kops_set_stream, kops_status, CTX, void *);
FUNCTION(kops_get_threads, int, const kops_context *);
FUNCTION(kops_get_isa, const char *, const kops_context *);
FUNCTION(kops_get_math, kops_math, const kops_context *);
FUNCTION(kops_synchronize, kops_status, CTX);
FUNCTION(kops_alloc, kops_status, CTX, kops_tensor *, kops_dtype, int, const int64_t *, int);
FUNCTION(kops_free, void, kops_tensor *);
FUNCTION(kops_isa_name, const char *, int);
FUNCTION(kops_cuda_device_count, int, void);
FUNCTION(kops_describe, size_t, char *, size_t);

FUNCTION(kops_copy, kops_status, CTX, T, T);
FUNCTION(kops_take, kops_status, CTX, T, T, T, int);
FUNCTION(kops_add, kops_status, CTX, T, T, T, double);
FUNCTION(kops_mul, kops_status, CTX, T, T, T);
FUNCTION(kops_unary, kops_status, CTX, kops_op, T, T);
FUNCTION(kops_binary, kops_status, CTX, kops_op, T, T, T);
FUNCTION(kops_ternary, kops_status, CTX, kops_op, T, T, T, T);
FUNCTION(kops_expr_create, kops_status, kops_expr **, const char *, const char *);
FUNCTION(kops_expr_destroy, void, kops_expr *);
FUNCTION(kops_expr_eval, kops_status, CTX, const kops_expr *, T, T, int);

FUNCTION(kops_reduce, kops_status, CTX, kops_reduction, T, T, kops_axes);
FUNCTION(kops_dot, kops_status, CTX, T, T, T, kops_axes);
FUNCTION(kops_expr_reduce, kops_status, CTX, kops_reduction, const kops_expr *, T, T, int,
         kops_axes);
FUNCTION(kops_minmax, kops_status, CTX, T, T, T, kops_axes);
FUNCTION(kops_moments, kops_status, CTX, T, T, T, kops_axes, double);
FUNCTION(kops_nan_moments, kops_status, CTX, T, T, T, kops_axes, double);
FUNCTION(kops_scan, kops_status, CTX, kops_reduction, T, T, int);

FUNCTION(kops_exact_add, kops_status, CTX, kops_exact *, int64_t, T, kops_axes);
FUNCTION(kops_exact_add_dot, kops_status, CTX, kops_exact *, int64_t, T, T, kops_axes);
FUNCTION(kops_exact_merge, void, kops_exact *, const kops_exact *);
FUNCTION(kops_exact_value, double, const kops_exact *);

FUNCTION(kops_global_sum, kops_status, CTX, T, T, kops_axes, int64_t, const kops_team *);
FUNCTION(kops_global_dot, kops_status, CTX, T, T, T, kops_axes, int64_t, const kops_team *);
FUNCTION(kops_global_moments, kops_status, CTX, T, T, T, kops_axes, double, int64_t,
         const kops_team *);
FUNCTION(kops_global_extrema, kops_status, CTX, const kops_extrema *, T, kops_axes, const int64_t *,
         const int64_t *, int64_t, const kops_team *);

FUNCTION(kops_normalize, kops_status, CTX, kops_batch, kops_batch, kops_axes, double, double,
         const kops_normalize_options *);
FUNCTION(kops_normalize_and_save, kops_status, CTX, kops_batch, kops_batch, kops_batch, kops_batch,
         kops_axes, double, double, const kops_normalize_options *);
FUNCTION(kops_layer_norm, kops_status, CTX, T, T, kops_axes, T, T, double);
FUNCTION(kops_rms_norm, kops_status, CTX, T, T, kops_axes, T, double);
FUNCTION(kops_add_layer_norm, kops_status, CTX, T, T, T, T, kops_axes, T, T, double);
FUNCTION(kops_add_rms_norm, kops_status, CTX, T, T, T, T, kops_axes, T, double);
FUNCTION(kops_group_norm, kops_status, CTX, T, T, int64_t, T, T, double);
FUNCTION(kops_softmax, kops_status, CTX, T, T, kops_axes);
FUNCTION(kops_log_softmax, kops_status, CTX, T, T, kops_axes);
FUNCTION(kops_masked_softmax, kops_status, CTX, T, T, kops_axes, double, T);

FUNCTION(kops_gemm, kops_status, CTX, T, T, T, double, double, const kops_gemm_options *);
FUNCTION(kops_matmul, kops_status, CTX, T, T, T);
FUNCTION(kops_pack, kops_status, CTX, kops_packed **, T, kops_dtype);
FUNCTION(kops_packed_destroy, void, kops_packed *);
FUNCTION(kops_gemm_packed, kops_status, CTX, T, T, const kops_packed *, double, double,
         const kops_gemm_options *);
FUNCTION(kops_sgemm, kops_status, int, int, int, int, int, int, float, const float *, int,
         const float *, int, float, float *, int);
FUNCTION(kops_dgemm, kops_status, int, int, int, int, int, int, double, const double *, int,
         const double *, int, double, double *, int);

FUNCTION(kops_from_dltensor, kops_tensor, const void *);
FUNCTION(kops_to_dltensor, kops_status, void *, T);

#ifdef KOPS_DLPACK_H
INLINE(kops_from_dlpack, kops_tensor, const DLTensor *);
INLINE(kops_to_dlpack, kops_status, DLTensor *, T);
#endif

#ifdef KOPS_MPI_H
INLINE(kops_mpi_least_pairs, void, void *, void *, int *, MPI_Datatype *);
INLINE(kops_mpi_merge, int, void *, kops_merge, int64_t *, int);
INLINE(kops_mpi_team, kops_team, MPI_Comm *, const char *);
INLINE(kops_mpi_sum, kops_status, CTX, T, T, kops_axes, int64_t, MPI_Comm);
INLINE(kops_mpi_dot, kops_status, CTX, T, T, T, kops_axes, int64_t, MPI_Comm);
INLINE(kops_mpi_moments, kops_status, CTX, T, T, T, kops_axes, double, int64_t, MPI_Comm);
INLINE(kops_mpi_extrema, kops_status, CTX, const kops_extrema *, T, kops_axes, const int64_t *,
       const int64_t *, int64_t, MPI_Comm);
#endif
