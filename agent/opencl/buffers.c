// Records when buffers are made, and when the driver really frees them.
#include "opencl.h"

static void record(enum gs_type type, void *buffer, size_t size) {
  if (!gs_recording()) return;
  struct gs_memory memory = {
      {.type = type, .domain = GS_DOMAIN_OPENCL}, gs_ticks(), (uintptr_t)buffer, size, .tid = gs_thread_id()};
  gs_record(&memory.head, sizeof memory, "buffer", NULL);
}

static void on_destroyed(void *buffer, void *size) { record(GS_FREE, buffer, (uintptr_t)size); }

static void *follow(void *buffer, size_t size) {
  if (buffer && gs_cl_traced()) {
    record(GS_ALLOC, buffer, size);
    GS_CL_REAL(clSetMemObjectDestructorCallback)(buffer, on_destroyed, (void *)size);
  }
  return buffer;
}

GS_CL_WRAPPER(OBJECT, clCreateBuffer) { return follow(GS_CL_RECORD(clCreateBuffer), size); }

GS_CL_WRAPPER(OBJECT, clCreateBufferWithProperties) {
  return follow(GS_CL_RECORD(clCreateBufferWithProperties), size);
}
