// Finds and maps the spool. No descriptor stays open, as programs close what they do not know.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os.h"

#define SPOOL_VARIABLE "GPUSCOPE_SPOOL"

enum { POPULATE_WRITE = 23 };  // MADV_POPULATE_WRITE, which older headers lack

static char chunks_path[PATH_MAX];

// The kernel's copy of the environment outlives clearenv.
static char *spool_from_initial_environment(void) {
  FILE *environment = fopen("/proc/self/environ", "re");
  if (!environment) return NULL;
  char *entry = NULL, *found = NULL;
  size_t capacity = 0;
  while (!found && getdelim(&entry, &capacity, '\0', environment) > 0) {
    if (!strncmp(entry, SPOOL_VARIABLE "=", sizeof SPOOL_VARIABLE))
      found = strdup(entry + sizeof SPOOL_VARIABLE);
  }
  free(entry);
  fclose(environment);
  return found;
}

static void *map_and_close(int file, off_t offset, size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  close(file);
  return memory == MAP_FAILED ? NULL : memory;
}

struct gs_control *gs_os_map_control(void) {
  const int saved_errno = errno;
  const char *current = getenv(SPOOL_VARIABLE);
  char *directory = current ? strdup(current) : spool_from_initial_environment();
  struct gs_control *control = NULL;
  if (directory) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/control", directory);
    snprintf(chunks_path, sizeof chunks_path, "%s/chunks", directory);
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file >= 0) control = map_and_close(file, 0, sizeof *control);
    free(directory);
  }
  errno = saved_errno;
  return control;
}

// Without the space in hand, a full disk would kill the program with SIGBUS at a later write.
// Growing past the file size limit would kill it with SIGXFSZ.
static bool reserve(int file, off_t offset) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) || (rlim_t)offset + GS_CHUNK_BYTES > limit.rlim_cur) return false;
  int error;
  do error = posix_fallocate(file, offset, GS_CHUNK_BYTES);
  while (error == EINTR);
  return !error;
}

struct gs_chunk *gs_os_map_slot(uint32_t slot) {
  const int saved_errno = errno;
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  const off_t offset = (off_t)slot * GS_CHUNK_BYTES;
  struct gs_chunk *chunk = NULL;
  const int file = open(chunks_path, O_RDWR | O_CLOEXEC);
  if (file >= 0 && reserve(file, offset)) {
    chunk = map_and_close(file, offset, GS_CHUNK_BYTES);
  } else if (file >= 0) {
    close(file);
  }
  // One call in place of 64 page faults. Kernels before 5.14 refuse it, and fault as usual.
  if (chunk) madvise(chunk, GS_CHUNK_BYTES, POPULATE_WRITE);
  pthread_setcancelstate(cancel_state, NULL);
  errno = saved_errno;
  return chunk;
}

void gs_os_unmap_slot(struct gs_chunk *chunk) { munmap(chunk, GS_CHUNK_BYTES); }
