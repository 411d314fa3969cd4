/* A user's program that is linked with -ffast-math, and so starts with subnormals flushed to zero
 * in every thread. It does without the other tests' oracles, which could not work so. */
#include <kops.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { N = 256, COUNT = N * N }; /* enough for two threads */
enum { ONE = 0x3f800000, ROOT_OF_TINY = 0x1a800000 /* 2^-74 */, NOT_A_NUMBER = 0x7fc00000 };

/* Floats as their bits, which this file's own arithmetic cannot touch. A subnormal's bits count
 * multiples of the least one. */
static uint32_t in[COUNT], out[COUNT];
static int tests, failures;

static void report(bool right, const char *path, const char *behaviour) {
    printf("%s %d /builds/fast-math/%s/%s\n", right ? "ok" : "not ok", ++tests, path, behaviour);
    failures += !right;
}

static bool flushes(void) {
    volatile float tiny = 0x1p-126F;
    tiny = tiny / 2;
    return tiny * 0x1p100F == 0;
}

static void fill(uint32_t bits) {
    for (int i = 0; i < COUNT; i++) in[i] = bits;
    memset(out, 0x55, sizeof out);
}

static bool gave(kops_status status, int count, uint32_t bits) {
    bool right = status == KOPS_OK;
    for (int i = 0; i < count; i++) right &= out[i] == bits;
    return right;
}

static void check_path(const char *path) {
    const kops_tensor x = kops_matrix(in, KOPS_F32, N, N), y = kops_matrix(out, KOPS_F32, N, N),
                      total = kops_scalar(out, KOPS_F32);
    report(!kops_set_isa(NULL, path) && !kops_set_threads(NULL, 2), path, "is-chosen");

    fill(3);
    report(gave(kops_add(NULL, &y, &x, &x, 2), COUNT, 9), path, "add-keeps-subnormals");
    report(gave(kops_reduce(NULL, KOPS_SUM, &total, &x, KOPS_ALL_AXES), 1, 3 * COUNT), path,
           "sum-keeps-subnormals");
    report(gave(kops_rms_norm(NULL, &y, &x, KOPS_AXIS(1), NULL, 0), COUNT, ONE), path,
           "rms-norm-sees-subnormals");

    in[COUNT / 2] = NOT_A_NUMBER;
    report(!kops_reduce(NULL, KOPS_MAX, &total, &x, KOPS_ALL_AXES) &&
               (out[0] & NOT_A_NUMBER) == NOT_A_NUMBER,
           path, "max-passes-nan-on");

    fill(ROOT_OF_TINY);
    report(gave(kops_matmul(NULL, &y, &x, &x), COUNT, 2 * N), path, "matmul-keeps-subnormals");
}

int main(void) {
    report(flushes(), "program", "starts-with-flush-to-zero");
    for (int i = 0; kops_isa_name(i); i++) check_path(kops_isa_name(i));
    report(flushes(), "program", "keeps-flush-to-zero");
    printf("1..%d\n", tests);
    return failures != 0;
}
