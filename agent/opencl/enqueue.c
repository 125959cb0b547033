// The calls that put work on a device, and what each one does.
#include "../core/intern.h"
#include "queues.h"

#define TO_DEVICE "host to device"
#define TO_HOST "device to host"
#define ON_DEVICE "device to device"

struct command {
  gs_span_id span;
  const char *name;  // outlives the call
  void **event;      // the program's, or own_event
  void *own_event;
  struct gs_work work;
};

static void begin(struct command *command, const char *function, enum gs_type type, const char *name,
                  void **event) {
  static uint32_t last_correlation;
  const uint32_t correlation = __atomic_add_fetch(&last_correlation, 1, __ATOMIC_RELAXED);
  *command = (struct command){.name = name,
                              .event = event ? event : &command->own_event,
                              .work = {{.type = type, .domain = GS_DOMAIN_OPENCL},
                                       GS_WORK_EXPECTED | GS_WORK_HAS_DEVICE,
                                       correlation,
                                       gs_thread_id()}};
  command->span =
      gs_span_begin(GS_CALL, GS_DOMAIN_OPENCL, function, type == GS_KERNEL ? name : NULL, correlation);
  command->work.clock.before = gs_ticks();
}

static void end(struct command *command, int32_t status) {
  command->work.clock.after = gs_ticks();
  gs_span_end(command->span, status);
}

static void track(struct command *command, void *handle) {
  // A queue made through an extension is first seen here.
  struct gs_cl_queue *queue = gs_cl_find_queue(handle) ?: gs_cl_add_queue(handle);
  if (!queue || !command->span) {
    if (command->own_event) GS_CL_REAL(clReleaseEvent)(command->own_event);
    return;
  }
  command->work.device = queue->device;
  command->work.stream = queue->stream;
  gs_record(&command->work.head, sizeof command->work, command->name, NULL);
  if (!command->own_event) GS_CL_REAL(clRetainEvent)(*command->event);
  gs_cl_await(queue, *command->event, command->name, &command->work);
}

#define CALL_STATUS(name) const int32_t result = GS_CL_REAL(name) name##_ARGUMENTS, status = result;
#define CALL_OBJECT(name)                           \
  int32_t own_status = GS_CL_SUCCESS;               \
  if (!errcode_ret) errcode_ret = &own_status;      \
  void *result = GS_CL_REAL(name) name##_ARGUMENTS; \
  const int32_t status = *errcode_ret;

// `describe` runs only after success, when the driver has vouched for the pointers that it reads.
#define COMMAND(style, function, type, name, blocking, describe) \
  GS_CL_WRAPPER(style, function) {                               \
    if (!gs_cl_traced()) return GS_CL_RECORD(function);          \
    struct command command;                                      \
    begin(&command, #function, type, name, event);               \
    event = command.event;                                       \
    CALL_##style(function) end(&command, status);                \
    if (status) return result;                                   \
    describe;                                                    \
    track(&command, command_queue);                              \
    if (blocking) gs_cl_collect();                               \
    return result;                                               \
  }

#define COPY(function, name, blocking, size) \
  COMMAND(STATUS, function, GS_COPY, name, blocking, command.work.bytes = size)
#define FILL(function, size) COMMAND(STATUS, function, GS_FILL, "memset", false, command.work.bytes = size)
#define MAP(style, function, size) \
  COMMAND(style, function, GS_COPY, "map", blocking_map, command.work.bytes = size)
#define KERNEL(function, name, describe) COMMAND(STATUS, function, GS_KERNEL, name, false, describe)

static uint64_t volume(const size_t *region) { return (uint64_t)region[0] * region[1] * region[2]; }

static uint64_t image_bytes(void *image, const size_t *region) {
  size_t element = 0;
  GS_CL_REAL(clGetImageInfo)(image, GS_CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
  return element * volume(region);
}

static const char *kernel_name(void *kernel) {
  char name[4096];
  if (!kernel || GS_CL_REAL(clGetKernelInfo)(kernel, GS_CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL))
    return NULL;
  return gs_intern(name);
}

// With no local size the driver chooses one and does not tell, so the block stays unknown.
static void set_sizes(struct gs_work *work, uint32_t dimensions, const size_t *global, const size_t *local) {
  for (uint32_t i = 0; i < 3; i++) {
    if (global) work->grid[i] = i < dimensions ? global[i] : 1;
    if (local) work->block[i] = i < dimensions ? (uint32_t)local[i] : 1;
  }
}

static const size_t single = 1;

// clang-format off
KERNEL(clEnqueueNDRangeKernel, kernel_name(kernel), set_sizes(&command.work, work_dim, global_work_size, local_work_size))
KERNEL(clEnqueueTask, kernel_name(kernel), set_sizes(&command.work, 1, &single, &single))
KERNEL(clEnqueueNativeKernel, "native kernel", (void)0)

COPY(clEnqueueReadBuffer,        TO_HOST,         blocking_read,  size)
COPY(clEnqueueReadBufferRect,    TO_HOST,         blocking_read,  volume(region))
COPY(clEnqueueReadImage,         TO_HOST,         blocking_read,  image_bytes(image, region))
COPY(clEnqueueWriteBuffer,       TO_DEVICE,       blocking_write, size)
COPY(clEnqueueWriteBufferRect,   TO_DEVICE,       blocking_write, volume(region))
COPY(clEnqueueWriteImage,        TO_DEVICE,       blocking_write, image_bytes(image, region))
COPY(clEnqueueCopyBuffer,        ON_DEVICE,       false,          size)
COPY(clEnqueueCopyBufferRect,    ON_DEVICE,       false,          volume(region))
COPY(clEnqueueCopyImage,         ON_DEVICE,       false,          image_bytes(src_image, region))
COPY(clEnqueueCopyImageToBuffer, ON_DEVICE,       false,          image_bytes(src_image, region))
COPY(clEnqueueCopyBufferToImage, ON_DEVICE,       false,          image_bytes(dst_image, region))
COPY(clEnqueueSVMMemcpy,         "shared memory", blocking_copy,  size)
COPY(clEnqueueUnmapMemObject,    "unmap",         false,          0)
COPY(clEnqueueSVMUnmap,          "unmap",         false,          0)
COPY(clEnqueueMigrateMemObjects, "migrate",       false,          0)
COPY(clEnqueueSVMMigrateMem,     "migrate",       false,          0)

MAP(OBJECT, clEnqueueMapBuffer, size)
MAP(OBJECT, clEnqueueMapImage,  image_bytes(image, region))
MAP(STATUS, clEnqueueSVMMap,    size)

FILL(clEnqueueFillBuffer, size)
FILL(clEnqueueFillImage,  image_bytes(image, region))
FILL(clEnqueueSVMMemFill, size)
