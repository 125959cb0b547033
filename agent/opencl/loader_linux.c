#include "loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "opencl.h"

void *gs_cl_bound[GS_CL_FUNCTION_COUNT];

// Python wheels rename their copy to libOpenCL-HASH.so. Vendors' drivers export some of the same
// functions, and the loader must get those unwrapped.
static bool is_loader(const char *path) {
  const char *file = strrchr(path, '/');
  return !strncmp(file ? file + 1 : path, "libOpenCL", 9);
}

static const char *library_of(void *address) {
  Dl_info info;
  return dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
}

struct nth_library {
  int remaining;
  char path[PATH_MAX];
};

static int copy_nth_path(struct dl_phdr_info *library, size_t size, void *data) {
  struct nth_library *wanted = data;
  if (wanted->remaining--) return 0;
  snprintf(wanted->path, sizeof wanted->path, "%s", library->dlpi_name);
  return 1;
}

// A plug-in's loader is outside the global scope, where RTLD_NEXT looks. dlopen may not be called
// from inside dl_iterate_phdr, so the libraries are fetched one at a time.
static void *find_in_local_scopes(int function) {
  struct nth_library nth;
  for (int n = 1; nth.remaining = n, dl_iterate_phdr(copy_nth_path, &nth); n++) {
    void *library = dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    void *found = gs_os_symbol(library, gs_cl_entries[function].name);
    dlclose(library);
    if (found && is_loader(library_of(found))) return found;
  }
  return NULL;
}

// Returns what the function is bound to, which is `real` unless another came first.
static void *bind_to(int function, void *real) {
  void *bound = NULL;
  if (!__atomic_compare_exchange_n(&gs_cl_bound[function], &bound, real, false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_ACQUIRE)) {
    return bound;
  }
  dlopen(library_of(real), RTLD_LAZY | RTLD_NOLOAD);  // keeps the address good after the program's dlclose
  return real;
}

void *gs_cl_bind(enum gs_cl_function function) {
  const int saved_errno = errno;
  void *real = gs_os_symbol(RTLD_NEXT, gs_cl_entries[function].name) ?: find_in_local_scopes(function);
  void *bound = real ? bind_to(function, real) : gs_cl_entries[function].stand_in;
  dlerror();
  errno = saved_errno;
  return bound;
}

void *gs_cl_lookup(void *library, int function) {
  const struct gs_cl_entry *entry = &gs_cl_entries[function];
  void *found = gs_os_symbol(library, entry->name);
  if (found == entry->wrapper) {
    // Only the agent has the function, so the program must hear that nobody does.
    return gs_cl_bind(function) == entry->stand_in ? gs_os_symbol(RTLD_NEXT, entry->name) : found;
  }
  if (!found || !is_loader(library_of(found))) return found;
  void *bound = bind_to(function, found);
  if (bound == found) return entry->wrapper;
  if (is_loader(library_of(bound)) && gs_cl_traced()) {
    gs_record_fact(GS_NOTICE, GS_DOMAIN_OPENCL, "opencl-second-loader", library_of(found), 0);
  }
  return found;
}
