// Stands for a CUDA program and its driver: it loads the injected tool, and plays a recording to it.
// Usage: play RECORDING [kill-after-pause | kill-in CALLBACK_NAME]
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake.h"

enum { STREAM = 13 };  // the one that the recorded program makes

struct fake fake = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void learn(const char *line) {
  uint32_t domain, id;
  char *name;
  sscanf(line, "version %u", &fake.version);
  if (sscanf(line, "call %u %u %ms", &domain, &id, &name) == 3) fake.names[domain][id] = name;
}

static void play_call(const char *line, const char *fatal) {
  struct gs_cupti_call call = {.functionParams = &(uintptr_t){STREAM}, .functionReturnValue = &(int){0}};
  uint32_t domain, id;
  uint64_t now;
  char *kernel;
  if (sscanf(line, "call %u %u %*s %u %u %d %lu %ms", &domain, &id, &call.callbackSite, &call.correlationId,
             (int *)call.functionReturnValue, &now, &kernel) != 7) {
    return;
  }
  __atomic_store_n(&fake.now, now, __ATOMIC_RELAXED);
  call.symbolName = strcmp(kernel, "-") ? kernel : NULL;
  if (fake.callback && fake.enabled[domain][id]) fake.callback(NULL, domain, id, &call);
  if (fatal && !strcmp(fatal, fake.names[domain][id])) raise(SIGKILL);
}

static void play_resource(const char *line) {
  uint32_t id;
  if (sscanf(line, "resource %u", &id) == 1 && fake.callback &&
      fake.enabled[GS_CUPTI_CB_DOMAIN_RESOURCE][id]) {
    fake.callback(NULL, GS_CUPTI_CB_DOMAIN_RESOURCE, id, NULL);
  }
}

static void play_activity(const char *line) {
  size_t name_offset;
  char *hex, *name;
  if (sscanf(line, "activity %zu %ms %m[^\n]", &name_offset, &hex, &name) != 3) return;
  const struct record record = {strlen(hex) / 2, malloc(strlen(hex) / 2)};
  for (size_t i = 0; i < record.size; i++) sscanf(hex + 2 * i, "%2hhx", &record.bytes[i]);
  if (name_offset) memcpy(record.bytes + name_offset, &name, sizeof name);
  pthread_mutex_lock(&fake.lock);
  if (fake.kinds[*(uint32_t *)record.bytes]) fake.records[fake.ended++] = record;
  pthread_mutex_unlock(&fake.lock);
}

int main(int argc, char **argv) {
  FILE *recording = fopen(argv[1], "r");
  char line[4096];
  while (fgets(line, sizeof line, recording)) learn(line);

  const char *tool = getenv("CUDA_INJECTION64_PATH");
  if (tool && !((int (*)(void))dlsym(dlopen(tool, RTLD_NOW), "InitializeInjection"))()) return 1;
  if (dlerror()) return 2;

  rewind(recording);
  while (fgets(line, sizeof line, recording)) {
    play_call(line, argc > 3 ? argv[3] : NULL);
    play_resource(line);
    play_activity(line);
  }
  if (argc > 2) {
    usleep(500 * 1000);
    raise(SIGKILL);
  }
}
