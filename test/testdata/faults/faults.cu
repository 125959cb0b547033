// Fails on the GPU in the way that its argument names. The tests find each line by its comment.
#include <cassert>
#include <cstdio>
#include <cstring>

__global__ void misaligned(char *bytes) {
  if (blockIdx.x == 1 && threadIdx.x == 5) *(int *)(bytes + 1) = 1;  // misaligned
  __nanosleep(1000000);
}

__global__ void check(int limit) {
  assert(blockIdx.x != 2 || threadIdx.x != limit);  // assert
}

__device__ __forceinline__ float fetch(const float *x, long i) {
  return x[i];  // inlined
}

__global__ void gather(float *x, long far) {
  float value = fetch(x, blockIdx.x == 1 && threadIdx.x == 9 ? far : 0);  // graph
  x[threadIdx.x] = value + 1;
}

__global__ void spin(volatile int *flag) {
  while (!*flag) continue;  // hang
}

int main(int argc, char **argv) {
  const char *way = argv[1];
  void *memory;
  cudaMalloc(&memory, 4096);
  cudaMemset(memory, 0, 4096);
  if (!strcmp(way, "misaligned")) misaligned<<<3, 32>>>((char *)memory);
  if (!strcmp(way, "assert")) check<<<3, 32>>>(7);
  if (!strcmp(way, "hang")) spin<<<1, 32>>>((int *)memory);
  if (!strcmp(way, "overrun")) gather<<<3, 32>>>((float *)memory, 1030);
  if (!strcmp(way, "graph")) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    gather<<<3, 32, 0, cudaStreamPerThread>>>((float *)memory, 1L << 36);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphInstantiate(&ready, graph);
    cudaGraphLaunch(ready, cudaStreamPerThread);
  }
  const cudaError_t result = cudaDeviceSynchronize();
  puts(cudaGetErrorName(result));
  return result != cudaSuccess;
}
