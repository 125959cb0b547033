// Does one of each thing that a CUDA trace shows, in known numbers.
// Usage: tour [reset]
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <vector>

namespace demo {
template <int Factor>
__global__ void scale(float *values) {
  __shared__ float staged[64];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = Factor * staged[63 - threadIdx.x];
}
}  // namespace demo

__global__ void in_graph(float *values) { values[0] += 1; }
extern "C" __global__ void by_driver(float *values) { values[1] += 1; }
__global__ void profiled(float *values) { values[2] += 1; }

int main(int argc, char **argv) {
  const size_t bytes = 1 << 20;
  std::vector<float> pageable(bytes / sizeof(float), 1);
  float *device, *pinned;
  int ordinal;
  cudaStream_t stream;
  cudaMalloc(&device, bytes);
  cudaMallocHost(&pinned, bytes);
  cudaStreamCreate(&stream);
  cudaGetDevice(&ordinal);

  nvtxRangePushA("upload");
  cudaMemset(device, 0, bytes);
  cudaMemcpy(device, pageable.data(), bytes, cudaMemcpyHostToDevice);
  nvtxRangePop();

  nvtxRangePushA("compute");
  for (int i = 0; i < 5; i++) demo::scale<2><<<dim3(4, 2), 64, 128, stream>>>(device);
  nvtxRangePop();
  demo::scale<2><<<1, 4096>>>(device);  // too many threads, so it fails
  const cudaError_t refused = cudaGetLastError();

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 3; i++) in_graph<<<1, 1, 0, stream>>>(device);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  for (int i = 0; i < 4; i++) cudaGraphLaunch(executable, stream);

  CUfunction function;
  void *arguments[] = {&device};
  cudaGetFuncBySymbol(&function, (void *)by_driver);
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);

  cudaProfilerStart();
  for (int i = 0; i < 2; i++) profiled<<<1, 1, 0, stream>>>(device);
  cudaProfilerStop();

  cudaMemcpyAsync(pinned, device, bytes / 2, cudaMemcpyDeviceToHost, stream);
  cudaStreamQuery(stream);
  cudaStreamSynchronize(stream);
  void *too_much;
  const cudaError_t denied = cudaMalloc(&too_much, size_t{1} << 50);
  printf("%g %s %s\n", pinned[0], cudaGetErrorName(refused), cudaGetErrorName(denied));

  cudaFree(device);
  cudaFreeHost(pinned);
  if (argc > 1) cudaDeviceReset();
}
