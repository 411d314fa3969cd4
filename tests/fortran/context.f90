! Contexts, strings and memory.
subroutine test_context()
    use checks
    implicit none
    type(kops_context) :: ctx
    type(kops_tensor) :: x
    real(c_double), pointer :: p(:, :)
    character(len=20) :: padded
    character(len=:), allocatable :: text
    integer :: stat

    call kops_context_create(ctx)
    padded = kops_isa_name(1)
    call kops_set_isa(padded, ctx)
    call kops_set_threads(3, ctx)
    call kops_set_math(KOPS_MATH_REPRODUCIBLE, ctx)
    call kops_set_stream(c_null_ptr, ctx)
    call kops_synchronize(ctx)
    call check('context/isa', kops_get_isa(ctx) == 'portable')
    call check('context/threads', kops_get_threads(ctx) == 3)
    call check('context/math', kops_get_math(ctx) == KOPS_MATH_REPRODUCIBLE)
    call check('context/default-is-apart', kops_get_math() == KOPS_MATH_DEFAULT)
    call kops_set_threads(-1, ctx, stat)
    call check_refusal('context/refusal', stat, KOPS_ERR_ARGUMENT, &
                       'kops_set_threads: threads is -1, which is negative')

    call check('context/isa-names-end', len(kops_isa_name(99)) == 0)
    call check('context/version-at-least', kops_version_at_least(0, 0, 9) .and. &
               .not. kops_version_at_least(KOPS_VERSION_MAJOR, KOPS_VERSION_MINOR + 1, 0))
    call check('context/version', verify(kops_version(), '0123456789.') == 0)
    text = kops_describe()
    call check('context/describe', index(text, 'portable') > 0 .and. index(text, c_null_char) == 0)
    call check('context/gpus', kops_cuda_device_count() >= 0)
    call check('context/dtype-size', kops_dtype_size(KOPS_BF16) == 2)

    call kops_alloc(x, KOPS_F64, [2, 3], ctx=ctx)
    call c_f_pointer(kops_data(x), p, kops_shape(x))
    p = 0
    call kops_copy(kops_select(x, 2, 2), kops_int(7), ctx)
    call check_close('alloc/is-a-fortran-array', real([p]), [0., 0., 7., 7., 0., 0.])
    call kops_free(x)
    call kops_free(x)
    call check('alloc/free-unsets', kops_dtype(x) == 0)
    call kops_alloc(x, KOPS_F64, [2, -3], stat=stat)
    call check_refusal('alloc/refusal', stat, KOPS_ERR_ARGUMENT, &
                       'kops_alloc: shape is [2, -3], with a negative extent')
    call kops_context_destroy(ctx)
end subroutine
