/* kops_last_error. */
#include "tests/support/support.h"

TEST("/runtime/messages/name-the-call-the-argument-and-the-values") {
    const kops_tensor x = array(KOPS_F32, SHAPE(3, 4), DENSE);
    const kops_tensor b = array(KOPS_F32, SHAPE(3, 5), DENSE);
    g_assert_cmpint(kops_add(NULL, &x, &x, &b, 1), ==, KOPS_ERR_SHAPE);
    g_assert_cmpstr(kops_last_error(), ==,
                    "kops_add: b has shape [3, 5], which does not broadcast to out's [3, 4]");
}

TEST("/runtime/messages/outlast-later-successes") {
    const kops_tensor x = VECTOR(KOPS_F32, 1);
    REFUSED(kops_copy(NULL, &x, NULL), KOPS_ERR_ARGUMENT, "x is NULL");
    SUCCEEDS(kops_copy(NULL, &x, KOPS_INT(2)));
    g_assert_cmpstr(kops_last_error(), ==, "kops_copy: x is NULL");
}

static void *fail_on_a_new_thread(G_GNUC_UNUSED void *data) {
    g_assert_cmpstr(kops_last_error(), ==, "no error");
    g_assert_cmpint(kops_set_threads(NULL, -2), ==, KOPS_ERR_ARGUMENT);
    g_assert_true(has_words(kops_last_error(), "-2"));
    return NULL;
}

TEST("/runtime/messages/belong-to-the-calling-thread") {
    REFUSED(kops_set_threads(NULL, -1), KOPS_ERR_ARGUMENT, "-1");
    g_thread_join(g_thread_new("other", fail_on_a_new_thread, NULL));
    g_assert_true(has_words(kops_last_error(), "-1"));
}

TEST("/runtime/messages/stay-one-line-and-keep-the-cause-whatever-they-quote") {
    REFUSED(kops_set_isa(NULL, "two\r\nlines"), KOPS_ERR_ARGUMENT, "two", "lines");
    REFUSED(kops_set_isa(NULL, "100%s"), KOPS_ERR_ARGUMENT, "100%s");
    REFUSED(kops_set_isa(NULL, text("%05000d", 0)), KOPS_ERR_ARGUMENT, "portable");
}

TEST("/runtime/messages/keep-the-cause-after-the-longest-shape-and-strides") {
    kops_tensor x = VECTOR(KOPS_BF16, 1);
    for (x.ndim = 0; x.ndim < KOPS_MAX_DIMS; x.ndim++)
        x.shape[x.ndim] = x.stride[x.ndim] = INT64_MIN;
    REFUSED(kops_copy(NULL, &x, KOPS_INT(0)), KOPS_ERR_ARGUMENT, "an extent is negative");
}
