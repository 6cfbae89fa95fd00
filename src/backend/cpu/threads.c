/* The host's OpenMP runtime is only asked for advice, so a wrong answer costs time and never a result. */
#include "backend/cpu/threads.h"

#include "util/numbers.h"

#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static cpu_set_t cores;
static int default_threads; /* for a host without OpenMP */
static int (*host_level)(void), (*host_max_threads)(void);

/* Runs before the host can pin its main thread. */
__attribute__((constructor)) static void note_cores(void) {
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof own, &own) == 0) CPU_OR(&cores, &cores, &own);
}

/* Under OMP_PROC_BIND a runtime pins the main thread earlier still, but it knows the other cores. */
static void add_openmp_places(void) {
  int (*count_places)(void) = dlsym(RTLD_DEFAULT, "omp_get_num_places");
  int (*count_cores)(int) = dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
  void (*list_cores)(int, int*) = dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
  if (!count_places || !count_cores || !list_cores) return;
  for (int place = 0; place < count_places(); place++) {
    int listed[CPU_SETSIZE];
    const int count = count_cores(place);
    if (count > CPU_SETSIZE) continue;
    list_cores(place, listed);
    for (int i = 0; i < count; i++) CPU_SET(listed[i], &cores);
  }
}

static void ask_host(void) {
  note_cores();
  add_openmp_places();
  host_level = dlsym(RTLD_DEFAULT, "omp_get_level");
  host_max_threads = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
  dlerror(); /* the host must not find our misses there */
  const char* variable = getenv("OMP_NUM_THREADS");
  const int asked = variable ? clamp_int((double)strtol(variable, NULL, 10), 0, INT_MAX) : 0;
  default_threads = asked ? asked : CPU_COUNT(&cores);
  /* Workers on one core would be no use. The kernel narrows this to the job's cpuset. */
  if (CPU_COUNT(&cores) <= 1) memset(&cores, 0xff, sizeof cores);
}

static void know_host(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, ask_host);
}

int threads_allowed(void) {
  know_host();
  if (host_level && host_level() > 0) return 1;
  return max_int(1, host_max_threads ? host_max_threads() : default_threads);
}

void threads_unpin(pthread_t thread) {
  know_host();
  pthread_setaffinity_np(thread, sizeof cores, &cores);
}
