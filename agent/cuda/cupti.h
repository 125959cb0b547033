// The part of CUPTI that the agent uses, declared here so that it builds without the CUDA toolkit.
// Each record is cut after the last field that is read; those prefixes are the same in every record
// version of CUPTI 12 and 13. Names follow CUPTI's, and tests hold them to NVIDIA's headers.
#ifndef GPUSCOPE_CUPTI_H
#define GPUSCOPE_CUPTI_H

#include <stddef.h>
#include <stdint.h>

enum {
  GS_CUPTI_SUCCESS = 0,
  GS_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39,
  GS_CUPTI_API_ENTER = 0,
  GS_CUPTI_CB_DOMAIN_DRIVER_API = 1,
  GS_CUPTI_CB_DOMAIN_RUNTIME_API = 2,
  GS_CUPTI_CB_DOMAIN_RESOURCE = 3,
  GS_CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED = 13,
  GS_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED = 1,
  GS_CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER = 5,

  GS_CUPTI_ACTIVITY_KIND_MEMCPY = 1,
  GS_CUPTI_ACTIVITY_KIND_MEMSET = 2,
  GS_CUPTI_ACTIVITY_KIND_DEVICE = 8,
  GS_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL = 10,
  GS_CUPTI_ACTIVITY_KIND_MEMCPY2 = 22,
  GS_CUPTI_ACTIVITY_KIND_MEMORY2 = 49,

  GS_CUPTI_ACTIVITY_MEMCPY_KIND_HTOD = 1,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_DTOH = 2,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_HTOA = 3,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_ATOH = 4,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_ATOA = 5,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_ATOD = 6,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_DTOA = 7,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_DTOD = 8,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_HTOH = 9,
  GS_CUPTI_ACTIVITY_MEMCPY_KIND_PTOP = 10,

  GS_CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE = 1,
  GS_CUPTI_ACTIVITY_MEMORY_KIND_PINNED = 2,
  GS_CUPTI_ACTIVITY_MEMORY_KIND_DEVICE = 3,
  GS_CUPTI_ACTIVITY_MEMORY_KIND_ARRAY = 4,
  GS_CUPTI_ACTIVITY_MEMORY_KIND_MANAGED = 5,
  GS_CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC = 6,
  GS_CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC = 7,
  GS_CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE = 2,
};

struct gs_cupti_call {
  uint32_t callbackSite;
  const char *functionName;
  const void *functionParams;
  void *functionReturnValue;
  const char *symbolName;
  void *context;
  uint32_t contextUid;
  uint64_t *correlationData;
  uint32_t correlationId;
};

struct gs_cupti_kernel {
  uint32_t kind;
  uint8_t unused_cache[2];
  uint16_t registersPerThread;
  uint32_t unused_partition[2];
  uint64_t start, end, completed;
  uint32_t deviceId, contextId, streamId;
  uint32_t gridX, gridY, gridZ, blockX, blockY, blockZ;
  uint32_t staticSharedMemory, dynamicSharedMemory;
  uint32_t unused_local[2];
  uint32_t correlationId;
  int64_t gridId;
  const char *name;
  uint64_t unused_launch[4];
  uint64_t graphNodeId;
  uint32_t shmemLimitConfig;
  uint32_t graphId;
};

struct gs_cupti_memcpy {
  uint32_t kind;
  uint8_t copyKind, srcKind, dstKind, flags;
  uint64_t bytes, start, end;
  uint32_t deviceId, contextId, streamId, correlationId;
  uint64_t unused[3];
  uint32_t graphId;
};

struct gs_cupti_peer_memcpy {
  uint32_t kind;
  uint8_t copyKind, srcKind, dstKind, flags;
  uint64_t bytes, start, end;
  uint32_t deviceId, contextId, streamId;
  uint32_t unused_ends[4];
  uint32_t correlationId;
  uint64_t unused[2];
  uint32_t graphId;
};

struct gs_cupti_memset {
  uint32_t kind, value;
  uint64_t bytes, start, end;
  uint32_t deviceId, contextId, streamId, correlationId;
  uint64_t unused[3];
  uint32_t graphId;
};

struct gs_cupti_memory {
  uint32_t kind, memoryOperationType, memoryKind, correlationId;
  uint64_t address, bytes, timestamp, PC;
  uint32_t processId, deviceId;
};

struct gs_cupti_device {
  uint32_t kind;
  uint32_t unused[27];
  uint32_t id, eccEnabled;
  uint8_t uuid[16];
  const char *name;
  uint8_t isCudaVisible;
};

typedef void (*gs_cupti_callback)(void *user, uint32_t domain, uint32_t id, const void *data);
typedef void (*gs_cupti_buffer_request)(uint8_t **buffer, size_t *size, size_t *max_records);
typedef void (*gs_cupti_buffer_done)(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                     size_t used);

#define GS_CUPTI_FUNCTIONS(X)                                                       \
  X(GetVersion, (uint32_t * version))                                               \
  X(GetResultString, (int result, const char **text))                               \
  X(GetTimestamp, (uint64_t * ns))                                                  \
  X(GetStreamIdEx, (void *context, void *stream, uint8_t per_thread, uint32_t *id)) \
  X(GetCallbackName, (uint32_t domain, uint32_t id, const char **name))             \
  X(Subscribe, (void **subscriber, gs_cupti_callback callback, void *user))         \
  X(Unsubscribe, (void *subscriber))                                                \
  X(EnableCallback, (uint32_t on, void *subscriber, uint32_t domain, uint32_t id))  \
  X(ActivityRegisterCallbacks, (gs_cupti_buffer_request, gs_cupti_buffer_done))     \
  X(ActivitySetAttribute, (uint32_t attribute, size_t * size, void *value))         \
  X(ActivityEnable, (uint32_t kind))                                                \
  X(ActivityFlushAll, (uint32_t flags))                                             \
  X(ActivityGetNextRecord, (uint8_t * buffer, size_t used, void **record))          \
  X(ActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *dropped))

struct gs_cupti {
#define GS_CUPTI_POINTER(name, parameters) int(*name) parameters;
  GS_CUPTI_FUNCTIONS(GS_CUPTI_POINTER)
#undef GS_CUPTI_POINTER
};

#endif
