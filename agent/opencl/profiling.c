// Turns profiling on for every queue, and keeps that from a program that did not ask for it.
#include <string.h>

#include "queues.h"

// Makes the queue as `create` would with profiling added, and failing that, as the program asked.
#define CREATE_QUEUE(name, can_profile, with_profiling)                                           \
  int32_t status = GS_CL_SUCCESS;                                                                 \
  const gs_span_id span = gs_call_begin(GS_DOMAIN_OPENCL, #name, 0);                              \
  void *handle = can_profile ? GS_CL_REAL(name)(context, device, with_profiling, &status) : NULL; \
  const bool hidden = handle;                                                                     \
  if (!handle) handle = GS_CL_REAL(name)(context, device, properties, &status);                   \
  gs_span_end(span, status);                                                                      \
  if (errcode_ret) *errcode_ret = status;                                                         \
  struct gs_cl_queue *queue = handle ? gs_cl_add_queue(handle) : NULL;                            \
  if (queue) queue->hides_profiling = hidden;

static bool needs_profiling(uint64_t flags) {
  return !(flags & (GS_CL_QUEUE_PROFILING_ENABLE | GS_CL_QUEUE_ON_DEVICE));
}

GS_CL_WRAPPER(OBJECT, clCreateCommandQueue) {
  if (!gs_cl_traced()) return GS_CL_RECORD(clCreateCommandQueue);
  CREATE_QUEUE(clCreateCommandQueue, needs_profiling(properties), properties | GS_CL_QUEUE_PROFILING_ENABLE)
  return handle;
}

// Copies a list of keys and values with the profiling flag added. False if that is needless or cannot be.
static bool add_profiling(const uint64_t *asked, size_t *asked_count, uint64_t *list) {
  size_t length = 0;
  uint64_t *flags = NULL;
  for (; asked && asked[length]; length += 2) {
    if (length + 5 > GS_CL_MAX_PROPERTIES) return false;
    memcpy(&list[length], &asked[length], 2 * sizeof *list);
    if (list[length] == GS_CL_QUEUE_PROPERTIES) flags = &list[length + 1];
  }
  *asked_count = asked ? length + 1 : 0;
  if (!flags) {
    list[length] = GS_CL_QUEUE_PROPERTIES;
    flags = &list[length + 1];
  }
  if (!needs_profiling(*flags)) return false;
  *flags |= GS_CL_QUEUE_PROFILING_ENABLE;
  return true;
}

GS_CL_WRAPPER(OBJECT, clCreateCommandQueueWithProperties) {
  if (!gs_cl_traced()) return GS_CL_RECORD(clCreateCommandQueueWithProperties);
  uint64_t list[GS_CL_MAX_PROPERTIES] = {0};
  size_t count = 0;
  CREATE_QUEUE(clCreateCommandQueueWithProperties, add_profiling(properties, &count, list), list)
  if (queue && hidden && count) {
    queue->property_count = count;
    memcpy(queue->properties, properties, count * sizeof *list);
  }
  return handle;
}

static struct gs_cl_queue *hiding_queue(void *handle) {
  struct gs_cl_queue *queue = gs_cl_find_queue(handle);
  return queue && queue->hides_profiling ? queue : NULL;
}

static int32_t give_original_properties(const struct gs_cl_queue *queue, size_t size, void *value,
                                        size_t *needed) {
  const size_t bytes = queue->property_count * sizeof *queue->properties;
  // A driver older than OpenCL 3.0 does not know the query.
  size_t drivers_bytes;
  const int32_t status =
      GS_CL_REAL(clGetCommandQueueInfo)(queue->handle, GS_CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &drivers_bytes);
  if (status) return status;
  if (value && size < bytes) return GS_CL_INVALID_VALUE;
  if (value) memcpy(value, queue->properties, bytes);
  if (needed) *needed = bytes;
  return GS_CL_SUCCESS;
}

GS_CL_WRAPPER(STATUS, clGetCommandQueueInfo) {
  const struct gs_cl_queue *queue = hiding_queue(command_queue);
  if (queue && param_name == GS_CL_QUEUE_PROPERTIES_ARRAY) {
    const gs_span_id span = gs_call_begin(GS_DOMAIN_OPENCL, "clGetCommandQueueInfo", 0);
    const int32_t status =
        give_original_properties(queue, param_value_size, param_value, param_value_size_ret);
    gs_span_end(span, status);
    return status;
  }
  const int32_t status = GS_CL_RECORD(clGetCommandQueueInfo);
  if (queue && !status && param_value && param_name == GS_CL_QUEUE_PROPERTIES) {
    *(uint64_t *)param_value &= ~(uint64_t)GS_CL_QUEUE_PROFILING_ENABLE;
  }
  return status;
}

GS_CL_WRAPPER(STATUS, clSetCommandQueueProperty) {
  struct gs_cl_queue *queue = hiding_queue(command_queue);
  const int32_t status = GS_CL_RECORD(clSetCommandQueueProperty);
  if (!queue || status) return status;
  if (old_properties) *(uint64_t *)old_properties &= ~(uint64_t)GS_CL_QUEUE_PROFILING_ENABLE;
  if (properties & GS_CL_QUEUE_PROFILING_ENABLE) queue->hides_profiling = false;
  return status;
}

GS_CL_WRAPPER(STATUS, clGetEventProfilingInfo) {
  void *handle = NULL;
  if (event && gs_cl_traced())
    GS_CL_REAL(clGetEventInfo)(event, GS_CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
  if (!hiding_queue(handle)) return GS_CL_RECORD(clGetEventProfilingInfo);
  gs_span_end(gs_call_begin(GS_DOMAIN_OPENCL, "clGetEventProfilingInfo", 0),
              GS_CL_PROFILING_INFO_NOT_AVAILABLE);
  return GS_CL_PROFILING_INFO_NOT_AVAILABLE;
}
