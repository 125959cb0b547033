// Turns CUPTI's activity records into the spool's.
#include "cuda.h"

static const char *const directions[] = {
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = "host to device",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = "host to device",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = "device to host",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = "device to host",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = "device to device",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = "device to device",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = "device to device",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = "device to device",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = "host to host",
    [GS_CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = "peer to peer",
};

static const char *const memories[] = {
    [GS_CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE] = "pageable",
    [GS_CUPTI_ACTIVITY_MEMORY_KIND_PINNED] = "pinned",
    [GS_CUPTI_ACTIVITY_MEMORY_KIND_DEVICE] = "device",
    [GS_CUPTI_ACTIVITY_MEMORY_KIND_ARRAY] = "array",
    [GS_CUPTI_ACTIVITY_MEMORY_KIND_MANAGED] = "managed",
    [GS_CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC] = "device static",
    [GS_CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC] = "managed static",
};

#define NAME_IN(table, index) ((index) < GS_COUNT(table) && table[index] ? table[index] : "unknown")

// Work is kept if its call was. Work with no known call is kept if the recording is running now.
static struct gs_cuda_issuer issuer_of(uint32_t correlation) {
  struct gs_cuda_issuer issuer;
  if (gs_cuda_find_issuer(correlation, &issuer)) return issuer;
  return (struct gs_cuda_issuer){
      .clock = gs_cuda_clock_pair(), .recorded = gs_recording(), .expects_kernel = true};
}

static void record_work(enum gs_type type, struct gs_work work, const char *name, const char *detail) {
  const struct gs_cuda_issuer issuer = issuer_of(work.correlation);
  if (!issuer.recorded) return;
  work.head = (struct gs_head){.type = type, .domain = GS_DOMAIN_CUDA};
  work.tid = issuer.tid;
  work.clock = issuer.clock;
  work.flags = GS_WORK_HAS_DEVICE;
  if (type == GS_KERNEL && issuer.expects_kernel && !work.graph) work.flags |= GS_WORK_ANSWERS;
  gs_record(&work.head, sizeof work, name, detail);
}

// The fields that kernel, copy and memset records share, by name but not by place.
#define DEVICE_WORK(record)                                                                           \
  .correlation = (record)->correlationId, .device = (record)->deviceId, .stream = (record)->streamId, \
  .graph = (record)->graphId, .start_ns = (record)->start, .end_ns = (record)->end

static void record_kernel(const struct gs_cupti_kernel *kernel) {
  const struct gs_work work = {DEVICE_WORK(kernel), .grid = {kernel->gridX, kernel->gridY, kernel->gridZ},
                               .block = {kernel->blockX, kernel->blockY, kernel->blockZ},
                               .registers = kernel->registersPerThread,
                               .shared_bytes = kernel->staticSharedMemory + kernel->dynamicSharedMemory};
  record_work(GS_KERNEL, work, kernel->name, NULL);
}

// The slowest kind of host memory that takes part.
static const char *host_memory(const struct gs_cupti_memcpy *copy) {
  static const uint8_t kinds[] = {GS_CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                                  GS_CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                                  GS_CUPTI_ACTIVITY_MEMORY_KIND_MANAGED};
  for (size_t i = 0; i < GS_COUNT(kinds); i++) {
    if (copy->srcKind == kinds[i] || copy->dstKind == kinds[i]) return memories[kinds[i]];
  }
  return NULL;
}

static void record_copy(const struct gs_cupti_memcpy *copy) {
  const struct gs_work work = {DEVICE_WORK(copy), .bytes = copy->bytes};
  record_work(GS_COPY, work, NAME_IN(directions, copy->copyKind), host_memory(copy));
}

static void record_peer_copy(const struct gs_cupti_peer_memcpy *copy) {
  const struct gs_work work = {DEVICE_WORK(copy), .bytes = copy->bytes};
  record_work(GS_COPY, work, NAME_IN(directions, copy->copyKind), NULL);
}

static void record_memset(const struct gs_cupti_memset *fill) {
  record_work(GS_FILL, (struct gs_work){DEVICE_WORK(fill), .bytes = fill->bytes}, "memset", NULL);
}

static void record_memory(const struct gs_cupti_memory *change) {
  const struct gs_cuda_issuer issuer = issuer_of(change->correlationId);
  if (!issuer.recorded) return;
  const bool freed = change->memoryOperationType == GS_CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  const bool on_host = change->memoryKind <= GS_CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
  struct gs_memory memory = {{.type = freed ? GS_FREE : GS_ALLOC, .domain = GS_DOMAIN_CUDA},
                             .ticks = issuer.clock.before,
                             .address = change->address,
                             .bytes = change->bytes,
                             .flags = on_host || change->deviceId == UINT32_MAX ? 0 : GS_WORK_HAS_DEVICE,
                             .correlation = change->correlationId,
                             .tid = issuer.tid,
                             .device = change->deviceId};
  gs_record(&memory.head, sizeof memory, NAME_IN(memories, change->memoryKind), NULL);
}

static void record_device(const struct gs_cupti_device *device) {
  if (device->isCudaVisible) gs_record_fact(GS_DEVICE, GS_DOMAIN_CUDA, device->name, NULL, device->id);
}

void gs_cuda_record_activity(const void *record) {
  switch (*(const uint32_t *)record) {
    case GS_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return record_kernel(record);
    case GS_CUPTI_ACTIVITY_KIND_MEMCPY: return record_copy(record);
    case GS_CUPTI_ACTIVITY_KIND_MEMCPY2: return record_peer_copy(record);
    case GS_CUPTI_ACTIVITY_KIND_MEMSET: return record_memset(record);
    case GS_CUPTI_ACTIVITY_KIND_MEMORY2: return record_memory(record);
    case GS_CUPTI_ACTIVITY_KIND_DEVICE: return record_device(record);
  }
}
