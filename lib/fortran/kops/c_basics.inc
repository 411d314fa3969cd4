! The C calls for views, contexts and memory. Here and in c_operations.inc no argument has an
! intent, since a compiler may take intent(in) to cover the memory that a tensor points to.

interface
    function c_last_error() bind(c, name='kops_last_error')
        import
        type(c_ptr) :: c_last_error
    end function
    function c_version() bind(c, name='kops_version')
        import
        type(c_ptr) :: c_version
    end function
    function c_dtype_size(dtype) bind(c, name='kops_dtype_size')
        import
        integer(c_int), value :: dtype
        integer(c_size_t) :: c_dtype_size
    end function
    function c_scalar(data, dtype) bind(c, name='kops_scalar')
        import
        type(c_ptr), value :: data
        integer(c_int), value :: dtype
        type(c_tensor) :: c_scalar
    end function
    function c_vector(data, dtype, length) bind(c, name='kops_vector')
        import
        type(c_ptr), value :: data
        integer(c_int), value :: dtype
        integer(c_int64_t), value :: length
        type(c_tensor) :: c_vector
    end function
    function c_matrix(data, dtype, rows, cols) bind(c, name='kops_matrix')
        import
        type(c_ptr), value :: data
        integer(c_int), value :: dtype
        integer(c_int64_t), value :: rows, cols
        type(c_tensor) :: c_matrix
    end function
    function c_row_major(data, dtype, ndim, shape) bind(c, name='kops_row_major')
        import
        type(c_ptr), value :: data
        integer(c_int), value :: dtype, ndim
        integer(c_int64_t) :: shape(*)
        type(c_tensor) :: c_row_major
    end function
    function c_column_major(data, dtype, ndim, shape) bind(c, name='kops_column_major')
        import
        type(c_ptr), value :: data
        integer(c_int), value :: dtype, ndim
        integer(c_int64_t) :: shape(*)
        type(c_tensor) :: c_column_major
    end function
    function c_strided(data, dtype, ndim, shape, stride) bind(c, name='kops_strided')
        import
        type(c_ptr), value :: data
        integer(c_int), value :: dtype, ndim
        integer(c_int64_t) :: shape(*), stride(*)
        type(c_tensor) :: c_strided
    end function
    function c_on(x, device) bind(c, name='kops_on')
        import
        type(c_tensor), value :: x
        integer(c_int), value :: device
        type(c_tensor) :: c_on
    end function
    function c_transpose(x, axis_a, axis_b) bind(c, name='kops_transpose')
        import
        type(c_tensor), value :: x
        integer(c_int), value :: axis_a, axis_b
        type(c_tensor) :: c_transpose
    end function
    function c_permute(x, order) bind(c, name='kops_permute')
        import
        type(c_tensor), value :: x
        integer(c_int) :: order(*)
        type(c_tensor) :: c_permute
    end function
    function c_slice(x, axis, first, count, step) bind(c, name='kops_slice')
        import
        type(c_tensor), value :: x
        integer(c_int), value :: axis
        integer(c_int64_t), value :: first, count, step
        type(c_tensor) :: c_slice
    end function
    function c_select(x, axis, index) bind(c, name='kops_select')
        import
        type(c_tensor), value :: x
        integer(c_int), value :: axis
        integer(c_int64_t), value :: index
        type(c_tensor) :: c_select
    end function
    function c_unsqueeze(x, axis) bind(c, name='kops_unsqueeze')
        import
        type(c_tensor), value :: x
        integer(c_int), value :: axis
        type(c_tensor) :: c_unsqueeze
    end function
    function c_broadcast(x, ndim, shape) bind(c, name='kops_broadcast')
        import
        type(c_tensor), value :: x
        integer(c_int), value :: ndim
        integer(c_int64_t) :: shape(*)
        type(c_tensor) :: c_broadcast
    end function
    function c_reshape(x, ndim, shape) bind(c, name='kops_reshape')
        import
        type(c_tensor), value :: x
        integer(c_int), value :: ndim
        integer(c_int64_t) :: shape(*)
        type(c_tensor) :: c_reshape
    end function
    function c_context_create(out) bind(c, name='kops_context_create')
        import
        type(c_ptr) :: out
        integer(c_int) :: c_context_create
    end function
    subroutine c_context_destroy(ctx) bind(c, name='kops_context_destroy')
        import
        type(c_ptr), value :: ctx
    end subroutine
    function c_set_threads(ctx, threads) bind(c, name='kops_set_threads')
        import
        type(c_ptr), value :: ctx
        integer(c_int), value :: threads
        integer(c_int) :: c_set_threads
    end function
    function c_set_isa(ctx, name) bind(c, name='kops_set_isa')
        import
        type(c_ptr), value :: ctx
        character(kind=c_char) :: name(*)
        integer(c_int) :: c_set_isa
    end function
    function c_set_math(ctx, math) bind(c, name='kops_set_math')
        import
        type(c_ptr), value :: ctx
        integer(c_int), value :: math
        integer(c_int) :: c_set_math
    end function
    function c_set_stream(ctx, cuda_stream) bind(c, name='kops_set_stream')
        import
        type(c_ptr), value :: ctx, cuda_stream
        integer(c_int) :: c_set_stream
    end function
    function c_get_threads(ctx) bind(c, name='kops_get_threads')
        import
        type(c_ptr), value :: ctx
        integer(c_int) :: c_get_threads
    end function
    function c_get_isa(ctx) bind(c, name='kops_get_isa')
        import
        type(c_ptr), value :: ctx
        type(c_ptr) :: c_get_isa
    end function
    function c_get_math(ctx) bind(c, name='kops_get_math')
        import
        type(c_ptr), value :: ctx
        integer(c_int) :: c_get_math
    end function
    function c_synchronize(ctx) bind(c, name='kops_synchronize')
        import
        type(c_ptr), value :: ctx
        integer(c_int) :: c_synchronize
    end function
    function c_alloc(ctx, out, dtype, ndim, shape, device) bind(c, name='kops_alloc')
        import
        type(c_ptr), value :: ctx
        type(c_tensor) :: out
        integer(c_int), value :: dtype, ndim, device
        integer(c_int64_t) :: shape(*)
        integer(c_int) :: c_alloc
    end function
    subroutine c_free(x) bind(c, name='kops_free')
        import
        type(c_tensor) :: x
    end subroutine
    function c_isa_name(index) bind(c, name='kops_isa_name')
        import
        integer(c_int), value :: index
        type(c_ptr) :: c_isa_name
    end function
    function c_cuda_device_count() bind(c, name='kops_cuda_device_count')
        import
        integer(c_int) :: c_cuda_device_count
    end function
    function c_describe(text, size) bind(c, name='kops_describe')
        import
        character(kind=c_char) :: text(*)
        integer(c_size_t), value :: size
        integer(c_size_t) :: c_describe
    end function
end interface
