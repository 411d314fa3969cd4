! Reductions over a team of processes. Every rank must reach the library's call, even with a bad
! argument, or the others would wait for ever.

subroutine kops_global_sum(out, x, team, dim, count, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x
    class(kops_team), intent(in), target :: team
    integer, intent(in), optional :: dim(..)
    class(*), intent(in), optional :: count
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(team_link), target :: link
    call finish(c_global_sum(context(ctx), raw(out), raw(x), axes_of(dim), results(count, out), &
                             linked(team, link)), stat)
end subroutine

subroutine kops_global_dot(out, a, b, team, dim, count, ctx, stat)
    type(kops_tensor), intent(in), target :: out, a, b
    class(kops_team), intent(in), target :: team
    integer, intent(in), optional :: dim(..)
    class(*), intent(in), optional :: count
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(team_link), target :: link
    call finish(c_global_dot(context(ctx), raw(out), raw(a), raw(b), axes_of(dim), &
                             results(count, out), linked(team, link)), stat)
end subroutine

subroutine kops_global_moments(mean, variance, x, team, dim, ddof, count, ctx, stat)
    type(kops_tensor), intent(in), target, optional :: mean, variance
    type(kops_tensor), intent(in), target :: x
    class(kops_team), intent(in), target :: team
    integer, intent(in), optional :: dim(..)
    class(*), intent(in), optional :: ddof, count
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(2)
    type(team_link), target :: link
    call finish(c_global_moments(context(ctx), maybe(mean, slots(1)), maybe(variance, slots(2)), &
                                 raw(x), axes_of(dim), number(ddof, 0d0), &
                                 results(count, mean, variance), linked(team, link)), stat)
end subroutine

! x is the block of an array of shape `whole` whose first element has the subscripts `origin`.
subroutine kops_global_extrema(min, argmin, max, argmax, x, origin, whole, team, dim, count, ctx, &
                               stat)
    type(kops_tensor), intent(in), target, optional :: min, argmin, max, argmax
    type(kops_tensor), intent(in), target :: x
    class(*), intent(in) :: origin(:), whole(:)
    class(kops_team), intent(in), target :: team
    integer, intent(in), optional :: dim(..)
    class(*), intent(in), optional :: count
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(4)
    type(team_link), target :: link
    type(c_extrema) :: out
    type(c_tensor) :: part
    integer(c_int) :: status
    integer :: refusal
    out = c_extrema(address(min, slots(1)), address(argmin, slots(2)), address(max, slots(3)), &
                    address(argmax, slots(4)))
    refusal = block_status(argmin, argmax, x, size(origin), backwards(whole), dim)
    if (refusal == KOPS_OK) part = raw(x) ! else it is unset, which tells the other ranks
    status = c_global_extrema(context(ctx), out, part, axes_of(dim), backwards(origin) - 1, &
                              backwards(whole), results(count, min, argmin, max, argmax), &
                              linked(team, link))
    if (refusal /= KOPS_OK) then
        call hand_over(refusal, stat)
        return
    end if
    call count_from_1(status, argmin, ctx)
    call count_from_1(status, argmax, ctx)
    call finish(status, stat, x%c%ndim)
end subroutine

integer function block_status(argmin, argmax, x, origins, whole, dim) result(status)
    type(kops_tensor), intent(in), optional :: argmin, argmax
    type(kops_tensor), intent(in) :: x
    integer, intent(in) :: origins
    integer(c_int64_t), intent(in) :: whole(:)
    integer, intent(in), optional :: dim(..)
    character(len=*), parameter :: WHO = 'kops_global_extrema'
    type(c_tensor) :: outline
    status = KOPS_OK
    if (x%c%dtype == 0) return
    if (origins /= x%c%ndim .or. size(whole) /= x%c%ndim) then
        call set_message(WHO, 'origin has # values and whole has #, but x has # dimensions', &
                         wide([origins, size(whole), int(x%c%ndim)]))
        status = KOPS_ERR_SHAPE
        return
    end if
    outline%ndim = x%c%ndim
    outline%shape(:size(whole)) = whole
    if (too_narrow(WHO, KOPS_ARGMIN, argmin, [outline], dim)) status = KOPS_ERR_DTYPE
    if (too_narrow(WHO, KOPS_ARGMAX, argmax, [outline], dim)) status = KOPS_ERR_DTYPE
end function

! The number of results: count if it is given, else the size of an output.
integer(c_int64_t) function results(count, a, b, c, d)
    class(*), intent(in), optional :: count
    type(kops_tensor), intent(in), optional :: a, b, c, d
    results = 1
    if (present(d)) results = product(kops_shape(d))
    if (present(c)) results = product(kops_shape(c))
    if (present(b)) results = product(kops_shape(b))
    if (present(a)) results = product(kops_shape(a))
    if (present(count)) results = wide(count)
end function

type(c_team) function linked(team, link)
    class(kops_team), intent(in), target :: team
    type(team_link), intent(out), target :: link
    link%team => team
    link%caller = trim(team%caller) // c_null_char
    linked = c_team(int(team%rank, c_int), c_funloc(merge_callback), c_loc(link), c_null_ptr)
    if (team%caller /= '') linked%caller = c_loc(link%caller(1:1))
end function

function merge_callback(link, how, words, count) bind(c, name='')
    type(c_ptr), value :: link
    integer(c_int), value :: how, count
    integer(c_int64_t) :: words(count)
    integer(c_int) :: merge_callback
    type(team_link), pointer :: known
    call c_f_pointer(link, known)
    merge_callback = int(known%team%merge(int(how), words), c_int)
end function
