/* The peers that need nvcc. */
#include "cub_calls.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda_bf16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

__global__ void empty() {
}

struct to_bf16 {
    __device__ __nv_bfloat16 operator()(float x) const {
        return __float2bfloat16_rn(x);
    }
};

struct row_start {
    int length;
    __host__ __device__ int operator()(int row) const {
        return row * length;
    }
};

const float *floats(const void *data) {
    return static_cast<const float *>(data);
}

template <class From, class To> cudaError_t sum(cub_call *c) {
    return cub::DeviceReduce::Sum(c->scratch, c->scratch_bytes, static_cast<const From *>(c->a),
                                  static_cast<To *>(c->out), c->count);
}

} // namespace

const int cub_version = CUB_VERSION;

cudaError_t launch_empty_kernel() {
    return cudaLaunchKernel(reinterpret_cast<const void *>(empty), 1, 32, nullptr, 0, nullptr);
}

cudaError_t cub_add(cub_call *c) {
    return cub::DeviceTransform::Transform(
        c->scratch, c->scratch_bytes, cuda::std::make_tuple(floats(c->a), floats(c->b)),
        static_cast<float *>(c->out), c->count, cuda::std::plus<float>());
}

cudaError_t cub_round_to_bf16(cub_call *c) {
    return cub::DeviceTransform::Transform(c->scratch, c->scratch_bytes, floats(c->a),
                                           static_cast<__nv_bfloat16 *>(c->out), c->count,
                                           to_bf16());
}

cudaError_t cub_sum_f32(cub_call *c) {
    return sum<float, float>(c);
}

cudaError_t cub_sum_f64(cub_call *c) {
    return sum<double, double>(c);
}

cudaError_t cub_sum_u8(cub_call *c) {
    return sum<uint8_t, int64_t>(c);
}

cudaError_t cub_row_sums(cub_call *c) {
    const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                        row_start{c->count / c->rows});
    return cub::DeviceSegmentedReduce::Sum(c->scratch, c->scratch_bytes, floats(c->a),
                                           static_cast<float *>(c->out), c->rows, starts,
                                           starts + 1);
}
