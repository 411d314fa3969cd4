! The C calls that compute.

interface
    function c_copy(ctx, out, x) bind(c, name='kops_copy')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x
        integer(c_int) :: c_copy
    end function
    function c_take(ctx, out, x, indices, axis) bind(c, name='kops_take')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x, indices
        integer(c_int), value :: axis
        integer(c_int) :: c_take
    end function
    function c_add(ctx, out, a, b, alpha) bind(c, name='kops_add')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, a, b
        real(c_double), value :: alpha
        integer(c_int) :: c_add
    end function
    function c_mul(ctx, out, a, b) bind(c, name='kops_mul')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, a, b
        integer(c_int) :: c_mul
    end function
    function c_unary(ctx, op, out, x) bind(c, name='kops_unary')
        import
        type(c_ptr), value :: ctx
        integer(c_int), value :: op
        type(c_tensor) :: out, x
        integer(c_int) :: c_unary
    end function
    function c_binary(ctx, op, out, a, b) bind(c, name='kops_binary')
        import
        type(c_ptr), value :: ctx
        integer(c_int), value :: op
        type(c_tensor) :: out, a, b
        integer(c_int) :: c_binary
    end function
    function c_ternary(ctx, op, out, a, b, c) bind(c, name='kops_ternary')
        import
        type(c_ptr), value :: ctx
        integer(c_int), value :: op
        type(c_tensor) :: out, a, b, c
        integer(c_int) :: c_ternary
    end function
    function c_expr_create(out, names, formula) bind(c, name='kops_expr_create')
        import
        type(c_ptr) :: out
        character(kind=c_char) :: names(*), formula(*)
        integer(c_int) :: c_expr_create
    end function
    subroutine c_expr_destroy(expr) bind(c, name='kops_expr_destroy')
        import
        type(c_ptr), value :: expr
    end subroutine
    function c_expr_eval(ctx, expr, out, inputs, count) bind(c, name='kops_expr_eval')
        import
        type(c_ptr), value :: ctx, expr
        type(c_tensor) :: out, inputs(*)
        integer(c_int), value :: count
        integer(c_int) :: c_expr_eval
    end function
    function c_reduce(ctx, op, out, x, axes) bind(c, name='kops_reduce')
        import
        type(c_ptr), value :: ctx
        integer(c_int), value :: op
        type(c_tensor) :: out, x
        integer(c_int64_t), value :: axes
        integer(c_int) :: c_reduce
    end function
    function c_dot(ctx, out, a, b, axes) bind(c, name='kops_dot')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, a, b
        integer(c_int64_t), value :: axes
        integer(c_int) :: c_dot
    end function
    function c_expr_reduce(ctx, op, expr, out, inputs, count, axes) bind(c, name='kops_expr_reduce')
        import
        type(c_ptr), value :: ctx, expr
        integer(c_int), value :: op, count
        type(c_tensor) :: out, inputs(*)
        integer(c_int64_t), value :: axes
        integer(c_int) :: c_expr_reduce
    end function
    function c_minmax(ctx, min, max, x, axes) bind(c, name='kops_minmax')
        import
        type(c_ptr), value :: ctx
        type(c_tensor), optional :: min, max
        type(c_tensor) :: x
        integer(c_int64_t), value :: axes
        integer(c_int) :: c_minmax
    end function
    function c_moments(ctx, mean, variance, x, axes, ddof) bind(c, name='kops_moments')
        import
        type(c_ptr), value :: ctx
        type(c_tensor), optional :: mean, variance
        type(c_tensor) :: x
        integer(c_int64_t), value :: axes
        real(c_double), value :: ddof
        integer(c_int) :: c_moments
    end function
    function c_nan_moments(ctx, mean, variance, x, axes, ddof) bind(c, name='kops_nan_moments')
        import
        type(c_ptr), value :: ctx
        type(c_tensor), optional :: mean, variance
        type(c_tensor) :: x
        integer(c_int64_t), value :: axes
        real(c_double), value :: ddof
        integer(c_int) :: c_nan_moments
    end function
    function c_scan(ctx, op, out, x, axis) bind(c, name='kops_scan')
        import
        type(c_ptr), value :: ctx
        integer(c_int), value :: op, axis
        type(c_tensor) :: out, x
        integer(c_int) :: c_scan
    end function
    function c_exact_add(ctx, totals, count, x, axes) bind(c, name='kops_exact_add')
        import
        type(c_ptr), value :: ctx
        type(kops_exact) :: totals(*)
        integer(c_int64_t), value :: count, axes
        type(c_tensor) :: x
        integer(c_int) :: c_exact_add
    end function
    function c_exact_add_dot(ctx, totals, count, a, b, axes) bind(c, name='kops_exact_add_dot')
        import
        type(c_ptr), value :: ctx
        type(kops_exact) :: totals(*)
        integer(c_int64_t), value :: count, axes
        type(c_tensor) :: a, b
        integer(c_int) :: c_exact_add_dot
    end function
    subroutine c_exact_merge(total, other) bind(c, name='kops_exact_merge')
        import
        type(kops_exact) :: total, other
    end subroutine
    function c_exact_value(total) bind(c, name='kops_exact_value')
        import
        type(kops_exact) :: total
        real(c_double) :: c_exact_value
    end function
    function c_global_sum(ctx, out, x, axes, count, team) bind(c, name='kops_global_sum')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x
        integer(c_int64_t), value :: axes, count
        type(c_team) :: team
        integer(c_int) :: c_global_sum
    end function
    function c_global_dot(ctx, out, a, b, axes, count, team) bind(c, name='kops_global_dot')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, a, b
        integer(c_int64_t), value :: axes, count
        type(c_team) :: team
        integer(c_int) :: c_global_dot
    end function
    function c_global_moments(ctx, mean, variance, x, axes, ddof, count, team) &
            bind(c, name='kops_global_moments')
        import
        type(c_ptr), value :: ctx
        type(c_tensor), optional :: mean, variance
        type(c_tensor) :: x
        integer(c_int64_t), value :: axes, count
        real(c_double), value :: ddof
        type(c_team) :: team
        integer(c_int) :: c_global_moments
    end function
    function c_global_extrema(ctx, out, x, axes, origin, whole, count, team) &
            bind(c, name='kops_global_extrema')
        import
        type(c_ptr), value :: ctx
        type(c_extrema) :: out
        type(c_tensor) :: x
        integer(c_int64_t), value :: axes, count
        integer(c_int64_t) :: origin(*), whole(*)
        type(c_team) :: team
        integer(c_int) :: c_global_extrema
    end function
    function c_normalize(ctx, out, in, axes, scale, shift, options) bind(c, name='kops_normalize')
        import
        type(c_ptr), value :: ctx
        type(c_batch), value :: out, in
        integer(c_int64_t), value :: axes
        real(c_double), value :: scale, shift
        type(c_normalize_options) :: options
        integer(c_int) :: c_normalize
    end function
    function c_normalize_and_save(ctx, out, mean, stddev, in, axes, scale, shift, options) &
            bind(c, name='kops_normalize_and_save')
        import
        type(c_ptr), value :: ctx
        type(c_batch), value :: out, mean, stddev, in
        integer(c_int64_t), value :: axes
        real(c_double), value :: scale, shift
        type(c_normalize_options) :: options
        integer(c_int) :: c_normalize_and_save
    end function
    function c_layer_norm(ctx, out, x, axes, weight, bias, epsilon) bind(c, name='kops_layer_norm')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x
        integer(c_int64_t), value :: axes
        type(c_tensor), optional :: weight, bias
        real(c_double), value :: epsilon
        integer(c_int) :: c_layer_norm
    end function
    function c_rms_norm(ctx, out, x, axes, weight, epsilon) bind(c, name='kops_rms_norm')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x
        integer(c_int64_t), value :: axes
        type(c_tensor), optional :: weight
        real(c_double), value :: epsilon
        integer(c_int) :: c_rms_norm
    end function
    function c_add_layer_norm(ctx, out, sum, x, residual, axes, weight, bias, epsilon) &
            bind(c, name='kops_add_layer_norm')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x, residual
        type(c_tensor), optional :: sum, weight, bias
        integer(c_int64_t), value :: axes
        real(c_double), value :: epsilon
        integer(c_int) :: c_add_layer_norm
    end function
    function c_add_rms_norm(ctx, out, sum, x, residual, axes, weight, epsilon) &
            bind(c, name='kops_add_rms_norm')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x, residual
        type(c_tensor), optional :: sum, weight
        integer(c_int64_t), value :: axes
        real(c_double), value :: epsilon
        integer(c_int) :: c_add_rms_norm
    end function
    function c_group_norm(ctx, out, x, groups, weight, bias, epsilon) &
            bind(c, name='kops_group_norm')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x
        integer(c_int64_t), value :: groups
        type(c_tensor), optional :: weight, bias
        real(c_double), value :: epsilon
        integer(c_int) :: c_group_norm
    end function
    function c_softmax(ctx, out, x, axes) bind(c, name='kops_softmax')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x
        integer(c_int64_t), value :: axes
        integer(c_int) :: c_softmax
    end function
    function c_log_softmax(ctx, out, x, axes) bind(c, name='kops_log_softmax')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x
        integer(c_int64_t), value :: axes
        integer(c_int) :: c_log_softmax
    end function
    function c_masked_softmax(ctx, out, x, axes, scale, mask) bind(c, name='kops_masked_softmax')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out, x
        integer(c_int64_t), value :: axes
        real(c_double), value :: scale
        type(c_tensor), optional :: mask
        integer(c_int) :: c_masked_softmax
    end function
    function c_gemm(ctx, c, a, b, alpha, beta, options) bind(c, name='kops_gemm')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: c, a, b
        real(c_double), value :: alpha, beta
        type(c_gemm_options) :: options
        integer(c_int) :: c_gemm
    end function
    function c_matmul(ctx, c, a, b) bind(c, name='kops_matmul')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: c, a, b
        integer(c_int) :: c_matmul
    end function
    function c_pack(ctx, out, b, dtype) bind(c, name='kops_pack')
        import
        type(c_ptr), value :: ctx
        type(c_ptr) :: out
        type(c_tensor) :: b
        integer(c_int), value :: dtype
        integer(c_int) :: c_pack
    end function
    subroutine c_packed_destroy(b) bind(c, name='kops_packed_destroy')
        import
        type(c_ptr), value :: b
    end subroutine
    function c_gemm_packed(ctx, c, a, b, alpha, beta, options) bind(c, name='kops_gemm_packed')
        import
        type(c_ptr), value :: ctx, b
        type(c_tensor) :: c, a
        real(c_double), value :: alpha, beta
        type(c_gemm_options) :: options
        integer(c_int) :: c_gemm_packed
    end function
    function c_sgemm(layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) &
            bind(c, name='kops_sgemm')
        import
        integer(c_int), value :: layout, trans_a, trans_b, m, n, k, lda, ldb, ldc
        real(c_float), value :: alpha, beta
        real(c_float) :: a(*), b(*), c(*)
        integer(c_int) :: c_sgemm
    end function
    function c_dgemm(layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) &
            bind(c, name='kops_dgemm')
        import
        integer(c_int), value :: layout, trans_a, trans_b, m, n, k, lda, ldb, ldc
        real(c_double), value :: alpha, beta
        real(c_double) :: a(*), b(*), c(*)
        integer(c_int) :: c_dgemm
    end function
end interface
