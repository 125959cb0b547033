// This process's part in a recording: whether there is one, what it wants, and its clock.
#ifndef GPUSCOPE_SESSION_H
#define GPUSCOPE_SESSION_H

#include "os.h"

// NULL until gs_session_wants has found the spool.
extern struct gs_control *gs_control;

// Joins the recording on first use. Nothing else in the agent may run until this has returned true.
bool gs_session_wants(enum gs_domain domain);

static inline bool gs_option(enum gs_option option) { return gs_control->options & option; }

static inline bool gs_recording(void) { return !__atomic_load_n(&gs_control->paused, __ATOMIC_RELAXED); }

static inline uint64_t gs_ticks(void) {
  if (__builtin_expect(gs_option(GS_OPTION_OS_CLOCK), 0)) return gs_os_clock_ns();
#if defined(__aarch64__)
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return __builtin_ia32_rdtsc();
#endif
}

void gs_count_lost(enum gs_loss cause, uint64_t events);

// The recording runs while any process is inside the capture range.
void gs_capture_enter(void);
void gs_capture_leave(void);

#endif
