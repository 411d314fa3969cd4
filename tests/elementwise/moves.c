/* The layouts that have ways of their own: short rows, channels, strides and large transposes.
 * Views are cut so that their first and last elements touch the ends of their arrays. */
#include "tests/elementwise/request.h"

/* A matrix with any strides, over an array that it spans exactly. That ends at a guard page, or
 * else starts at one. */
static kops_tensor spanning(kops_dtype dtype, int64_t rows, int64_t cols, int64_t pitch,
                            int64_t step) {
    const int64_t down = (rows - 1) * pitch, across = (cols - 1) * step;
    const int64_t span = llabs(down) + llabs(across) + 1;
    const bool at_start = one_in(2);
    const kops_tensor all = random_array(dtype, SHAPE(span), at_start ? REVERSED : DENSE, WILD);
    const char *lowest = element(&all, at_start ? span - 1 : 0);
    return kops_strided(lowest - (MIN(down, 0) + MIN(across, 0)) * dtype_bytes(dtype), dtype, 2,
                        (int64_t[]){rows, cols}, (int64_t[]){pitch, step});
}

/* Mostly a plain copy, which moves straight into the output; else a conversion or a sum. */
static void check_move(kops_tensor out, kops_tensor x) {
    request r = {.verb = COPY, .out = out, .a = x, .small_caches = one_in(2)};
    if (one_in(4))
        r.verb = ADD, r.alpha = 1, r.b = random_array(out.dtype, shape_of(&x), DENSE, WILD);
    check_request(r);
}

static void check_gather(kops_tensor x) {
    check_move(array(one_in(4) ? random_dtype() : x.dtype, shape_of(&x), DENSE), x);
    release_all();
}

TEST("/elementwise/moves/short-rows-may-be-gapped-reversed-or-broadcast") {
    static const int64_t steps[] = {1, 1, 1, -1, 0, 2, -3};
    for (int i = 0; i < rounds(800); i++) {
        const int64_t cols = random_in(2, one_in(4) ? 70 : 9), step = PICK(steps);
        const int64_t pitch = (cols - 1) * llabs(step) + random_in(1, one_in(2) ? 2 : 20);
        check_gather(spanning(PICK(each_width), random_in(2, 400 / cols), cols,
                              one_in(3) ? -pitch : pitch, step));
    }
}

TEST("/elementwise/moves/long-rows-may-have-any-small-stride") {
    EACH(kops_dtype, dtype, each_width) for (int64_t step = -9; step <= 9; step++) {
        for (int i = 0; i < rounds(4); i++) {
            const int64_t cols = random_in(30, 150);
            check_gather(spanning(*dtype, random_in(1, 3), cols, cols * llabs(step) + 1, step));
        }
    }
}

TEST("/elementwise/moves/gaps-in-an-output-stay-as-they-were") {
    for (int i = 0; i < rounds(200); i++) {
        const int64_t cols = random_in(1, one_in(4) ? 70 : 9), step = random_in(1, 2);
        const kops_tensor out = spanning(PICK(each_width), random_in(2, 400 / cols), cols,
                                         cols * step + random_in(0, 3), step);
        check_move(out, random_array(one_in(4) ? random_dtype() : out.dtype, shape_of(&out),
                                     one_in(3) ? TRANSPOSED : DENSE, WILD));
        release_all();
    }
}

TEST("/elementwise/moves/every-count-of-channels-splits-and-joins") {
    EACH(kops_dtype, dtype, each_width) for (int64_t channels = 2; channels <= 33; channels++) {
        if (small_tier() && channels > 4 && !one_in(4)) continue;
        for (int i = 0; i < (channels <= 8 ? rounds(6) : 1); i++) {
            const int64_t pixels = random_in(64, 200) / MIN(dtype_bytes(*dtype), 4);
            const int64_t pitch = channels + (i % 2 ? random_in(1, 5) : 0);
            check_gather(spanning(*dtype, channels, pixels, one_in(4) ? -1 : 1, pitch));
            check_gather(spanning(*dtype, pixels, channels, one_in(8) ? -1 : 1, pixels));
        }
    }
}

/* With small caches these stream, from rows that start anywhere in a cache line. */
LARGE_TEST("/elementwise/moves/large-transposes-are-right-at-any-alignment") {
    static const layout outputs[] = {DENSE, OFFSET, PADDED};
    EACH(kops_dtype, dtype, each_width) EACH(layout, l, outputs) for (int odd = 0; odd < 2; odd++) {
        const int64_t cols = 64 * random_in(2, 9) + odd * random_in(1, 63);
        const int64_t rows = (one_in(3) ? 150000 : 70000) / cols;
        const shape s = one_in(3) ? SHAPE(2, rows / 2, cols) : SHAPE(rows, cols);
        shape turned = s;
        turned.extent[s.ndim - 2] = cols, turned.extent[s.ndim - 1] = s.extent[s.ndim - 2];
        const kops_tensor x =
            random_array(one_in(3) ? random_dtype() : *dtype, turned, DENSE, WILD);
        request r = {.verb = COPY,
                     .out = array(*dtype, s, *l),
                     .a = kops_transpose(x, -1, -2),
                     .small_caches = true};
        if (one_in(3)) r.verb = MUL, r.b = random_array(*dtype, s, DENSE, WILD);
        check_request(r);
        release_all();
    }
}
