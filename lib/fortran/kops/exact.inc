! Exact sums. There is a total for each element of the result, so totals has the result's shape.

subroutine kops_exact_add(totals, x, dim, ctx, stat)
    type(kops_exact), intent(inout), target :: totals(..)
    type(kops_tensor), intent(in), target :: x
    integer, intent(in), optional :: dim(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(kops_exact), pointer, contiguous :: list(:)
    if (.not. lined_up('kops_exact_add', list, totals, stat)) return
    call finish(c_exact_add(context(ctx), list, size(totals, kind=c_int64_t), raw(x), &
                            axes_of(dim)), stat)
end subroutine

subroutine kops_exact_add_dot(totals, a, b, dim, ctx, stat)
    type(kops_exact), intent(inout), target :: totals(..)
    type(kops_tensor), intent(in), target :: a, b
    integer, intent(in), optional :: dim(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(kops_exact), pointer, contiguous :: list(:)
    if (.not. lined_up('kops_exact_add_dot', list, totals, stat)) return
    call finish(c_exact_add_dot(context(ctx), list, size(totals, kind=c_int64_t), raw(a), raw(b), &
                                axes_of(dim)), stat)
end subroutine

! Points list at totals of any rank, or else ends the call.
logical function lined_up(who, list, totals, stat)
    character(len=*), intent(in) :: who
    type(kops_exact), pointer, contiguous, intent(out) :: list(:)
    type(kops_exact), target :: totals(..)
    integer, intent(out), optional :: stat
    type(kops_exact), target, save :: none(1)
    list => none
    lined_up = size(totals) == 0
    if (lined_up) return
    lined_up = size(totals) > 0 .and. is_contiguous(totals)
    if (lined_up) then
        call c_f_pointer(c_loc(totals), list, [size(totals)])
    else
        call set_message(who, 'totals must be contiguous, and not of assumed size')
        call hand_over(KOPS_ERR_ARGUMENT, stat)
    end if
end function

impure elemental subroutine kops_exact_merge(total, other)
    type(kops_exact), intent(inout) :: total
    type(kops_exact), intent(in) :: other
    call c_exact_merge(total, other)
end subroutine

impure elemental real(c_double) function kops_exact_value(total)
    type(kops_exact), intent(in) :: total
    kops_exact_value = c_exact_value(total)
end function
