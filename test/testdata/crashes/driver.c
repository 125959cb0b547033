// Ignores a failed call, and then hands the driver a pointer just above null.
#include "../opencl/setup.h"

int main(void) {
  set_up();
  usleep(100000);  // a child is watched from a moment after its first call
  clCreateBuffer(context, CL_MEM_READ_WRITE, 0, NULL, NULL);
  clSetKernelArg(tick, 0, sizeof(cl_mem), (void *)16);  // driver
  return 0;
}
