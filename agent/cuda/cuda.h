// CUDA, through the user's own CUPTI.
//
// Calls are recorded from CUPTI's callbacks, straight into the spool, so a crash keeps them all. CUPTI's
// activity records would be cheaper for calls, but stay inside it until a flush. Device times exist only
// as activity records, so a thread flushes them often.
#ifndef GPUSCOPE_CUDA_H
#define GPUSCOPE_CUDA_H

#include "../core/recorder.h"
#include "cupti.h"

extern struct gs_cupti gs_cupti;

// locate: offers each libcupti that might suit the program, best first, until `use` accepts one.
bool gs_cuda_find_cupti(bool (*use)(void *library, const char *path));
// The driver's CUDA version, such as 13000, or 0 if unknown.
int gs_cuda_driver_version(void);
// The framework in the process that pools device memory, or NULL.
const char *gs_cuda_find_pool(void);

// calls
void gs_cuda_on_callback(void *user, uint32_t domain, uint32_t id, const void *data);
void gs_cuda_enable_calls(void *subscriber);

// What is known of the call that has a correlation id.
struct gs_cuda_issuer {
  struct gs_clock_pair clock;
  uint32_t tid;
  bool recorded;
  bool expects_kernel;
};

bool gs_cuda_find_issuer(uint32_t correlation, struct gs_cuda_issuer *issuer);
struct gs_clock_pair gs_cuda_clock_pair(void);

// buffers: returns CUPTI's result.
int gs_cuda_enable_activity(void);
void gs_cuda_start_flushing(void);

// activity
void gs_cuda_record_activity(const void *record);

#endif
