// Processes, threads and the OS clock.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os.h"

uint32_t gs_os_thread_id(void) { return (uint32_t)syscall(SYS_gettid); }

uint32_t gs_os_parent_id(void) { return (uint32_t)getppid(); }

static bool shares_pid_namespace(uint32_t pid, const struct gs_control *control) {
  static uint64_t known;  // pid << 1 | the answer; a fork may have changed it
  uint64_t answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (answer >> 1 != pid) {
    struct stat space;
    answer =
        (uint64_t)pid << 1 | (!stat("/proc/self/ns/pid", &space) && space.st_ino == control->pid_namespace);
    __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
  }
  return answer & 1;
}

void gs_os_identify(struct gs_chunk *chunk, const struct gs_control *control) {
  const int saved_errno = errno;
  chunk->pid = (uint32_t)getpid();
  chunk->pid_is_local = shares_pid_namespace(chunk->pid, control);
  if (prctl(PR_GET_NAME, chunk->thread_name)) chunk->thread_name[0] = '\0';
  errno = saved_errno;
}

void gs_os_command_line(char *text, size_t size) {
  const int saved_errno = errno;
  size_t length = 0;
  FILE *file = fopen("/proc/self/cmdline", "re");
  if (file) {
    length = fread(text, 1, size - 1, file);
    fclose(file);
  }
  for (size_t i = 0; i + 1 < length; i++) {
    if (!text[i]) text[i] = ' ';
  }
  text[length] = '\0';
  errno = saved_errno;
}

uint64_t gs_os_clock_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void gs_os_sleep_ms(unsigned ms) {
  const struct timespec span = {ms / 1000, ms % 1000 * 1000000L};
  clock_nanosleep(CLOCK_MONOTONIC, 0, &span, NULL);
}

bool gs_os_start_thread(void *(*run)(void *)) {
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_t thread;
  const bool started = !pthread_create(&thread, NULL, run, NULL);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (started) {
    pthread_setname_np(thread, "gpuscope");
    pthread_detach(thread);
  }
  return started;
}
