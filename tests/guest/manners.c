/* Whatever the backend's libraries do, the host's signals, floating-point environment and stack stay its own.
 */
#include "problem.h"
#include "signals.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const recipe_t SMALL = {F64, {5}, {4}, {3}, .size = 20};

static void compile_and_multiply(void) {
  setenv("DBCSR_ACC_JIT", "wait", 1);
  setenv("DBCSR_ACC_CACHE", "off", 1);
  start();
  check_multiply(SMALL);
}

static void look_at_every_backend(void) {
  c_dbcsr_acc_backend_info_t info;
  for (int i = 0; i < c_dbcsr_acc_get_nbackends(); i++) CHECK_OK(c_dbcsr_acc_backend_info(i, &info));
}

static void signals_arrive_while_the_node_is_probed(void) { check_signals_during(look_at_every_backend); }

static void signals_arrive_during_a_compile(void) {
  setenv("POCL_KERNEL_CACHE", "0", 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  check_signals_during(compile_and_multiply);
}

static void a_blocked_signal_stays_pending(void) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGUSR2);
  compile_and_multiply();
  /* Any thread that the library has left open to it would now end the process. */
  CHECK_OK(pthread_sigmask(SIG_BLOCK, &awaited, NULL));
  CHECK_OK(kill(getpid(), SIGUSR2));
  check_multiply(SMALL);
  usleep(20000); /* for such a thread to get a core */
  CHECK_EQ(sigwaitinfo(&awaited, NULL), SIGUSR2);
}

static void rounding_and_traps_are_the_hosts(void) {
  const c_dbcsr_acc_shape_t shape = {F64, 5, 4, 3, USUAL_MAX_KERNEL_DIM};
  CHECK_OK(fesetround(FE_UPWARD));
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); /* not every processor can */
  const int traps = fegetexcept();
  start();
  CHECK_OK(c_dbcsr_acc_prepare_multiply(&shape));
  CHECK_OK(c_dbcsr_acc_prepare_transpose(F64, 5, 4));
  CHECK(fegetround() == FE_UPWARD && fegetexcept() == traps);
  CHECK_OK(fesetenv(FE_DFL_ENV));
  check_multiply(SMALL);
}

static void* multiply_on_thread(void* unused) {
  compile_and_multiply();
  return unused;
}

static void a_stack_of_64_kib_is_enough(void) {
  enum { STACK = 64 * KIB, GUARD = 4 * MIB };
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  test_skip("a sanitizer needs a larger stack");
#endif
  /* In a process of its own, since a skip cannot leave the thread below. */
  if (test_wait(test_spawn("has_backend"))) require_backend();
  char* memory = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED && !mprotect(memory + GUARD, STACK, PROT_READ | PROT_WRITE));
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK_OK(pthread_attr_init(&attributes));
  if (pthread_attr_setstack(&attributes, memory + GUARD, STACK))
    test_skip("this system needs a larger stack");
  CHECK_OK(pthread_create(&thread, &attributes, multiply_on_thread, NULL));
  CHECK_OK(pthread_join(thread, NULL));
}

static void has_backend(void) { require_backend(); }

TEST_MAIN(FRESH_CASE(signals_arrive_while_the_node_is_probed), FRESH_CASE(signals_arrive_during_a_compile),
          FRESH_CASE(a_blocked_signal_stays_pending), FRESH_CASE(rounding_and_traps_are_the_hosts),
          FRESH_CASE(a_stack_of_64_kib_is_enough), CHILD_CASE(has_backend))
