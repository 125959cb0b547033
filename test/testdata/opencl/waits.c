// Launches 100 kernels, waits for them in one of OpenCL's ways, and is killed at once.
// Usage: waits finish|event|read|poll|callback|slow|forever
#include <pthread.h>

#include "setup.h"

static void die(cl_event event, cl_int status, void *data) { kill(getpid(), SIGKILL); }

static void *open_later(void *gate) {
  sleep(3);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  return NULL;
}

int main(int argc, char **argv) {
  const char *way = argv[1];
  set_up();
  CHECK(clFinish(queue));
  const int slow = !strcmp(way, "slow"), forever = !strcmp(way, "forever");
  if (slow || forever) {
    cl_event gate = clCreateUserEvent(context, NULL);
    CHECK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    if (slow) pthread_create(&(pthread_t){0}, NULL, open_later, gate);
  }
  cl_event last;
  for (int i = 0; i < 99; i++) launch(queue, NULL);
  launch(queue, &last);
  CHECK(clFlush(queue));

  cl_int value = CL_QUEUED;
  if (forever) alarm(1);
  if (!strcmp(way, "finish") || slow || forever) CHECK(clFinish(queue));
  if (!strcmp(way, "event")) CHECK(clWaitForEvents(1, &last));
  if (!strcmp(way, "read"))
    CHECK(clEnqueueReadBuffer(queue, sum, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
  while (!strcmp(way, "poll") && value != CL_COMPLETE) {
    CHECK(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof value, &value, NULL));
  }
  if (!strcmp(way, "callback")) {
    CHECK(clSetEventCallback(last, CL_COMPLETE, die, NULL));
    pause();
  }
  raise(SIGKILL);
}
