// An empty program, in which `gpuscope bisect` tries one library: preloaded, or named here to be opened.
#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv) {
  enum { CANNOT_LOAD = 127 };  // as the loader exits
  _exit(argc > 1 && !dlopen(argv[1], RTLD_LAZY) ? CANNOT_LOAD : 0);
}
