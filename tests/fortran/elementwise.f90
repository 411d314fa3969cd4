! Elementwise operations, broadcasting, kops_take and formulas.
subroutine test_elementwise()
    use checks
    implicit none
    real, target :: a(2, 3), out(2, 3), rows(2), cols(3), cube(2, 4, 2), picked(2, 2, 3, 2)
    integer, target :: picks(2, 3)
    type(kops_tensor) :: x, y
    type(kops_expr) :: expr
    character(len=:), allocatable :: said
    integer :: stat
    a = reshape(mixed(6), shape(a))
    rows = [1, 2]
    cols = [10, 20, 30]
    x = kops_view(a)
    y = kops_view(out)

    call kops_add(y, x, kops_view(rows), alpha=-2.5d0)
    call check_close('add/aligns-first-dimensions', [out], [a - 2.5 * spread(rows, 2, 3)])
    call kops_mul(y, x, kops_unsqueeze(kops_view(cols), 1))
    call check_close('mul/by-column', [out], [a * spread(cols, 1, 2)])
    call kops_unary(KOPS_OP_TANH, y, x)
    call check_close('unary', [out], [tanh(a)])
    call kops_binary(KOPS_OP_MOD, y, x, kops_int(4))
    call check_close('binary', [out], [modulo(a, 4.)])
    call kops_ternary(KOPS_OP_CLAMP, y, x, kops_real(-2.5), kops_int(3_c_int64_t))
    call check_close('ternary', [out], [min(max(a, -2.5), 3.)])
    call kops_add(y, x, kops_view(cols), stat=stat)
    call check_refusal('add/refusal', stat, KOPS_ERR_SHAPE, &
                       "kops_add: b has shape [3], which does not broadcast to out's [2, 3]")

    cube = reshape(mixed(16), shape(cube))
    picks = reshape([4, 1, 1, 3, 2, 4], shape(picks))
    call kops_take(kops_view(picked), kops_view(cube), kops_view(picks), dim=2)
    call check_close('take/is-a-vector-subscript', [picked], [cube(:, [picks], :)])
    call kops_take(kops_view(rows), x, kops_int(3), dim=2)
    call check_close('take/one', rows, a(:, 3))
    call kops_take(kops_view(cols), x, kops_int(0), dim=1, stat=stat)
    call check_refusal('take/refuses-0', stat, KOPS_ERR_ARGUMENT, &
                       'kops_take: indices holds 0, outside dimension 1 of x, which has extent 2')
    call kops_take(y, x, kops_int(1), dim=3, stat=stat)
    call check_refusal('take/refuses-dim', stat, KOPS_ERR_SHAPE, &
                       'kops_take: dimension 3 is outside 1 to 2')

    call kops_expr_create(expr, 'a, h   ', 'a**2 / h + 1')
    call kops_expr_eval(expr, y, [x, kops_real(4)])
    call check_close('formula', [out], [a**2 / 4 + 1])
    call kops_expr_reduce(KOPS_SUM, expr, kops_view(cols), [x, kops_real(4)], dim=1)
    call check_close('formula/sum', cols, sum(a**2 / 4 + 1, dim=1))
    call kops_expr_reduce(KOPS_ARGMIN, expr, kops_view(picks(:, 1)), [x, kops_real(4)], dim=2)
    call check('formula/argmin', all(picks(:, 1) == minloc(a**2, dim=2)))
    call kops_expr_destroy(expr)
    call kops_expr_eval(expr, y, x, stat=stat)
    call check_refusal('formula/destroyed', stat, KOPS_ERR_ARGUMENT, &
                       'kops_expr_eval: expr has not been created')
    call kops_expr_create(expr, 'a', 'a + axis', stat)
    said = kops_last_error()
    call check('formula/message-is-untouched', stat == KOPS_ERR_ARGUMENT .and. &
               index(said, 'column 5') > 0 .and. index(said, 'dimension') == 0)
end subroutine
