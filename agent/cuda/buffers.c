// Lends CUPTI its activity buffers and gets them back promptly.
#include <stdlib.h>
#include <string.h>

#include "cuda.h"

enum {
  // One unfinished kernel holds back its whole buffer, so a small one loses less in a crash.
  BUFFER_BYTES = 1 << 20,
  SPARE_BUFFERS = 16,
  FLUSH_PERIOD_MS = 50,
};

// Spares are zeroed when they come back, on the flushing thread, which spares the launching thread both
// the page faults and CUPTI's own clearing.
static uint8_t *spares[SPARE_BUFFERS];

static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
static bool exiting, forked;

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
  *buffer = NULL;
  for (size_t i = 0; i < SPARE_BUFFERS && !*buffer; i++)
    *buffer = __atomic_exchange_n(&spares[i], NULL, __ATOMIC_ACQUIRE);
  if (!*buffer) *buffer = calloc(1, BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
  *max_records = 0;
}

static void keep_spare(uint8_t *buffer) {
  memset(buffer, 0, BUFFER_BYTES);
  for (size_t i = 0; i < SPARE_BUFFERS; i++) {
    uint8_t *empty = NULL;
    if (__atomic_compare_exchange_n(&spares[i], &empty, buffer, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
      return;
  }
  free(buffer);
}

static void take_buffer_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  void *record = NULL;
  while (used && gs_cupti.ActivityGetNextRecord(buffer, used, &record) == GS_CUPTI_SUCCESS) {
    gs_cuda_record_activity(record);
  }
  size_t dropped = 0;
  gs_cupti.ActivityGetNumDroppedRecords(context, stream, &dropped);
  if (dropped) gs_count_lost(GS_LOSS_DRIVER, dropped);
  if (buffer && size == BUFFER_BYTES) keep_spare(buffer);
}

int gs_cuda_enable_activity(void) {
  int result = gs_cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer_back);
  if (!result) result = gs_cupti.ActivityEnable(GS_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (result) return result;
  // Not SYNCHRONIZATION: it adds 100 to 200 ns to every call, even cudaGetDevice. calls.c records waits.
  static const uint32_t extras[] = {GS_CUPTI_ACTIVITY_KIND_MEMCPY, GS_CUPTI_ACTIVITY_KIND_MEMCPY2,
                                    GS_CUPTI_ACTIVITY_KIND_MEMSET, GS_CUPTI_ACTIVITY_KIND_MEMORY2,
                                    GS_CUPTI_ACTIVITY_KIND_DEVICE};
  for (size_t i = 0; i < GS_COUNT(extras); i++) {
    if (gs_cupti.ActivityEnable(extras[i]))
      gs_record_fact(GS_NOTICE, GS_DOMAIN_CUDA, "cupti-partial", NULL, 0);
  }
  uint8_t zeroed = 1;
  size_t size = sizeof zeroed;
  gs_cupti.ActivitySetAttribute(GS_CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
  return GS_CUPTI_SUCCESS;
}

static void *flush_periodically(void *unused) {
  for (bool done = false; !done;) {
    gs_os_sleep_ms(FLUSH_PERIOD_MS);
    pthread_mutex_lock(&flush_lock);
    done = exiting;
    if (!done) gs_cupti.ActivityFlushAll(0);
    pthread_mutex_unlock(&flush_lock);
  }
  return NULL;
}

static void flush_at_exit(void) {
  if (forked) return;
  pthread_mutex_lock(&flush_lock);
  exiting = true;
  gs_cupti.ActivityFlushAll(GS_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  pthread_mutex_unlock(&flush_lock);
}

// CUDA does not work in the child of a fork, and the records that it inherits are its parent's.
static void note_fork(void) { forked = true; }

void gs_cuda_start_flushing(void) {
  pthread_atfork(NULL, NULL, note_fork);
  atexit(flush_at_exit);
  if (!gs_os_start_thread(flush_periodically))
    gs_record_fact(GS_NOTICE, GS_DOMAIN_CUDA, "cupti-no-thread", NULL, 0);
}
