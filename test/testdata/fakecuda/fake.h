// What the player and the fake libcupti share. The player owns it, so that any copy of the library finds it.
#include <pthread.h>
#include <stdbool.h>

#include "../../../agent/cuda/cupti.h"

enum { DOMAINS = 4, IDS = 2048, KINDS = 64, MAX_RECORDS = 256 };

extern struct fake {
  uint32_t version;
  uint64_t now;
  const char *names[DOMAINS][IDS];
  bool enabled[DOMAINS][IDS], kinds[KINDS];
  gs_cupti_callback callback;

  pthread_mutex_t lock;  // guards what follows
  struct record {
    size_t size;
    uint8_t *bytes;
  } records[MAX_RECORDS];
  size_t ended, flushed;
} fake;
