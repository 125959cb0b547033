// Ignores a failed call, and then hands OpenCL a pointer just above null.
// With "exit", it does so in an exit handler. With "handle", the loader gets it, and not the driver.
#include "../opencl/setup.h"

static void crash(void) {
  clSetKernelArg(tick, 0, sizeof(cl_mem), (void *)16);  // driver
  puts("not reached");
}

int main(int argc, char **argv) {
  const char *way = argc > 1 ? argv[1] : "";
  set_up();
  usleep(100000);  // a child is watched from a moment after its first call
  clCreateBuffer(context, CL_MEM_READ_WRITE, 0, NULL, NULL);
  if (!strcmp(way, "exit")) return atexit(crash);
  if (!strcmp(way, "handle")) clFinish((cl_command_queue)16);
  crash();
}
