! Matrix products. Reversed, (rows, columns, batch) is [batch, columns, rows], so each matrix has
! its last two axes swapped back. Swapping a and b instead would not suit a_zero or a packed b.

subroutine kops_matmul(c, a, b, ctx, stat)
    type(kops_tensor), intent(in), target :: c, a, b
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    integer(c_int) :: layout
    layout = layout_of(a, b%c%ndim)
    call finish(c_matmul(context(ctx), like_c(c, layout), factor(a), factor(b)), stat, &
                layout=layout)
end subroutine

subroutine kops_gemm(c, a, b, alpha, beta, bias, activation, a_zero, a_scale, b_scale, ctx, stat)
    type(kops_tensor), intent(in), target :: c, a, b
    class(*), intent(in), optional :: alpha, beta
    type(kops_tensor), intent(in), target, optional :: bias, a_zero, a_scale, b_scale
    integer, intent(in), optional :: activation
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(4)
    type(c_gemm_options) :: options
    integer(c_int) :: layout
    layout = layout_of(a, b%c%ndim)
    options = gemm_options(slots, layout, bias, activation, a_zero, a_scale, b_scale)
    call finish(c_gemm(context(ctx), like_c(c, layout), factor(a), factor(b), number(alpha, 1d0), &
                       number(beta, 0d0), options), stat, layout=layout)
end subroutine

! By default the packed matrix has b's dtype.
subroutine kops_pack(packed, b, dtype, ctx, stat)
    type(kops_packed), intent(out) :: packed
    type(kops_tensor), intent(in), target :: b
    integer, intent(in), optional :: dtype
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    integer(c_int) :: stored
    stored = b%c%dtype
    if (present(dtype)) stored = int(dtype, c_int)
    call finish(c_pack(context(ctx), packed%c, factor(b), stored), stat, layout=ALL_SWAPPED)
end subroutine

subroutine kops_packed_destroy(b)
    type(kops_packed), intent(inout) :: b
    call c_packed_destroy(b%c)
    b%c = c_null_ptr
end subroutine

subroutine kops_gemm_packed(c, a, b, alpha, beta, bias, activation, a_zero, a_scale, b_scale, ctx, &
                            stat)
    type(kops_tensor), intent(in), target :: c, a
    type(kops_packed), intent(in) :: b
    class(*), intent(in), optional :: alpha, beta
    type(kops_tensor), intent(in), target, optional :: bias, a_zero, a_scale, b_scale
    integer, intent(in), optional :: activation
    type(kops_context), intent(in), optional :: ctx
    integer, intent(out), optional :: stat
    type(c_tensor), target :: slots(4)
    type(c_gemm_options) :: options
    integer(c_int) :: layout
    layout = layout_of(a, 2_c_int)
    options = gemm_options(slots, layout, bias, activation, a_zero, a_scale, b_scale)
    call finish(c_gemm_packed(context(ctx), like_c(c, layout), factor(a), b%c, number(alpha, 1d0), &
                              number(beta, 0d0), options), stat, layout=layout)
end subroutine

! If a factor is a vector, c has only one of a matrix's two dimensions, and nothing to swap.
integer(c_int) function layout_of(a, b_rank)
    type(kops_tensor), intent(in) :: a
    integer(c_int), intent(in) :: b_rank
    layout_of = merge(ALL_SWAPPED, FACTORS_SWAPPED, a%c%ndim > 1 .and. b_rank > 1)
end function

type(c_tensor) function factor(x)
    type(kops_tensor), intent(in), target :: x
    factor = raw(x)
    if (factor%ndim > 1) factor = c_transpose(factor, -1_c_int, -2_c_int)
end function

type(c_tensor) function like_c(x, layout)
    type(kops_tensor), intent(in), target :: x
    integer(c_int), intent(in) :: layout
    like_c = raw(x)
    if (layout == ALL_SWAPPED) like_c = factor(x)
end function

function gemm_options(slots, layout, bias, activation, a_zero, a_scale, b_scale) result(options)
    type(c_tensor), intent(inout), target :: slots(:)
    integer(c_int), intent(in) :: layout
    type(kops_tensor), intent(in), target, optional :: bias, a_zero, a_scale, b_scale
    integer, intent(in), optional :: activation
    type(c_gemm_options) :: options
    options%bias = option(bias, slots(1), for_rows=.true.)
    options%a_zero = option(a_zero, slots(2), for_rows=.true.)
    options%a_scale = option(a_scale, slots(3), for_rows=.true.)
    options%b_scale = option(b_scale, slots(4), for_rows=.false.)
    if (present(activation)) options%activation = int(activation, c_int)
contains
    ! A vector has a value for each of c's rows, or else for each column.
    type(c_ptr) function option(x, slot, for_rows)
        type(kops_tensor), intent(in), target, optional :: x
        type(c_tensor), intent(inout), target :: slot
        logical, intent(in) :: for_rows
        option = address(x, slot)
        if (.not. present(x)) return
        slot = like_c(x, layout)
        if (layout == ALL_SWAPPED .and. slot%ndim == 1 .and. for_rows) &
            slot = c_unsqueeze(slot, -1_c_int)
    end function
end function

! ---- BLAS's arguments

subroutine kops_sgemm(trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, row_major, &
                      stat)
    character(len=*), intent(in) :: trans_a, trans_b
    integer(c_int), intent(in) :: m, n, k, lda, ldb, ldc
    real(c_float), intent(in) :: alpha, beta, a(*), b(*)
    real(c_float), intent(inout) :: c(*)
    logical, intent(in), optional :: row_major
    integer, intent(out), optional :: stat
    integer(c_int) :: codes(3)
    if (.not. decoded('kops_sgemm', codes, row_major, trans_a, trans_b, stat)) return
    call finish(c_sgemm(codes(1), codes(2), codes(3), m, n, k, alpha, a, lda, b, ldb, beta, c, &
                        ldc), stat)
end subroutine

subroutine kops_dgemm(trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, row_major, &
                      stat)
    character(len=*), intent(in) :: trans_a, trans_b
    integer(c_int), intent(in) :: m, n, k, lda, ldb, ldc
    real(c_double), intent(in) :: alpha, beta, a(*), b(*)
    real(c_double), intent(inout) :: c(*)
    logical, intent(in), optional :: row_major
    integer, intent(out), optional :: stat
    integer(c_int) :: codes(3)
    if (.not. decoded('kops_dgemm', codes, row_major, trans_a, trans_b, stat)) return
    call finish(c_dgemm(codes(1), codes(2), codes(3), m, n, k, alpha, a, lda, b, ldb, beta, c, &
                        ldc), stat)
end subroutine

! Finds CBLAS's layout, trans_a and trans_b, or else ends the call.
logical function decoded(who, codes, row_major, trans_a, trans_b, stat)
    character(len=*), intent(in) :: who, trans_a, trans_b
    integer(c_int), intent(out) :: codes(3)
    logical, intent(in), optional :: row_major
    integer, intent(out), optional :: stat
    integer(c_int), parameter :: TRANS(0:6) = [0_c_int, RAW_NO_TRANS, RAW_TRANS, RAW_CONJ_TRANS, &
                                               RAW_NO_TRANS, RAW_TRANS, RAW_CONJ_TRANS]
    character :: letters(2)
    letters = [character :: trans_a, trans_b]
    codes = [RAW_COL_MAJOR, TRANS(index('NTCntc', letters))]
    if (present(row_major)) codes(1) = merge(RAW_ROW_MAJOR, RAW_COL_MAJOR, row_major)
    decoded = all(codes /= 0)
    if (decoded) return
    call set_message(who, "trans_a is '" // letters(1) // "' and trans_b is '" // letters(2) // &
                     "', but each must be N, T or C")
    call hand_over(KOPS_ERR_ARGUMENT, stat)
end function
