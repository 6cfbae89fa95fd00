/* Which devices a node's OpenCL offers, and when `auto` speaks. Runs on the loader of fake_opencl.c. */
#include "fixture.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void begin(const char* backend, const char* devices) {
  setenv("DBCSR_ACC_BACKEND", backend, 1);
  setenv("TEST_DEVICES", devices, 1);
  expect_silence();
}

static int count_devices(void) {
  int count = -1;
  CHECK_OK(c_dbcsr_acc_get_ndevices(&count));
  return count;
}

static void a_faulty_device_hides_no_other(void) {
  begin("auto", "CGg");
  CHECK_EQ(count_devices(), 1);
  CHECK(backend_is("opencl") && backend_is_gpu());
}

static void a_cpu_is_not_offered_beside_a_gpu(void) {
  begin("opencl", "cgg");
  CHECK_EQ(count_devices(), 2);
}

static void a_cpu_does_not_stand_in_for_a_faulty_gpu(void) {
  begin("opencl", "Gc");
  CHECK_REFUSED(c_dbcsr_acc_init(), "its GPU is faulty");
  CHECK_REFUSED(c_dbcsr_acc_auto_backend(), "a GPU is visible");
}

static void a_cpu_is_offered_alone(void) {
  begin("opencl", "Cc");
  CHECK_EQ(count_devices(), 1);
}

static void a_handler_from_a_constructor_is_taken_back(void) {
  begin("opencl", "g");
  CHECK_EQ(count_devices(), 1);
  CHECK(signal(SIGTERM, SIG_DFL) == SIG_DFL);
}

static void only_a_host_that_uses_the_library_hears_of_no_gpu(void) {
  begin("auto", "c");
  setenv("OMPI_COMM_WORLD_RANK", "0", 1);
  capture_stderr();
  CHECK_EQ(count_devices(), 1);
  CHECK_OK(c_dbcsr_acc_set_active_device(0));
  CHECK_EQ(count_lines(captured_stderr()), 0);
  capture_stderr();
  free_device(new_device(1));
  CHECK_CONTAINS(captured_stderr(), "no GPU is visible");
}

static void other_ranks_do_not(void) {
  begin("auto", "c");
  setenv("OMPI_COMM_WORLD_RANK", "1", 1);
  CHECK_OK(c_dbcsr_acc_init());
  free_device(new_device(1));
}

/* The constructor runs under the loader's lock. */
static void a_plugin_may_call_while_it_is_loaded(void) {
  begin("opencl", "g");
  alarm(120);
  void* plugin = dlopen(PLUGIN, RTLD_NOW);
  CHECK_THAT(plugin, "%s", dlerror());
  CHECK_EQ(*(int*)dlsym(plugin, "plugin_devices"), 1);
}

TEST_MAIN(FRESH_CASE(a_faulty_device_hides_no_other), FRESH_CASE(a_cpu_is_not_offered_beside_a_gpu),
          FRESH_CASE(a_cpu_does_not_stand_in_for_a_faulty_gpu), FRESH_CASE(a_cpu_is_offered_alone),
          FRESH_CASE(a_handler_from_a_constructor_is_taken_back),
          FRESH_CASE(only_a_host_that_uses_the_library_hears_of_no_gpu), FRESH_CASE(other_ranks_do_not),
          FRESH_CASE(a_plugin_may_call_while_it_is_loaded))
