! Global reductions, with the two ranks of a team taking turns in one process.
module teams
    use checks
    implicit none

    ! Rank 0 leaves its words in `sent`, so rank 1, which comes second, gets the team's results.
    type, extends(kops_team) :: pair_team
    contains
        procedure :: merge => merge_pair
    end type
    integer(c_int64_t), allocatable :: sent(:)
contains
    integer function merge_pair(team, how, words) result(error)
        class(pair_team), intent(in) :: team
        integer, intent(in) :: how
        integer(c_int64_t), intent(inout), contiguous :: words(:)
        integer :: i
        error = 0
        if (team%rank == 0) then
            sent = words
        else if (how == KOPS_MERGE_ADD) then
            words = words + sent
        else
            do i = 1, size(words), 2
                if (sent(i) == words(i)) words(i + 1) = min(words(i + 1), sent(i + 1))
                if (sent(i) < words(i)) words(i:i + 1) = sent(i:i + 1)
            end do
        end if
    end function
end module

subroutine test_global()
    use teams
    implicit none
    real, target :: a(3, 8), s(3), t(3), one
    integer, target :: places(3), place
    type(kops_tensor) :: parts(0:1)
    type(pair_team) :: team(0:1)
    integer :: r, stat
    a = reshape(mixed(24), shape(a))
    parts = [kops_view(a(:, :3)), kops_view(a(:, 4:))]
    team%rank = [0, 1]

    do r = 0, 1
        call kops_global_sum(kops_view(s), parts(r), team(r), dim=2)
    end do
    call check_close('global/sum', s, sum(a, dim=2))
    do r = 0, 1
        call kops_global_dot(kops_view(one), parts(r), parts(r), team(r))
    end do
    call check_close('global/dot', [one], [sum(a**2)])
    do r = 0, 1
        call kops_global_moments(kops_view(s), kops_view(t), parts(r), team(r), dim=2, count=3)
    end do
    call check_close('global/moments', [s, t], &
                     [sum(a, 2) / 8, sum(a**2, 2) / 8 - (sum(a, 2) / 8)**2])
    do r = 0, 1
        call kops_global_extrema(min=kops_view(s), argmax=kops_view(places), x=parts(r), &
                                 origin=[1, 1 + 3 * r], whole=shape(a), team=team(r), dim=2)
    end do
    call check_close('global/min', s, minval(a, dim=2))
    call check('global/argmax', all(places == maxloc(a, dim=2)))

    call kops_global_extrema(argmin=kops_view(place), x=parts(0), origin=[1], whole=shape(a), &
                             team=team(0), stat=stat)
    call check_refusal('global/refuses-short-origin', stat, KOPS_ERR_SHAPE, 'kops_global_' // &
                       'extrema: origin has 1 values and whole has 2, but x has 2 dimensions')
    call kops_global_extrema(argmin=kops_view(place), x=parts(1), origin=[1, 4], whole=shape(a), &
                             team=team(1), stat=stat)
    call check_refusal('global/every-rank-hears', stat, KOPS_ERR_ARGUMENT, &
                       'kops_global_extrema: rank 0 failed, and its message says why')
    team(0)%caller = 'solver'
    call kops_global_extrema(argmin=kops_view(place), x=parts(1), origin=[1, 5], whole=shape(a), &
                             team=team(0), stat=stat)
    call check_refusal('global/refuses-block', stat, KOPS_ERR_SHAPE, &
                       'solver: on dimension 2, x has 5 elements from origin 5, but whole has 8')
end subroutine
