// Reads each command's device times. That happens before any wait returns to the program, so whatever
// it has waited for is in the spool, however it dies next. A completion callback for each command could
// not promise that, since it may run after the wait has returned.
#include <stdlib.h>

#include "queues.h"

enum {
  // A program that never waits has its commands collected after this many.
  COLLECT_EVERY = 256,
  // Threads that share an in-order queue may list their commands slightly out of order.
  IN_ORDER_LOOKAHEAD = 8,
};

// Releasing an event can run the program's callbacks, which may wait in turn.
static GS_THREAD_LOCAL bool collecting;

static uint64_t device_time(void *event, uint32_t moment) {
  uint64_t ns = 0;
  return GS_CL_REAL(clGetEventProfilingInfo)(event, moment, sizeof ns, &ns, NULL) ? 0 : ns;
}

// Returns false if the command is still to end. One that failed keeps its place in the report, untimed.
static bool record_if_ended(struct gs_cl_pending *command) {
  int32_t status = GS_CL_COMPLETE;
  GS_CL_REAL(clGetEventInfo)
  (command->event, GS_CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  if (status > GS_CL_COMPLETE) return false;
  struct gs_work *work = &command->work;
  work->flags ^= GS_WORK_EXPECTED | GS_WORK_ANSWERS;
  if (status == GS_CL_COMPLETE) {
    work->start_ns = device_time(command->event, GS_CL_PROFILING_COMMAND_START);
    work->end_ns = device_time(command->event, GS_CL_PROFILING_COMMAND_END);
    work->clock.ns = device_time(command->event, GS_CL_PROFILING_COMMAND_QUEUED) ?: work->start_ns;
  }
  gs_record(&work->head, sizeof *work, command->name, NULL);
  return true;
}

static void collect_locked(struct gs_cl_queue *queue) {
  size_t running = 0;
  collecting = true;
  for (struct gs_cl_pending **link = &queue->oldest;
       *link && (queue->out_of_order || running < IN_ORDER_LOOKAHEAD);) {
    struct gs_cl_pending *command = *link;
    if (!record_if_ended(command)) {
      running++;
      link = &command->next;
      continue;
    }
    if (!(*link = command->next)) queue->tail = link;
    __atomic_store_n(&queue->pending, queue->pending - 1, __ATOMIC_RELEASE);
    GS_CL_REAL(clReleaseEvent)(command->event);
    free(command);
  }
  collecting = false;
  queue->collect_at = 2 * queue->pending;
}

static void collect_queues(int (*lock)(pthread_mutex_t *)) {
  if (collecting) return;
  for (struct gs_cl_queue *queue = __atomic_load_n(&gs_cl_queues, __ATOMIC_ACQUIRE); queue;
       queue = queue->next) {
    if (!__atomic_load_n(&queue->pending, __ATOMIC_ACQUIRE) || lock(&queue->lock)) continue;
    collect_locked(queue);
    pthread_mutex_unlock(&queue->lock);
  }
}

// A driver's thread may hold the driver's locks during a callback, so it must not wait for ours.
static GS_THREAD_LOCAL bool in_callback;

void gs_cl_collect(void) { collect_queues(in_callback ? pthread_mutex_trylock : pthread_mutex_lock); }

void gs_cl_await(struct gs_cl_queue *queue, void *event, const char *name, const struct gs_work *work) {
  struct gs_cl_pending *command = collecting ? NULL : malloc(sizeof *command);
  if (!command) {
    GS_CL_REAL(clReleaseEvent)(event);
    return;
  }
  *command = (struct gs_cl_pending){.event = event, .name = name, .work = *work};
  pthread_mutex_lock(&queue->lock);
  *queue->tail = command;
  queue->tail = &command->next;
  __atomic_store_n(&queue->pending, queue->pending + 1, __ATOMIC_RELEASE);
  if (queue->pending >= queue->collect_at + COLLECT_EVERY) collect_locked(queue);
  pthread_mutex_unlock(&queue->lock);
}

#define COLLECT_AFTER(name)                    \
  GS_CL_WRAPPER(STATUS, name) {                \
    const int32_t status = GS_CL_RECORD(name); \
    gs_cl_collect();                           \
    return status;                             \
  }

COLLECT_AFTER(clFinish)
COLLECT_AFTER(clWaitForEvents)
COLLECT_AFTER(clReleaseCommandQueue)
COLLECT_AFTER(clReleaseContext)

GS_CL_WRAPPER(STATUS, clGetEventInfo) {
  const int32_t status = GS_CL_RECORD(clGetEventInfo);
  if (!status && param_value && param_name == GS_CL_EVENT_COMMAND_EXECUTION_STATUS &&
      *(int32_t *)param_value <= GS_CL_COMPLETE) {
    gs_cl_collect();
  }
  return status;
}

struct listener {
  void (*notify)(void *event, int32_t status, void *data);
  void *data;
};

static void collect_and_notify(void *event, int32_t status, void *data) {
  const struct listener listener = *(struct listener *)data;
  const bool was_in_callback = in_callback;
  free(data);
  in_callback = true;
  gs_cl_collect();
  listener.notify(event, status, listener.data);
  in_callback = was_in_callback;
}

GS_CL_WRAPPER(STATUS, clSetEventCallback) {
  struct listener *listener = pfn_notify && command_exec_callback_type == GS_CL_COMPLETE && gs_cl_traced()
                                  ? malloc(sizeof *listener)
                                  : NULL;
  if (!listener) return GS_CL_RECORD(clSetEventCallback);
  *listener = (struct listener){pfn_notify, user_data};
  const int32_t status =
      gs_record_clSetEventCallback(event, command_exec_callback_type, collect_and_notify, listener);
  if (status) free(listener);
  return status;
}
