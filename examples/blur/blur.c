// Blurs a series of frames with OpenCL. A trace shows how the time divides between building the program,
// the two passes and the copies.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 512, FRAMES = 30 };

static const char *source =
    "void blur(global const float *in, global float *out, int2 step) {\n"
    "  const int side = get_global_size(0);\n"
    "  const int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "  float sum = 0;\n"
    "  for (int i = -4; i <= 4; i++) {\n"
    "    const int2 near = clamp(at + i * step, 0, side - 1);\n"
    "    sum += in[near.y * side + near.x];\n"
    "  }\n"
    "  out[at.y * side + at.x] = sum / 9;\n"
    "}\n"
    "kernel void blur_rows(global float *in, global float *out) { blur(in, out, (int2)(1, 0)); }\n"
    "kernel void blur_columns(global float *in, global float *out) { blur(in, out, (int2)(0, 1)); }\n";

static void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "blur: OpenCL error %d\n", status);
  exit(1);
}

static cl_kernel pass(cl_program program, const char *name, cl_mem in, cl_mem out) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  check(clSetKernelArg(kernel, 0, sizeof in, &in));
  check(clSetKernelArg(kernel, 1, sizeof out, &out));
  return kernel;
}

int main(void) {
  static float pixels[SIDE][SIDE] = {[SIDE / 2][SIDE / 2] = 1e6};
  const size_t size[] = {SIDE, SIDE}, group[] = {32, 8};
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  cl_mem image = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof pixels, NULL, NULL);
  cl_mem scratch = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof pixels, NULL, NULL);
  cl_kernel rows = pass(program, "blur_rows", image, scratch);
  cl_kernel columns = pass(program, "blur_columns", scratch, image);

  for (int frame = 0; frame < FRAMES; frame++) {
    check(clEnqueueWriteBuffer(queue, image, CL_FALSE, 0, sizeof pixels, pixels, 0, NULL, NULL));
    check(clEnqueueNDRangeKernel(queue, rows, 2, NULL, size, group, 0, NULL, NULL));
    check(clEnqueueNDRangeKernel(queue, columns, 2, NULL, size, group, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, image, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL));
  }
  printf("After %d frames, the bright spot has faded to %.0f.\n", FRAMES, pixels[SIDE / 2][SIDE / 2]);
}
