! kops_view, and the views made from it.
subroutine test_views()
    use checks
    implicit none
    type :: particle
        real :: x, y
        integer(c_int16_t) :: tag
    end type
    type(particle), target :: p(4)
    complex, target :: z(4)
    real, target :: a(0:3, 5), got(2, 3), four(4), one, deep(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
    real, target :: too_deep(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)
    real, allocatable, target :: unallocated(:)
    real, pointer :: column(:), first
    integer(c_int8_t), target :: i8
    integer(c_int16_t), target :: i16
    integer(c_int32_t), target :: i32
    integer(c_int64_t), target :: i64
    real(c_double), target :: f64
    logical(c_bool), target :: flags(4)
    logical, target :: wide_flags(4)
    type(kops_tensor) :: x
    integer :: stat, i

    a = reshape(mixed(20), shape(a))
    x = kops_view(a(3:0:-2, 1::2))
    call c_f_pointer(kops_data(x), first)
    call check('view/copies-nothing', associated(first, a(3, 1)))
    call check('view/shape', all([kops_shape(x), kops_strides(x)] == [2, 3, -2, 8]))
    call kops_copy(kops_view(got), x)
    call check_close('view/section', [got], [a(3:0:-2, 1::2)])
    column => a(:, 2)
    call kops_copy(kops_view(four), kops_view(column))
    call check_close('view/pointer', four, a(:, 2))
    call kops_copy(kops_view(one), kops_view(a(2, 4)))
    call check_close('view/scalar', [one], [a(2, 4)])
    call kops_copy(kops_view(deep), kops_real(3))
    call check_close('view/rank-12', [deep], [3., 3.])

    p = [(particle(i, 10 * i, -1), i = 1, 4)]
    call kops_add(kops_view(p(:)%y), kops_view(p(:)%y), kops_view(p(4:1:-1)%x))
    call check_close('view/components', [p%x, p%y], [1., 2., 3., 4., 14., 23., 32., 41.])
    block
        type(particle), allocatable, target :: heap(:)
        allocate (heap, source=p)
        call kops_copy(kops_view(heap(:)%y), kops_real(7))
        call check_close('view/allocatable-stays-in-place', [heap%x, heap%y], [p%x, 7., 7., 7., 7.])
    end block
    z = [(cmplx(i, -i), i = 1, 4)]
    call kops_mul(kops_view(z(:)%im), kops_view(z(:)%re), kops_view(z(:)%im))
    call check_close('view/complex-parts', [real(z), aimag(z)], &
                     [1., 2., 3., 4., -1., -4., -9., -16.])

    call check('view/kinds', all([kops_dtype(kops_view(i8)), kops_dtype(kops_view(i16)), &
               kops_dtype(kops_view(i32)), kops_dtype(kops_view(i64)), kops_dtype(kops_view(f64))] &
               == [KOPS_I8, KOPS_I16, KOPS_I32, KOPS_I64, KOPS_F64]))
    call kops_binary(KOPS_OP_GT, kops_view(flags), kops_view(four), kops_int(0))
    call check('view/c-bool', logical(all(flags .eqv. four > 0)))
    call kops_copy(kops_view(i16, KOPS_BF16), kops_real(1.0))
    call check('view/as-another-dtype', i16 == 16256)

    i = 1
    call kops_reduce(KOPS_SUM, kops_view(one), kops_view(a(3:i - 1, :)))
    call check_close('view/zero-size', [one], [0.])

    call check_bad_view('view/refuses-default-logical', kops_view(wide_flags), &
                        'kops_view: a is a logical of 4 bytes; declare it logical(c_bool)')
    call check_bad_view('view/refuses-another-size', kops_view(a, KOPS_F16), &
                        "kops_view: dtype must be one of the same size as a's elements")
    call check_bad_view('view/refuses-rank-13', kops_view(too_deep), &
                        'kops_view: a has more than KOPS_MAX_DIMS dimensions')
    call kops_copy(kops_view(four), kops_transpose(kops_view(unallocated)), stat=stat)
    call check_refusal('view/refusal-reaches-the-call', stat, KOPS_ERR_ARGUMENT, &
                       'kops_copy: x is unset or a refused view; the latest was kops_view: ' // &
                       'a is not allocated, or not associated')
end subroutine

subroutine test_views_of_views()
    use checks
    implicit none
    real, target :: a(2, 3, 4), m(2, 3)
    type(kops_tensor) :: x
    integer(c_int64_t) :: extents(4)
    integer :: i, j, k, none(0)
    a = reshape(mixed(24), shape(a))
    m = a(:, :, 1)
    x = kops_view(a)
    extents = [6, 0, 4, 0]

    call same('transpose', kops_transpose(kops_view(m)), [3, 2], [transpose(m)])
    call same('transpose-any-two', kops_transpose(x, 1, 3), [4, 3, 2], &
              [(((a(i, j, k), k = 1, 4), j = 1, 3), i = 1, 2)])
    call same('permute', kops_permute(x, [3, 1, 2]), [4, 2, 3], &
              [(((a(i, j, k), k = 1, 4), i = 1, 2), j = 1, 3)])
    call same('slice', kops_slice(x, 3, 2, 4), [2, 3, 3], [a(:, :, 2:4)])
    call same('slice-backwards', kops_slice(x, 3, 4, 0, -3), [2, 3, 2], [a(:, :, 4:1:-3)])
    call same('slice-empty', kops_slice(x, 2, 9, 1), [2, 0, 4], [real ::])
    call same('select', kops_select(x, 2, 3), [2, 4], [a(:, 3, :)])
    call same('unsqueeze', kops_unsqueeze(x, 4), [2, 3, 4, 1], [a])
    call same('broadcast', kops_broadcast(kops_view(m), [2, 3, 2]), [2, 3, 2], [spread(m, 3, 2)])
    call same('broadcast-literal', kops_broadcast(kops_real(2), [3]), [3], [2., 2., 2.])
    call same('reshape', kops_reshape(x, extents(1::2)), [6, 4], [a])
    call same('scalar', kops_scalar(c_loc(a), KOPS_F32), none, [a(1, 1, 1)])
    call same('vector', kops_vector(c_loc(a), KOPS_F32, 2), [2], a(:, 1, 1))
    call same('matrix', kops_matrix(c_loc(a), KOPS_F32, 2, 3), [2, 3], [m])
    call same('column-major', kops_column_major(c_loc(a), KOPS_F32, shape(a)), shape(a), [a])
    call same('row-major', kops_row_major(c_loc(m), KOPS_F32, [3, 2]), [3, 2], [transpose(m)])
    call same('strided', kops_strided(c_loc(a), KOPS_F32, [2, 4], [1, 6]), [2, 4], [a(:, 1, :)])
    call check('views/on', kops_device(kops_on(x, kops_cuda(1))) == 257)

    call check_bad_view('views/refuses-dim-0', kops_select(x, 0, 1), &
                        'kops_select: dimension 0 is outside 1 to 3')
    call check_bad_view('views/refuses-index-0', kops_select(x, 1, 0), &
                        'kops_select: index 0 is out of range for dimension 1 of shape [2, 3, 4]')
    call check_bad_view('views/refuses-long-slice', kops_slice(x, 2, 2, 4), &
                        'kops_slice: 2:4:1 is no section of dimension 2, which has extent 3')
    call check_bad_view('views/refuses-repeats', kops_permute(x, [1, 1, 2]), &
                        'kops_permute: order names dimension 1 twice')
    call check_bad_view('views/refuses-short-order', kops_permute(x, [1, 2]), &
                        'kops_permute: order has 2 values, but x has 3 dimensions')
    call check_bad_view('views/refuses-reshape', kops_reshape(x, [5, 2]), 'kops_reshape: ' // &
                        'x has shape [2, 3, 4], whose size differs from that of [5, 2]')
contains
    subroutine same(name, view, extents, elements)
        character(len=*), intent(in) :: name
        type(kops_tensor), intent(in) :: view
        integer, intent(in) :: extents(:)
        real, intent(in) :: elements(:)
        real, target :: got(48)
        call kops_copy(kops_column_major(c_loc(got), KOPS_F32, extents), view)
        call check('views/' // name // '/shape', all(kops_shape(view) == extents))
        call check_close('views/' // name, got(:product(extents)), elements)
    end subroutine
end subroutine
