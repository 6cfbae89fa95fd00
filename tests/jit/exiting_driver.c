/* An OpenCL driver during whose constructor another thread calls exit. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum { HOSTS_STATUS = 3, TIME_TO_EXIT_US = 200000 };

static atomic_bool constructed;

/* Only a destructor that runs, and runs in its turn, gives the status that the test expects. */
static void destroy(void) { _exit(constructed ? HOSTS_STATUS : EXIT_FAILURE); }

static void* exit_now(void* unused) {
  (void)unused;
  exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void construct(void) {
  atexit(destroy);
  pthread_t thread;
  pthread_create(&thread, NULL, exit_now, NULL);
  usleep(TIME_TO_EXIT_US);
  constructed = true;
}
