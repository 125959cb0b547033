#include "queues.h"

#include <stdlib.h>

struct gs_cl_queue *gs_cl_queues;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static uint32_t device_number(void *device) {
  static void *devices[256];
  static uint32_t count;
  uint32_t number = 0;
  while (number < count && devices[number] != device) number++;
  if (number == count && count < GS_COUNT(devices)) {
    devices[count++] = device;
    char name[256] = "";
    GS_CL_REAL(clGetDeviceInfo)(device, GS_CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    gs_record_fact(GS_DEVICE, GS_DOMAIN_OPENCL, name, NULL, number);
  }
  return number;
}

// The parent reports its own commands, and its other threads may have held the locks.
static void forget_parent(void) {
  pthread_mutex_init(&table_lock, NULL);
  for (struct gs_cl_queue *queue = gs_cl_queues; queue; queue = queue->next) {
    pthread_mutex_init(&queue->lock, NULL);
    queue->oldest = NULL;
    queue->tail = &queue->oldest;
    queue->pending = 0;
  }
}

struct gs_cl_queue *gs_cl_find_queue(void *handle) {
  struct gs_cl_queue *queue = __atomic_load_n(&gs_cl_queues, __ATOMIC_ACQUIRE);
  while (queue && queue->handle != handle) queue = queue->next;
  return queue;
}

struct gs_cl_queue *gs_cl_add_queue(void *handle) {
  static uint32_t streams;
  void *device = NULL;
  uint64_t flags = 0;
  GS_CL_REAL(clGetCommandQueueInfo)(handle, GS_CL_QUEUE_DEVICE, sizeof device, &device, NULL);
  GS_CL_REAL(clGetCommandQueueInfo)(handle, GS_CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);

  pthread_mutex_lock(&table_lock);
  struct gs_cl_queue *known = gs_cl_find_queue(handle), *queue = known ?: calloc(1, sizeof *queue);
  if (queue) {
    queue->device = device_number(device);
    queue->stream = ++streams;
    queue->out_of_order = flags & GS_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue->hides_profiling = false;
    queue->property_count = 0;
  }
  if (queue && !known) {
    if (!gs_cl_queues) pthread_atfork(NULL, NULL, forget_parent);
    pthread_mutex_init(&queue->lock, NULL);
    queue->handle = handle;
    queue->tail = &queue->oldest;
    queue->next = gs_cl_queues;
    __atomic_store_n(&gs_cl_queues, queue, __ATOMIC_RELEASE);
  }
  pthread_mutex_unlock(&table_lock);
  return queue;
}
