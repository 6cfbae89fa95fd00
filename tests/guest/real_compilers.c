/* The real NVRTC and hiprtc, which need no GPU, work while confined and leave the host's handlers alone. */
#include "backend/driver/rtc.h"
#include "harness.h"
#include "util/shelter.h"

#include <signal.h>
#include <stdlib.h>

static const char source[] = "extern \"C\" __global__ void nothing() {}";

static bool is_installed;
static probe_t probe;
static hardware_t hardware;

static status_t compile_with_nvrtc(void* binary) {
  enum { NEWEST_DRIVER = 13000 };
  TRY(nvrtc_open(NEWEST_DRIVER, &probe));
  is_installed = true;
  TRY(nvrtc_target(80, &hardware));
  return nvrtc_compile(NULL, &hardware, source, binary);
}

static status_t compile_with_hiprtc(void* binary) {
  void* runtime = NULL;
  int (*get_version)(int*) = NULL;
  int version = 0;
  TRY(rocm_library_open((const char*[]){"libamdhip64.so.7", "libamdhip64.so.6", NULL}, &runtime));
  is_installed = true;
  TRY(library_bind(runtime, &(symbol_t){"hipRuntimeGetVersion", &get_version}, 1));
  get_version(&version);
  TRY(hiprtc_open(runtime, version, &probe));
  TRY(hiprtc_target("gfx90a", &hardware));
  return hiprtc_compile(NULL, &hardware, source, binary);
}

static void check_compiler(status_t (*compile)(void* binary)) {
  binary_t binary = {0};
  const status_t status = shelter_run(compile, &binary);
  free(binary.data);
  if (!is_installed) test_skip("%s", failure_cause());
  CHECK_THAT(!status, "%s", failure_cause());
  CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGTERM, SIG_DFL) == SIG_DFL);
}

static void nvrtc_changes_no_handler(void) { check_compiler(compile_with_nvrtc); }

static void hiprtc_changes_no_handler(void) {
  const char* prefix = getenv("TEST_ROCM_PATH");
  if (prefix) setenv("ROCM_PATH", prefix, 1);
  check_compiler(compile_with_hiprtc);
}

TEST_MAIN(FRESH_CASE(nvrtc_changes_no_handler), FRESH_CASE(hiprtc_changes_no_handler))
