// Does what each argument says, in turn. It needs a loader but no device, so it starts fast.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *call_flush(void *count) {
  for (long i = 0; i < (long)count; i++) clFlush(NULL);
  return NULL;
}

static void in_threads(long count) {
  for (long made = 0; made < count; made += 4) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, call_flush, (void *)1000);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  }
}

static void in_children(long count) {
  for (long i = 0; i < count; i++) {
    if (!fork()) {
      call_flush((void *)10);
      _exit(0);
    }
    wait(NULL);
  }
}

static void announce(int number) { dprintf(STDOUT_FILENO, "signal %d\n", number); }

static void await_line(void) {
  dprintf(STDOUT_FILENO, "waiting\n");
  for (char letter = 0; letter != '\n' && read(STDIN_FILENO, &letter, 1);) {
  }
}

int main(int argc, char **argv) {
  for (char **word = argv + 1; *word; word++) {
    long n;
    if (sscanf(*word, "flush=%ld", &n)) call_flush((void *)n);
    if (sscanf(*word, "finish=%ld", &n)) {
      while (n--) clFinish(NULL);
    }
    if (sscanf(*word, "threads=%ld", &n)) in_threads(n);
    if (sscanf(*word, "children=%ld", &n)) in_children(n);
    if (sscanf(*word, "sleep=%ld", &n)) usleep(1000 * n);
    if (sscanf(*word, "catch=%ld", &n)) signal(n, announce);
    if (!strcmp(*word, "wait")) await_line();
    if (!strcmp(*word, "exec")) execv(argv[0], (*word = argv[0], word));
    if (!strcmp(*word, "daemonise")) {
      clearenv();
      for (int file = 3; file < 1024; file++) close(file);
      if (chdir("/")) return 1;
    }
  }
}
