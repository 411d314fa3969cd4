! From Fortran's arguments to C's. Every tensor argument in the module is a TARGET, so that a
! literal's address holds, and so that no compiler assumes that the array behind it is unchanged.

type(c_tensor) function raw(x)
    type(kops_tensor), intent(in), target :: x
    raw = x%c
    if (x%literal) raw%data = c_loc(x%bits)
end function

! An optional tensor, held in `slot`. The result is disassociated, and so absent, if x is.
function maybe(x, slot)
    type(kops_tensor), intent(in), target, optional :: x
    type(c_tensor), intent(inout), target :: slot
    type(c_tensor), pointer :: maybe
    maybe => null()
    if (.not. present(x)) return
    slot = raw(x)
    maybe => slot
end function

! The same, for a field of a struct.
type(c_ptr) function address(x, slot)
    type(kops_tensor), intent(in), target, optional :: x
    type(c_tensor), intent(inout), target :: slot
    address = c_null_ptr
    if (associated(maybe(x, slot))) address = c_loc(slot)
end function

! No tensor, one, or a list.
subroutine gather(list, x)
    type(c_tensor), allocatable, intent(out) :: list(:)
    type(kops_tensor), intent(in), target, optional :: x(..)
    integer :: i
    if (.not. present(x)) then
        allocate (list(0))
        return
    end if
    allocate (list(size(x)))
    select rank (x)
    rank (0)
        list(1) = raw(x)
    rank (1)
        do i = 1, size(x) ! gfortran 12 starts an array constructor at 0 here
            list(i) = raw(x(lbound(x, 1) + i - 1))
        end do
    rank default
        error stop 'kops: tensors must come singly or in an array of rank 1'
    end select
end subroutine

type(c_ptr) function context(ctx)
    type(kops_context), intent(in), optional :: ctx
    context = c_null_ptr
    if (present(ctx)) context = ctx%c
end function

! An integer of any kind. Like a wrong type elsewhere, anything else is beyond the reach of stat.
impure elemental integer(c_int64_t) function wide(i)
    class(*), intent(in) :: i
    select type (i)
    type is (integer(c_int8_t))
        wide = i
    type is (integer(c_int16_t))
        wide = i
    type is (integer(c_int32_t))
        wide = i
    type is (integer(c_int64_t))
        wide = i
    class default
        error stop 'kops: an extent or index is no integer, or an option is no number'
    end select
end function

! A real or an integer, so that alpha=2, alpha=2.0 and alpha=2d0 all work.
real(c_double) function number(x, default)
    class(*), intent(in), optional :: x
    real(c_double), intent(in) :: default
    number = default
    if (.not. present(x)) return
    select type (x)
    type is (real(c_float))
        number = x
    type is (real(c_double))
        number = x
    class default
        number = real(wide(x), c_double)
    end select
end function

! Extents or strides, in the order of C's axes.
function backwards(list)
    class(*), intent(in) :: list(:)
    integer(c_int64_t) :: backwards(size(list))
    integer :: d
    do d = 1, size(list)
        backwards(size(list) + 1 - d) = wide(list(d))
    end do
end function

! One dimension, a list, or by default all. One that no tensor has is passed as a bare number, which
! the library refuses: so in a global call every rank hears of it.
integer(c_int64_t) function axes_of(dim) result(axes)
    integer, intent(in), optional :: dim(..)
    axes = RAW_ALL_AXES
    if (.not. present(dim)) return
    select rank (dim)
    rank (0)
        axes = set_of([dim])
    rank (1)
        axes = set_of(dim)
    rank default
        error stop 'kops: dim must be an integer or an array of rank 1'
    end select
end function

integer(c_int64_t) function set_of(dims) result(axes)
    integer, intent(in) :: dims(:)
    integer :: i
    axes = RAW_NO_AXES
    do i = 1, size(dims)
        if (dims(i) < 1 .or. dims(i) > KOPS_MAX_DIMS) then
            axes = dims(i)
            return
        end if
        axes = ibset(axes, axis_bit(dims(i)))
    end do
end function

! KOPS_AXIS(-dim) sets this bit.
integer function axis_bit(dim)
    integer, intent(in) :: dim
    axis_bit = 32 - dim
end function

! Sets the message if so. A refused view is left for the library to report.
logical function lacks(who, x, dims, extra)
    character(len=*), intent(in) :: who
    type(kops_tensor), intent(in) :: x
    integer, intent(in) :: dims(:)
    integer, intent(in), optional :: extra ! dimensions that the call adds
    integer :: last, i
    last = x%c%ndim
    if (present(extra)) last = last + extra
    i = findloc(dims < 1 .or. dims > last, .true., 1)
    lacks = i > 0 .and. x%c%dtype /= 0
    if (lacks) call set_message(who, 'dimension # is outside 1 to #', wide([dims(i), last]))
end function
