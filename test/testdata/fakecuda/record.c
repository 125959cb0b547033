// Writes down everything that a real CUPTI tells a tool, for the fake one to play back. On a GPU:
//
//   cc -shared -fPIC -I$CUDA/include record.c -L$CUDA/lib64 -lcupti -o record.so
//   CUDA_INJECTION64_PATH=./record.so ./tour 3> tour.txt
//
// The lines are:
//
//   version NUMBER
//   call DOMAIN ID CALLBACK_NAME SITE CORRELATION RESULT NANOSECONDS KERNEL|-
//   resource ID
//   activity OFFSET_OF_NAME_POINTER|0 HEX_BYTES NAME|-
#include <stdbool.h>
// CUPTI's headers need bool.
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUTPUT = 3, BUFFER_BYTES = 1 << 20 };

static void on_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    dprintf(OUTPUT, "resource %u\n", id);
    return;
  }
  const CUpti_CallbackData *call = data;
  const char *name;
  uint64_t now;
  if (cuptiGetCallbackName(domain, id, &name)) return;  // the driver is newer than CUPTI
  cuptiGetTimestamp(&now);
  if (strstr(name, "GetProcAddress") || strstr(name, "DeviceGetAttribute")) return;  // hundreds, at start-up
  const bool has_result =
      call->callbackSite == CUPTI_API_EXIT && call->functionReturnValue && !strstr(name, "GetError");
  const bool has_kernel = strstr(name, "LaunchKernel") && call->symbolName;
  dprintf(OUTPUT, "call %u %u %s %u %u %d %lu %s\n", domain, id, name, call->callbackSite,
          call->correlationId, has_result ? *(int *)call->functionReturnValue : 0, now,
          has_kernel ? call->symbolName : "-");
}

static void lend(uint8_t **buffer, size_t *size, size_t *max_records) {
  *buffer = calloc(1, *size = BUFFER_BYTES);
  *max_records = 0;
}

static void write_record(uint8_t *record, size_t size) {
  const CUpti_ActivityKind kind = ((CUpti_Activity *)record)->kind;
  size_t offset = 0;
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) offset = offsetof(CUpti_ActivityKernel9, name);
  if (kind == CUPTI_ACTIVITY_KIND_DEVICE) {
    offset = offsetof(CUpti_ActivityDevice5, name);
    memset(&((CUpti_ActivityDevice5 *)record)->uuid, 0, sizeof(CUuuid));
  }
  dprintf(OUTPUT, "activity %zu ", offset);
  for (size_t i = 0; i < size; i++) dprintf(OUTPUT, "%02x", record[i]);
  dprintf(OUTPUT, " %s\n", offset ? *(char **)(record + offset) : "-");
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  CUpti_Activity *next = NULL;
  for (bool more = !cuptiActivityGetNextRecord(buffer, used, &next); more;) {
    uint8_t *record = (uint8_t *)next;
    more = !cuptiActivityGetNextRecord(buffer, used, &next);
    write_record(record, (size_t)((more ? (uint8_t *)next : buffer + used) - record));
  }
}

static void flush(void) { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }

int InitializeInjection(void) {
  static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                             CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
                                             CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_DEVICE};
  CUpti_SubscriberHandle subscriber;
  uint32_t version;
  cuptiGetVersion(&version);
  dprintf(OUTPUT, "version %u\n", version);
  cuptiSubscribe(&subscriber, on_callback, NULL);
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
  cuptiActivityRegisterCallbacks(lend, take_back);
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) cuptiActivityEnable(kinds[i]);
  atexit(flush);
  return 1;
}
