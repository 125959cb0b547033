// Does one of each thing that an OpenCL trace shows, and prints all that a tracer might have changed.
#include <errno.h>

#include "setup.h"

static void inspect(const char *name, cl_command_queue made) {
  cl_command_queue_properties flags = 0;
  cl_queue_properties list[8] = {0};
  size_t size = 0;
  cl_event event;
  cl_ulong time;
  CHECK(clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
  const cl_int listed = clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
  launch(made, &event);
  CHECK(clWaitForEvents(1, &event));
  printf("%s: flags %lu, list %d %zu {%lu %lu}, profiling %d\n", name, flags, listed, size, list[0], list[1],
         clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
  CHECK(clReleaseEvent(event));
}

static cl_command_queue with_flags(cl_queue_properties flags) {
  return clCreateCommandQueueWithProperties(context, device,
                                            (cl_queue_properties[]){CL_QUEUE_PROPERTIES, flags, 0}, NULL);
}

static void transfer(void) {
  static char host[4096];
  cl_mem first = clCreateBuffer(context, 0, 4096, NULL, NULL),
         second = clCreateBuffer(context, 0, 4096, NULL, NULL);
  CHECK(clEnqueueWriteBuffer(queue, first, CL_FALSE, 0, 4096, host, 0, NULL, NULL));
  CHECK(clEnqueueFillBuffer(queue, second, "x", 1, 0, 2048, 0, NULL, NULL));
  CHECK(clEnqueueCopyBuffer(queue, second, first, 0, 0, 1024, 0, NULL, NULL));
  CHECK(clEnqueueReadBuffer(queue, first, CL_TRUE, 0, 512, host, 0, NULL, NULL));
  printf("read %.3s\n", host);
  CHECK(clReleaseMemObject(first));
  CHECK(clReleaseMemObject(second));
}

int main(void) {
  set_up();
  inspect("no list", queue);
  inspect("old call", clCreateCommandQueue(context, device, 0, NULL));
  inspect("out of order", with_flags(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  inspect("profiled", with_flags(CL_QUEUE_PROFILING_ENABLE));
  transfer();

  cl_int status, total;
  build("kernel void broken(void) { no_such_name = 1; }", &status);
  printf("build %d\n", status);
  clCreateBuffer(context, 0, 0, NULL, NULL);
  errno = EDOM;
  status = clEnqueueNDRangeKernel(queue, tick, 0, NULL, (size_t[]){1}, NULL, 0, NULL, NULL);
  printf("launch %d, errno %d\n", status, errno);
  CHECK(clEnqueueReadBuffer(queue, sum, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL));
  printf("sum %d\n", total);
  return 3;
}
