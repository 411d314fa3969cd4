/* The arithmetic of a tile. Its threads meet at a board in shared memory: all of them bring sums of
 * deviations, and the owner of each statistic does its f64 work and posts the coefficients. */
#ifndef KOPS_NORMALIZE_CUDA_BOARD_CUH
#define KOPS_NORMALIZE_CUDA_BOARD_CUH

#include "normalize/cuda/ragged.h"
#include "normalize/cuda/settle.h"
#include "normalize/lines.h"
#include "reduce/cuda/total.cuh"

/* ---- Measuring ------------------------------------------------------------------------------- */

/* Sums of deviations and of their squares, wider than the compute type. They start as {}. */
template <class Work> struct kops_measured;

template <> struct kops_measured<float> {
    double sum, squares;

    __device__ void add(float deviations, float their_squares) {
        sum += deviations, squares += their_squares;
    }

    __device__ void merge(const kops_measured &other) {
        sum += other.sum, squares += other.squares;
    }

    __device__ kops_deviations of(double count) const {
        return {count, sum, squares};
    }
};

template <> struct kops_measured<double> {
    kops_compensated sum, squares;

    __device__ void add(double deviations, double their_squares) {
        sum.add(deviations), squares.add(their_squares);
    }

    __device__ void merge(const kops_measured &other) {
        sum.merge(other.sum), squares.merge(other.squares);
    }

    __device__ kops_deviations of(double count) const {
        return {count, sum.value(), squares.value()};
    }
};

/* (x - pivot) * scale with one rounding and no branch. Shrinking comes before the subtraction and
 * growing after it, so that neither overflows. */
template <class Work> KOPS_DEVICE Work kops_deviation(Work x, Work pivot, Work scale) {
    const Work shrink = fmin(scale, Work(1)), grow = fmax(scale, Work(1));
    return fma(x, shrink, -pivot * shrink) * grow;
}

/* A statistic's first pivot is the mean of this many elements. That is too far from the true mean
 * for one normal group in 15,000, which is then measured again. */
enum { KOPS_PICKS = 8 };

template <class Work> KOPS_DEVICE double kops_guess_pivot(const Work (&picks)[KOPS_PICKS]) {
    const Work mean =
        kops_tree<KOPS_PICKS>([&](int i) { return picks[i] * (Work(1) / int(KOPS_PICKS)); });
    return isfinite(mean) ? mean : 0;
}

/* ---- Mapping --------------------------------------------------------------------------------- */

/* kops_coefficients in the compute type. Once folded, factor and offset are a kops_line. */
template <class Work> struct kops_posted {
    Work pivot, scale, offset, factor, boost;
    bool folded;

    __device__ void set(const kops_normalization &task, const kops_statistic &s,
                        const kops_coefficients &c, bool varies) {
        *this = {Work(c.pivot),  Work(c.scale), Work(c.offset),
                 Work(c.factor), Work(c.boost), false};
        if (varies) return;
        const bool blank = kops_is_blank(&task, &s, task.scale);
        if (!blank && !kops_can_fold(task.work, c, task.scale)) return;
        const kops_line line = kops_fold(c.offset, blank ? 0 : c.factor, task.scale, task.shift);
        pivot = Work(s.pivot), factor = Work(line.gain), offset = Work(line.bias), folded = true;
    }

    __device__ Work on_line(Work x) const {
        return fma(x - pivot, factor, offset);
    }

    /* `mean` is the pivot, unless it is given. */
    __device__ vec careful(const kops_normalization &task, vec x, vec mean, bool spread_varies,
                           vec spread, vec weight, vec bias) const {
        const vec_coefficients c = {mean, vec_of(scale), vec_of(offset), vec_of(factor),
                                    vec_of(boost)};
        return vec_careful_result(vec_type<Work>, &task, x, c, spread_varies, spread, weight, bias);
    }

    __device__ Work result(const kops_normalize_arguments &p, Work x, Work mean, bool spread_varies,
                           Work spread) const {
        if (folded) return on_line(x);
        return vec_value<Work>(careful(p.task, vec_of(x), vec_of(mean), spread_varies,
                                       vec_of(spread), vec_of(Work(p.task.scale)),
                                       vec_of(Work(p.task.shift))));
    }
};

/* ---- Meeting --------------------------------------------------------------------------------- */

/* The slots form rows of `width`, and each column belongs to one statistic. */
template <class Work, int lanes> struct kops_board {
    kops_measured<Work> slots[KOPS_TILE_THREADS * lanes];
    kops_posted<Work> posted[KOPS_TILE_THREADS];

    /* Adds all rows into the first, in a fixed order. */
    __device__ void add_rows(int rows, int width) {
        for (__syncthreads(); rows > 1; __syncthreads()) {
            const int moving = rows / 2 * width;
            rows -= rows / 2;
#pragma unroll 1
            for (int i = int(threadIdx.x); i < moving; i += int(blockDim.x))
                slots[i].merge(slots[i + rows * width]);
        }
    }

    /* Has the whole block measure until every owner's statistic has settled, which nearly always
     * takes one round. Those that have settled come out the same again, so no thread needs to keep
     * its own in registers meanwhile. */
    template <class Source>
    __device__ kops_statistic settle(const kops_normalization &task, const Source &source,
                                     bool owner, double first_pivot) {
        kops_posted<Work> &own = posted[threadIdx.x];
        own.pivot = Work(first_pivot), own.scale = 1;
        __syncthreads();
#pragma unroll 1
        for (int round = 1;; round++) {
            source.measure(*this);
            kops_statistic s = {own.pivot, own.scale, 0, 0, 0};
            const bool moved =
                owner && !kops_settle(task.work, task.mean.count, &s, source.total(*this));
            if (moved) own.pivot = Work(s.pivot), own.scale = Work(s.scale);
            if (!__syncthreads_or(moved) || round == KOPS_MOST_ROUNDS) return s;
        }
    }
};

#endif
