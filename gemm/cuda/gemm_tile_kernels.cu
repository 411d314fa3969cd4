/* The library's own products, by tiles in shared memory, and the staging of bytes for cuBLASLt. */
#include "cuda/access.cuh"
#include "gemm/cuda/kernels.h"

namespace {

enum { A, B, SUMS, STEP = KOPS_GEMM_STEP_PACKS };

/* Successive elements of a line, aligned to move in one access. */
template <class T, int N> struct alignas(sizeof(T) * N) run { T at[N]; };

/* What a factor becomes in shared memory. Bytes stay bytes, whether or not they have a sign. */
template <class Sum> using lane = std::conditional_t<std::is_same_v<Sum, int32_t>, uint8_t, Sum>;
template <class Sum> constexpr int lanes = KOPS_PACK_BYTES / sizeof(lane<Sum>);

/* N elements of a line from `start` on, with zeros past `end` and past the last line. */
template <class T, int N>
KOPS_DEVICE run<T, N> fetch(const char *data, const kops_gemm_lines &lines, int64_t line,
                            int64_t start, int64_t end) {
    run<T, N> x = {};
    if (line >= lines.count || start >= end) return x;
    const int64_t offset = line * lines.pitch + start * lines.step;
    if (lines.packs && start + N <= end) return *reinterpret_cast<const run<T, N> *>(data + offset);
    const int count = int(kops_min(end - start, N));
    KOPS_UNROLL
    for (int i = 0; i < N; i++)
        if (i < count)
            x.at[i] = data ? *reinterpret_cast<const T *>(data + offset + i * lines.step)
                           : kops_cast<T>(1.0f);
    return x;
}

/* The part of a factor that a tile needs, as the block goes through k. */
struct band {
    const char *data;
    int64_t first;
    int lines; /* a power of two */
};

/* A step of each line. The odd length puts neighbouring lines in different banks. */
using shelf = uint4[STEP + 1];

/* A thread has D loads in flight. */
template <class Sum, class T, int D>
KOPS_DEVICE void shelve_as(shelf *to, const band &x, const kops_gemm_lines &lines, int64_t start,
                           int64_t end) {
    constexpr int N = lanes<Sum>;
    const bool along = kops_gemm_goes_along(&lines);
    const int line_bits = __popc(x.lines - 1), count = x.lines * STEP;
    const auto line_of = [&](int i) { return along ? i / STEP : i & (x.lines - 1); };
    const auto pack_of = [&](int i) { return along ? i % STEP : i >> line_bits; };
#pragma unroll 1
    for (int first = int(threadIdx.x); first < count; first += D * int(blockDim.x)) {
        run<T, N> raw[D];
        KOPS_UNROLL
        for (int d = 0; d < D; d++) {
            const int i = first + d * int(blockDim.x);
            raw[d] = fetch<T, N>(x.data, lines, x.first + line_of(i), start + pack_of(i) * N,
                                 i < count ? end : 0);
        }
        KOPS_UNROLL
        for (int d = 0; d < D; d++) {
            const int i = first + d * int(blockDim.x);
            run<lane<Sum>, N> converted;
            KOPS_UNROLL
            for (int j = 0; j < N; j++) converted.at[j] = kops_cast<lane<Sum>>(raw[d].at[j]);
            uint4 bits;
            memcpy(&bits, &converted, sizeof bits);
            if (i < count) to[line_of(i)][pack_of(i)] = bits;
        }
    }
}

/* Has a case for each dtype of kops_gemm_tiles_read. */
template <class Sum, int D>
KOPS_DEVICE void shelve(shelf *to, kops_dtype dtype, const band &x, const kops_gemm_lines &lines,
                        int64_t start, int64_t end) {
    if constexpr (std::is_same_v<Sum, float>) {
        if (dtype == KOPS_BF16) return shelve_as<Sum, __nv_bfloat16, D>(to, x, lines, start, end);
        if (dtype == KOPS_F16) return shelve_as<Sum, __half, D>(to, x, lines, start, end);
        if (dtype == KOPS_I8) return shelve_as<Sum, int8_t, D>(to, x, lines, start, end);
    }
    shelve_as<Sum, lane<Sum>, D>(to, x, lines, start, end);
}

/* sum + the products of four bytes. __dp4a has no form for one signed and one unsigned factor. */
template <class Ta, class Tb> KOPS_DEVICE int32_t add_four(uint32_t a, uint32_t b, int32_t sum) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_signed_v<Ta> && std::is_signed_v<Tb>)
        asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    else if constexpr (std::is_signed_v<Ta>)
        asm("dp4a.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    else if constexpr (std::is_signed_v<Tb>)
        asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    else
        asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
    for (int shift = 0; shift < 32; shift += 8)
        sum = kops_plus(sum, Ta(a >> shift) * Tb(b >> shift));
#endif
    return sum;
}

template <class Ta, class Tb, class Sum> KOPS_DEVICE Sum add_pack(uint4 a, uint4 b, Sum sum) {
    using word = std::conditional_t<sizeof(Ta) == 1, uint32_t, Sum>;
    constexpr int words = sizeof a / sizeof(word);
    word x[words], y[words];
    memcpy(x, &a, sizeof a);
    memcpy(y, &b, sizeof b);
    KOPS_UNROLL
    for (int i = 0; i < words; i++)
        if constexpr (sizeof(Ta) == 1)
            sum = add_four<Ta, Tb>(x[i], y[i], sum);
        else
            sum = kops_fused(x[i], y[i], sum);
    return sum;
}

/* A thread's rows are adjacent, and its columns are `across` apart. */
template <class Ta, class Tb, class Sum, int R, int C>
KOPS_DEVICE void add_step_as(Sum (&sums)[R][C], const shelf *a, const shelf *b, int across) {
#pragma unroll 2
    for (int pack = 0; pack < STEP; pack++) {
        uint4 columns[C];
        KOPS_UNROLL
        for (int j = 0; j < C; j++) columns[j] = b[j * across][pack];
        KOPS_UNROLL
        for (int i = 0; i < R; i++) {
            const uint4 row = a[i][pack];
            KOPS_UNROLL
            for (int j = 0; j < C; j++) sums[i][j] = add_pack<Ta, Tb>(row, columns[j], sums[i][j]);
        }
    }
}

template <class Sum, int R, int C>
KOPS_DEVICE void add_step(Sum (&sums)[R][C], const kops_gpu_operand *x, const shelf *a,
                          const shelf *b, int across) {
    if constexpr (sizeof(lane<Sum>) > 1)
        add_step_as<Sum, Sum>(sums, a, b, across);
    else if (x[A].dtype == KOPS_I8 && x[B].dtype == KOPS_I8)
        add_step_as<int8_t, int8_t>(sums, a, b, across);
    else if (x[A].dtype == KOPS_I8)
        add_step_as<int8_t, uint8_t>(sums, a, b, across);
    else if (x[B].dtype == KOPS_I8)
        add_step_as<uint8_t, int8_t>(sums, a, b, across);
    else
        add_step_as<uint8_t, uint8_t>(sums, a, b, across);
}

/* Divides the index, and gives the remainder. */
KOPS_DEVICE int64_t peel(int64_t &index, const kops_divisor &extent) {
    const int64_t whole = index;
    index = int64_t(kops_divide(uint64_t(whole), extent));
    return whole - index * int64_t(extent.value);
}

template <class Sum, bool thin>
KOPS_KERNEL multiply_tiles(KOPS_ARGUMENTS(kops_gemm_tile_arguments) p) {
    constexpr int side = KOPS_GEMM_THREAD_SIDE, R = thin ? KOPS_GEMM_THIN_ROWS : side;
    constexpr int C = thin ? 1 : side, most_cols = thin ? +KOPS_MOST_THREADS : +KOPS_GEMM_TILE_COLS;
    __shared__ shelf a_shelves[KOPS_MOST_THREADS / (most_cols / C) * R], b_shelves[most_cols];
    const int across = thin ? int(blockDim.x) : most_cols / C, cols = across * C;
    const int rows = thin ? R : int(blockDim.x) / across * R;
    const int row = thin ? 0 : int(threadIdx.x) / across * R, col = int(threadIdx.x) & (across - 1);

    for (int64_t task = blockIdx.x;; task += gridDim.x) {
        int64_t index = task;
        const int64_t left = peel(index, p.col_tiles) * cols, top = peel(index, p.row_tiles) * rows;
        const int64_t slice = peel(index, p.slices);
        const kops_site<3> batch = kops_locate<3>(p.batches, p.x, index, 1);
        if (!batch.count) return;
        const band a = {p.x[A].data + batch.offset[A], top, rows};
        const band b = {p.x[B].data + batch.offset[B], left, cols};
        const int64_t end = kops_min((slice + 1) * p.slice_depth, p.k);
        const bool has_sums = top + row < p.lines[A].count && left + col < p.lines[B].count;

        Sum sums[R][C] = {};
        for (int64_t start = slice * p.slice_depth; start < end; start += STEP * lanes<Sum>) {
            shelve<Sum, thin ? 1 : 2>(a_shelves, p.x[A].dtype, a, p.lines[A], start, end);
            shelve<Sum, thin ? 4 : 2>(b_shelves, p.x[B].dtype, b, p.lines[B], start, end);
            __syncthreads();
            if (has_sums) add_step(sums, p.x, a_shelves + row, b_shelves + col, across);
            __syncthreads();
        }

        char *out = p.x[SUMS].data + batch.offset[SUMS] + slice * p.slice_bytes;
        KOPS_UNROLL
        for (int i = 0; i < R * C; i++) {
            const int64_t y = top + row + i / C, x = left + col + i % C * across;
            if (y < p.lines[A].count && x < p.lines[B].count)
                *reinterpret_cast<Sum *>(out + y * p.lines[SUMS].pitch + x * p.lines[SUMS].step) =
                    kops_plus(sums[i / C][i % C], Sum(0)); /* see kops_gemm_is_ordered */
        }
    }
}

KOPS_KERNEL stage_bytes(KOPS_ARGUMENTS(kops_gemm_stage_arguments) p) {
    const bool along = kops_gemm_goes_along(&p.lines[1]);
    const uint32_t flip = p.flip * 0x01010101u;
    for (int64_t task = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;;
         task += int64_t(gridDim.x) * blockDim.x) {
        int64_t index = task;
        const int64_t inner = peel(index, p.inner), outer = peel(index, p.outer);
        const int64_t line = along ? outer : inner,
                      start = (along ? inner : outer) * KOPS_PACK_BYTES;
        const kops_site<2> batch = kops_locate<2>(p.batches, p.x, index, 1);
        if (!batch.count) return;
        const auto raw = fetch<uint8_t, KOPS_PACK_BYTES>(p.x[1].data + batch.offset[1], p.lines[1],
                                                         line, start, p.k);
        uint4 x;
        memcpy(&x, &raw, sizeof x);
        *reinterpret_cast<uint4 *>(p.x[0].data + batch.offset[0] + line * p.lines[0].pitch +
                                   start) = uint4{x.x ^ flip, x.y ^ flip, x.z ^ flip, x.w ^ flip};
    }
}

} // namespace

kops_kernel *kops_gemm_tile_kernel(kops_dtype sum, bool thin) {
    const auto of_type = [=](auto zero) {
        return thin ? kops_kernel_of<multiply_tiles<decltype(zero), true>>()
                    : kops_kernel_of<multiply_tiles<decltype(zero), false>>();
    };
    return sum == KOPS_I32 ? of_type(int32_t{}) : kops_with_work(sum, of_type);
}

kops_kernel *kops_gemm_stage_kernel(void) {
    return kops_kernel_of<stage_bytes>();
}
