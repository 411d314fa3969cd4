! A first program:  gfortran first.f90 $(pkg-config --cflags --libs kops-fortran)
program first
    use kops
    implicit none
    ! A view keeps an array's address, so the array must be a TARGET.
    real, target :: x(2, 3), means(2), gram(2, 2)
    integer, target :: best(3)
    integer :: stat

    x = reshape([1, 4, 8, 5, 3, 9], shape(x))

    call kops_reduce(KOPS_MEAN, kops_view(means), kops_view(x), dim=2)
    print '(a, *(f6.1))', 'Mean of each row:   ', means
    if (any(abs(means - sum(x, dim=2) / 3) > 1e-5)) error stop 'the means are wrong'

    call kops_reduce(KOPS_ARGMAX, kops_view(best), kops_view(x), dim=1)
    print '(a, *(i6))', 'Best of each column:', best
    if (any(best /= maxloc(x, dim=1))) error stop 'the indices are wrong'

    ! x = x - means, in place. First dimensions align, so means repeats along the second.
    call kops_add(kops_view(x), kops_view(x), kops_view(means), alpha=-1)
    call kops_matmul(kops_view(gram), kops_view(x), kops_transpose(kops_view(x)))
    print '(a, *(f6.1))', 'x times x transposed:', gram
    if (any(abs(gram - matmul(x, transpose(x))) > 1e-4)) error stop 'the product is wrong'

    ! Without stat, this mistake would stop the program with the same message.
    call kops_copy(kops_view(x), kops_view(best), stat=stat)
    if (stat /= KOPS_OK) print '(a)', kops_last_error()
end program
