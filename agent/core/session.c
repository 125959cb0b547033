#include "session.h"

#include "recorder.h"

struct gs_control *gs_control;

static void join(void) {
  struct gs_control *control = gs_os_map_control();
  if (control && control->version == GS_ABI_VERSION && gs_recorder_start()) gs_control = control;
}

bool gs_session_wants(enum gs_domain domain) {
  static pthread_once_t joined = PTHREAD_ONCE_INIT;
  pthread_once(&joined, join);
  return gs_control && gs_control->domains >> domain & 1;
}

void gs_count_lost(enum gs_loss cause, uint64_t events) {
  __atomic_fetch_add(&gs_control->lost[cause], events, __ATOMIC_RELAXED);
}

void gs_capture_enter(void) {
  __atomic_fetch_add(&gs_control->captures, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&gs_control->open_captures, 1, __ATOMIC_SEQ_CST);
  __atomic_fetch_and(&gs_control->paused, ~(uint32_t)GS_PAUSE_RANGE, __ATOMIC_SEQ_CST);
}

void gs_capture_leave(void) {
  if (__atomic_sub_fetch(&gs_control->open_captures, 1, __ATOMIC_SEQ_CST)) return;
  __atomic_fetch_or(&gs_control->paused, GS_PAUSE_RANGE, __ATOMIC_SEQ_CST);
  // Another thread may have entered between the two lines above.
  if (__atomic_load_n(&gs_control->open_captures, __ATOMIC_SEQ_CST)) {
    __atomic_fetch_and(&gs_control->paused, ~(uint32_t)GS_PAUSE_RANGE, __ATOMIC_SEQ_CST);
  }
}
