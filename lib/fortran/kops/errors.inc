! How calls end, and their messages.

! Not of deferred length: gfortran keeps such a length in a static variable, which threads share.
function kops_last_error() result(text)
    character(len=strlen(kops_fortran_message())) :: text
    call copy_text(kops_fortran_message(), text)
end function

subroutine copy_text(from, text)
    type(c_ptr), intent(in) :: from
    character(len=*), intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(from, letters, [len(text)])
    text = transfer(letters, text)
end subroutine

! Ends a call with the library's status. `rank` is that of the input that dim refers to.
subroutine finish(status, stat, rank, layout)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    integer(c_int), intent(in), optional :: rank, layout
    integer(c_int) :: known_rank, known_layout
    if (status /= KOPS_OK) then
        known_rank = 0
        known_layout = REVERSED
        if (present(rank)) known_rank = rank
        if (present(layout)) known_layout = layout
        call kops_fortran_restate(known_rank, known_layout)
    end if
    call hand_over(int(status), stat)
end subroutine

! Ends a call that the module itself refuses, with the message that it has set.
subroutine hand_over(status, stat)
    integer, intent(in) :: status
    integer, intent(out), optional :: stat
    character(len=:), allocatable :: text
    if (present(stat)) then
        stat = status
    else if (status /= KOPS_OK) then
        text = kops_last_error()
        error stop text
    end if
end subroutine

! Each # in the text stands for the next of the numbers.
subroutine set_message(who, text, numbers)
    character(len=*), intent(in) :: who, text
    integer(c_int64_t), intent(in), optional :: numbers(:)
    character(len=:), allocatable :: line
    character(len=20) :: digits
    integer :: i, at
    line = who // ': ' // text
    if (present(numbers)) then
        do i = 1, size(numbers)
            write (digits, '(i0)') numbers(i)
            at = index(line, '#')
            line = line(:at - 1) // trim(digits) // line(at + 1:)
        end do
    end if
    call kops_fortran_set_message(line // c_null_char)
end subroutine

type(kops_tensor) function refused_view(who, text, numbers)
    character(len=*), intent(in) :: who, text
    integer(c_int64_t), intent(in), optional :: numbers(:)
    call set_message(who, text, numbers)
    call kops_fortran_blame_view()
    refused_view = kops_tensor()
end function
