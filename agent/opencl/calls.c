// The plain wrapper of every OpenCL function.
#include <string.h>

#include "loader.h"
#include "opencl.h"

bool gs_cl_known_traced;

bool gs_cl_join(void) {
  if (!gs_session_wants(GS_DOMAIN_OPENCL)) return false;
  __atomic_store_n(&gs_cl_known_traced, true, __ATOMIC_RELEASE);
  return true;
}

static inline gs_span_id begin(const char *name) {
  return gs_cl_traced() ? gs_call_begin(GS_DOMAIN_OPENCL, name, 0) : 0;
}

#define RECORD_STATUS(name)                                 \
  const int32_t status = GS_CL_REAL(name) name##_ARGUMENTS; \
  gs_span_end(span, status);                                \
  return status;

#define RECORD_OBJECT(name)                         \
  int32_t status = GS_CL_SUCCESS;                   \
  if (!errcode_ret) errcode_ret = &status;          \
  void *object = GS_CL_REAL(name) name##_ARGUMENTS; \
  gs_span_end(span, *errcode_ret);                  \
  return object;

#define RECORD_POINTER(name)                         \
  void *pointer = GS_CL_REAL(name) name##_ARGUMENTS; \
  gs_span_end(span, GS_CL_SUCCESS);                  \
  return pointer;

#define RECORD_VOID(name)            \
  GS_CL_REAL(name) name##_ARGUMENTS; \
  gs_span_end(span, GS_CL_SUCCESS);

#define STAND_IN_STATUS return GS_CL_PLATFORM_NOT_FOUND_KHR;
#define STAND_IN_OBJECT                                         \
  if (errcode_ret) *errcode_ret = GS_CL_PLATFORM_NOT_FOUND_KHR; \
  return NULL;
#define STAND_IN_POINTER return NULL;
#define STAND_IN_VOID

#define DEFINE(style, name)                                                    \
  GS_CL_TYPE_##style gs_record_##name name##_PARAMETERS {                      \
    const gs_span_id span = begin(#name);                                      \
    RECORD_##style(name)                                                       \
  }                                                                            \
  GS_CL_WRAPPER(style, name) __attribute__((weak, alias("gs_record_" #name))); \
  static GS_CL_TYPE_##style stand_in_##name name##_PARAMETERS { STAND_IN_##style }
GS_CL_FUNCTIONS(DEFINE)

#define ENTRY(style, name) {#name, name, stand_in_##name},
const struct gs_cl_entry gs_cl_entries[] = {GS_CL_FUNCTIONS(ENTRY)};

int gs_cl_function_named(const char *name) {
  // Sanitizers look up libc's functions before they can serve a call to strcmp.
  if (name[0] != 'c' || name[1] != 'l' || name[2] < 'A' || name[2] > 'Z') return -1;
  for (int function = 0; function < GS_CL_FUNCTION_COUNT; function++) {
    if (!strcmp(name, gs_cl_entries[function].name)) return function;
  }
  return -1;
}
