// Blurs a series of frames. A trace shows that the copies take longer than the kernels, and that the
// host memory is pageable.
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <vector>

constexpr int kSide = 2048, kRadius = 4, kFrames = 30;

template <int StepX, int StepY>
__global__ void blur(const float *in, float *out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int i = -kRadius; i <= kRadius; i++) {
    sum += in[min(max(y + i * StepY, 0), kSide - 1) * kSide + min(max(x + i * StepX, 0), kSide - 1)];
  }
  out[y * kSide + x] = sum / (2 * kRadius + 1);
}

int main() {
  std::vector<float> pixels(kSide * kSide);
  const size_t bytes = pixels.size() * sizeof(float), centre = kSide * kSide / 2 + kSide / 2;
  const dim3 block(32, 8), grid(kSide / block.x, kSide / block.y);
  pixels[centre] = 1e6;
  float *image, *scratch;
  cudaMalloc(&image, bytes);
  cudaMalloc(&scratch, bytes);

  for (int frame = 0; frame < kFrames; frame++) {
    nvtxRangePushA("frame");
    cudaMemcpy(image, pixels.data(), bytes, cudaMemcpyHostToDevice);
    blur<1, 0><<<grid, block>>>(image, scratch);
    blur<0, 1><<<grid, block>>>(scratch, image);
    cudaMemcpy(pixels.data(), image, bytes, cudaMemcpyDeviceToHost);
    nvtxRangePop();
  }

  cudaFree(scratch);
  cudaFree(image);
  if (const cudaError_t error = cudaGetLastError()) {
    fprintf(stderr, "blur: %s\n", cudaGetErrorString(error));
    return 1;
  }
  printf("After %d frames, the bright spot has faded to %.0f.\n", kFrames, pixels[centre]);
}
