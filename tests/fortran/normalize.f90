! Norms and softmax.
subroutine test_normalize()
    use checks
    implicit none
    real, target :: a(4, 3), b(4, 2), out(4, 3), more(4, 2), total(4, 3), w(4), bias(4), mean(4, 1)
    real :: wide_w(4, 3), wide_bias(4, 3), e(4, 3)
    logical(c_bool), target :: keep(4)
    type(kops_tensor) :: x, y
    integer :: stat
    a = reshape(mixed(12), shape(a))
    b = reshape(mixed(8), shape(b)) + 1
    w = [1, 2, 3, 4]
    bias = [5, 6, 7, 8]
    wide_w = spread(w, 2, 3)
    wide_bias = spread(bias, 2, 3)
    x = kops_view(a)
    y = kops_view(out)

    call kops_layer_norm(y, x, 1, kops_view(w), kops_view(bias), epsilon=0.5)
    call check_close('layer-norm', [out], [rms(centred(a), 0.5) * wide_w + wide_bias])
    call kops_rms_norm(y, x, dim=1)
    call check_close('rms-norm', [out], [rms(a, 1e-5)])
    call kops_add_layer_norm(y, kops_view(total), x, kops_view(w), 1, bias=kops_view(bias))
    call check_close('add-layer-norm', [out, total], &
                     [rms(centred(a + wide_w), 1e-5) + wide_bias, a + wide_w])
    call kops_add_rms_norm(y, x=x, residual=kops_real(1), dim=1, weight=kops_view(w), epsilon=2)
    call check_close('add-rms-norm', [out], [rms(a + 1, 2.) * wide_w])
    call kops_group_norm(y, x, 2, kops_view(w))
    call check_close('group-norm', [out], [rms(centred(reshape(a, [2, 6])), 1e-5)] * [wide_w])

    e = exp(a)
    call kops_softmax(y, x, dim=2)
    call check_close('softmax', [out], [e / spread(sum(e, 2), 2, 3)])
    call kops_log_softmax(y, x, dim=1)
    call check_close('log-softmax', [out], [a - spread(log(sum(e, 1)), 1, 4)])
    keep = [.true., .false., .true., .true.]
    e = merge(exp(a / 2), 0., spread(keep, 2, 3))
    call kops_masked_softmax(y, x, 1, scale=0.5, mask=kops_view(keep))
    call check_close('masked-softmax', [out], [e / spread(sum(e, 1), 1, 4)])

    call kops_normalize([y, kops_view(more)], [x, kops_view(b)], 1, scale=2, shift=1, epsilon=1)
    call check_close('normalize/ragged', [out, more], &
                     2 * [rms(centred(a), 1.), rms(centred(b), 1.)] + 1)
    call kops_normalize(y, x, 2, mean=kops_view(w), stddev=kops_real(2))
    call check_close('normalize/given', [out], [(a - wide_w) / 2])
    call kops_normalize_and_save([y, kops_view(more)], kops_view(mean), in=[x, kops_view(b)], &
                                 dim=2, pool=.true.)
    call check_close('normalize/pooled-and-saved', [mean], (sum(a, 2) + sum(b, 2)) / 5)
    call kops_normalize([y, y], [x, kops_view(b)], 1, stat=stat)
    call check_refusal('normalize/refusal', stat, KOPS_ERR_SHAPE, &
                       'kops_normalize: out(2) has shape [4, 3], but in(2) has [4, 2]')
contains
    pure function centred(v)
        real, intent(in) :: v(:, :)
        real :: centred(size(v, 1), size(v, 2))
        centred = v - spread(sum(v, 1) / size(v, 1), 1, size(v, 1))
    end function

    pure function rms(v, epsilon)
        real, intent(in) :: v(:, :), epsilon
        real :: rms(size(v, 1), size(v, 2))
        rms = v / spread(sqrt(sum(v**2, 1) / size(v, 1) + epsilon), 1, size(v, 1))
    end function
end subroutine
