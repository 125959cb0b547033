// The program's command queues, and the commands in them that await their device times.
#ifndef GPUSCOPE_OPENCL_QUEUES_H
#define GPUSCOPE_OPENCL_QUEUES_H

#include "opencl.h"

enum { GS_CL_MAX_PROPERTIES = 32 };

struct gs_cl_pending {
  struct gs_cl_pending *next;
  void *event;  // retained
  const char *name;
  struct gs_work work;
};

// Entries are never freed, so they are read without a lock. A new queue at an old address reuses its entry.
struct gs_cl_queue {
  struct gs_cl_queue *next;
  void *handle;
  uint32_t device;
  uint32_t stream;
  bool out_of_order;
  bool hides_profiling;  // the agent turned profiling on, and the program must not notice
  size_t property_count;
  uint64_t properties[GS_CL_MAX_PROPERTIES];  // as the program gave them

  pthread_mutex_t lock;  // guards what follows
  struct gs_cl_pending *oldest, **tail;
  size_t pending, collect_at;
};

extern struct gs_cl_queue *gs_cl_queues;

struct gs_cl_queue *gs_cl_find_queue(void *handle);
// Enters a valid queue in the table, as a new one. NULL if memory has run out.
struct gs_cl_queue *gs_cl_add_queue(void *handle);

// Takes over a reference to the event.
void gs_cl_await(struct gs_cl_queue *queue, void *event, const char *name, const struct gs_work *work);
// Records the times of every command that has ended. Each way of waiting calls this before it returns.
void gs_cl_collect(void);

#endif
