/* Elementwise calls over lengths, layouts and broadcasting, and the shapes that they refuse. */
#include "tests/elementwise/request.h"

/* A cache line of bytes is the widest vector, and loops may be unrolled a few times over. */
TEST("/elementwise/lengths/every-tail-is-done-and-nothing-past-it") {
    EACH_DTYPE(dtype) {
        const int64_t longest = (small_tier() ? 1 : 4) * 64 / dtype_bytes(dtype) + 2;
        EACH(request, r, each_kernel) for (int64_t n = 1; n <= longest; n++) {
            const layout l = one_in(4) ? OFFSET : DENSE;
            check_request(with_operands(*r, dtype, SHAPE(n), l, l, DENSE));
            release_all();
        }
    }
}

TEST("/elementwise/lengths/conversions-stop-at-every-tail") {
    EACH_DTYPE(from) EACH_DTYPE(to) for (int64_t n = 1; n <= 65; n++) {
        if (!one_in(small_tier() ? 20 : 2)) continue;
        check_request((request){.verb = COPY,
                                .out = array(to, SHAPE(n), DENSE),
                                .a = random_array(from, SHAPE(n), DENSE, WILD)});
        release_all();
    }
}

TEST("/elementwise/lengths/tiles-meet-with-no-gap") {
    for (int64_t edge = 512; edge <= (small_tier() ? 2048 : 32768); edge *= 2)
        for (int64_t n = edge - 1; n <= edge + 1; n++) {
            request r = with_operands(PICK(each_kernel), random_dtype(), SHAPE(n), DENSE, DENSE,
                                      one_in(2) ? DENSE : GAPPED);
            check_request(r);
            r.out = array(random_dtype(), SHAPE(n), DENSE);
            check_request(r);
            release_all();
        }
}

TEST("/elementwise/layouts/every-pair-of-layouts-agrees") {
    EACH(kops_dtype, dtype, each_width) EACH_OUTPUT_LAYOUT(out) EACH_LAYOUT(in) {
        const shape s = random_shape(3, small_tier() ? 200 : 2000);
        check_request(with_operands((request){.verb = COPY}, *dtype, s, out, in, in));
        check_request(with_operands((request){.verb = ADD, .alpha = 3}, *dtype, s, out, out, in));
        release_all();
    }
}

static kops_tensor random_input(kops_dtype usual, shape s) {
    return random_array(one_in(3) ? random_dtype() : usual, one_in(2) ? random_part_of(s) : s,
                        random_layout(), WILD);
}

static void check_at_random(shape s) {
    request r = PICK(each_kernel);
    r.out = array(random_dtype(), s, random_output_layout());
    r.a = random_input(r.out.dtype, s);
    r.b = random_input(r.out.dtype, s);
    r.small_caches = one_in(2);
    check_request(r);
    release_all();
}

TEST("/elementwise/layouts/random-shapes-strides-and-dtypes-match-the-oracle") {
    for (int i = 0; i < rounds(1200); i++) check_at_random(random_shape(5, i % 8 ? 600 : 8000));
}

TEST("/elementwise/layouts/all-twelve-axes-work") {
    for (int i = 0; i < rounds(30); i++) {
        shape s = {.ndim = KOPS_MAX_DIMS};
        for (int axis = 0; axis < s.ndim; axis++) s.extent[axis] = one_in(8) ? 1 : 2;
        check_at_random(s);
    }
}

TEST("/elementwise/layouts/an-output-may-have-rank-0") {
    for (int i = 0; i < rounds(100); i++) check_at_random(RANK_0);
}

LARGE_TEST("/elementwise/layouts/threads-share-large-random-calls") {
    for (int i = 0; i < 12; i++) {
        shape s = random_shape(3, 3000);
        s.extent[random_in(0, s.ndim - 1)] *= 150000 / elements_in(s);
        check_at_random(s);
    }
}

TEST("/elementwise/layouts/transposes-are-right-around-block-edges") {
    static const int64_t edges[] = {2, 3, 4, 7, 8, 9, 16, 17, 33, 64, 67, 130};
    EACH(kops_dtype, dtype, each_width) EACH(int64_t, rows, edges) EACH(int64_t, cols, edges) {
        if (small_tier() && !one_in(10)) continue;
        const request r = one_in(4) ? PICK(each_kernel) : (request){.verb = COPY};
        check_request(with_operands(r, *dtype, SHAPE(*rows, *cols), DENSE, TRANSPOSED, DENSE));
        release_all();
    }
}

TEST("/elementwise/layouts/channels-move-between-first-and-last") {
    EACH(kops_dtype, dtype, each_width) for (int64_t channels = 2; channels <= 9; channels++) {
        const int64_t pixels = random_in(100, small_tier() ? 200 : 1500);
        const kops_dtype other = one_in(2) ? *dtype : random_dtype();
        const kops_tensor packed = random_array(*dtype, SHAPE(2, pixels, channels), DENSE, WILD);
        const kops_tensor planar =
            kops_transpose(random_array(other, SHAPE(2, channels, pixels), DENSE, WILD), 1, 2);
        check_request((request){.verb = COPY, .out = planar, .a = packed});
        check_request((request){.verb = COPY, .out = packed, .a = planar});
        release_all();
    }
}

TEST("/elementwise/broadcast/pairs-the-last-axes") {
    const range table[] = {{11, 11}, {21, 21}, {31, 31}, {12, 12}, {22, 22}, {32, 32}};
    check_request((request){.verb = ADD,
                            .alpha = 10,
                            .out = array(KOPS_I32, SHAPE(2, 3), DENSE),
                            .a = array_of(KOPS_I32, SHAPE(2, 1), (real[]){1, 2}),
                            .b = VECTOR(KOPS_I32, 1, 2, 3),
                            .expected = table});
}

TEST("/elementwise/broadcast/rows-and-columns-repeat-along-a-short-inner-axis") {
    EACH(kops_dtype, dtype, each_width) for (int64_t cols = 1; cols <= 18; cols++) {
        const int64_t rows = random_in(2, (small_tier() ? 300 : 6000) / cols);
        const shape parts[] = {SHAPE(cols), SHAPE(rows, 1), SHAPE(2, 1, cols)};
        EACH(shape, part, parts) {
            request r = with_operands(PICK(each_kernel), *dtype, SHAPE(2, rows, cols),
                                      one_in(4) ? PADDED : DENSE, DENSE, DENSE);
            *(r.verb == COPY || one_in(2) ? &r.a : &r.b) = random_array(*dtype, *part, DENSE, WILD);
            check_request(r);
            release_all();
        }
    }
}

/* Streaming stores need aligned addresses, so each row has a head and a tail. */
TEST("/elementwise/streaming/outputs-larger-than-the-cache-are-right-at-any-alignment") {
    static const layout outputs[] = {DENSE, OFFSET, PADDED};
    EACH_DTYPE(dtype) EACH(layout, out, outputs) {
        if (small_tier() && !one_in(5)) continue;
        const int64_t cols = random_in(17, 300), rows = (66 << 10) / dtype_bytes(dtype) / cols;
        request r = PICK(each_kernel);
        r.small_caches = true;
        r = with_operands(r, dtype, SHAPE(rows + 1, cols), *out, DENSE, OFFSET);
        check_request(r);
        r.a = random_array(random_dtype(), one_in(2) ? RANK_0 : SHAPE(cols), DENSE, WILD);
        check_request(r);
        release_all();
    }
}

HOST_TEST("/elementwise/streaming/works-backwards-where-loads-would-chase-stores") {
    EACH_DTYPE(to) EACH_DTYPE(from) {
        if (dtype_bytes(to) != dtype_bytes(from) || (small_tier() && !one_in(5))) continue;
        const shape s = SHAPE((66 << 10) / dtype_bytes(to) + random_in(0, 99));
        request r = to == from ? PICK(each_kernel) : (request){.verb = COPY};
        r = with_operands(r, from, s, DENSE, DENSE, DENSE);
        r.out = array(to, s, DENSE), r.small_caches = true;
        make_chase(&r.a, &r.out);
        check_request(r);
        release_all();
    }
}

TEST("/elementwise/empty/nothing-is-written-and-data-may-be-null") {
    const shape shapes[] = {SHAPE(0), SHAPE(0, 5), SHAPE(5, 0), SHAPE(3, 0, 4)};
    EACH(shape, s, shapes) EACH(request, kernel, each_kernel) {
        request r =
            with_operands(*kernel, random_dtype(), *s, random_output_layout(), DENSE, DENSE);
        r.b = random_array(random_dtype(), random_part_of(*s), DENSE, WILD);
        check_request(r);
        r.out.data = r.a.data = NULL;
        check_request(r);
    }
}

TEST("/elementwise/refusals/an-input-must-broadcast-to-the-output") {
    const struct misfit {
        shape out, in;
        const char *out_text, *in_text;
    } cases[] = {
        {SHAPE(3, 4), SHAPE(3, 5), "[3, 4]", "[3, 5]"},
        {SHAPE(3, 4), SHAPE(4, 3), "[3, 4]", "[4, 3]"},
        {SHAPE(3, 4), SHAPE(3), "[3, 4]", "[3]"},
        {SHAPE(3, 4), SHAPE(1, 3, 4), "[3, 4]", "[1, 3, 4]"},
        {SHAPE(3, 1), SHAPE(3, 4), "[3, 1]", "[3, 4]"},
        {SHAPE(1), SHAPE(0), "[1]", "[0]"},
        {SHAPE(0, 4), SHAPE(2, 4), "[0, 4]", "[2, 4]"},
        {RANK_0, SHAPE(1), "[]", "[1]"},
    };
    EACH(struct misfit, c, cases) {
        const kops_tensor out = array(KOPS_F32, c->out, DENSE);
        const kops_tensor good = random_array(KOPS_F32, c->out, DENSE, SMALL);
        const kops_tensor bad = random_array(KOPS_F32, c->in, DENSE, SMALL);
        REFUSED(kops_copy(NULL, &out, &bad), KOPS_ERR_SHAPE, "kops_copy: x", c->in_text,
                c->out_text);
        REFUSED(kops_add(NULL, &out, &bad, &good, 1), KOPS_ERR_SHAPE, "kops_add: a", c->in_text,
                c->out_text);
        REFUSED(kops_mul(NULL, &out, &good, &bad), KOPS_ERR_SHAPE, "kops_mul: b", c->in_text,
                c->out_text);
    }
}

/* Many axes that no tile could do with two of, and one long enough to need several tiles. */
TEST("/elementwise/layouts/short-axes-work-in-any-order") {
    for (int round = 0; round < rounds(100); round++) {
        shape s = {.ndim = (int)random_in(3, 6)};
        for (int axis = 0; axis < s.ndim; axis++) s.extent[axis] = random_in(2, 5);
        s.extent[random_in(0, s.ndim - 1)] =
            random_in(2, (small_tier() ? 4000 : 40000) / elements_in(s) + 2);
        request r =
            with_operands(PICK(each_kernel), PICK(each_width), s, SHUFFLED, SHUFFLED, SHUFFLED);
        if (one_in(2)) r.b = random_input(r.out.dtype, s);
        r.small_caches = one_in(2);
        check_request(r);
        release_all();
    }
}

HOST_TEST("/elementwise/layouts/pairs-and-pixels-stay-whole-in-a-permutation") {
    EACH(kops_dtype, dtype, each_width) for (int64_t parts = 2; parts <= 8; parts *= 2) {
        const shape s = SHAPE(random_in(17, 40), random_in(2, 5), random_in(17, 40), parts);
        const shape turned = SHAPE(s.extent[2], s.extent[1], s.extent[0], parts);
        request r = with_operands(PICK(each_kernel), *dtype, s, DENSE, DENSE, DENSE);
        r.a = kops_transpose(random_array(*dtype, turned, one_in(2) ? OFFSET : PADDED, WILD), 0, 2);
        check_request(r);
        release_all();
    }
}

HOST_TEST("/elementwise/layouts/an-output-may-cross-all-its-inputs") {
    EACH(kops_dtype, dtype, each_width) EACH(request, kernel, each_kernel) {
        request r = with_operands(*kernel, *dtype, SHAPE(random_in(33, 140), 301), TRANSPOSED,
                                  DENSE, DENSE);
        r.small_caches = one_in(2);
        check_request(r);
        release_all();
    }
}
