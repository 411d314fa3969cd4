! Contexts, the machine, and memory.

subroutine kops_context_create(ctx, stat)
    type(kops_context), intent(out) :: ctx
    integer, intent(out), optional :: stat
    call finish(c_context_create(ctx%c), stat, layout=NO_TENSORS)
end subroutine

subroutine kops_context_destroy(ctx)
    type(kops_context), intent(inout) :: ctx
    call c_context_destroy(ctx%c)
    ctx%c = c_null_ptr
end subroutine

subroutine kops_set_threads(threads, ctx, stat)
    integer, intent(in) :: threads
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_set_threads(context(ctx), int(threads, c_int)), stat)
end subroutine

subroutine kops_set_isa(name, ctx, stat)
    character(len=*), intent(in) :: name
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_set_isa(context(ctx), trim(name) // c_null_char), stat, layout=NO_TENSORS)
end subroutine

subroutine kops_set_math(math, ctx, stat)
    integer, intent(in) :: math
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_set_math(context(ctx), int(math, c_int)), stat)
end subroutine

subroutine kops_set_stream(cuda_stream, ctx, stat)
    type(c_ptr), intent(in) :: cuda_stream
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_set_stream(context(ctx), cuda_stream), stat)
end subroutine

subroutine kops_synchronize(ctx, stat)
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    call finish(c_synchronize(context(ctx)), stat)
end subroutine

integer function kops_get_threads(ctx)
    type(kops_context), intent(in), optional :: ctx
    kops_get_threads = c_get_threads(context(ctx))
end function

function kops_get_isa(ctx) result(text)
    type(kops_context), intent(in), optional :: ctx
    character(len=:), allocatable :: text
    call take_text(c_get_isa(context(ctx)), text)
end function

integer function kops_get_math(ctx)
    type(kops_context), intent(in), optional :: ctx
    kops_get_math = c_get_math(context(ctx))
end function

! From 'portable' (1) to the best, and '' past the end.
function kops_isa_name(index) result(text)
    integer, intent(in) :: index
    character(len=:), allocatable :: text
    call take_text(c_isa_name(int(index - 1, c_int)), text)
end function

function kops_version() result(text)
    character(len=:), allocatable :: text
    call take_text(c_version(), text)
end function

pure logical function kops_version_at_least(major, minor, patch) result(is)
    integer, intent(in) :: major, minor, patch
    is = KOPS_VERSION_PATCH >= patch
    if (KOPS_VERSION_MINOR /= minor) is = KOPS_VERSION_MINOR > minor
    if (KOPS_VERSION_MAJOR /= major) is = KOPS_VERSION_MAJOR > major
end function

function kops_describe() result(text)
    character(len=:), allocatable :: text
    character(kind=c_char) :: none(1)
    integer(c_size_t) :: length
    length = c_describe(none, 1_c_size_t)
    allocate (character(len=length + 1) :: text)
    length = min(length, c_describe(text, length + 1))
    text = text(:length)
end function

subroutine take_text(from, text)
    type(c_ptr), intent(in) :: from
    character(len=:), allocatable, intent(out) :: text
    text = ''
    if (.not. c_associated(from)) return
    text = repeat(' ', strlen(from))
    call copy_text(from, text)
end subroutine

integer function kops_cuda_device_count()
    kops_cuda_device_count = c_cuda_device_count()
end function

! Ordinals count from 0, as CUDA's own do.
pure integer function kops_cuda(ordinal)
    integer, intent(in) :: ordinal
    kops_cuda = RAW_FIRST_GPU + ordinal
end function

! Contiguous and uninitialised. For a pointer: call c_f_pointer(kops_data(x), p, kops_shape(x)).
subroutine kops_alloc(out, dtype, shape, device, ctx, stat)
    type(kops_tensor), intent(out) :: out
    integer, intent(in) :: dtype
    class(*), intent(in) :: shape(:)
    integer, intent(in), optional :: device
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    integer(c_int) :: place
    place = KOPS_HOST
    if (present(device)) place = int(device, c_int)
    call finish(c_alloc(context(ctx), out%c, int(dtype, c_int), size(shape, kind=c_int), &
                        backwards(shape), place), stat)
end subroutine

subroutine kops_free(x)
    type(kops_tensor), intent(inout) :: x
    if (.not. x%literal) call c_free(x%c)
    x = kops_tensor()
end subroutine
