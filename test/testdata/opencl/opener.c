// Finds OpenCL at run time, as SDL, Java and plug-ins do, and calls it three times.
// Usage: opener LIBRARY
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  printf("before: %s\n", dlsym(RTLD_DEFAULT, "clGetPlatformIDs") ? "present" : "absent");
  printf("next puts: %s\n", dlsym(RTLD_NEXT, "puts") == (void *)puts ? "libc's" : "another");
  for (int i = 0; i < 3; i++) {
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*get_platforms)(unsigned, void *, unsigned *) = dlsym(library, "clGetPlatformIDs");
    unsigned count = 0;
    printf("status %d\n", get_platforms(0, NULL, &count));
    dlclose(library);
  }
}
