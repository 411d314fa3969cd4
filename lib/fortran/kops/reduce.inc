! Reductions and scans.

subroutine kops_reduce(op, out, x, dim, ctx, stat)
    integer, intent(in) :: op
    type(kops_tensor), intent(in), target :: out, x
    integer, intent(in), optional :: dim(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    if (too_narrow('kops_reduce', op, out, [x%c], dim)) then
        call hand_over(KOPS_ERR_DTYPE, stat)
        return
    end if
    status = c_reduce(context(ctx), int(op, c_int), raw(out), raw(x), axes_of(dim))
    if (gives_index(op)) call count_from_1(status, out, ctx)
    call finish(status, stat)
end subroutine

subroutine kops_expr_reduce(op, expr, out, inputs, dim, ctx, stat)
    integer, intent(in) :: op
    type(kops_expr), intent(in) :: expr
    type(kops_tensor), intent(in), target :: out, inputs(..)
    integer, intent(in), optional :: dim(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), allocatable :: list(:)
    integer(c_int) :: status
    call gather(list, inputs)
    if (too_narrow('kops_expr_reduce', op, out, list, dim)) then
        call hand_over(KOPS_ERR_DTYPE, stat)
        return
    end if
    status = c_expr_reduce(context(ctx), int(op, c_int), expr%c, raw(out), list, &
                           size(list, kind=c_int), axes_of(dim))
    if (gives_index(op)) call count_from_1(status, out, ctx)
    call finish(status, stat)
end subroutine

subroutine kops_dot(out, a, b, dim, ctx, stat)
    type(kops_tensor), intent(in), target :: out, a, b
    integer, intent(in), optional :: dim(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_dot(context(ctx), raw(out), raw(a), raw(b), axes_of(dim)), stat)
end subroutine

subroutine kops_minmax(min, max, x, dim, ctx, stat)
    type(kops_tensor), intent(in), target, optional :: min, max
    type(kops_tensor), intent(in), target :: x
    integer, intent(in), optional :: dim(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(2)
    call finish(c_minmax(context(ctx), maybe(min, slots(1)), maybe(max, slots(2)), raw(x), &
                         axes_of(dim)), stat)
end subroutine

subroutine kops_moments(mean, variance, x, dim, ddof, ctx, stat)
    type(kops_tensor), intent(in), target, optional :: mean, variance
    type(kops_tensor), intent(in), target :: x
    integer, intent(in), optional :: dim(..)
    class(*), intent(in), optional :: ddof
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(2)
    call finish(c_moments(context(ctx), maybe(mean, slots(1)), maybe(variance, slots(2)), raw(x), &
                          axes_of(dim), number(ddof, 0d0)), stat)
end subroutine

subroutine kops_nan_moments(mean, variance, x, dim, ddof, ctx, stat)
    type(kops_tensor), intent(in), target, optional :: mean, variance
    type(kops_tensor), intent(in), target :: x
    integer, intent(in), optional :: dim(..)
    class(*), intent(in), optional :: ddof
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(2)
    call finish(c_nan_moments(context(ctx), maybe(mean, slots(1)), maybe(variance, slots(2)), &
                              raw(x), axes_of(dim), number(ddof, 0d0)), stat)
end subroutine

subroutine kops_scan(op, out, x, dim, ctx, stat)
    integer, intent(in) :: op, dim
    type(kops_tensor), intent(in), target :: out, x
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    if (lacks('kops_scan', x, [dim])) then
        call hand_over(KOPS_ERR_SHAPE, stat)
    else
        call finish(c_scan(context(ctx), int(op, c_int), raw(out), raw(x), int(-dim, c_int)), stat)
    end if
end subroutine

! ---- Indices that count from 1

logical function gives_index(op)
    integer, intent(in) :: op
    gives_index = op == KOPS_ARGMIN .or. op == KOPS_ARGMAX
end function

subroutine count_from_1(status, out, ctx)
    integer(c_int), intent(inout) :: status
    type(kops_tensor), intent(in), target, optional :: out
    type(kops_context), intent(in), optional :: ctx
    if (status == KOPS_OK .and. present(out)) status = add_whole(raw(out), raw(out), 1, ctx)
end subroutine

! Whether out cannot hold the last index, which is 1 more than the library allows for. Sets the
! message if so.
logical function too_narrow(who, op, out, inputs, dim)
    character(len=*), intent(in) :: who
    integer, intent(in) :: op
    type(kops_tensor), intent(in), optional :: out
    type(c_tensor), intent(in) :: inputs(:)
    integer, intent(in), optional :: dim(..)
    ! Each dtype holds every whole number up to this.
    integer(c_int64_t), parameter :: MOST(KOPS_BOOL:KOPS_F64) = [integer(c_int64_t) :: &
        1, 255, 127, 65535, 32767, huge(0_c_int32_t), huge(0_c_int64_t), &
        2**11, 2**8, 2**24, 2_c_int64_t**53]
    integer(c_int64_t) :: axes, extent
    real(c_double) :: last ! real, since a broadcast shape's size can overflow
    integer :: d, i
    too_narrow = .false.
    if (.not. (gives_index(op) .and. present(out))) return
    axes = axes_of(dim)
    if (out%c%dtype == 0 .or. shiftr(axes, 32) /= 1) return
    last = 1
    do d = 1, KOPS_MAX_DIMS
        if (.not. btest(axes, axis_bit(d))) cycle
        extent = 1
        do i = 1, size(inputs)
            if (extent /= 1 .or. d > inputs(i)%ndim) cycle
            extent = inputs(i)%shape(inputs(i)%ndim + 1 - d)
        end do
        last = min(last * real(extent, c_double), 2d0**62)
    end do
    too_narrow = int(last, c_int64_t) > MOST(out%c%dtype)
    if (too_narrow) call set_message(who, 'indices run up to #, but their output holds only #', &
                                     [int(last, c_int64_t), MOST(out%c%dtype)])
end function
