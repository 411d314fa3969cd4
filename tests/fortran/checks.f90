! Assertions that speak TAP, and data for the tests.
module checks
    use, intrinsic :: iso_c_binding
    use kops
    implicit none
    integer, private :: done = 0
contains
    subroutine check(name, holds)
        character(len=*), intent(in) :: name
        logical, intent(in) :: holds
        done = done + 1
        print '(2a, i0, 2a)', trim(merge('ok    ', 'not ok', holds)), ' ', done, ' /fortran/', name
    end subroutine

    subroutine check_close(name, got, wanted)
        character(len=*), intent(in) :: name
        real, intent(in) :: got(:), wanted(:)
        if (size(got) /= size(wanted)) error stop name
        call check(name, all(abs(got - wanted) <= 1e-5 * (1 + abs(wanted))))
    end subroutine

    subroutine check_refusal(name, stat, status, message)
        character(len=*), intent(in) :: name, message
        integer, intent(in) :: stat, status
        character(len=:), allocatable :: said
        said = kops_last_error()
        call check(name, stat == status .and. said == message)
        if (said /= message) print '(2a)', '# The message is: ', said
    end subroutine

    subroutine check_bad_view(name, view, message)
        character(len=*), intent(in) :: name, message
        type(kops_tensor), intent(in) :: view
        call check_refusal(name, kops_dtype(view), 0, message)
    end subroutine

    subroutine print_plan()
        print '(a, i0)', '1..', done
    end subroutine

    ! Small whole numbers in no order, with ties.
    pure function mixed(count)
        integer, intent(in) :: count
        real :: mixed(count)
        integer :: i
        mixed = [(real(mod(i * i * 7 + i * 3, 23) - 11), i = 1, count)]
    end function
end module
