// Crashes in the way that its argument names. The tests find each line by its comment.
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

// Hides a value from the compiler, and keeps a call from becoming a jump.
template <typename T>
static T opaque(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}

#define APART __attribute__((noinline))

namespace mesh {
struct Vertex {
  long position[2];
  volatile long colour;
};

static inline long colour_of(Vertex *vertex) {
  asm volatile("nop" : : : "memory");  // gdb hides an inlined frame at its first instruction
  const long colour = vertex->colour;  // null
  return opaque(colour);
}

APART long shade(Vertex *vertex) {
  return opaque(colour_of(vertex) + 1);  // shade
}
}  // namespace mesh

APART long follow_null() { return opaque(mesh::shade(opaque<mesh::Vertex *>(nullptr))); }

APART int recurse(int depth) {
  char local[100];
  return opaque(depth) < 0 ? 0 : recurse(depth + 1) + *opaque(local);  // overflow
}

APART void smash() {
  char local[16];
  memset(opaque(local), 'A', opaque(200));
  opaque(local);
}

static void raise_again(int number) {
  signal(number, SIG_DFL);
  raise(number);
  opaque(0);
}

static sigjmp_buf recovery;

APART void *idle(void *) {
  while (opaque(true)) pause();  // idle
  return nullptr;
}

static void start_idler() {
  pthread_t thread;
  pthread_create(&thread, nullptr, idle, nullptr);
  pthread_setname_np(thread, "idler");
  usleep(50000);
}

static void *crash_soon(void *) {
  usleep(100000);
  return reinterpret_cast<void *>(opaque(follow_null()));
}

struct Early {
  Early() {
    if (getenv("CRASH_EARLY")) follow_null();
  }
} early;

int main(int argc, char **argv) {
  const std::string way = argv[1];
  if (way == "null") follow_null();
  if (way == "write") *opaque<int *>(nullptr) = 1;                                    // write
  if (way == "memcpy") memcpy(opaque<char *>(nullptr), argv, opaque(64));             // memcpy
  if (way == "literal") *opaque(const_cast<char *>("text")) = 'n';                    // literal
  if (way == "call") opaque<void (*)()>(nullptr)();                                   // call
  if (way == "wild") *opaque(reinterpret_cast<volatile long *>(0x4141414141414141));  // wild
  if (way == "overflow") recurse(0);
  if (way == "smash") smash();
  if (way == "throw") throw std::out_of_range("no such vertex");  // throw
  if (way == "assert") assert(argc == 5);                         // assert
  if (way == "divide") opaque(argc / opaque(0));                  // divide
  if (way == "trap") __builtin_trap();                            // trap
  if (way == "abort") abort();                                    // abort
  if (way == "exit") atexit([] { opaque(follow_null()); });
  if (way == "dlopen") dlopen(argv[2], RTLD_NOW);
  if (way == "heap") {
    void *block = malloc(10);
    free(opaque(block));
    free(opaque(block));  // heap
  }
  if (way == "bus") {
    void *page = mmap(nullptr, 4096, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    *static_cast<volatile long *>(page);  // bus
  }
  if (way == "again") {
    signal(SIGSEGV, raise_again);
    follow_null();
  }
  if (way == "reporter") {
    struct sigaction action = {};
    action.sa_sigaction = [](int, siginfo_t *, void *) { abort(); };
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);
    follow_null();
  }
  if (way == "handled") {
    signal(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
    if (!sigsetjmp(recovery, 1)) follow_null();
    puts("recovered");
  }
  if (way == "thread") {
    start_idler();
    pthread_t thread;
    pthread_create(&thread, nullptr, crash_soon, nullptr);
    pthread_join(thread, nullptr);
  }
  if (way == "hang") {
    start_idler();
    puts("waiting");
    fflush(stdout);
    printf("read %d\n", getchar());  // hang
  }
  return opaque(0);
}
