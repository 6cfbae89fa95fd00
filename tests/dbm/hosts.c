/* The DBM library ahead of each kind of CP2K, on the mock. STAND_INS is the folder of those. */
#include "cp2k.h"
#include "fixture.h"
#include "mock.h"

#include <dlfcn.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { NTASKS = 3, ELEMENTS = 64, LARGE = DBCSR_ACC_MAX_DIM + 1 };
static const int tasks[NTASKS][6] = {{2, 3, 4, 0, 1, 2}, {5, 1, 2, 9, 20, 30}, {2, 3, 1, 7, 0, 2}};

void dbm_multiply_gpu_launch_kernel(void);
static cp2k_multiply_t* multiply;

static void load_cp2k_into(int scope, const char* name) {
  char path[4096];
  snprintf(path, sizeof path, "%s/libcp2k_%s.so", STAND_INS, name);
  void* library = dlopen(path, RTLD_NOW | scope);
  CHECK_THAT(library, "%s", dlerror());
  multiply = (cp2k_multiply_t*)dlsym(library, "cp2k_multiply");
  CHECK(dlsym(RTLD_DEFAULT, "dbm_multiply_gpu_launch_kernel") == dbm_multiply_gpu_launch_kernel);
}

static void load_cp2k(const char* name) { load_cp2k_into(RTLD_GLOBAL, name); }

static double* new_values(int device, int period) {
  double* values = mock_allocate(device, ELEMENTS * sizeof(double));
  for (int i = 0; i < ELEMENTS; i++) values[i] = 1 + i % period;
  return values;
}

static dbm_call_t new_call(int device) {
  return (dbm_call_t){.stream = mock_stream_create(device),
                      .alpha = -0.75,
                      .count = NTASKS,
                      .host_tasks = tasks[0],
                      .dev_tasks = memcpy(mock_allocate(device, sizeof tasks), tasks, sizeof tasks),
                      .a = new_values(device, 7),
                      .b = new_values(device, 11),
                      .c = new_values(device, 1)};
}

/* Checks that the library has added the batch to C so many times. */
static void finish_call(const dbm_call_t* call, int passes) {
  mock_stream_destroy(call->stream);
  for (int task = 0; task < NTASKS; task++) {
    const int m = tasks[task][0], n = tasks[task][1], k = tasks[task][2];
    const double *a = call->a + tasks[task][3], *b = call->b + tasks[task][4];
    double* c = call->c + tasks[task][5];
    for (int l = 0; l < k; l++)
      for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) c[i + j * m] -= passes * call->alpha * a[i + l * m] * b[j + l * n];
  }
  for (int i = 0; i < ELEMENTS; i++) CHECK_THAT(call->c[i] == 1, "C[%d] is off by %g", i, call->c[i] - 1);
  const void* buffers[] = {call->dev_tasks, call->a, call->b, call->c};
  for (int i = 0; i < COUNT_OF(buffers); i++) mock_free((void*)buffers[i]);
}

/* CP2K does this after each batch. */
int hipGetLastError(void);

static void check_served_on(int device) {
  for (int multiplication = 0; multiplication < 3; multiplication++) {
    const dbm_call_t call = new_call(device);
    CHECK_EQ(multiply(&call) + multiply(&call), 0);
    CHECK_OK(hipGetLastError());
    finish_call(&call, 2);
  }
}

static void serve_thread(int thread, void* unused) {
  (void)unused;
  check_served_on(thread % MOCK_DEVICES);
}

static void serves_all_threads_and_devices(void) {
  expect_silence();
  load_cp2k("2025_2");
  CHECK_EQ(multiply(&(dbm_call_t){0}), 0);
  test_threads(4, serve_thread, NULL);
}

static void serves_between_the_cycles_of_dbcsr(void) {
  expect_silence();
  load_cp2k("no_kernel");
  const dbm_call_t call = new_call(0);
  multiply(&call);
  CHECK_OK(c_dbcsr_acc_init());
  multiply(&call);
  CHECK_OK(c_dbcsr_acc_finalize());
  CHECK_EQ(the_mock.live, 0);
  multiply(&call);
  finish_call(&call, 3);
}

static void forward_thread(int thread, void* unused) {
  (void)unused;
  const dbm_call_t call = new_call(thread % MOCK_DEVICES);
  CHECK_EQ(multiply(&call) + multiply(&call), 2);
  CHECK_OK(hipGetLastError());
  finish_call(&call, 0);
}

static void check_left_alone(const char* reason) {
  capture_stderr();
  test_threads(3, forward_thread, NULL);
  const char* message = captured_stderr();
  CHECK_CONTAINS(message, "leaving DBM to CP2K's own kernel");
  CHECK_CONTAINS(message, reason);
  CHECK_EQ(count_lines(message), 1);
  CHECK_EQ(the_mock.live + the_mock.compilations, 0);
}

static void leaves_2023_alone(void) {
  load_cp2k("2023_1");
  check_left_alone("older than 2025.2");
}

static void leaves_2024_alone(void) {
  load_cp2k("2024_2");
  check_left_alone("older than 2025.2");
}

static void leaves_opencl_alone(void) {
  load_cp2k("opencl");
  check_left_alone("not built for CUDA");
}

static void finds_a_cp2k_outside_the_global_scope(void) {
  load_cp2k_into(RTLD_LOCAL, "opencl");
  check_left_alone("not built for CUDA");
}

/* An older OpenCL build has no symbol that tells it apart, and its pointers may stand for anything. */
static void follows_no_unknown_pointer(void) {
  load_cp2k("2024_2");
  const dbm_call_t call = {(void*)8, 2, 1, NULL, (int*)16, (double*)24, (double*)32, (double*)40};
  capture_stderr();
  CHECK_EQ(multiply(&call), 1);
  CHECK_CONTAINS(captured_stderr(), "not built for CUDA");
}

static int multiply_too_large_a_block(void) {
  dbm_call_t call = new_call(0);
  call.count = 1;
  call.host_tasks = (const int[]){LARGE, 1, 1, 0, 0, 0};
  const int arrivals = multiply(&call);
  finish_call(&call, 0);
  return arrivals;
}

static void forwards_a_refused_batch(void) {
  load_cp2k("2025_2");
  capture_stderr();
  CHECK_EQ(multiply_too_large_a_block(), 1);
  CHECK_CONTAINS(captured_stderr(), "own kernel: m is 32769");
}

static void refused_without_a_kernel(void) {
  load_cp2k("no_kernel");
  multiply_too_large_a_block();
}

static void stops_rather_than_lose_a_batch(void) {
  CHECK_OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
  capture_stderr();
  const int status = test_wait(test_spawn("refused_without_a_kernel"));
  CHECK_CONTAINS(captured_stderr(), "cannot run a batch of DBM, and stops the program");
  CHECK_EQ(status, 128 + SIGABRT);
}

static void forwards_if_another_backend_is_named(void) {
  setenv("DBCSR_ACC_BACKEND", "cpu", 1);
  CHECK_OK(test_wait(test_spawn("on_the_cpu_backend")));
}

static void on_the_cpu_backend(void) {
  load_cp2k("2025_2");
  capture_stderr();
  forward_thread(0, NULL);
  CHECK_CONTAINS(captured_stderr(),
                 "own kernel: this stream needs the cuda backend, but DBCSR_ACC_BACKEND is cpu");
}

/* Like DBM's mini-app, this ends without finalizing. */
static void six_batches(void) {
  load_cp2k("2025_2");
  check_served_on(1);
}

static void check_file_holds(const char* path, const char* part) {
  char text[16 * KIB] = "";
  FILE* file = fopen(path, "r");
  CHECK_THAT(file, "there is no %s", path);
  CHECK(fread(text, 1, sizeof text - 1, file) > 0);
  fclose(file);
  CHECK_CONTAINS(text, part);
}

static int remove_entry(const char* path, const struct stat* status, int kind, struct FTW* place) {
  (void)status;
  (void)kind;
  (void)place;
  return remove(path);
}

static void all_observers_see_its_batches(void) {
  char folder[] = "observed.XXXXXX", trace[64], recording[64];
  CHECK(mkdtemp(folder));
  snprintf(trace, sizeof trace, "%s/trace.json", folder);
  snprintf(recording, sizeof recording, "%s/double-mixed.stack", folder);
  setenv("DBCSR_ACC_VERBOSE", "1", 1);
  setenv("DBCSR_ACC_CHECK", "1", 1);
  setenv("DBCSR_ACC_TRACE", trace, 1);
  setenv("DBCSR_ACC_RECORD", folder, 1);
  capture_stderr();
  const int status = test_wait(test_spawn("six_batches"));
  const char* statistics = captured_stderr();
  CHECK_THAT(status == 0, "%s", statistics);
  CHECK_CONTAINS(statistics, "multiply double mixed");
  CHECK_CONTAINS(statistics, " 18 ");
  check_file_holds(trace, "\"entries\":3,\"flops\":80");
  check_file_holds(recording, "5 1 2 10 21 31");
  CHECK_OK(nftw(folder, remove_entry, 1, FTW_DEPTH));
}

static double* element_of_a;

/* The check has copied A by now, so the result is not what it expects. */
static void change_a(const char* kernel) {
  (void)kernel;
  *element_of_a = -1;
}

static void a_failed_check_is_undone_and_forwarded(void) {
  setenv("DBCSR_ACC_CHECK", "1", 1);
  load_cp2k("2025_2");
  const dbm_call_t call = new_call(0);
  element_of_a = (double*)call.a;
  the_mock.on_launch = change_a;
  capture_stderr();
  CHECK_EQ(multiply(&call), 1);
  CHECK_CONTAINS(captured_stderr(), "own kernel: DBCSR_ACC_CHECK");
  finish_call(&call, 0);
}

TEST_MAIN(FRESH_CASE(serves_all_threads_and_devices), FRESH_CASE(serves_between_the_cycles_of_dbcsr),
          FRESH_CASE(leaves_2023_alone), FRESH_CASE(leaves_2024_alone), FRESH_CASE(leaves_opencl_alone),
          FRESH_CASE(finds_a_cp2k_outside_the_global_scope), FRESH_CASE(follows_no_unknown_pointer),
          FRESH_CASE(forwards_a_refused_batch), FRESH_CASE(stops_rather_than_lose_a_batch),
          FRESH_CASE(forwards_if_another_backend_is_named), FRESH_CASE(all_observers_see_its_batches),
          FRESH_CASE(a_failed_check_is_undone_and_forwarded), CHILD_CASE(refused_without_a_kernel),
          CHILD_CASE(on_the_cpu_backend), CHILD_CASE(six_batches))
