/* Bad calls give a status and a message, and change nothing, whichever sample is at fault. */
#include "tests/normalize/normalization.h"

static kops_tensor floats(shape s) {
    return random_array(KOPS_F32, s, DENSE, SMALL);
}

static normalization valid(void) {
    return normalization_of(KOPS_F32, BATCH(floats(SHAPE(4, 3)), floats(SHAPE(5, 3))), AXIS(0));
}

static kops_status over(kops_axes axes, normalization n) {
    return kops_normalize(NULL, n.out, n.in, axes, n.scale, n.shift, &n.options);
}

static kops_status with_options(kops_normalize_options options, normalization n) {
    n.options = options;
    return over(KOPS_AXIS(0), n);
}

static kops_status with_batches(kops_batch out, kops_batch in) {
    return kops_normalize(NULL, out, in, KOPS_AXIS(0), 1, 0, NULL);
}

TEST("/normalize/refuses/malformed-batches") {
    const normalization n = valid();
    const kops_batch missing = {NULL, 2}, negative = {n.in.samples, -1}, one = {n.in.samples, 1};
    REFUSED(with_batches(missing, n.in), KOPS_ERR_ARGUMENT, "kops_normalize", "out.samples",
            "NULL");
    REFUSED(with_batches(n.out, missing), KOPS_ERR_ARGUMENT, "in.samples", "NULL");
    REFUSED(with_batches(n.out, negative), KOPS_ERR_ARGUMENT, "in.count", "-1");
    REFUSED(with_batches(n.out, one), KOPS_ERR_SHAPE, "out", "2", "in", "1");
    REFUSED(with_options((kops_normalize_options){.mean = missing}, n), KOPS_ERR_ARGUMENT,
            "mean.samples", "NULL");
    REFUSED(with_options((kops_normalize_options){.multiplier = negative}, n), KOPS_ERR_ARGUMENT,
            "multiplier.count", "-1");
}

static kops_batch with_second(kops_batch batch, kops_tensor second) {
    return BATCH(batch.samples[0], second);
}

TEST("/normalize/refuses/samples-that-do-not-match") {
    const normalization n = valid();
    const kops_tensor longer = floats(SHAPE(6, 3)), row = floats(SHAPE(1, 3));
    const kops_tensor flat = floats(SHAPE(15)), wide = array(KOPS_F64, SHAPE(5, 3), DENSE);
    REFUSED(with_batches(with_second(n.out, longer), n.in), KOPS_ERR_SHAPE, "out[1]", "[6, 3]",
            "[5, 3]");
    REFUSED(with_batches(n.out, with_second(n.in, row)), KOPS_ERR_SHAPE, "in[1]", "[1, 3]");
    REFUSED(with_batches(with_second(n.out, flat), with_second(n.in, flat)), KOPS_ERR_SHAPE,
            "out[1]", "rank");
    REFUSED(with_batches(n.out, with_second(n.in, wide)), KOPS_ERR_DTYPE, "in[1]", "f64", "f32");
    REFUSED(with_batches(with_second(n.out, wide), n.in), KOPS_ERR_DTYPE, "out[1]", "f64", "f32");
}

TEST("/normalize/refuses/malformed-samples") {
    const normalization n = valid();
    const kops_tensor repeats = kops_broadcast(floats(SHAPE(3)), 2, n.out.samples[1].shape);
    REFUSED(with_batches(with_second(n.out, repeats), n.in), KOPS_ERR_ARGUMENT, "out[1]",
            "stride of 0");
    REFUSED(with_batches(n.out, with_second(n.in, kops_matrix(NULL, KOPS_F32, 5, 3))),
            KOPS_ERR_ARGUMENT, "in[1]");
    REFUSED(with_batches(n.out, with_second(n.in, kops_on(n.in.samples[1], KOPS_CUDA(0)))),
            KOPS_ERR_DEVICE, "in[1]", "CUDA");
}

TEST("/normalize/refuses/a-batch-whose-size-overflows") {
    kops_tensor samples[128];
    for (int i = 0; i < COUNT(samples); i++)
        samples[i] = kops_vector(scalar(KOPS_U8, 0).data, KOPS_U8, 1LL << 56);
    const kops_batch batch = {samples, COUNT(samples)};
    REFUSED(with_batches(batch, batch), KOPS_ERR_ARGUMENT, "in", "overflows");
}

TEST("/normalize/refuses/bad-axes") {
    const normalization n = valid();
    REFUSED(over(1, n), KOPS_ERR_ARGUMENT, "axes", "KOPS_AXIS");
    REFUSED(over(KOPS_AXIS(2), n), KOPS_ERR_SHAPE, "axis 2");
    REFUSED(over(KOPS_AXIS(0) | KOPS_AXIS(-2), n), KOPS_ERR_SHAPE, "axis 0", "twice");
}

TEST("/normalize/refuses/a-bare-axis-number-even-with-no-samples") {
    REFUSED(over(1, (normalization){.scale = 1}), KOPS_ERR_ARGUMENT, "axes", "KOPS_AXIS");
}

TEST("/normalize/refuses/bad-numbers-among-the-options") {
    const normalization n = valid();
    static const double epsilons[] = {-1e-300, -1, -INFINITY, NAN};
    EACH(double, epsilon, epsilons) {
        REFUSED(with_options((kops_normalize_options){.epsilon = *epsilon}, n), KOPS_ERR_ARGUMENT,
                "epsilon");
    }
    REFUSED(with_options((kops_normalize_options){.ddof = NAN}, n), KOPS_ERR_ARGUMENT, "ddof");
    for (int i = 0; i < COUNT(n.options.reserved); i++) {
        kops_normalize_options options = {0};
        options.reserved[i] = 1;
        REFUSED(with_options(options, n), KOPS_ERR_ARGUMENT, text("reserved[%d]", i));
    }
}

TEST("/normalize/refuses/statistics-that-do-not-fit") {
    const normalization n = valid();
    const kops_tensor fits = floats(SHAPE(3)), first_only = floats(SHAPE(4, 1));
    const kops_tensor deeper = floats(SHAPE(1, 1, 3)), malformed = {0};
    typedef kops_normalize_options options;
    REFUSED(with_options((options){.stddev = BATCH(fits), .multiplier = BATCH(fits)}, n),
            KOPS_ERR_ARGUMENT, "stddev", "multiplier");
    REFUSED(with_options((options){.mean = BATCH(fits, fits, fits)}, n), KOPS_ERR_SHAPE, "mean",
            "3", "2");
    REFUSED(with_options((options){.stddev = BATCH(first_only)}, n), KOPS_ERR_SHAPE, "stddev[0]",
            "[4, 1]", "in[1]", "[5, 3]");
    REFUSED(with_options((options){.multiplier = BATCH(fits, deeper)}, n), KOPS_ERR_SHAPE,
            "multiplier[1]", "[1, 1, 3]");
    REFUSED(with_options((options){.mean = BATCH(fits, malformed)}, n), KOPS_ERR_ARGUMENT,
            "mean[1]");
}

TEST("/normalize/refuses/a-pool-whose-kept-extents-differ") {
    normalization n = valid();
    n.options.pool = 1;
    REFUSED(over(KOPS_AXIS(1), n), KOPS_ERR_SHAPE, "pool", "in[1]", "[5, 3]", "[4, 3]");
}
