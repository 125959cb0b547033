// A libcupti that answers from a recording. Like the real one, it hands records over only at a flush.
// FAKE_VERSION and FAKE_SUBSCRIBE replace two of its answers.
#include <stdlib.h>
#include <string.h>

#include "fake.h"

enum { INVALID_PARAMETER = 1, MAX_LIMIT_REACHED = 12, RECORD_ROOM = 512 };

#define DECLARE(name, parameters) int cupti##name parameters;
GS_CUPTI_FUNCTIONS(DECLARE)

static gs_cupti_buffer_request request;
static gs_cupti_buffer_done complete;

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

int cuptiGetVersion(uint32_t *version) { return *version = setting("FAKE_VERSION", fake.version), 0; }
int cuptiGetResultString(int result, const char **text) { return *text = "CUPTI_ERROR_FAKE", 0; }
int cuptiGetTimestamp(uint64_t *ns) { return *ns = __atomic_load_n(&fake.now, __ATOMIC_RELAXED), 0; }
int cuptiGetStreamIdEx(void *context, void *stream, uint8_t per_thread, uint32_t *id) {
  return *id = (uintptr_t)stream, 0;
}
int cuptiUnsubscribe(void *subscriber) { return fake.callback = NULL, 0; }
int cuptiActivitySetAttribute(uint32_t attribute, size_t *size, void *value) { return 0; }
int cuptiActivityEnable(uint32_t kind) { return fake.kinds[kind] = true, 0; }

int cuptiGetCallbackName(uint32_t domain, uint32_t id, const char **name) {
  return (*name = fake.names[domain][id]) ? 0 : INVALID_PARAMETER;
}

int cuptiSubscribe(void **subscriber, gs_cupti_callback callback, void *user) {
  const int result = setting("FAKE_SUBSCRIBE", 0);
  if (!result) fake.callback = callback;
  return result;
}

int cuptiEnableCallback(uint32_t on, void *subscriber, uint32_t domain, uint32_t id) {
  fake.enabled[domain][id] = on;
  return 0;
}

int cuptiActivityRegisterCallbacks(gs_cupti_buffer_request on_request, gs_cupti_buffer_done on_complete) {
  request = on_request;
  complete = on_complete;
  return 0;
}

int cuptiActivityFlushAll(uint32_t flags) {
  pthread_mutex_lock(&fake.lock);
  if (fake.flushed < fake.ended) {
    uint8_t *buffer;
    size_t size, max_records, used = 0;
    request(&buffer, &size, &max_records);
    for (; fake.flushed < fake.ended; fake.flushed++, used += RECORD_ROOM) {
      memcpy(buffer + used, fake.records[fake.flushed].bytes, fake.records[fake.flushed].size);
    }
    complete(NULL, 0, buffer, size, used);
  }
  pthread_mutex_unlock(&fake.lock);
  return 0;
}

int cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, void **record) {
  uint8_t *next = *record ? (uint8_t *)*record + RECORD_ROOM : buffer;
  if (next >= buffer + used) return MAX_LIMIT_REACHED;
  *record = next;
  return 0;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped) {
  *dropped = setting("FAKE_DROPPED", 0);
  return 0;
}
