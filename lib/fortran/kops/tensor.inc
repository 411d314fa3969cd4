! Views of addresses, views of views, and what a tensor holds.

! No dtype has the layout of a default logical, whose true differs between compilers.
type(kops_tensor) function view_default_logical(a) result(view)
    logical, intent(in) :: a(..)
    view = refused_view('kops_view', 'a is a logical of # bytes; declare it logical(c_bool)', &
                        [storage_size(a, c_int64_t) / 8])
end function

type(kops_tensor) function kops_real(value) result(x)
    class(*), intent(in) :: value
    x = kops_tensor(c_tensor(dtype=KOPS_F64), transfer(number(value, 0d0), x%bits), .true.)
end function

type(kops_tensor) function kops_int(value) result(x)
    class(*), intent(in) :: value
    x = kops_tensor(c_tensor(dtype=KOPS_I64), wide(value), .true.)
end function

! ---- Views of addresses, for memory that is no Fortran array, such as a GPU's

! What the library made of x, if given. A view of a refused view keeps the first message.
type(kops_tensor) function made(c, x) result(view)
    type(c_tensor), intent(in) :: c
    type(kops_tensor), intent(in), optional :: x
    if (present(x)) view = x
    if (c%dtype /= 0) then
        view%c = c
        return
    end if
    if (present(x) .and. view%c%dtype == 0) return
    call kops_fortran_restate(view%c%ndim, REVERSED)
    call kops_fortran_blame_view()
    view = kops_tensor()
end function

type(kops_tensor) function kops_scalar(data, dtype) result(view)
    type(c_ptr), intent(in) :: data
    integer, intent(in) :: dtype
    view = made(c_scalar(data, int(dtype, c_int)))
end function

type(kops_tensor) function kops_vector(data, dtype, length) result(view)
    type(c_ptr), intent(in) :: data
    integer, intent(in) :: dtype
    class(*), intent(in) :: length
    view = made(c_vector(data, int(dtype, c_int), wide(length)))
end function

! Stored by columns.
type(kops_tensor) function kops_matrix(data, dtype, rows, cols) result(view)
    type(c_ptr), intent(in) :: data
    integer, intent(in) :: dtype
    class(*), intent(in) :: rows, cols
    view = made(c_matrix(data, int(dtype, c_int), wide(cols), wide(rows)))
end function

type(kops_tensor) function kops_column_major(data, dtype, shape) result(view)
    type(c_ptr), intent(in) :: data
    integer, intent(in) :: dtype
    class(*), intent(in) :: shape(:)
    view = made(c_row_major(data, int(dtype, c_int), size(shape, kind=c_int), backwards(shape)))
end function

type(kops_tensor) function kops_row_major(data, dtype, shape) result(view)
    type(c_ptr), intent(in) :: data
    integer, intent(in) :: dtype
    class(*), intent(in) :: shape(:)
    view = made(c_column_major(data, int(dtype, c_int), size(shape, kind=c_int), backwards(shape)))
end function

type(kops_tensor) function kops_strided(data, dtype, shape, stride) result(view)
    type(c_ptr), intent(in) :: data
    integer, intent(in) :: dtype
    class(*), intent(in) :: shape(:), stride(:)
    if (size(stride) == size(shape)) then
        view = made(c_strided(data, int(dtype, c_int), size(shape, kind=c_int), backwards(shape), &
                              backwards(stride)))
    else
        view = refused_view('kops_strided', 'shape has # values, but stride has #', &
                            wide([size(shape), size(stride)]))
    end if
end function

! ---- Views of views

! If so, the caller's result stays as it starts, a refused view.
logical function cannot_view(who, x, dims, extra)
    character(len=*), intent(in) :: who
    type(kops_tensor), intent(in) :: x
    integer, intent(in) :: dims(:)
    integer, intent(in), optional :: extra
    cannot_view = lacks(who, x, dims, extra)
    if (cannot_view) call kops_fortran_blame_view()
    if (x%c%dtype == 0) cannot_view = .true.
end function

type(kops_tensor) function kops_on(x, device) result(view)
    type(kops_tensor), intent(in), target :: x
    integer, intent(in) :: device
    if (x%literal .and. device /= KOPS_HOST) then
        view = refused_view('kops_on', 'x is a literal, which is always on the host')
    else
        view = made(c_on(raw(x), int(device, c_int)), x)
    end if
end function

! Swaps two dimensions, by default 1 and 2.
type(kops_tensor) function kops_transpose(x, dim_a, dim_b) result(view)
    type(kops_tensor), intent(in), target :: x
    integer, intent(in), optional :: dim_a, dim_b
    integer :: dims(2)
    dims = [1, 2]
    if (present(dim_a)) dims(1) = dim_a
    if (present(dim_b)) dims(2) = dim_b
    if (cannot_view('kops_transpose', x, dims)) return
    view = made(c_transpose(raw(x), int(-dims(1), c_int), int(-dims(2), c_int)), x)
end function

! Dimension d is x's dimension order(d).
type(kops_tensor) function kops_permute(x, order) result(view)
    type(kops_tensor), intent(in), target :: x
    integer, intent(in) :: order(:)
    if (cannot_view('kops_permute', x, order)) return
    if (size(order) == x%c%ndim) then
        view = made(c_permute(raw(x), int(-order(size(order):1:-1), c_int)), x)
    else
        view = refused_view('kops_permute', 'order has # values, but x has # dimensions', &
                            wide([size(order), int(x%c%ndim)]))
    end if
end function

! The section first:last:step of one dimension.
type(kops_tensor) function kops_slice(x, dim, first, last, step) result(view)
    type(kops_tensor), intent(in), target :: x
    integer, intent(in) :: dim
    class(*), intent(in) :: first, last
    class(*), intent(in), optional :: step
    integer(c_int64_t) :: from, to, by, extent, steps
    if (cannot_view('kops_slice', x, [dim])) return
    from = wide(first)
    to = wide(last)
    by = 1
    if (present(step)) by = wide(step)
    extent = x%c%shape(x%c%ndim + 1 - dim)

    if ((by > 0 .and. to < from) .or. (by < 0 .and. to > from)) then
        view = made(c_slice(raw(x), int(-dim, c_int), 0_c_int64_t, 0_c_int64_t, by), x)
        return
    end if
    if (by /= 0 .and. from >= 1 .and. from <= extent .and. to > from - huge(to)) then
        steps = (to - from) / by
        if (from + steps * by >= 1 .and. from + steps * by <= extent) then
            view = made(c_slice(raw(x), int(-dim, c_int), from - 1, steps + 1, by), x)
            return
        end if
    end if
    view = refused_view('kops_slice', '#:#:# is no section of dimension #, which has extent #', &
                        [from, to, by, wide(dim), extent])
end function

type(kops_tensor) function kops_select(x, dim, index) result(view)
    type(kops_tensor), intent(in), target :: x
    integer, intent(in) :: dim
    class(*), intent(in) :: index
    if (cannot_view('kops_select', x, [dim])) return
    view = made(c_select(raw(x), int(-dim, c_int), wide(index) - 1), x)
end function

! Adds the result's dimension dim, of extent 1.
type(kops_tensor) function kops_unsqueeze(x, dim) result(view)
    type(kops_tensor), intent(in), target :: x
    integer, intent(in) :: dim
    if (cannot_view('kops_unsqueeze', x, [dim], extra=1)) return
    view = made(c_unsqueeze(raw(x), int(-dim, c_int)), x)
end function

type(kops_tensor) function kops_broadcast(x, shape) result(view)
    type(kops_tensor), intent(in), target :: x
    class(*), intent(in) :: shape(:)
    view = made(c_broadcast(raw(x), size(shape, kind=c_int), backwards(shape)), x)
end function

type(kops_tensor) function kops_reshape(x, shape) result(view)
    type(kops_tensor), intent(in), target :: x
    class(*), intent(in) :: shape(:)
    view = made(c_reshape(raw(x), size(shape, kind=c_int), backwards(shape)), x)
end function

! ---- Inquiries

! The address of the first element. A literal has none.
pure type(c_ptr) function kops_data(x)
    type(kops_tensor), intent(in) :: x
    kops_data = x%c%data
    if (x%literal) kops_data = c_null_ptr
end function

! 0 for a refused view.
pure integer function kops_dtype(x)
    type(kops_tensor), intent(in) :: x
    kops_dtype = x%c%dtype
end function

pure integer function kops_device(x)
    type(kops_tensor), intent(in) :: x
    kops_device = x%c%device
end function

pure function kops_shape(x)
    type(kops_tensor), intent(in) :: x
    integer(c_int64_t) :: kops_shape(x%c%ndim)
    kops_shape = x%c%shape(x%c%ndim:1:-1)
end function

! In elements.
pure function kops_strides(x)
    type(kops_tensor), intent(in) :: x
    integer(c_int64_t) :: kops_strides(x%c%ndim)
    kops_strides = x%c%stride(x%c%ndim:1:-1)
end function

integer function kops_dtype_size(dtype)
    integer, intent(in) :: dtype
    kops_dtype_size = int(c_dtype_size(int(dtype, c_int)))
end function
