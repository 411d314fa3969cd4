! Elementwise operations and formulas.

subroutine kops_copy(out, x, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_copy(context(ctx), raw(out), raw(x)), stat)
end subroutine

! out = x(:, indices, :), for dim=2. The library counts from 0, so it gets a copy of the indices.
subroutine kops_take(out, x, indices, dim, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x, indices
    integer, intent(in) :: dim
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor) :: from_0, copy
    integer(c_int) :: status
    if (lacks('kops_take', x, [dim])) then
        call hand_over(KOPS_ERR_SHAPE, stat)
        return
    end if
    status = KOPS_OK
    from_0 = raw(indices)
    if (from_0%dtype >= KOPS_BOOL .and. from_0%dtype <= KOPS_I64) then
        status = c_alloc(context(ctx), copy, KOPS_I64, from_0%ndim, from_0%shape, from_0%device)
        if (status == KOPS_OK) status = add_whole(copy, from_0, -1, ctx)
        from_0 = copy
    end if
    if (status == KOPS_OK) status = c_take(context(ctx), raw(out), raw(x), from_0, int(-dim, c_int))
    call c_free(copy)
    call finish(status, stat, x%c%ndim)
end subroutine

integer(c_int) function add_whole(out, x, amount, ctx) result(status)
    type(c_tensor), value :: out, x
    integer, intent(in) :: amount
    type(kops_context), intent(in), optional :: ctx
    type(kops_tensor), target :: term
    term = kops_int(amount)
    status = c_add(context(ctx), out, x, raw(term), 1d0)
end function

subroutine kops_add(out, a, b, alpha, ctx, stat)
    type(kops_tensor), intent(in), target :: out, a, b
    class(*), intent(in), optional :: alpha
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_add(context(ctx), raw(out), raw(a), raw(b), number(alpha, 1d0)), stat)
end subroutine

subroutine kops_mul(out, a, b, ctx, stat)
    type(kops_tensor), intent(in), target :: out, a, b
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_mul(context(ctx), raw(out), raw(a), raw(b)), stat)
end subroutine

subroutine kops_unary(op, out, x, ctx, stat)
    integer, intent(in) :: op
    type(kops_tensor), intent(in), target :: out, x
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_unary(context(ctx), int(op, c_int), raw(out), raw(x)), stat)
end subroutine

subroutine kops_binary(op, out, a, b, ctx, stat)
    integer, intent(in) :: op
    type(kops_tensor), intent(in), target :: out, a, b
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_binary(context(ctx), int(op, c_int), raw(out), raw(a), raw(b)), stat)
end subroutine

subroutine kops_ternary(op, out, a, b, c, ctx, stat)
    integer, intent(in) :: op
    type(kops_tensor), intent(in), target :: out, a, b, c
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_ternary(context(ctx), int(op, c_int), raw(out), raw(a), raw(b), raw(c)), stat)
end subroutine

subroutine kops_expr_create(expr, names, formula, stat)
    type(kops_expr), intent(out) :: expr
    character(len=*), intent(in) :: names, formula
    integer, intent(out), optional :: stat
    call finish(c_expr_create(expr%c, trim(names) // c_null_char, trim(formula) // c_null_char), &
                stat, layout=NO_TENSORS)
end subroutine

subroutine kops_expr_destroy(expr)
    type(kops_expr), intent(inout) :: expr
    call c_expr_destroy(expr%c)
    expr%c = c_null_ptr
end subroutine

subroutine kops_expr_eval(expr, out, inputs, ctx, stat)
    type(kops_expr), intent(in) :: expr
    type(kops_tensor), intent(in), target :: out
    type(kops_tensor), intent(in), target, optional :: inputs(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), allocatable :: list(:)
    call gather(list, inputs)
    call finish(c_expr_eval(context(ctx), expr%c, raw(out), list, size(list, kind=c_int)), stat)
end subroutine
