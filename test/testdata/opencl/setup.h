// The first device, with a kernel that is ready to launch.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) ((call) == CL_SUCCESS ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(99)))

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel tick;
static cl_mem sum;

static cl_program build(const char *source, cl_int *status) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  *status = clBuildProgram(program, 1, &device, "", NULL, NULL);
  return program;
}

static void set_up(void) {
  cl_platform_id platform;
  cl_int status, zero = 0;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  tick =
      clCreateKernel(build("kernel void tick(global int *sum) { atomic_inc(sum); }", &status), "tick", NULL);
  sum = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, NULL);
  CHECK(clSetKernelArg(tick, 0, sizeof sum, &sum));
}

static void launch(cl_command_queue into, cl_event *event) {
  const size_t global[] = {8, 6}, local[] = {4, 2};
  CHECK(clEnqueueNDRangeKernel(into, tick, 2, NULL, global, local, 0, NULL, event));
}
