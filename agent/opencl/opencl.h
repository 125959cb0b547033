// OpenCL, by standing in front of the loader: the agent exports every core function, and hands the same
// wrappers to dlsym. A layer would be tidier, but the loader in the CUDA toolkit has no layers, and one
// mechanism for all loaders is easier to trust than two.
//
// calls.c gives each function a weak wrapper that only records the call. The other files replace those
// that need more.
#ifndef GPUSCOPE_OPENCL_H
#define GPUSCOPE_OPENCL_H

#include "../core/recorder.h"
#include "api.h"

// Tests hold these to the Khronos headers.
enum {
  GS_CL_SUCCESS = 0,
  GS_CL_COMPLETE = 0,
  GS_CL_PROFILING_INFO_NOT_AVAILABLE = -7,
  GS_CL_INVALID_VALUE = -30,
  GS_CL_PLATFORM_NOT_FOUND_KHR = -1001,
  GS_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1,
  GS_CL_QUEUE_PROFILING_ENABLE = 2,
  GS_CL_QUEUE_ON_DEVICE = 4,
  GS_CL_DEVICE_NAME = 0x102B,
  GS_CL_QUEUE_DEVICE = 0x1091,
  GS_CL_QUEUE_PROPERTIES = 0x1093,
  GS_CL_QUEUE_PROPERTIES_ARRAY = 0x1098,
  GS_CL_IMAGE_ELEMENT_SIZE = 0x1111,
  GS_CL_PROGRAM_DEVICES = 0x1163,
  GS_CL_PROGRAM_BUILD_LOG = 0x1183,
  GS_CL_KERNEL_FUNCTION_NAME = 0x1190,
  GS_CL_EVENT_COMMAND_QUEUE = 0x11D0,
  GS_CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
  GS_CL_PROFILING_COMMAND_QUEUED = 0x1280,
  GS_CL_PROFILING_COMMAND_START = 0x1282,
  GS_CL_PROFILING_COMMAND_END = 0x1283,
};

#define GS_CL_TYPE_STATUS int32_t
#define GS_CL_TYPE_OBJECT void *
#define GS_CL_TYPE_POINTER void *
#define GS_CL_TYPE_VOID void

// For each function: its number, its wrapper, and gs_record_NAME, which calls the real one and records that.
#define GS_CL_NUMBER(style, name) GS_##name,
enum gs_cl_function { GS_CL_FUNCTIONS(GS_CL_NUMBER) GS_CL_FUNCTION_COUNT };
#define GS_CL_DECLARE(style, name)                     \
  GS_EXPORT GS_CL_TYPE_##style name name##_PARAMETERS; \
  GS_CL_TYPE_##style gs_record_##name name##_PARAMETERS;
GS_CL_FUNCTIONS(GS_CL_DECLARE)

#define GS_CL_WRAPPER(style, name) GS_CL_TYPE_##style name name##_PARAMETERS
#define GS_CL_RECORD(name) gs_record_##name name##_ARGUMENTS

extern void *gs_cl_bound[GS_CL_FUNCTION_COUNT];
// Never NULL: with no loader in the process, the result fails as a loader with no platform does.
void *gs_cl_bind(enum gs_cl_function function);
#define GS_CL_REAL(name) \
  ((__typeof__(name) *)(__atomic_load_n(&gs_cl_bound[GS_##name], __ATOMIC_ACQUIRE) ?: gs_cl_bind(GS_##name)))

extern bool gs_cl_known_traced;
bool gs_cl_join(void);
static inline bool gs_cl_traced(void) {
  return __atomic_load_n(&gs_cl_known_traced, __ATOMIC_ACQUIRE) || gs_cl_join();
}

struct gs_cl_entry {
  const char *name;
  void *wrapper;
  void *stand_in;
};
extern const struct gs_cl_entry gs_cl_entries[GS_CL_FUNCTION_COUNT];

#endif
