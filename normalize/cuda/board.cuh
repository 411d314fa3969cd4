/* The arithmetic of a tile. Its threads meet at a board in shared memory: all of them bring sums of
 * deviations, and the owner of each statistic does its f64 work and posts the coefficients. */
#ifndef KOPS_NORMALIZE_CUDA_BOARD_CUH
#define KOPS_NORMALIZE_CUDA_BOARD_CUH

#include "normalize/cuda/kernels.h"
#include "reduce/cuda/total.cuh"

/* ---- Measuring ------------------------------------------------------------------------------- */

/* Sums of deviations and of their squares, wider than the compute type. They start as {}. */
template <class Work> struct kops_moments;

template <> struct kops_moments<float> {
    double sum, squares;

    __device__ void add(float deviations, float their_squares) {
        sum += deviations, squares += their_squares;
    }

    __device__ void merge(const kops_moments &other) {
        sum += other.sum, squares += other.squares;
    }

    __device__ kops_deviations of(double count) const {
        return {count, sum, squares};
    }
};

template <> struct kops_moments<double> {
    kops_compensated sum, squares;

    __device__ void add(double deviations, double their_squares) {
        sum.add(deviations), squares.add(their_squares);
    }

    __device__ void merge(const kops_moments &other) {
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
        /* Padding and blank channels are too common to be left to the careful way. */
        const bool constant = !task.spread.count && s.squares == 0 && s.offset == 0 &&
                              kops_is_moderate(task.work, task.scale);
        if (!constant && !kops_can_fold(&task, c)) return;
        const kops_line line = kops_fold(&task, c.offset, constant ? 0 : c.factor);
        pivot = Work(s.pivot), factor = Work(line.gain), offset = Work(line.bias), folded = true;
    }

    __device__ Work on_line(Work x) const {
        return fma(x - pivot, factor, offset);
    }

    /* `mean` is the pivot, unless it varies. */
    __device__ Work result(const kops_normalize_arguments &p, Work x, Work mean, bool spread_varies,
                           Work spread) const {
        if (folded) return on_line(x);
        const Work half = 0.5, whole = x - mean;
        const bool fits = isfinite(whole); /* or else the work goes on with half of it */
        Work z = fits ? whole * scale - offset : (x * half - mean * half) * scale - offset * half;
        bool flat = scale == 0;
        if (spread_varies && p.task.is_multiplier) {
            z *= spread;
        } else if (spread_varies) {
            const Work root = spread == spread ? hypot(spread, Work(p.root_epsilon)) : spread;
            flat = root == 0;
            z /= root;
        }
        z = z * factor * boost * Work(fits ? 1 : 2);
        return flat ? Work(p.task.shift) : fma(z, Work(p.task.scale), Work(p.task.shift));
    }
};

/* ---- Meeting --------------------------------------------------------------------------------- */

/* The slots form rows of `width`, and each column belongs to one statistic. */
template <class Work, int lanes> struct kops_board {
    kops_moments<Work> slots[KOPS_TILE_THREADS * lanes];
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
