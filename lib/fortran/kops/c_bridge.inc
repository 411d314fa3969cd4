! The module's own C half, which bridge.h describes.

! An intent(in) pointer accepts only a pointer or a TARGET, so the compiler itself turns down what
! would leave a view dangling. Programs call C directly, because on the way into a Fortran
! procedure gfortran 12 loses the offset of a component such as p(:)%y. doc/fortran.md lists what
! it gets wrong on this way.
interface kops_view
    type(kops_tensor) function kops_fortran_view_bool(a, dtype) bind(c)
        import
        logical(c_bool), pointer, intent(in) :: a(..)
        integer(c_int), intent(in), optional :: dtype
    end function
    type(kops_tensor) function kops_fortran_view_i8(a, dtype) bind(c)
        import
        integer(c_int8_t), pointer, intent(in) :: a(..)
        integer(c_int), intent(in), optional :: dtype
    end function
    type(kops_tensor) function kops_fortran_view_i16(a, dtype) bind(c)
        import
        integer(c_int16_t), pointer, intent(in) :: a(..)
        integer(c_int), intent(in), optional :: dtype
    end function
    type(kops_tensor) function kops_fortran_view_i32(a, dtype) bind(c)
        import
        integer(c_int32_t), pointer, intent(in) :: a(..)
        integer(c_int), intent(in), optional :: dtype
    end function
    type(kops_tensor) function kops_fortran_view_i64(a, dtype) bind(c)
        import
        integer(c_int64_t), pointer, intent(in) :: a(..)
        integer(c_int), intent(in), optional :: dtype
    end function
    type(kops_tensor) function kops_fortran_view_f32(a, dtype) bind(c)
        import
        real(c_float), pointer, intent(in) :: a(..)
        integer(c_int), intent(in), optional :: dtype
    end function
    type(kops_tensor) function kops_fortran_view_f64(a, dtype) bind(c)
        import
        real(c_double), pointer, intent(in) :: a(..)
        integer(c_int), intent(in), optional :: dtype
    end function
    module procedure view_default_logical
end interface

interface
    subroutine kops_fortran_set_message(text) bind(c)
        import
        character(kind=c_char), intent(in) :: text(*)
    end subroutine
    subroutine kops_fortran_restate(rank, layout) bind(c)
        import
        integer(c_int), value :: rank, layout
    end subroutine
    subroutine kops_fortran_blame_view() bind(c)
    end subroutine
    pure type(c_ptr) function kops_fortran_message() bind(c)
        import
    end function
    pure integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
    end function
end interface

enum, bind(c) ! kops_fortran_layout
    enumerator :: NO_TENSORS, REVERSED, FACTORS_SWAPPED, ALL_SWAPPED
end enum
