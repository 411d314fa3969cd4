! kops for Fortran 2018. The rules of <kops.h> hold, with these changes:
!
!   Order     Outputs, inputs, options, ctx, stat. Without ctx a call uses the default context.
!   Errors    Without stat, a refused call stops the program with its message, as ALLOCATE does.
!   Counting  Dimensions and indices count from 1, and elements are in array element order.
!   Shapes    Broadcasting aligns first dimensions, and batch dimensions come last.
!
! All of that follows from one rule: dimension d is the C tensor's axis -d.
!
! For another compiler, build this file, and kops/*.c with that compiler's ISO_Fortran_binding.h.
module kops
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: kops_tensor, kops_context, kops_expr, kops_packed, kops_exact, kops_team
    public :: kops_version_at_least
    public :: kops_last_error, kops_version, kops_describe, kops_isa_name, kops_cuda_device_count
    public :: kops_context_create, kops_context_destroy, kops_synchronize, kops_set_stream
    public :: kops_set_threads, kops_set_isa, kops_set_math
    public :: kops_get_threads, kops_get_isa, kops_get_math
    public :: kops_alloc, kops_free, kops_cuda, kops_dtype_size
    public :: kops_view, kops_real, kops_int, kops_scalar, kops_vector, kops_matrix
    public :: kops_column_major, kops_row_major, kops_strided, kops_on
    public :: kops_transpose, kops_permute, kops_slice, kops_select, kops_unsqueeze
    public :: kops_broadcast, kops_reshape
    public :: kops_data, kops_dtype, kops_device, kops_shape, kops_strides
    public :: kops_copy, kops_take, kops_add, kops_mul, kops_unary, kops_binary, kops_ternary
    public :: kops_expr_create, kops_expr_destroy, kops_expr_eval, kops_expr_reduce
    public :: kops_reduce, kops_dot, kops_minmax, kops_moments, kops_nan_moments, kops_scan
    public :: kops_exact_add, kops_exact_add_dot, kops_exact_merge, kops_exact_value
    public :: kops_global_sum, kops_global_dot, kops_global_moments, kops_global_extrema
    public :: kops_normalize, kops_normalize_and_save, kops_layer_norm, kops_rms_norm
    public :: kops_add_layer_norm, kops_add_rms_norm, kops_group_norm
    public :: kops_softmax, kops_log_softmax, kops_masked_softmax
    public :: kops_matmul, kops_gemm, kops_pack, kops_packed_destroy, kops_gemm_packed
    public :: kops_sgemm, kops_dgemm

    include 'kops/constants.inc'
    include 'kops/types.inc'
    include 'kops/c_basics.inc'
    include 'kops/c_operations.inc'
    include 'kops/c_bridge.inc'

contains

    include 'kops/errors.inc'
    include 'kops/arguments.inc'
    include 'kops/context.inc'
    include 'kops/tensor.inc'
    include 'kops/elementwise.inc'
    include 'kops/reduce.inc'
    include 'kops/exact.inc'
    include 'kops/global.inc'
    include 'kops/normalize.inc'
    include 'kops/gemm.inc'

end module
