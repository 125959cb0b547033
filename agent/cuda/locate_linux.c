// Where libcupti may be. The program's own copy comes first: a framework that loads CUPTI later gets
// whichever library of that name is in the process already, so it should be the one it shipped with.
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda.h"

typedef bool (*use_function)(void *library, const char *path);

// Places that the program's loaded libraries point to.
struct hints {
  char cupti[PATH_MAX];
  char packages[PATH_MAX];  // Python's site-packages or dist-packages
  char runtime[PATH_MAX];   // the directory of libcudart
};

static int note_library(struct dl_phdr_info *library, size_t size, void *data) {
  struct hints *hints = data;
  const char *path = library->dlpi_name, *file = strrchr(path, '/');
  if (!file) return 0;
  const bool is_runtime = !strncmp(file, "/libcudart", 10);
  const char *packages = strstr(path, "-packages/");
  if (!strncmp(file, "/libcupti", 9)) snprintf(hints->cupti, PATH_MAX, "%s", path);
  if (is_runtime) snprintf(hints->runtime, PATH_MAX, "%.*s", (int)(file - path), path);
  if (packages && (is_runtime || !hints->packages[0])) {
    snprintf(hints->packages, PATH_MAX, "%.*s-packages", (int)(packages - path), path);
  }
  return 0;
}

// A library that is turned down stays loaded: CUPTI does not survive being unloaded.
static bool offer(use_function use, const char *path) {
  return use(dlopen(path, RTLD_NOW | RTLD_LOCAL), path);
}

// Offers the matches under a directory, last name first, which is the newest version.
static bool offer_under(use_function use, const char *directory, const char *pattern) {
  if (!directory || !directory[0]) return false;
  char full[PATH_MAX + 64];
  snprintf(full, sizeof full, "%s/%s/libcupti.so.[0-9][0-9]", directory, pattern);
  glob_t found;
  bool accepted = false;
  if (!glob(full, 0, NULL, &found)) {
    for (size_t i = found.gl_pathc; i > 0 && !accepted; i--) accepted = offer(use, found.gl_pathv[i - 1]);
  }
  globfree(&found);
  return accepted;
}

static bool offer_toolkit(use_function use, const char *root) {
  return offer_under(use, root, "lib*") || offer_under(use, root, "extras/CUPTI/lib64") ||
         offer_under(use, root, "targets/*/lib");
}

static bool offer_from_search_path(use_function use, const char *name) {
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  struct link_map *map;
  return library && use(library, dlinfo(library, RTLD_DI_LINKMAP, &map) ? name : map->l_name);
}

static bool search(use_function use) {
  static struct hints hints;
  if (gs_control->cupti_path[0]) return offer(use, gs_control->cupti_path);
  dl_iterate_phdr(note_library, &hints);
  return (hints.cupti[0] && offer(use, hints.cupti)) || offer_under(use, hints.runtime, ".") ||
         offer_under(use, hints.packages, "nvidia/*/lib") ||
         offer_under(use, hints.runtime, "../extras/CUPTI/lib64") ||
         offer_from_search_path(use, "libcupti.so.13") || offer_from_search_path(use, "libcupti.so.12") ||
         offer_toolkit(use, getenv("CUDA_HOME")) || offer_toolkit(use, getenv("CUDA_PATH")) ||
         offer_toolkit(use, getenv("CONDA_PREFIX")) || offer_toolkit(use, "/usr/local/cuda") ||
         offer_toolkit(use, "/usr/local/cuda-*") || offer_toolkit(use, "/opt/cuda") ||
         offer_under(use, hints.packages, "triton/backends/nvidia/lib/cupti");
}

bool gs_cuda_find_cupti(use_function use) {
  const bool found = search(use);
  dlerror();  // the program must not read our failures as its own
  return found;
}

static int note_pool(struct dl_phdr_info *library, size_t size, void *data) {
  static const char *const pools[][2] = {{"/libc10_cuda", "PyTorch"},
                                         {"/xla_cuda_plugin", "JAX"},
                                         {"/libtensorflow", "TensorFlow"},
                                         {"/cupy/cuda/memory.", "CuPy"}};
  for (size_t i = 0; i < GS_COUNT(pools); i++) {
    if (strstr(library->dlpi_name, pools[i][0])) *(const char **)data = pools[i][1];
  }
  return *(const char **)data != NULL;
}

const char *gs_cuda_find_pool(void) {
  const char *framework = NULL;
  dl_iterate_phdr(note_pool, &framework);
  return framework;
}

int gs_cuda_driver_version(void) {
  int version = 0;
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!driver) return 0;
  int (*get_version)(int *) = gs_os_symbol(driver, "cuDriverGetVersion");
  if (get_version) get_version(&version);
  dlclose(driver);
  return version;
}
