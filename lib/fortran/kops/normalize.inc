! Norms and softmax.

subroutine kops_normalize(out, in, dim, scale, shift, mean, stddev, multiplier, epsilon, ddof, &
                          pool, ctx, stat)
    type(kops_tensor), intent(in), target :: out(..), in(..)
    integer, intent(in) :: dim(..)
    class(*), intent(in), optional :: scale, shift, epsilon, ddof
    type(kops_tensor), intent(in), target, optional :: mean(..), stddev(..), multiplier(..)
    logical, intent(in), optional :: pool
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(tensor_list), target :: lists(5)
    type(c_normalize_options) :: options
    options = normalize_options(lists(3:), mean, stddev, multiplier, epsilon, ddof, pool)
    call finish(c_normalize(context(ctx), batch(out, lists(1)), batch(in, lists(2)), axes_of(dim), &
                            number(scale, 1d0), number(shift, 0d0), options), stat)
end subroutine

subroutine kops_normalize_and_save(out, saved_mean, saved_stddev, in, dim, scale, shift, mean, &
                                   stddev, multiplier, epsilon, ddof, pool, ctx, stat)
    type(kops_tensor), intent(in), target :: out(..), in(..)
    type(kops_tensor), intent(in), target, optional :: saved_mean(..), saved_stddev(..)
    integer, intent(in) :: dim(..)
    class(*), intent(in), optional :: scale, shift, epsilon, ddof
    type(kops_tensor), intent(in), target, optional :: mean(..), stddev(..), multiplier(..)
    logical, intent(in), optional :: pool
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(tensor_list), target :: lists(7)
    type(c_normalize_options) :: options
    options = normalize_options(lists(5:), mean, stddev, multiplier, epsilon, ddof, pool)
    call finish(c_normalize_and_save(context(ctx), batch(out, lists(1)), &
                                     batch(saved_mean, lists(2)), batch(saved_stddev, lists(3)), &
                                     batch(in, lists(4)), axes_of(dim), number(scale, 1d0), &
                                     number(shift, 0d0), options), stat)
end subroutine

type(c_batch) function batch(x, list)
    type(kops_tensor), intent(in), target, optional :: x(..)
    type(tensor_list), intent(inout), target :: list
    call gather(list%items, x)
    batch = c_batch(count=size(list%items))
    if (batch%count > 0) batch%samples = c_loc(list%items)
end function

function normalize_options(lists, mean, stddev, multiplier, epsilon, ddof, pool) result(options)
    type(tensor_list), intent(inout), target :: lists(:)
    type(kops_tensor), intent(in), target, optional :: mean(..), stddev(..), multiplier(..)
    class(*), intent(in), optional :: epsilon, ddof
    logical, intent(in), optional :: pool
    type(c_normalize_options) :: options
    options%mean = batch(mean, lists(1))
    options%stddev = batch(stddev, lists(2))
    options%multiplier = batch(multiplier, lists(3))
    options%epsilon = number(epsilon, 0d0)
    options%ddof = number(ddof, 0d0)
    if (present(pool)) options%pool = merge(1, 0, pool)
end function

subroutine kops_layer_norm(out, x, dim, weight, bias, epsilon, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x
    integer, intent(in) :: dim(..)
    type(kops_tensor), intent(in), target, optional :: weight, bias
    class(*), intent(in), optional :: epsilon
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(2)
    call finish(c_layer_norm(context(ctx), raw(out), raw(x), axes_of(dim), &
                             maybe(weight, slots(1)), maybe(bias, slots(2)), &
                             number(epsilon, LAYER_EPSILON)), stat)
end subroutine

subroutine kops_rms_norm(out, x, dim, weight, epsilon, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x
    integer, intent(in) :: dim(..)
    type(kops_tensor), intent(in), target, optional :: weight
    class(*), intent(in), optional :: epsilon
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slot
    call finish(c_rms_norm(context(ctx), raw(out), raw(x), axes_of(dim), maybe(weight, slot), &
                           number(epsilon, LAYER_EPSILON)), stat)
end subroutine

subroutine kops_add_layer_norm(out, sum, x, residual, dim, weight, bias, epsilon, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x, residual
    type(kops_tensor), intent(in), target, optional :: sum, weight, bias
    integer, intent(in) :: dim(..)
    class(*), intent(in), optional :: epsilon
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(3)
    call finish(c_add_layer_norm(context(ctx), raw(out), maybe(sum, slots(1)), raw(x), &
                                 raw(residual), axes_of(dim), maybe(weight, slots(2)), &
                                 maybe(bias, slots(3)), number(epsilon, LAYER_EPSILON)), stat)
end subroutine

subroutine kops_add_rms_norm(out, sum, x, residual, dim, weight, epsilon, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x, residual
    type(kops_tensor), intent(in), target, optional :: sum, weight
    integer, intent(in) :: dim(..)
    class(*), intent(in), optional :: epsilon
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(2)
    call finish(c_add_rms_norm(context(ctx), raw(out), maybe(sum, slots(1)), raw(x), &
                               raw(residual), axes_of(dim), maybe(weight, slots(2)), &
                               number(epsilon, LAYER_EPSILON)), stat)
end subroutine

! x is (..., channels, batch).
subroutine kops_group_norm(out, x, groups, weight, bias, epsilon, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x
    class(*), intent(in) :: groups
    type(kops_tensor), intent(in), target, optional :: weight, bias
    class(*), intent(in), optional :: epsilon
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(2)
    call finish(c_group_norm(context(ctx), raw(out), raw(x), wide(groups), &
                             maybe(weight, slots(1)), maybe(bias, slots(2)), &
                             number(epsilon, LAYER_EPSILON)), stat)
end subroutine

subroutine kops_softmax(out, x, dim, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x
    integer, intent(in) :: dim(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_softmax(context(ctx), raw(out), raw(x), axes_of(dim)), stat)
end subroutine

subroutine kops_log_softmax(out, x, dim, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x
    integer, intent(in) :: dim(..)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_log_softmax(context(ctx), raw(out), raw(x), axes_of(dim)), stat)
end subroutine

subroutine kops_masked_softmax(out, x, dim, scale, mask, ctx, stat)
    type(kops_tensor), intent(in), target :: out, x
    integer, intent(in) :: dim(..)
    class(*), intent(in), optional :: scale
    type(kops_tensor), intent(in), target, optional :: mask
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slot
    call finish(c_masked_softmax(context(ctx), raw(out), raw(x), axes_of(dim), number(scale, 1d0), &
                                 maybe(mask, slot)), stat)
end subroutine
