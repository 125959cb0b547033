// Prints what a program could notice of being watched.
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

int main(void) {
  if (!fork()) _exit(usleep(50000));  // its SIGCHLD, which is ignored, comes during the wait
  printf("epoll_wait %d, euid %d\n", epoll_wait(epoll_create(1), &(struct epoll_event){0}, 1, 300),
         geteuid());
}
