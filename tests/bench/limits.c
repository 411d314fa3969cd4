/* What the machine allows: bare loops that only move a problem's bytes, through buffers of the same
 * size, or only do its multiply-adds, in registers. Compiled for the host's processor. */
#include "bench.h"

#include <omp.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define X86(name) _mm512_##name
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
#else
#define VECTOR_BYTES 16
#endif
#ifdef X86
#include <immintrin.h>
#endif

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef long long integers __attribute__((vector_size(VECTOR_BYTES)));

enum {
    LANES = VECTOR_BYTES / sizeof(float),
    STREAMS = 4, /* read side by side, which keeps more misses in flight than one does */
    BURST = 64,  /* vectors moved in a step, so that reads and writes overlap */
    CHAINS = 12  /* enough to hide a multiply-add's latency, and few enough for 16 registers */
};

static _Thread_local volatile floats sink; /* keeps results alive */

typedef struct traffic {
    const integers *in;
    floats *out;
    int64_t stream_length, out_length; /* in vectors */
    bool bypass_cache;
} traffic;

static void store(floats *to, floats value, bool bypass_cache) {
#ifdef X86
    if (bypass_cache) {
        X86(stream_ps)((float *)to, value);
        return;
    }
#endif
    (void)bypass_cache;
    *to = value;
}

static void move_bytes(void *state) {
#pragma omp parallel
    {
        const traffic t = *(const traffic *)state;
        const int64_t me = omp_get_thread_num(), team = omp_get_num_threads();
        const int64_t reads = t.stream_length / team, writes = t.out_length / team;
        const int64_t steps = (reads * STREAMS + writes) / BURST + 1;
        const int64_t step_reads = reads / steps, step_writes = writes / steps;
        const integers *in = t.in + me * reads, *const in_end = in + reads;
        floats *out = t.out + me * writes, *const out_end = out + writes;
        integers seen = {0};
        while (in < in_end || out < out_end) {
            for (int64_t i = 0; i <= step_reads && in < in_end; i++, in++)
                for (int stream = 0; stream < STREAMS; stream++)
                    seen ^= in[stream * t.stream_length];
            for (int64_t i = 0; i <= step_writes && out < out_end; i++, out++)
                store(out, (floats)seen, t.bypass_cache);
        }
        sink = (floats)seen;
    }
}

/* Does `count` multiply-adds, of which `step` does `depth` in each lane. */
#define MULTIPLY_ADDS(name, type, lanes, depth, step)                          \
    static void name(void *state) {                                            \
        const int64_t count = ((const bench_problem *)state)->multiply_adds;   \
        _Pragma("omp parallel") {                                              \
            const type x = (type)((floats){0} + (float)omp_get_num_threads()); \
            type sums[CHAINS];                                                 \
            for (int i = 0; i < CHAINS; i++) sums[i] = (type)sink;             \
            const int64_t at_once = omp_get_num_threads() * CHAINS * (lanes);  \
            for (int64_t left = count; left > 0; left -= at_once * (depth))    \
                _Pragma("GCC unroll 16") for (int i = 0; i < CHAINS; i++) {    \
                    const type sum = sums[i];                                  \
                    sums[i] = (step);                                          \
                }                                                              \
            for (int i = 0; i < CHAINS; i++) sink = (floats)sums[i];           \
            sink = (floats){0};                                                \
        }                                                                      \
    }

/* Where the processor has no instruction for a dtype, its peak is that of f32. */
MULTIPLY_ADDS(peak_f32, floats, LANES, 1, (sum * x) + x)
MULTIPLY_ADDS(peak_f64, doubles, LANES / 2, 1, (sum * x) + x)
#ifdef __AVX512BF16__
MULTIPLY_ADDS(peak_bf16, floats, LANES, 2, _mm512_dpbf16_ps(sum, (__m512bh)x, (__m512bh)x))
#else
#define peak_bf16 peak_f32
#endif
#if defined(__AVX512VNNI__) || (defined(__AVXVNNI__) && VECTOR_BYTES == 32)
MULTIPLY_ADDS(peak_int8, integers, LANES, 4, X86(dpbusd_epi32)(sum, x, x))
#else
#define peak_int8 peak_f32
#endif

void bench_enter_limits(bench_problem *p) {
    if (p->multiply_adds) {
        run_fn *const peak[] = {[KOPS_I8] = peak_int8,
                                [KOPS_BF16] = peak_bf16,
                                [KOPS_F32] = peak_f32,
                                [KOPS_F64] = peak_f64};
        bench_enter(p, PEAK, peak[p->multiplied_as], p);
    }
    if (!p->bytes_read) return;
    /* An output with gaps has to be read, too. */
    const int64_t lines = bench_traffic(&p->out);
    const int64_t bytes_read = p->bytes_read + (lines > bench_bytes(&p->out) ? lines : 0);
    traffic *ways = bench_alloc(2 * sizeof *ways);
    ways[0] = ways[1] = (traffic){.in = bench_alloc(bytes_read),
                                  .out = p->out.data,
                                  .stream_length = bytes_read / VECTOR_BYTES / STREAMS,
                                  .out_length = bench_bytes(&p->out) / VECTOR_BYTES};
    ways[1].bypass_cache = true;
    bench_enter(p, BANDWIDTH, move_bytes, &ways[0]);
    if (bench_bytes(&p->out) > MI) bench_enter(p, BANDWIDTH, move_bytes, &ways[1]);
}
