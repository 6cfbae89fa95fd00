#include "backend/driver/rtc.h"
#include "model/vendors.h"
#include "util/numbers.h"

#include <stdio.h>
#include <string.h>

/* 11.2 is the first that lists its architectures, and keeps one soname for a major version. */
enum { OLDEST_MAJOR = 11, MOST_ARCHS = 64 };

static rtc_api_t api;
static rtc_output_t cubin, ptx;
static int archs[MOST_ARCHS], narchs; /* ascending */
static int cuda_version;
static char version[64], toolchain[256];

static status_t find(int driver_major, void** library) {
  char names[8][32];
  const char* files[COUNT_OF(names) + 1] = {NULL};
  for (int i = 0; i < COUNT_OF(names) && driver_major - i >= OLDEST_MAJOR; i++) {
    const int major = driver_major - i;
    snprintf(names[i], sizeof names[i], "libnvrtc.so.%d%s", major, major == OLDEST_MAJOR ? ".2" : "");
    files[i] = names[i];
  }
  static const char* const roots[] = {"CUDA_HOME", "CUDA_PATH", NULL};
  /* The toolkit, conda, and the HPC SDK at either of its levels. */
  static const char* const folders[] = {"lib64",   "lib", "targets/*/lib", "cuda/lib64", "cuda/*/lib64",
                                        "*/lib64", NULL};
  if (library_open(&(library_search_t){files, roots, folders}, library))
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "this driver needs an NVRTC from version 11.2 to %d.x: %s",
                driver_major, failure_cause());
  return 0;
}

status_t nvrtc_open(int driver_version, probe_t* probe) {
  void* library = NULL;
  TRY(find(driver_version / 1000, &library));
  TRY(rtc_bind(&api, library, "nvrtc"));
  int (*get_version)(int*, int*), (*count_archs)(int*), (*list_archs)(int*);
  const symbol_t symbols[] = {
      {"nvrtcGetCUBINSize", &cubin.size},      {"nvrtcGetCUBIN", &cubin.get},
      {"nvrtcGetPTXSize", &ptx.size},          {"nvrtcGetPTX", &ptx.get},
      {"nvrtcVersion", &get_version},          {"nvrtcGetNumSupportedArchs", &count_archs},
      {"nvrtcGetSupportedArchs", &list_archs},
  };
  TRY(library_bind(library, symbols, COUNT_OF(symbols)));
  int major = 0, minor = 0;
  if (get_version(&major, &minor) || count_archs(&narchs) || narchs < 1 || narchs > MOST_ARCHS ||
      list_archs(archs))
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s does not tell what it supports", library_path(library));

  /* NVRTC opens this by name alone, which fails if its folder is not on the loader path. */
  char builtins[64];
  snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", major, minor);
  library_open_beside(library, builtins);

  cuda_version = 1000 * major + 10 * minor;
  snprintf(version, sizeof version, "NVRTC %d.%d", major, minor);
  /* Patch releases show only in the file. */
  snprintf(toolchain, sizeof toolchain, "%s of %lld bytes, CUDA driver %d", version, library_size(library),
           driver_version);
  probe_note(probe, "%s (%s)", library_path(library), version);
  return 0;
}

status_t nvrtc_target(int capability, hardware_t* hardware) {
  int arch = 0;
  for (int i = 0; i < narchs && archs[i] <= capability; i++) arch = archs[i];
  if (!arch)
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE,
                "%s no longer compiles for sm_%d: set CUDA_HOME to an older toolkit", version, capability);
  describe_nvidia(hardware, capability, arch, cuda_version);
  /* The driver translates PTX for a GPU that is newer than the compiler. */
  snprintf(hardware->options, sizeof hardware->options, "-w --gpu-architecture=%s_%d",
           arch == capability ? "sm" : "compute", arch);
  snprintf(hardware->toolchain, sizeof hardware->toolchain, "%s", toolchain);
  return 0;
}

status_t nvrtc_compile(void* context, const hardware_t* hardware, const char* source, binary_t* binary) {
  (void)context;
  return rtc_compile(&api, strstr(hardware->options, "=sm_") ? cubin : ptx, hardware->options, source,
                     binary);
}
