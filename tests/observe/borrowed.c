/* All observers on a batch as other hosts than DBCSR give it, on streams that end with each call. */
#include "formats/stack_file.h"
#include "harness.h"
#include "observe/observe.h"
#include "ops/multiply/multiply.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ELEMENTS = 100, CALLS = 3 };
static const int entries[] = {2, 3, 4, 0, 0, 0, 5, 1, 7, 8, 12, 3};
static const double FLOPS = 2 * (2 * 3 * 4 + 5 * 1 * 7);

static void* on_device(const void* data, size_t bytes) {
  void* memory = NULL;
  CHECK_OK(c_dbcsr_acc_dev_mem_allocate(&memory, bytes));
  CHECK_OK(c_dbcsr_acc_memcpy_h2d(data, memory, bytes, NULL));
  return memory;
}

static void multiply_on_passing_streams(void) {
  double values[ELEMENTS];
  for (int i = 0; i < ELEMENTS; i++) values[i] = sin(i);
  device_t* device = NULL;
  CHECK_OK(observe_start());
  CHECK_OK(device_active(&device));
  void* buffers[] = {on_device(entries, sizeof entries), on_device(values, sizeof values),
                     on_device(values, sizeof values)};
  const batch_t batch = {.type = dbcsr_type_real_8,
                         .alpha = {-0.5, 0},
                         .a_transposed = true,
                         .mixed = true,
                         .size = 2,
                         .stride = MIXED_INTS,
                         .device_entries = buffers[0],
                         .a = buffers[1],
                         .b = buffers[1],
                         .c = buffers[2]};
  for (int call = 0; call < CALLS; call++) {
    stream_t* hosts = NULL;
    CHECK_OK(stream_open(device, true, &hosts));
    stream_t borrowed = stream_borrow(device, hosts->native);
    CHECK_OK(observe_multiply(multiply_on_both, &batch, &borrowed, &borrowed));
    CHECK_OK(stream_sync(hosts));
    stream_close(hosts);
  }
  for (int i = 0; i < COUNT_OF(buffers); i++) CHECK_OK(c_dbcsr_acc_dev_mem_deallocate(buffers[i]));
}

static void check_statistics(void) {
  setenv("DBCSR_ACC_VERBOSE", "1", 1);
  setenv("DBCSR_ACC_JIT", "wait", 1);
  require_backend();
  multiply_on_passing_streams();
  capture_stderr();
  CHECK_OK(c_dbcsr_acc_finalize());
  const char* row = strstr(captured_stderr(), "multiply double mixed");
  char calls[16], flops[16], seconds[16];
  CHECK(row && sscanf(row, "multiply double mixed %15s %*s %15s %*s %15s", calls, flops, seconds) == 3);
  CHECK_EQ(strtol(calls, NULL, 10), CALLS);
  /* If fetching the entries was slow, only some calls were counted. All are alike, so the estimate is right.
   */
  CHECK(strtod(flops + (flops[0] == '~'), NULL) == CALLS * FLOPS);
  CHECK(strtod(seconds + (seconds[0] == '~'), NULL) > 0);
}

static double recorded_flops(const char* path) {
  char flops[32];
  FILE* file = fopen(path, "r");
  CHECK(file && fscanf(file, "# dbcsr_acc stack %*s %*s %*s flops=%31s", flops) == 1);
  fclose(file);
  return strtod(flops, NULL);
}

static void check_and_remove_sample(const char* path) {
  c_dbcsr_acc_stack_t stack;
  CHECK_OK(stack_file_read(path, &stack));
  const entry_t expected[] = {{2, 3, 4, 1, 1, 1, 0}, {5, 1, 7, 9, 13, 4, 0}};
  CHECK(recorded_flops(path) == FLOPS && stack.size == 2 &&
        memcmp(stack.entries, expected, sizeof expected) == 0);
  CHECK_EQ(stack.shape.max_kernel_dim, TRANSPOSE_NONE);
  free(stack.entries);
  CHECK_OK(unlink(path));
}

static int device_slices(const char* path) {
  FILE* trace = fopen(path, "r");
  CHECK(trace);
  int count = 0;
  for (char line[512]; fgets(line, sizeof line, trace);)
    count += strstr(line, "\"device\",\"name\":\"multiply double mixed\"") && strstr(line, "\"flops\":118,");
  fclose(trace);
  return count;
}

static void checks_traces_and_records(void) {
  char folder[] = "borrowed.XXXXXX";
  setenv("DBCSR_ACC_CHECK", "1", 1);
  setenv("DBCSR_ACC_RECORD", ".", 1);
  setenv("DBCSR_ACC_TRACE", "trace.json", 1);
  setenv("DBCSR_ACC_VERBOSE", "1", 1);
  setenv("DBCSR_ACC_JIT", "wait", 1);
  require_backend();
  CHECK(mkdtemp(folder) && chdir(folder) == 0);
  check_statistics();
  check_and_remove_sample("double-mixed.stack");
  check_and_remove_sample("double-mixed.2.stack");
  check_and_remove_sample("double-mixed.3.stack");
  CHECK_EQ(device_slices("trace.json"), CALLS);
  CHECK(unlink("trace.json") == 0 && unlink(".lock") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
}

TEST_MAIN(FRESH_CASE(check_statistics), FRESH_CASE(checks_traces_and_records))
