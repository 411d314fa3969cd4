/* A program that only reduces. It is C99 and C++11 alike, and uses each of the headers' macros. */
#include <kops.h>

#if defined(__has_include)
#if __has_include(<dlpack/dlpack.h>)
#include <kops_dlpack.h>
#endif
#endif

#if !KOPS_VERSION_AT_LEAST(0, 1, 0)
#error "the version's macros do not work in #if"
#endif

int main(void) {
    const float values[] = {1, 2, 3, 4};
    double sums[3];
    const kops_tensor x = kops_on(kops_matrix(values, KOPS_F32, 2, 2), KOPS_HOST);
    const kops_tensor out = kops_vector(sums, KOPS_F64, 3);
    const kops_tensor first = kops_select(out, 0, 0), second = kops_select(out, 0, 1);
    const kops_tensor third = kops_select(out, 0, 2);
    const int whole = KOPS_CUDA(0) - KOPS_CUDA(7);
    if (kops_reduce(NULL, KOPS_SUM, &first, &x, KOPS_AXIS(0) | KOPS_AXIS(-1)) ||
        kops_reduce(NULL, KOPS_SUM, &second, KOPS_REAL(0.5), KOPS_ALL_AXES) ||
        kops_reduce(NULL, KOPS_SUM, &third, KOPS_INT(whole), KOPS_NO_AXES))
        return 1;
    return sums[0] == 10 && sums[1] == 0.5 && sums[2] == -7 ? 0 : 2;
}
