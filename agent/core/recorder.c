#include "recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "slots.h"

enum {
  TEXT_CACHE_BITS = 10,
  TEXT_CACHE_PROBES = 4,
  // After a failed claim, this many events are dropped before the next try, which scans every slot.
  DROPS_BETWEEN_CLAIMS = 1024,
};

// A text that the current chunk already holds, found by the address that it was copied from.
struct known_text {
  const char *source;
  uint32_t offset;
  uint16_t number;
};

struct thread {
  struct gs_lease lease;
  uint32_t used;  // GS_CHUNK_BYTES when there is no chunk, so that one test covers both
  uint32_t tid;
  uint32_t drops_left;
  enum gs_loss drop_cause;
  uint16_t text_count;
  struct known_text texts[1 << TEXT_CACHE_BITS];
};

static GS_THREAD_LOCAL struct thread *current;
static pthread_key_t thread_exit_key;
static uint32_t image;  // 0 until this process image has written its first record

static void end_thread(void *state) {
  struct thread *thread = state;
  gs_slot_seal(&thread->lease);
  free(thread);
  current = NULL;
}

static void leave_parent(void) {
  image = 0;
  if (!current) return;
  gs_slot_disown(&current->lease);
  current->used = GS_CHUNK_BYTES;
  current->tid = gs_os_thread_id();
}

bool gs_recorder_start(void) {
  return !pthread_key_create(&thread_exit_key, end_thread) && !pthread_atfork(NULL, NULL, leave_parent);
}

static struct thread *this_thread(void) {
  if (current) return current;
  const int saved_errno = errno;
  current = calloc(1, sizeof *current);
  if (current) {
    current->used = GS_CHUNK_BYTES;
    current->tid = gs_os_thread_id();
    pthread_setspecific(thread_exit_key, current);
  }
  errno = saved_errno;
  return current;
}

uint32_t gs_thread_id(void) { return this_thread() ? current->tid : 0; }

// Returns whether the caller is the first thread of its process image to record.
static bool number_image(void) {
  if (__atomic_load_n(&image, __ATOMIC_ACQUIRE)) return false;
  const uint32_t next = __atomic_add_fetch(&gs_control->images, 1, __ATOMIC_RELAXED);
  uint32_t unset = 0;
  return __atomic_compare_exchange_n(&image, &unset, next, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static bool next_chunk(struct thread *thread) {
  gs_slot_seal(&thread->lease);
  thread->used = GS_CHUNK_BYTES;
  if (thread->drops_left) {
    thread->drops_left--;
    return false;
  }
  const bool first = number_image();
  if (!gs_slot_claim(&thread->lease, __atomic_load_n(&image, __ATOMIC_RELAXED), thread->tid,
                     &thread->drop_cause)) {
    thread->drops_left = DROPS_BETWEEN_CLAIMS;
    return false;
  }
  thread->used = sizeof(struct gs_chunk);
  thread->text_count = 0;
  memset(thread->texts, 0, sizeof thread->texts);
  if (first) {
    char command[1024];
    gs_os_command_line(command, sizeof command);
    gs_record_fact(GS_PROCESS, GS_DOMAIN_NONE, command, NULL, gs_os_parent_id());
  }
  return true;
}

static inline void *at(const struct thread *thread, uint32_t offset) {
  return (char *)thread->lease.chunk + offset;
}

static inline void publish(struct thread *thread, size_t size) {
  thread->used += (uint32_t)size;
  __atomic_store_n(&thread->lease.chunk->used, thread->used, __ATOMIC_RELEASE);
}

static inline struct known_text *cache_entry(struct thread *thread, const char *source, unsigned probe) {
  const uint64_t hash = (uint64_t)(uintptr_t)source * 0x9e3779b97f4a7c15u >> (64 - TEXT_CACHE_BITS);
  return &thread->texts[(hash + probe) % GS_COUNT(thread->texts)];
}

// Gives the number of a text in the current chunk, adding it if need be. False if it does not fit.
static bool define_text(struct thread *thread, const char *text, uint16_t *number) {
  *number = 0;
  if (!text) return true;
  struct known_text *entry = cache_entry(thread, text, 0);
  for (unsigned probe = 1; entry->source && entry->source != text && probe < TEXT_CACHE_PROBES; probe++) {
    entry = cache_entry(thread, text, probe);
  }
  if (entry->source != text || strncmp(text, at(thread, entry->offset), GS_MAX_TEXT_BYTES)) {
    const size_t length = strnlen(text, GS_MAX_TEXT_BYTES);
    const size_t size = sizeof(struct gs_text) + (length / 8 + 1) * 8;
    if (thread->used + size > GS_CHUNK_BYTES) return false;
    struct gs_text *record = at(thread, thread->used);
    record->head = (struct gs_head){.type = GS_TEXT, .words = (uint16_t)(size / 8)};
    char *copy = memcpy(record + 1, text, length);
    copy[length] = '\0';
    *entry = (struct known_text){text, thread->used + sizeof *record, ++thread->text_count};
    publish(thread, size);
  }
  *number = entry->number;
  return true;
}

// Makes room for a record and its texts in one chunk, and completes its head. NULL if the event is lost.
static struct thread *make_room(struct gs_head *head, size_t size, const char *name, const char *detail) {
  struct thread *thread = this_thread();
  if (!thread) {
    gs_count_lost(GS_LOSS_DISK, 1);
    return NULL;
  }
  head->words = (uint16_t)(size / 8);
  while (!thread->lease.chunk || !define_text(thread, name, &head->name) ||
         !define_text(thread, detail, &head->detail) || thread->used + size > GS_CHUNK_BYTES) {
    if (!next_chunk(thread)) {
      gs_count_lost(thread->drop_cause, 1);
      return NULL;
    }
  }
  return thread;
}

void gs_record(struct gs_head *record, size_t size, const char *name, const char *detail) {
  struct thread *thread = make_room(record, size, name, detail);
  if (!thread) return;
  memcpy(at(thread, thread->used), record, size);
  publish(thread, size);
}

void gs_record_fact(enum gs_type type, enum gs_domain domain, const char *name, const char *detail,
                    uint64_t value) {
  struct gs_fact fact = {{.type = type, .domain = domain}, value};
  gs_record(&fact.head, sizeof fact, name, detail);
}

void gs_record_instant(enum gs_type type, enum gs_domain domain, const char *name, const char *detail) {
  if (!gs_recording()) return;
  const uint64_t now = gs_ticks();
  struct gs_span instant = {{.type = type, .domain = domain}, .start = now, .end = now};
  gs_record(&instant.head, sizeof instant, name, detail);
}

static inline gs_span_id open_span(struct thread *thread, struct gs_head head, uint32_t correlation) {
  const uint32_t offset = thread->used;
  *(struct gs_span *)at(thread, offset) =
      (struct gs_span){head, .start = gs_ticks(), .correlation = correlation};
  publish(thread, sizeof(struct gs_span));
  return thread->lease.serial << 16 | offset / 8;
}

static inline gs_span_id open_call(struct thread *thread, enum gs_domain domain, uint16_t name,
                                   uint32_t correlation) {
  const uint64_t start = correlation ? UINT64_MAX : gs_ticks() - thread->lease.origin;
  if (start > UINT32_MAX / 2)
    return open_span(thread, (struct gs_head){GS_CALL, domain, sizeof(struct gs_span) / 8, name, 0},
                     correlation);
  const uint32_t offset = thread->used;
  *(struct gs_quick_call *)at(thread, offset) = (struct gs_quick_call){
      {GS_QUICK_CALL, domain, sizeof(struct gs_quick_call) / 8, name, 0}, (uint32_t)start};
  publish(thread, sizeof(struct gs_quick_call));
  return thread->lease.serial << 16 | offset / 8;
}

gs_span_id gs_span_begin(enum gs_type type, enum gs_domain domain, const char *name, const char *detail,
                         uint32_t correlation) {
  if (!gs_recording()) return 0;
  struct gs_head head = {.type = type, .domain = domain};
  struct thread *thread = make_room(&head, sizeof(struct gs_span), name, detail);
  return thread ? open_span(thread, head, correlation) : 0;
}

gs_span_id gs_call_begin(enum gs_domain domain, const char *name, uint32_t correlation) {
  struct thread *thread = current;
  if (thread && thread->used + sizeof(struct gs_span) <= GS_CHUNK_BYTES && gs_recording()) {
    const struct known_text *known = cache_entry(thread, name, 0);
    if (known->source == name) return open_call(thread, domain, known->number, correlation);
  }
  return gs_span_begin(GS_CALL, domain, name, NULL, correlation);
}

static inline bool end_in_place(struct gs_head *record, uint64_t origin, uint64_t now, int32_t result) {
  if (record->type != GS_QUICK_CALL) {
    struct gs_span *span = (struct gs_span *)record;
    span->result = result;
    __atomic_store_n(&span->end, now, __ATOMIC_RELEASE);
    return true;
  }
  if (now == origin || now - origin > UINT32_MAX || result != (int16_t)result) return false;
  record->detail = (uint16_t)result;
  __atomic_store_n(&((struct gs_quick_call *)record)->end, (uint32_t)(now - origin), __ATOMIC_RELEASE);
  return true;
}

void gs_span_end(gs_span_id id, int32_t result) {
  if (!id) return;
  const uint64_t now = gs_ticks();
  const struct thread *thread = current;
  const uint32_t offset = (uint32_t)(id & 0xffff) * 8;
  if (thread && thread->lease.chunk && thread->lease.serial == id >> 16 && offset < thread->used &&
      end_in_place(at(thread, offset), thread->lease.origin, now, result)) {
    return;
  }
  struct gs_late_end late = {{.type = GS_LATE_END}, .span = id, .end = now, .result = result};
  gs_record(&late.head, sizeof late, NULL, NULL);
}
