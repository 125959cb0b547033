// Wraps dlsym, for programs that open a GPU library themselves and so bypass preloaded symbols.
#include <dlfcn.h>

#include "../opencl/loader.h"
#include "os.h"

typedef void *(*lookup_function)(void *, const char *);

static lookup_function libc_dlsym(void) {
  static lookup_function known;
  lookup_function found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  // The first version on x86-64 and on ARM64; every later glibc still has them.
  static const char *const versions[] = {"GLIBC_2.2.5", "GLIBC_2.17"};
  for (size_t i = 0; !found && i < GS_COUNT(versions); i++) {
    found = (lookup_function)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  }
  return found;
}

// Volatile rules out a tail call, after which RTLD_NEXT could be taken as the program's and not the agent's.
void *gs_os_symbol(void *library, const char *name) {
  void *volatile found = libc_dlsym()(library, name);
  return found;
}

// The last line must compile to a jump: glibc reads the return address to learn whose RTLD_NEXT and
// whose search scope is meant.
GS_EXPORT void *dlsym(void *restrict library, const char *restrict name) {
  const int function = gs_cl_function_named(name);
  if (function >= 0 && library != RTLD_NEXT) return gs_cl_lookup(library, function);
  return libc_dlsym()(library, name);
}
