/* Measures and maps a tile of gapless runs by aligned packs, with f32 work and outputs. A run is a
 * row of one statistic, or the whole tile with its channels interleaved. */
#ifndef KOPS_NORMALIZE_CUDA_PACKS_CUH
#define KOPS_NORMALIZE_CUDA_PACKS_CUH

#include "normalize/cuda/board.cuh"
#include "normalize/cuda/tile.cuh"

/* Spares each access to a pointer from the table the search for its address space. */
template <class T> KOPS_DEVICE T *kops_in_global(char *address) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(address));
#endif
    return reinterpret_cast<T *>(address);
}

template <class In> struct kops_by_packs {
    static constexpr int lanes = KOPS_TILE_LANES;
    using work = float;
    using board = kops_board<float, lanes>;
    using in_pack = std::conditional_t<sizeof(In) == 1, uint32_t, uint4>;
    static_assert(sizeof(in_pack) == lanes * sizeof(In));
    /* Blocks that should fit an SM. Before sm_90, a sixth would leave too few registers. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
    static constexpr int blocks = 5;
#else
    static constexpr int blocks = 6;
#endif
    static constexpr int depth = sizeof(In) == 1 ? 8 : 4; /* packs in flight */

    /* A run's aligned packs, and the few loose elements before and after them. */
    struct cut {
        int head, packs, loose;

        __device__ int place_of_loose(int i) const {
            return i < head ? i : i + packs * lanes;
        }
    };

    /* A run is short enough for this many bits of a reciprocal to divide its places exactly. */
    static constexpr int reciprocal_bits = 24;
    static_assert(KOPS_MOST_SHARE * KOPS_TILE_THREADS * KOPS_TILE_THREADS <
                  1 << (reciprocal_bits - 1));

    const kops_tile &tile;
    bool by_rows;
    int channels, length; /* of a run */
    uint32_t reciprocal;  /* of channels */
    int row, sharer, sharers;

    __device__ explicit kops_by_packs(const kops_tile &tile)
        : tile(tile), by_rows(tile.sample.by_rows), channels(by_rows ? 1 : tile.size),
          length(tile.depth * channels), sharers(tile.sample.sharers) {
        reciprocal = (1U << reciprocal_bits) / unsigned(channels) + 1;
        row = int(threadIdx.x / unsigned(sharers)), sharer = int(threadIdx.x) - row * sharers;
    }

    __device__ bool is_active() const {
        return row < (by_rows ? tile.size : 1);
    }

    __device__ int pixel_at(int place) const {
        return int(uint64_t(unsigned(place)) * reciprocal >> reciprocal_bits);
    }

    __device__ int channel_at(int place) const {
        return place - pixel_at(place) * channels;
    }

    /* What is posted for a place in this thread's run. */
    __device__ const kops_posted<float> &posted_at(const board &b, int place) const {
        return b.posted[row + channel_at(place)];
    }

    template <class T> __device__ T *run(int array, const kops_sample_site &start) const {
        return kops_in_global<T>(tile.sample.x[array].data + start.offset[array]) +
               tile.begin * channels;
    }

    template <class T> __device__ cut cut_for(const T *run) const {
        const int wanted = int(-reinterpret_cast<uintptr_t>(run) / sizeof(T) % lanes);
        const int head = wanted < length ? wanted : length, packs = (length - head) / lanes;
        return {head, packs, length - packs * lanes};
    }

    KOPS_DEVICE float lane_of(const in_pack &bits, int j) {
        if constexpr (sizeof(In) == 1) {
            return float(bits >> 8 * j & 0xFF);
        } else {
            In at[lanes];
            memcpy(at, &bits, sizeof at);
            return at[j];
        }
    }

    /* Calls visit(pack, x) for this thread's packs, in steps that load `count` of them first. */
    template <bool aligned, int count, class F, class G>
    __device__ void each(const In *body, int packs, F visit, G after_step) const {
#pragma unroll 1
        for (int first = sharer; first < packs; first += count * sharers) {
            in_pack bits[count] = {};
            In apart[count][lanes] = {};
            KOPS_UNROLL
            for (int d = 0; d < count; d++) {
                const int pack = first + d * sharers;
                if (pack >= packs) continue;
                if (aligned) bits[d] = reinterpret_cast<const in_pack *>(body)[pack];
                KOPS_UNROLL
                for (int j = 0; j < lanes * !aligned; j++) apart[d][j] = body[pack * lanes + j];
            }
            KOPS_UNROLL
            for (int d = 0; d < count; d++) {
                float x[lanes];
                KOPS_UNROLL
                for (int j = 0; j < lanes; j++) x[j] = aligned ? lane_of(bits[d], j) : apart[d][j];
                if (first + d * sharers < packs) visit(first + d * sharers, x);
            }
            after_step();
        }
    }

    __device__ double guess(const kops_sample_site &start) const {
        const In *in = run<const In>(KOPS_SAMPLE_IN, start);
        float picks[KOPS_PICKS];
        KOPS_UNROLL
        for (int i = 0; i < KOPS_PICKS; i++) {
            const int place = tile.depth * i / KOPS_PICKS;
            picks[i] = in[place * channels];
        }
        return kops_guess_pivot(picks);
    }

    /* Each lane adds up a step in f32, and then adds that to its moments. */
    template <int count, class F>
    __device__ void add_packs(const In *body, int packs, F deviation,
                              kops_measured<float> (&moments)[lanes]) const {
        float sum[lanes] = {}, squares[lanes] = {};
        const auto add = [&](int, const float(&x)[lanes]) {
            KOPS_UNROLL
            for (int j = 0; j < lanes; j++) {
                const float d = deviation(x[j], j);
                sum[j] += d, squares[j] = fma(d, d, squares[j]);
            }
        };
        each<true, count>(body, packs, add, [&] {
            KOPS_UNROLL
            for (int j = 0; j < lanes; j++)
                moments[j].add(sum[j], squares[j]), sum[j] = squares[j] = 0;
        });
    }

    __device__ void measure_packs(board &b) const {
        const In *in = run<const In>(KOPS_SAMPLE_IN, tile.start_of(row));
        const cut c = cut_for(in);
        float pivot[lanes], scale[lanes];
        bool scaled = false;
        KOPS_UNROLL
        for (int j = 0; j < lanes; j++) {
            const kops_posted<float> &posted = posted_at(b, c.head + sharer * lanes + j);
            pivot[j] = posted.pivot, scale[j] = posted.scale, scaled |= scale[j] != 1;
        }
        const auto plainly = [&](float x, int j) { return x - pivot[j]; };
        const auto to_scale = [&](float x, int j) { return kops_deviation(x, pivot[j], scale[j]); };
        kops_measured<float> moments[lanes] = {};
        if (scaled)
            add_packs<2>(in + c.head, c.packs, to_scale, moments);
        else
            add_packs<depth>(in + c.head, c.packs, plainly, moments);
        KOPS_UNROLL
        for (int j = 0; j < lanes; j++) {
            const int slot = c.head + sharer * lanes + j, slots = sharers * lanes;
            if (!by_rows) b.slots[slot < slots ? slot : slot - slots] = moments[j];
            if (j) moments[0].merge(moments[j]);
        }
        if (by_rows) b.slots[sharer * tile.size + row] = moments[0];
    }

    __device__ void measure(board &b) const {
        if (is_active()) measure_packs(b);
        b.add_rows(by_rows ? sharers : pixel_at(sharers * lanes), tile.size);
    }

    /* The owner adds its loose elements. */
    __device__ kops_deviations total(const board &b) const {
        const int mine = int(threadIdx.x);
        const In *in = run<const In>(KOPS_SAMPLE_IN, tile.start_of(by_rows ? mine : 0));
        const cut c = cut_for(in);
        const float pivot = b.posted[mine].pivot, scale = b.posted[mine].scale;
        float d[2 * (lanes - 1)];
        KOPS_UNROLL
        for (int i = 0; i < KOPS_COUNT(d); i++) {
            const int place = c.place_of_loose(i);
            const bool own = i < c.loose && channel_at(place) == (by_rows ? 0 : mine);
            const float x = own ? in[place] : 0;
            d[i] = own ? kops_deviation(x, pivot, scale) : 0;
        }
        kops_measured<float> all = b.slots[mine];
        all.add(kops_tree<KOPS_COUNT(d)>([&](int i) { return d[i]; }),
                kops_tree<KOPS_COUNT(d)>([&](int i) { return d[i] * d[i]; }));
        return all.of(tile.depth);
    }

    /* Packs follow the output's alignment, which the input may not share. */
    __device__ void map_packs(const board &b, const In *in, float *out, cut c) const {
        kops_posted<float> lines[lanes];
        KOPS_UNROLL
        for (int j = 0; j < lanes; j++) lines[j] = posted_at(b, c.head + sharer * lanes + j);
        const auto put = [&](int pack, const float(&x)[lanes]) {
            float results[lanes];
            KOPS_UNROLL
            for (int j = 0; j < lanes; j++) results[j] = lines[j].on_line(x[j]);
            uint4 bits;
            memcpy(&bits, results, sizeof bits);
            reinterpret_cast<uint4 *>(out + c.head)[pack] = bits;
        };
        if (cut_for(in).head == c.head)
            each<true, depth>(in + c.head, c.packs, put, [] {});
        else
            each<false, 4>(in + c.head, c.packs, put, [] {});
    }

    __device__ void map(const board &b, bool careful) const {
        if (!is_active()) return;
        const kops_sample_site start = tile.start_of(row);
        const In *in = run<const In>(KOPS_SAMPLE_IN, start);
        float *out = run<float>(KOPS_SAMPLE_OUT, start);
        const cut c = careful ? cut{0, 0, length} : cut_for(out);
        map_packs(b, in, out, c);
#pragma unroll 1
        for (int i = sharer; i < c.loose; i += sharers) {
            const int place = c.place_of_loose(i);
            const kops_posted<float> &posted = posted_at(b, place);
            out[place] = posted.result(tile.p, in[place], posted.pivot, false, 0);
        }
    }
};

#endif
