! The headers' structs, and the types that programs hold.

type, bind(c) :: c_tensor
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: dtype = 0
    integer(c_int32_t) :: device = KOPS_HOST, ndim = 0
    integer(c_int64_t) :: shape(KOPS_MAX_DIMS) = 0, stride(KOPS_MAX_DIMS) = 0
end type

type, bind(c) :: c_batch
    type(c_ptr) :: samples = c_null_ptr
    integer(c_int64_t) :: count = 0
end type

type, bind(c) :: c_normalize_options
    type(c_batch) :: mean, stddev, multiplier
    real(c_double) :: epsilon = 0, ddof = 0
    integer(c_int64_t) :: pool = 0, reserved(6) = 0
end type

type, bind(c) :: c_gemm_options
    type(c_ptr) :: a_zero, a_scale, b_scale, bias
    integer(c_int) :: activation = KOPS_OP_NONE
    integer(c_int64_t) :: reserved(6) = 0
end type

type, bind(c) :: c_extrema
    type(c_ptr) :: min, argmin, max, argmax
end type

type, bind(c) :: c_team
    integer(c_int) :: rank
    type(c_funptr) :: merge
    type(c_ptr) :: link, caller
end type

type, bind(c) :: kops_exact
    integer(c_int64_t) :: words(KOPS_EXACT_WORDS) = 0
end type

! A literal carries its value with it, since the argument of kops_real is gone by the time of use.
type, bind(c) :: kops_tensor
    private
    type(c_tensor) :: c
    integer(c_int64_t) :: bits = 0
    logical(c_bool) :: literal = .false.
end type

type :: kops_context
    type(c_ptr), private :: c = c_null_ptr
end type

type :: kops_expr
    type(c_ptr), private :: c = c_null_ptr
end type

type :: kops_packed
    type(c_ptr), private :: c = c_null_ptr
end type

! Extend this with what the transport needs, such as a communicator.
type, abstract :: kops_team
    integer :: rank = -1 ! from 0, as in MPI
    character(len=64) :: caller = '' ! to name in messages
contains
    procedure(team_merge), deferred :: merge
end type

abstract interface
    ! A collective that leaves the same words on every rank. Gives 0, or an error's number.
    integer function team_merge(team, how, words)
        import
        class(kops_team), intent(in) :: team
        integer, intent(in) :: how
        integer(c_int64_t), intent(inout), contiguous :: words(:)
    end function
end interface

! What a c_team links to, since a polymorphic object has no C address.
type :: team_link
    class(kops_team), pointer :: team => null()
    character(kind=c_char, len=65) :: caller
end type

! What a c_batch points to.
type :: tensor_list
    type(c_tensor), allocatable :: items(:)
end type
