/* The worker that compiles in the background. The mock's compiler waits where a case tells it to. */
#include "blockwise.h"
#include "mock.h"
#include "problem.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONG_STACK = 30000, PATIENCE_SECONDS = 120 };

/* Only a fault makes a case run out of patience. */
#define AWAIT(condition)                                                                                     \
  while (!(condition)) usleep(1000)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char compiled[4096]; /* names, in order */
static _Thread_local char launched[64];
static _Thread_local bool is_caller;
static const char* _Atomic held; /* a part of the name of the kernel, or of the call, to wait in */
static atomic_bool waiting;
static atomic_int unloads;

static void wait_if_held(const char* name) {
  const char* part = held;
  if (!part || !strstr(name, part)) return;
  waiting = true;
  AWAIT(held != part);
  waiting = false;
}

static const char* on_compile(const char* kernel) {
  pthread_mutex_lock(&lock);
  snprintf(compiled + strlen(compiled), sizeof compiled - strlen(compiled), "%s ", kernel);
  pthread_mutex_unlock(&lock);
  wait_if_held(kernel);
  return "";
}

static int on_call(const char* function) {
  unloads += !strcmp(function, "module_unload");
  if (!is_caller) wait_if_held(function);
  return 0;
}

static void on_launch(const char* kernel) { snprintf(launched, sizeof launched, "%s", kernel); }

/* -1 if no such kernel has come to the compiler. */
static long place_of(const char* kernel) {
  pthread_mutex_lock(&lock);
  const char* found = strstr(compiled, kernel);
  pthread_mutex_unlock(&lock);
  return found ? found - compiled : -1;
}

/* The second device has no matrix unit, which is slow to emulate. */
static void begin(void) {
  alarm(PATIENCE_SECONDS);
  is_caller = true;
  the_mock.on_compile = on_compile, the_mock.on_call = on_call, the_mock.on_launch = on_launch;
  start();
  CHECK_OK(c_dbcsr_acc_set_active_device(1));
}

static void multiply(int m, int size) { check_multiply((recipe_t){F64, {m}, {2}, {3}, .size = size}); }

static void the_first_stream_starts_the_generic_kernels(void) {
  begin();
  held = "generic";
  void* stream = new_stream();
  AWAIT(waiting);
  held = NULL;
  AWAIT(place_of("smm_double_generic") >= 0 && place_of("transpose_double_generic") >= 0);
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
}

static void check_served_while_held_in(const char* place) {
  begin();
  CHECK_OK(c_dbcsr_acc_prepare_generic(F64));
  held = place;
  multiply(4, LONG_STACK);
  AWAIT(waiting);
  multiply(4, 100);
  CHECK_CONTAINS(launched, "smm_double_generic");
  check_transpose((transposition_t){F64, 23, 13, .size = 3000});
  CHECK_CONTAINS(launched, "transpose_double_generic");
  held = NULL;
  while (!strstr(launched, "smm_double_4x2x3")) multiply(4, 100);
  while (!strstr(launched, "transpose_double_23x13"))
    check_transpose((transposition_t){F64, 23, 13, .size = 5});
  CHECK_EQ(unloads, 0);
}

static void generic_kernels_stand_in_during_a_compile(void) { check_served_while_held_in("4x2x3"); }

static void generic_kernels_stand_in_during_a_load(void) { check_served_while_held_in("module_load"); }

static void busy_shapes_come_first_and_idle_ones_never(void) {
  begin();
  CHECK_OK(c_dbcsr_acc_prepare_generic(F64));
  held = "4x2x3";
  multiply(4, LONG_STACK);
  AWAIT(waiting);
  multiply(5, 10), multiply(6, LONG_STACK), multiply(7, 2 * LONG_STACK), multiply(8, 3 * LONG_STACK / 2);
  held = NULL;
  AWAIT(place_of("6x2x3") >= 0);
  CHECK(0 <= place_of("7x2x3") && place_of("7x2x3") < place_of("8x2x3") &&
        place_of("8x2x3") < place_of("6x2x3"));
  CHECK_OK(c_dbcsr_acc_prepare_multiply(&(c_dbcsr_acc_shape_t){F64, 6, 2, 3, USUAL_MAX_KERNEL_DIM}));
  usleep(100000); /* time for the worker to do wrong */
  CHECK_EQ(place_of("5x2x3"), -1);
}

static void wait_means_the_final_kernel_at_once(void) {
  setenv("DBCSR_ACC_JIT", "wait", 1);
  begin();
  multiply(4, 1);
  CHECK_CONTAINS(launched, "smm_double_4x2x3");
  CHECK_EQ(the_mock.compilations, 1);
}

static void start_cold(int thread, void* unused) {
  (void)unused;
  CHECK_OK(c_dbcsr_acc_set_active_device(1));
  CHECK_OK(c_dbcsr_acc_init());
  const recipe_t recipe = {F64, {4 + thread % 3}, {2}, {3}, .size = 2000, .transpose_on_device = true};
  while (!strstr(launched, "x2x3")) check_multiply(recipe);
}

static void many_cold_threads_compile_each_kernel_once(void) {
  alarm(PATIENCE_SECONDS);
  the_mock.on_compile = on_compile, the_mock.on_launch = on_launch;
  expect_silence();
  test_threads(12, start_cold, NULL);
  CHECK_OK(c_dbcsr_acc_finalize());
  for (char *rest = compiled, *name; (name = strsep(&rest, " ")) && rest;)
    CHECK_THAT(!strstr(rest, name), "%s was compiled twice", name);
}

static cpu_set_t worker_cores;
static sigset_t worker_blocked;

static const char* look_at_the_worker(const char* kernel) {
  if (!waiting) {
    sched_getaffinity(0, sizeof worker_cores, &worker_cores);
    pthread_sigmask(SIG_BLOCK, NULL, &worker_blocked);
    waiting = true;
  }
  return on_compile(kernel);
}

static void the_worker_leaves_the_callers_core_and_signals_alone(void) {
  begin();
  cpu_set_t cores;
  CHECK_OK(sched_getaffinity(0, sizeof cores, &cores));
  if (CPU_COUNT(&cores) < 2) test_skip("there is only one core");
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  CHECK_OK(sched_setaffinity(0, sizeof cores, &cores));
  the_mock.on_compile = look_at_the_worker;
  CHECK_OK(c_dbcsr_acc_stream_destroy(new_stream()));
  AWAIT(waiting);
  CHECK(CPU_COUNT(&worker_cores) > 1);
  CHECK(sigismember(&worker_blocked, SIGTERM) && sigismember(&worker_blocked, SIGUSR1));
}

static atomic_bool compiler_destroyed;

static void destroy_compiler(void) {
  compiler_destroyed = true;
  usleep(200000);
}

/* Like the real ones, it makes static objects when it first runs. */
static const char* slow_compiler(const char* kernel) {
  (void)kernel;
  if (the_mock.compilations == 1) atexit(destroy_compiler);
  waiting = true;
  usleep(100000);
  if (compiler_destroyed) abort();
  return "";
}

static void start_a_slow_compile(void) {
  begin();
  the_mock.on_compile = slow_compiler;
  CHECK_OK(c_dbcsr_acc_stream_destroy(new_stream()));
  AWAIT(waiting);
}

static void finalizes_during_a_compile(void) {
  start_a_slow_compile();
  CHECK_OK(c_dbcsr_acc_finalize());
  CHECK_EQ(the_mock.live, 0);
  multiply(4, 10);
}

static void exits_during_a_compile(void) {
  start_a_slow_compile();
  exit(0);
}

static void exit_now(int thread, void* unused) {
  (void)thread, (void)unused;
  start_a_slow_compile();
  exit(0);
}

static void exits_from_another_thread_during_a_compile(void) { test_threads(1, exit_now, NULL); }

static bool is_forked;

/* What the worker held is lost to a forked child, and no leak. */
int __lsan_is_turned_off(void) { return is_forked; }

static void forks_during_a_compile(void) {
  begin();
  held = "generic";
  void *stream = new_stream(), *pinned = new_pinned(MIB);
  AWAIT(waiting);
  for (int execs = 0; execs < 2; execs++) {
    const pid_t child = fork();
    if (!child) is_forked = true, alarm(PATIENCE_SECONDS);
    if (!child) exit(execs ? execlp("true", "true", NULL) : 0);
    CHECK_OK(test_wait(child));
  }
  held = NULL;
  multiply(4, 10);
  CHECK_OK(c_dbcsr_acc_host_mem_deallocate(pinned, stream));
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
}

TEST_MAIN(FRESH_CASE(the_first_stream_starts_the_generic_kernels),
          FRESH_CASE(generic_kernels_stand_in_during_a_compile),
          FRESH_CASE(generic_kernels_stand_in_during_a_load),
          FRESH_CASE(busy_shapes_come_first_and_idle_ones_never),
          FRESH_CASE(wait_means_the_final_kernel_at_once),
          FRESH_CASE(many_cold_threads_compile_each_kernel_once),
          FRESH_CASE(the_worker_leaves_the_callers_core_and_signals_alone),
          FRESH_CASE(finalizes_during_a_compile), FRESH_CASE(exits_during_a_compile),
          FRESH_CASE(exits_from_another_thread_during_a_compile), FRESH_CASE(forks_during_a_compile))
