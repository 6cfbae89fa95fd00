/* The orders in which hosts start and end the library, and its manners as a guest. A case has its own
 * process. */
#include "problem.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void begin_without_init(void) {
  require_backend();
  CHECK(c_dbcsr_acc_active_backend() >= 0);
  expect_silence();
}

static void do_some_work(void) {
  c_dbcsr_acc_clear_errors();
  check_multiply((recipe_t){F64, {5, 13}, {5}, {13}, .mixed = true, .size = 10});
}

static int count_devices(void) {
  int ndevices = 0;
  CHECK_OK(c_dbcsr_acc_get_ndevices(&ndevices));
  CHECK(ndevices > 0);
  return ndevices;
}

static void activate(int thread, void* device) {
  (void)thread;
  CHECK_OK(c_dbcsr_acc_set_active_device(*(int*)device));
}

static void init(int thread, void* unused) {
  (void)thread, (void)unused;
  CHECK_OK(c_dbcsr_acc_init());
}

/* The last device of the same kind as the first: a node's OpenCL may list a CPU after its GPUs. */
static int other_device(void) {
  c_dbcsr_acc_device_info_t info;
  for (int device = count_devices(); device-- > 1;) {
    CHECK_OK(c_dbcsr_acc_device_info(c_dbcsr_acc_active_backend(), device, &info));
    if (info.has_fp64 && !info.is_gpu == !backend_is_gpu()) return device;
  }
  return 0;
}

static void cycles_as_in_dbcsr(void) {
  begin_without_init();
  for (int cycle = 0; cycle < 2; cycle++) {
    int device = cycle ? other_device() : 0;
    test_threads(4, activate, &device);
    test_threads(1, init, NULL);
    CHECK_EQ(libsmm_acc_is_thread_safe(), 1);
    do_some_work();
    CHECK_OK(c_dbcsr_acc_finalize());
  }
}

static void cycle_as_in_the_benchmarks(void) {
  begin_without_init();
  CHECK_OK(c_dbcsr_acc_init());
  CHECK_OK(libsmm_acc_init());
  CHECK_OK(c_dbcsr_acc_set_active_device(other_device()));
  do_some_work();
  CHECK_OK(libsmm_acc_finalize());
  CHECK_OK(c_dbcsr_acc_finalize());
}

static void repeated_calls_are_harmless(void) {
  begin_without_init();
  CHECK_OK(c_dbcsr_acc_finalize());
  CHECK_OK(libsmm_acc_finalize());
  CHECK_OK(libsmm_acc_init());
  problem_t* problem = problem_create((recipe_t){F64, {5, 13}, {5}, {13}, .mixed = true, .size = 10});
  void* stream = new_stream();
  problem_submit(problem, stream);
  CHECK_OK(c_dbcsr_acc_init());
  CHECK_OK(c_dbcsr_acc_init());
  problem_verify(problem, 1, stream);
  /* A host may release its handles late. */
  for (int i = 0; i < 3; i++) CHECK_OK(c_dbcsr_acc_finalize());
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  problem_free(problem);
  CHECK_OK(libsmm_acc_finalize());
}

static void answers_without_init(void) {
  expect_silence();
  CHECK_EQ(libsmm_acc_is_thread_safe(), 1);
  c_dbcsr_acc_set_thread_safe(0);
  CHECK_EQ(libsmm_acc_is_thread_safe(), 0);
  c_dbcsr_acc_set_thread_safe(1);
  CHECK_EQ(libsmm_acc_is_thread_safe(), 1);
  c_dbcsr_acc_clear_errors();
  CHECK(*c_dbcsr_acc_version() && *c_dbcsr_acc_features());
  CHECK_OK(c_dbcsr_acc_stream_destroy(NULL));
  CHECK_OK(c_dbcsr_acc_event_destroy(NULL));
  CHECK_OK(c_dbcsr_acc_dev_mem_deallocate(NULL));
  CHECK_OK(c_dbcsr_acc_host_mem_deallocate(NULL, NULL));
  cuda_nvtx_name_osthread_cu((char[]){"main"});
  cuda_nvtx_range_push_cu("range");
  cuda_nvtx_range_pop_cu();
}

/* PoCL sets variables of its own and of hwloc when it is opened. */
static char* environment_text(void) {
  char* text = NULL;
  size_t length = 0;
  FILE* file = open_memstream(&text, &length);
  for (char** variable = environ; *variable; variable++)
    if (strncmp(*variable, "HWLOC_", 6) != 0 && strncmp(*variable, "POCL_", 5) != 0)
      fprintf(file, "%s\n", *variable);
  fclose(file);
  return text;
}

static void check_same_lines(const char* before, const char* after) {
  size_t same = 0;
  for (size_t i = 0; before[i] && before[i] == after[i]; i++)
    if (before[i] == '\n') same = i + 1;
  CHECK_THAT(!strcmp(before, after), "the environment changed at %.*s", (int)strcspn(after + same, "="),
             after + same);
}

static void verbose_cycle(void) {
  struct sigaction handlers[NSIG] = {0}, handler;
  for (int number = 1; number < SIGRTMIN; number++) sigaction(number, NULL, &handlers[number]);
  char* before = environment_text();
  capture_stderr();
  CHECK_OK(c_dbcsr_acc_init());
  do_some_work();
  CHECK_OK(c_dbcsr_acc_finalize());
  CHECK_CONTAINS(captured_stderr(), "device 0");

  char* after = environment_text();
  check_same_lines(before, after);
  for (int number = 1; number <= SIGSYS; number++)
    CHECK_THAT(sigaction(number, NULL, &handler) || handler.sa_handler == handlers[number].sa_handler,
               "the handler of signal %d changed", number);
  free(before), free(after);
}

static void leaves_the_process_as_it_was(void) {
  require_backend();
  setenv("DBCSR_ACC_VERBOSE", "2", 1);
  const int tap = dup(STDOUT_FILENO), output = memfd_create("stdout", 0);
  CHECK(dup2(output, STDOUT_FILENO) >= 0);
  const int status = test_wait(test_spawn("verbose_cycle"));
  CHECK(dup2(tap, STDOUT_FILENO) >= 0);
  char text[4 * KIB] = "";
  CHECK_THAT(pread(output, text, sizeof text - 1, 0) == 0, "stdout received:\n%s", text);
  CHECK_OK(status);
}

TEST_MAIN(FRESH_CASE(answers_without_init), FRESH_CASE(cycles_as_in_dbcsr),
          FRESH_CASE(cycle_as_in_the_benchmarks), FRESH_CASE(repeated_calls_are_harmless),
          CHILD_CASE(verbose_cycle), FRESH_CASE(leaves_the_process_as_it_was))
