/* ROCm's own compiler, which needs no GPU, leaves the host's signal handlers alone. */
#include "backend/driver/rtc.h"
#include "harness.h"
#include "util/shelter.h"

#include <signal.h>
#include <stdlib.h>

static bool is_installed;

static status_t open_and_compile(void* unused) {
  static probe_t probe;
  void* runtime = NULL;
  int (*get_version)(int*) = NULL;
  int version = 0;
  TRY(rocm_library_open((const char*[]){"libamdhip64.so.7", "libamdhip64.so.6", NULL}, &runtime));
  is_installed = true;
  TRY(library_bind(runtime, &(symbol_t){"hipRuntimeGetVersion", &get_version}, 1));
  get_version(&version);
  TRY(hiprtc_open(runtime, version, &probe));
  hardware_t hardware = {0};
  binary_t binary = {0};
  TRY(hiprtc_target("gfx90a", &hardware));
  const status_t status = hiprtc_compile(unused, &hardware, "extern \"C\" __global__ void f() {}", &binary);
  free(binary.data);
  return status;
}

static void no_handler_changes(void) {
  const char* prefix = getenv("TEST_ROCM_PATH");
  if (prefix) setenv("ROCM_PATH", prefix, 1);
  const status_t status = shelter_run(open_and_compile, NULL);
  if (!is_installed && !prefix) test_skip("there is no ROCm: %s", failure_cause());
  CHECK_THAT(!status, "%s", failure_cause());
  CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGTERM, SIG_DFL) == SIG_DFL);
}

TEST_MAIN(CASE(no_handler_changes))
