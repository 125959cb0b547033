// Records what the compiler said about a program.
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

static void record_log(void *program, void *device) {
  size_t size = 0;
  if (GS_CL_REAL(clGetProgramBuildInfo)(program, device, GS_CL_PROGRAM_BUILD_LOG, 0, NULL, &size)) return;
  char *log = calloc(1, size + 1);
  if (log && !GS_CL_REAL(clGetProgramBuildInfo)(program, device, GS_CL_PROGRAM_BUILD_LOG, size, log, NULL) &&
      log[strspn(log, " \t\r\n")]) {
    gs_record_instant(GS_LOG, GS_DOMAIN_OPENCL, "build log", log);
  }
  free(log);
}

static void record_logs(void *program) {
  void *devices[64];
  size_t size = 0;
  if (!program || !gs_cl_traced() ||
      GS_CL_REAL(clGetProgramInfo)(program, GS_CL_PROGRAM_DEVICES, sizeof devices, devices, &size)) {
    return;
  }
  for (size_t i = 0; i < size / sizeof *devices; i++) record_log(program, devices[i]);
}

GS_CL_WRAPPER(STATUS, clBuildProgram) {
  const int32_t status = GS_CL_RECORD(clBuildProgram);
  record_logs(program);
  return status;
}

GS_CL_WRAPPER(STATUS, clCompileProgram) {
  const int32_t status = GS_CL_RECORD(clCompileProgram);
  record_logs(program);
  return status;
}

GS_CL_WRAPPER(OBJECT, clLinkProgram) {
  void *program = GS_CL_RECORD(clLinkProgram);
  record_logs(program);
  return program;
}
