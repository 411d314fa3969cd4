! Matrix products.
subroutine test_gemm()
    use checks
    implicit none
    real, target :: a(2, 3, 5), b(3, 4), c(2, 4), cs(2, 4, 5), rows(2), cols(4), by_batch(2, 5)
    real, target :: bias(2, 4)
    real :: wanted(2, 4)
    integer(c_int8_t), target :: qa(2, 3), qb(3, 4), zero(2)
    type(kops_tensor) :: x, y, z
    type(kops_packed) :: packed
    integer :: stat, i
    a = reshape(mixed(30), shape(a))
    b = reshape(mixed(12), shape(b)) + 1
    x = kops_view(a(:, :, 2))
    y = kops_view(b)
    z = kops_view(c)
    wanted = matmul(a(:, :, 2), b)

    call kops_matmul(z, x, y)
    call check_close('matmul', [c], [wanted])
    call kops_matmul(kops_view(rows), x, kops_view(b(:, 1)))
    call check_close('matmul/matrix-vector', rows, wanted(:, 1))
    call kops_matmul(kops_view(cols), kops_view(a(1, :, 2)), y)
    call check_close('matmul/vector-matrix', cols, wanted(1, :))
    call kops_matmul(kops_view(cs), kops_view(a), y)
    call check_close('matmul/batch-comes-last', [cs], [(matmul(a(:, :, i), b), i = 1, 5)])
    rows = [2, 3]
    call kops_gemm(kops_view(by_batch), kops_view(a), kops_view(b(:, 1)), bias=kops_view(rows))
    call check_close('gemm/batch-by-vector', [by_batch], &
                     [(matmul(a(:, :, i), b(:, 1)) + rows, i = 1, 5)])

    cols = [1, 2, 3, 4]
    c = 1
    call kops_gemm(z, x, y, alpha=2, beta=3, bias=kops_view(rows), activation=KOPS_OP_RELU)
    call check_close('gemm/bias-for-rows', [c], [max(2 * wanted + 3 + spread(rows, 2, 4), 0.)])
    call kops_gemm(z, x, y, bias=kops_unsqueeze(kops_view(cols), 1))
    call check_close('gemm/bias-for-columns', [c], [wanted + spread(cols, 1, 2)])
    qa = int(a(:, :, 2), c_int8_t)
    qb = int(b, c_int8_t)
    zero = [1_c_int8_t, -2_c_int8_t]
    call kops_gemm(z, kops_view(qa), kops_view(qb), a_zero=kops_view(zero), &
                   a_scale=kops_view(rows), b_scale=kops_view(cols))
    call check_close('gemm/quantized', [c], [matmul(a(:, :, 2) - spread(zero, 2, 3), b) * &
                                             spread(rows, 2, 4) * spread(cols, 1, 2)])

    bias = reshape(mixed(8), shape(bias))
    call kops_pack(packed, y)
    call kops_gemm_packed(kops_view(cs), kops_view(a), packed, bias=kops_view(bias))
    call check_close('gemm/packed', [cs], [(matmul(a(:, :, i), b) + bias, i = 1, 5)])
    call kops_packed_destroy(packed)
    call kops_gemm_packed(z, x, packed, stat=stat)
    call check_refusal('gemm/refuses-unpacked', stat, KOPS_ERR_ARGUMENT, &
                       'kops_gemm_packed: b has not been packed')

    call kops_matmul(z, kops_view(a), z, stat=stat)
    call check_refusal('matmul/refuses-factors', stat, KOPS_ERR_SHAPE, 'kops_matmul: a has ' // &
                       'shape [2, 3, 5] and b has shape [2, 4], whose inner extents differ')
    call kops_matmul(z, kops_view(a), y, stat=stat)
    call check_refusal('matmul/refuses-c', stat, KOPS_ERR_SHAPE, &
                       'kops_matmul: c has shape [2, 4], but the product has shape [2, 4, 5]')
    call kops_matmul(z, kops_view(a), kops_view(b(:, 1)), stat=stat)
    call check_refusal('matmul/refuses-c-of-vector', stat, KOPS_ERR_SHAPE, &
                       'kops_matmul: c has shape [2, 4], but the product has shape [2, 5]')
end subroutine

subroutine test_blas()
    use checks
    implicit none
    real :: a(3, 2), b(3, 4), c(2, 4), by_rows(4, 2)
    real(c_double) :: wide(2, 4)
    integer :: stat
    a = reshape(mixed(6), shape(a))
    b = reshape(mixed(12), shape(b)) + 1

    call kops_sgemm('Transpose', 'n', 2, 4, 3, 1., a, 3, b, 3, 0., c, 2)
    call check_close('blas/sgemm', [c], [matmul(transpose(a), b)])
    call kops_sgemm('N', 'T', 2, 4, 3, 1., a, 3, b, 3, 0., by_rows, 4, row_major=.true.)
    call check_close('blas/row-major', [by_rows], [transpose(c)])
    wide = 1
    call kops_dgemm('C', 'N', 2, 4, 3, 2d0, dble(a), 3, dble(b), 3, 1d0, wide, 2)
    call check_close('blas/dgemm', real([wide]), [2 * c + 1])
    call kops_sgemm('X', 'N', 2, 4, 3, 1., a, 3, b, 3, 0., c, 2, stat=stat)
    call check_refusal('blas/refuses-letter', stat, KOPS_ERR_ARGUMENT, &
                       "kops_sgemm: trans_a is 'X' and trans_b is 'N', but each must be N, T or C")
end subroutine
