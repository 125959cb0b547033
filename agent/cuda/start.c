// Attaches to the first libcupti that works, or records why none did.
#include <stdio.h>

#include "cuda.h"

// cuptiGetVersion counted up from 1 until CUDA 13, which began to give the toolkit's version.
enum { FIRST_CUPTI_12 = 18, FIRST_CUPTI_13 = 130000, FIRST_CUPTI_14 = 140000 };

struct gs_cupti gs_cupti;

static struct {
  const char *code;
  char evidence[1024];
} first_failure = {"cupti-missing", ""};

static bool taken_by_another_tool;

static bool fail(const char *code, const char *path, const char *reason) {
  if (!first_failure.evidence[0]) {
    first_failure.code = code;
    snprintf(first_failure.evidence, sizeof first_failure.evidence, "%.800s: %.200s", path, reason);
  }
  return false;
}

static const char *result_name(int result) {
  const char *name = NULL;
  gs_cupti.GetResultString(result, &name);
  return name ? name : "unknown error";
}

// Returns the first function that the library lacks.
static const char *bind(void *library) {
#define BIND(name, parameters) \
  if (!(gs_cupti.name = gs_os_symbol(library, "cupti" #name))) return "it has no cupti" #name;
  GS_CUPTI_FUNCTIONS(BIND)
  return NULL;
}

static bool attach(void *library, const char *path) {
  if (!library) return fail("cupti-unusable", path, "it cannot be loaded");
  const char *missing = bind(library);
  if (missing) return fail("cupti-unusable", path, missing);
  uint32_t version = 0;
  if (gs_cupti.GetVersion(&version))
    return fail("cupti-unusable", path, "it gives no version, so it may be a stub");
  if (version < FIRST_CUPTI_12) return fail("cupti-version", path, "it is older than CUDA 12");
  if (version >= FIRST_CUPTI_14) return fail("cupti-version", path, "it is newer than CUDA 13");
  const int driver = gs_cuda_driver_version();
  if (driver && driver < 13000 && version >= FIRST_CUPTI_13) {
    return fail("cupti-version", path, "it is for CUDA 13, and the driver is older");
  }

  void *subscriber;
  int result = gs_cupti.Subscribe(&subscriber, gs_cuda_on_callback, NULL);
  if (result == GS_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    gs_record_fact(GS_NOTICE, GS_DOMAIN_CUDA, "cupti-taken", path, 0);
    return taken_by_another_tool = true;  // ends the search: a second copy would fight with the first
  }
  if (result) return fail("cupti-refused", path, result_name(result));
  if ((result = gs_cuda_enable_activity())) {
    gs_cupti.Unsubscribe(subscriber);
    return fail("cupti-refused", path, result_name(result));
  }
  gs_cuda_enable_calls(subscriber);
  gs_record_fact(GS_LIBRARY, GS_DOMAIN_CUDA, path, gs_cuda_find_pool(), version);
  return true;
}

static void start(void) {
  if (!gs_cuda_find_cupti(attach)) {
    gs_record_fact(GS_NOTICE, GS_DOMAIN_CUDA, first_failure.code, first_failure.evidence, 0);
  } else if (!taken_by_another_tool) {
    gs_cuda_start_flushing();
  }
}

// The driver calls this from cuInit. It must hear of success whatever happened here.
GS_EXPORT int InitializeInjection(void) {
  static pthread_once_t started = PTHREAD_ONCE_INIT;
  if (gs_session_wants(GS_DOMAIN_CUDA)) pthread_once(&started, start);
  return 1;
}
