// Starts and ends threads or processes, which is all that being watched slows down.
// Usage: spawn_storm threads|processes
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

enum { COUNT = 1000 };

static void *nothing(void *unused) { return unused; }

static double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int argc, char **argv) {
  const double start = now_us();
  for (int i = 0; i < COUNT; i++) {
    pthread_t thread;
    pid_t child;
    if (argv[1][0] == 't' && !pthread_create(&thread, NULL, nothing, NULL)) pthread_join(thread, NULL);
    if (argv[1][0] == 'p' && !posix_spawn(&child, "/bin/true", NULL, NULL, argv, NULL))
      waitpid(child, NULL, 0);
  }
  printf("us_each=%.1f\n", (now_us() - start) / COUNT);
}
