! Runs the tests, or with any argument makes a mistake without stat.
program main
    use checks
    implicit none
    external :: test_views, test_views_of_views, test_context, test_elementwise, test_reduce
    external :: test_exact, test_global, test_normalize, test_gemm, test_blas
    real, target :: two(2), three(3)
    if (command_argument_count() > 0) then
        call kops_copy(kops_view(two), kops_view(three))
        stop
    end if
    call test_views()
    call test_views_of_views()
    call test_context()
    call test_elementwise()
    call test_reduce()
    call test_exact()
    call test_global()
    call test_normalize()
    call test_gemm()
    call test_blas()
    call print_plan()
end program
