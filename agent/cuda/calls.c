// Records runtime and driver calls, and remembers each one until its GPU work is reported.
#include <string.h>

#include "../core/intern.h"
#include "cuda.h"

enum {
  MAX_CALLBACK_ID = 2048,
  // The calls remembered. Work that is reported later than this many calls keeps its correlation id,
  // but not its thread or time of issue.
  REMEMBERED_CALLS = 1 << 17,
};

enum role { PLAIN, QUERY, LAUNCH, WAIT, STREAM_WAIT, PROFILER_START, PROFILER_STOP };

static struct function {
  const char *name;
  enum role role;
  bool per_thread_stream;  // stream 0 is the thread's own, not the legacy one
} functions[2][MAX_CALLBACK_ID];

// Guarded by its correlation id, which is 0 while the rest is being written.
static struct remembered_call {
  uint32_t correlation;
  uint32_t tid;
  uint64_t before;
  uint64_t ns;
  uint32_t uncertainty;
  bool recorded;
  bool expects_kernel;
} remembered[REMEMBERED_CALLS];

// The outermost call on this thread. A runtime call makes driver calls, which the program never wrote.
static GS_THREAD_LOCAL struct {
  gs_span_id span;
  uint32_t depth;
  bool added_graph_node;
} active;

static bool contains_any(const char *name, const char *const *parts) {
  while (*parts && !strstr(name, *parts)) parts++;
  return *parts;
}

static enum role role_of(const char *name) {
  static const char *const launches[] = {"LaunchKernel", "LaunchCooperativeKernel", NULL};
  // These have a query's name, but load code, share memory or map a resource, and can take long.
  static const char *const costly[] = {"Ipc", "GetMapped", "ModuleGetFunction", "ModuleGetGlobal", NULL};
  static const char *const queries[] = {"Get",
                                        "PeekAt",
                                        "IsCapturing",
                                        "IsLoaded",
                                        "CanAccess",
                                        "Occupancy",
                                        "TotalMem",
                                        "CtxSetCurrent",
                                        "CtxPushCurrent",
                                        "CtxPopCurrent",
                                        "CallConfiguration",
                                        "ExchangeStreamCaptureMode",
                                        "__cudaRegister",
                                        NULL};
  if (contains_any(name, launches) && !strstr(name, "MultiDevice")) return LAUNCH;
  if (contains_any(name, queries) && !contains_any(name, costly)) return QUERY;
  if (strstr(name, "StreamSynchronize") || strstr(name, "StreamWaitEvent")) return STREAM_WAIT;
  if (strstr(name, "Synchronize")) return WAIT;
  if (strstr(name, "ProfilerStart")) return PROFILER_START;
  if (strstr(name, "ProfilerStop")) return PROFILER_STOP;
  return PLAIN;
}

// "cudaMemcpy_ptds_v7000" and "cuMemAlloc_v2" are what the headers turn the user's words into.
static const char *name_as_written(const char *callback_name) {
  char name[128] = "";
  strncat(name, callback_name, sizeof name - 1);
  char *suffix = strchr(name + strspn(name, "_"), '_');
  if (suffix) *suffix = '\0';
  return gs_intern(strcmp(name, "__cudaLaunchKernel") ? name : "cudaLaunchKernel");
}

void gs_cuda_enable_calls(void *subscriber) {
  for (uint32_t domain = GS_CUPTI_CB_DOMAIN_DRIVER_API; domain <= GS_CUPTI_CB_DOMAIN_RUNTIME_API; domain++) {
    for (uint32_t id = 1; id < MAX_CALLBACK_ID; id++) {
      const char *full = NULL, *name;
      if (gs_cupti.GetCallbackName(domain, id, &full) || !full || !(name = name_as_written(full))) continue;
      const struct function function = {name, role_of(name), strstr(full, "_pt")};
      functions[domain - GS_CUPTI_CB_DOMAIN_DRIVER_API][id] = function;
      if (function.role != QUERY || gs_option(GS_OPTION_ALL_CALLS))
        gs_cupti.EnableCallback(1, subscriber, domain, id);
    }
  }
  gs_cupti.EnableCallback(1, subscriber, GS_CUPTI_CB_DOMAIN_RESOURCE,
                          GS_CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
}

struct gs_clock_pair gs_cuda_clock_pair(void) {
  struct gs_clock_pair pair = {.before = gs_ticks()};
  gs_cupti.GetTimestamp(&pair.ns);
  pair.after = gs_ticks();
  return pair;
}

static void remember(uint32_t correlation, bool expects_kernel) {
  struct remembered_call *call = &remembered[correlation % REMEMBERED_CALLS];
  const struct gs_clock_pair pair = gs_cuda_clock_pair();
  const uint64_t uncertainty = pair.after - pair.before;
  __atomic_store_n(&call->correlation, 0, __ATOMIC_RELAXED);
  __atomic_thread_fence(__ATOMIC_RELEASE);
  *call =
      (struct remembered_call){.tid = gs_thread_id(),
                               .before = pair.before,
                               .ns = pair.ns,
                               .uncertainty = uncertainty < UINT32_MAX ? (uint32_t)uncertainty : UINT32_MAX,
                               .recorded = active.span,
                               .expects_kernel = expects_kernel};
  __atomic_store_n(&call->correlation, correlation, __ATOMIC_RELEASE);
}

bool gs_cuda_find_issuer(uint32_t correlation, struct gs_cuda_issuer *issuer) {
  const struct remembered_call *call = &remembered[correlation % REMEMBERED_CALLS];
  if (!correlation || __atomic_load_n(&call->correlation, __ATOMIC_ACQUIRE) != correlation) return false;
  *issuer = (struct gs_cuda_issuer){{call->before, call->before + call->uncertainty, call->ns},
                                    call->tid,
                                    call->recorded,
                                    call->expects_kernel};
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return __atomic_load_n(&call->correlation, __ATOMIC_RELAXED) == correlation;
}

// Lets a launch count even if the program dies before CUPTI reports the kernel.
static void expect_kernel(const struct gs_cupti_call *call) {
  struct gs_cuda_issuer issuer;
  if (!gs_cuda_find_issuer(call->correlationId, &issuer)) return;
  struct gs_work work = {{.type = GS_KERNEL, .domain = GS_DOMAIN_CUDA},
                         .flags = GS_WORK_EXPECTED,
                         .correlation = call->correlationId,
                         .tid = issuer.tid,
                         .clock = issuer.clock};
  gs_record(&work.head, GS_BRIEF_WORK_BYTES, call->symbolName, NULL);
}

static void record_wait(const struct function *function, const struct gs_cupti_call *call) {
  struct gs_cuda_issuer issuer;
  if (!gs_cuda_find_issuer(call->correlationId, &issuer)) return;
  struct gs_work wait = {{.type = GS_SYNC, .domain = GS_DOMAIN_CUDA},
                         .correlation = call->correlationId,
                         .tid = issuer.tid,
                         .clock = issuer.clock,
                         .start_ns = issuer.clock.ns};
  gs_cupti.GetTimestamp(&wait.end_ns);
  const bool for_event = strstr(function->name, "Event");
  const char *name = for_event ? "wait for event" : "wait for device";
  if (function->role == STREAM_WAIT) {
    name = for_event ? "stream waits for event" : "wait for stream";
    void *stream = *(void *const *)call->functionParams;  // the first parameter
    gs_cupti.GetStreamIdEx(call->context, stream, function->per_thread_stream, &wait.stream);
  }
  gs_record(&wait.head, sizeof wait, name, NULL);
}

static void set_profiler(bool on) {
  static bool is_on;
  if (!gs_option(GS_OPTION_CAPTURE_PROFILER) || __atomic_exchange_n(&is_on, on, __ATOMIC_RELAXED) == on)
    return;
  on ? gs_capture_enter() : gs_capture_leave();
}

static void enter(const struct function *function, const struct gs_cupti_call *call) {
  const bool launch = function->role == LAUNCH;
  if (function->role == PROFILER_START) set_profiler(true);
  active.added_graph_node = false;
  active.span =
      launch ? gs_span_begin(GS_CALL, GS_DOMAIN_CUDA, function->name, call->symbolName, call->correlationId)
             : gs_call_begin(GS_DOMAIN_CUDA, function->name, call->correlationId);
  if (function->role != QUERY) remember(call->correlationId, launch);
}

static void leave(const struct function *function, const struct gs_cupti_call *call) {
  // The error-string functions are the only ones that return something other than a result.
  const bool has_result = call->functionReturnValue &&
                          (function->role != QUERY ||
                           (strncmp(function->name, "cudaGetError", 12) && strncmp(function->name, "__", 2)));
  const int32_t result = has_result ? *(const int32_t *)call->functionReturnValue : 0;
  gs_span_end(active.span, result);
  if (function->role == PROFILER_STOP) set_profiler(false);
  if (!active.span || result) return;
  // A launch into a capturing stream becomes a graph node, and runs nothing now.
  if (function->role == LAUNCH && !active.added_graph_node) expect_kernel(call);
  if (function->role == WAIT || function->role == STREAM_WAIT) record_wait(function, call);
}

void gs_cuda_on_callback(void *user, uint32_t domain, uint32_t id, const void *data) {
  if (domain == GS_CUPTI_CB_DOMAIN_RESOURCE) {
    active.added_graph_node = true;
    return;
  }
  if (domain - GS_CUPTI_CB_DOMAIN_DRIVER_API > 1 || id >= MAX_CALLBACK_ID) return;
  const struct function *function = &functions[domain - GS_CUPTI_CB_DOMAIN_DRIVER_API][id];
  const struct gs_cupti_call *call = data;
  if (!function->name) return;
  if (call->callbackSite == GS_CUPTI_API_ENTER) {
    if (!active.depth++) enter(function, call);
  } else if (active.depth && !--active.depth) {  // the call that started CUDA has an exit but no entry
    leave(function, call);
  }
}
