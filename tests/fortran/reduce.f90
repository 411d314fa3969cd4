! Reductions, scans and exact sums.
subroutine test_reduce()
    use, intrinsic :: ieee_arithmetic
    use checks
    implicit none
    real, target :: a(3, 4, 5), out(3, 4, 5), s(4, 5), t(4, 5), four(4), one, long(128)
    integer, target :: places(3, 5), place
    integer(c_int8_t), target :: narrow
    type(kops_tensor) :: x
    integer :: stat, j, none(0)
    a = reshape(mixed(60), shape(a))
    x = kops_view(a)

    call kops_reduce(KOPS_SUM, kops_view(s), x, dim=1)
    call check_close('reduce/sum', [s], [sum(a, dim=1)])
    call kops_reduce(KOPS_MAX, kops_view(four), x, dim=[3, 1])
    call check_close('reduce/two-dimensions', four, maxval(maxval(a, dim=3), dim=1))
    call kops_reduce(KOPS_SUM, kops_view(one), x)
    call check_close('reduce/all-by-default', [one], [sum(a)])
    call kops_reduce(KOPS_SUM, kops_view(out), x, dim=none)
    call check_close('reduce/no-dimensions', [out], [a])
    call kops_dot(kops_view(s), x, kops_view(a(:, 1, 1)), dim=1)
    call check_close('dot', [s], matmul(a(:, 1, 1), reshape(a, [3, 20])))
    call kops_minmax(kops_view(s), kops_view(t), x, dim=1)
    call check_close('minmax', [s, t], [minval(a, dim=1), maxval(a, dim=1)])
    call kops_moments(variance=kops_view(one), x=x, ddof=1)
    call check_close('moments', [one], [sum((a - sum(a) / 60)**2) / 59])
    four = [1., ieee_value(one, ieee_quiet_nan), 2., 6.]
    call kops_nan_moments(kops_view(one), x=kops_view(four))
    call check_close('nan-moments', [one], [3.])
    call kops_scan(KOPS_SUM, kops_view(out), x, dim=2)
    call check_close('scan', [(out(:, j, :), j = 1, 4)], [(sum(a(:, :j, :), dim=2), j = 1, 4)])

    call kops_reduce(KOPS_ARGMAX, kops_view(places), x, dim=2)
    call check('argmax/is-maxloc', all(places == maxloc(a, dim=2)))
    call kops_reduce(KOPS_ARGMIN, kops_view(place), x)
    call check('argmin/counts-in-element-order', place == minloc([a], dim=1))
    long = [(j, j = 1, 128)]
    call kops_reduce(KOPS_ARGMAX, kops_view(narrow), kops_view(long(:127)))
    call check('argmax/fills-its-kind', narrow == 127)
    call kops_reduce(KOPS_ARGMAX, kops_view(narrow), kops_view(long), stat=stat)
    call check_refusal('argmax/never-wraps', stat, KOPS_ERR_DTYPE, &
                       'kops_reduce: indices run up to 128, but their output holds only 127')

    call kops_reduce(KOPS_SUM, kops_view(s), x, dim=0, stat=stat)
    call check_refusal('reduce/refuses-dim-0', stat, KOPS_ERR_ARGUMENT, &
                       "kops_reduce: dim is 0, outside 1 to the input's rank")
    call kops_reduce(KOPS_SUM, kops_view(s), x, dim=4, stat=stat)
    call check_refusal('reduce/refuses-dim-4', stat, KOPS_ERR_SHAPE, &
                       'kops_reduce: dim names dimension 4, but the input has 3 dimensions')
    call kops_reduce(KOPS_SUM, kops_view(s), x, dim=2, stat=stat)
    call check_refusal('reduce/refuses-shape', stat, KOPS_ERR_SHAPE, 'kops_reduce: out has ' // &
                       'shape [4, 5], but this reduction of [3, 4, 5] gives [3, 5] or [3, 1, 5]')
end subroutine

subroutine test_exact()
    use checks
    implicit none
    real, target :: a(3, 4, 5), hard(3)
    type(kops_exact) :: total, other, totals(3, 5)
    integer :: stat
    a = reshape(mixed(60), shape(a))
    hard = [1e30, 1., -1e30]

    call kops_exact_add(total, kops_view(hard(:2)))
    call kops_exact_add_dot(other, kops_view(hard(3:)), kops_int(1))
    call kops_exact_merge(total, other)
    call check_close('exact/cancels', [real(kops_exact_value(total))], [1.])
    call kops_exact_add(totals, kops_view(a), dim=2)
    call check_close('exact/totals-have-the-shape-of-sum', [real(kops_exact_value(totals))], &
                     [sum(a, dim=2)])
    call kops_exact_add(totals(1, :), kops_view(a), dim=[1, 2], stat=stat)
    call check_refusal('exact/refuses-gaps', stat, KOPS_ERR_ARGUMENT, &
                       'kops_exact_add: totals must be contiguous, and not of assumed size')
end subroutine
