#include "backend/driver/rtc.h"
#include "model/vendors.h"
#include "util/numbers.h"

#include <stdio.h>
#include <string.h>

static rtc_api_t api;
static rtc_output_t code;
static int (*count_targets)(size_t* count);
static int (*target_name)(size_t index, const char** name);
static char toolchain[256];

status_t rocm_library_open(const char* const* files, void** library) {
  static const char* const roots[] = {"ROCM_PATH", NULL};
  static const char* const folders[] = {"lib", "lib64", NULL};
  return library_open(&(library_search_t){files, roots, folders}, library);
}

/* The parts of different installations do not work together, and a process has room for one of each. */
static status_t open_part(void* runtime, const char* const* files, void** library) {
  if ((*library = library_if_loaded(files))) return 0;
  for (const char* const* file = files; *file; file++)
    if ((*library = library_open_beside(runtime, *file))) return 0;
  return rocm_library_open(files, library);
}

status_t hiprtc_open(void* runtime, int runtime_version, probe_t* probe) {
  void *comgr = NULL, *library = NULL;
  TRY(open_part(runtime, (const char*[]){"libamd_comgr.so.3", "libamd_comgr.so.2", NULL}, &comgr));
  const symbol_t lists[] = {{"amd_comgr_get_isa_count", &count_targets},
                            {"amd_comgr_get_isa_name", &target_name}};
  TRY(library_bind(comgr, lists, COUNT_OF(lists)));

  char file[32];
  snprintf(file, sizeof file, "libhiprtc.so.%d", runtime_version / 10000000);
  /* ROCm 6 has hiprtc in the runtime as well. */
  if (open_part(runtime, (const char*[]){file, NULL}, &library) &&
      rtc_bind(&api, library = runtime, "hiprtc"))
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s is not beside %s, under ROCM_PATH or on the loader path",
                file, library_path(runtime));
  TRY(rtc_bind(&api, library, "hiprtc"));
  const symbol_t outputs[] = {{"hiprtcGetCodeSize", &code.size}, {"hiprtcGetCode", &code.get}};
  TRY(library_bind(library, outputs, COUNT_OF(outputs)));

  /* hiprtcVersion is the same in every release. */
  snprintf(toolchain, sizeof toolchain, "HIP %d, comgr of %lld bytes", runtime_version, library_size(comgr));
  probe_note(probe, "%s", library_path(library));
  probe_note(probe, "%s", library_path(comgr));
  return 0;
}

static bool compiler_knows(const char* arch) {
  size_t count = 0;
  if (count_targets(&count)) return false;
  for (size_t i = 0; i < count; i++) {
    const char *name = NULL, *suffix = NULL; /* such as amdgcn-amd-amdhsa--gfx90a */
    if (!target_name(i, &name) && (suffix = strstr(name, "--")) && strcmp(suffix + 2, arch) == 0) return true;
  }
  return false;
}

status_t hiprtc_target(const char* target, hardware_t* hardware) {
  describe_amd(hardware, target);
  const char* arch = hardware->info.arch;
  /* hiprtc would crash on it. */
  if (!compiler_knows(arch))
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "this ROCm's compiler does not know '%s': use a newer ROCm",
                arch);
  /* The atomics are safe in device memory, which is where C lies. */
  snprintf(hardware->options, sizeof hardware->options, "-w --offload-arch=%.128s -O3 -munsafe-fp-atomics",
           target);
  snprintf(hardware->toolchain, sizeof hardware->toolchain, "%s", toolchain);
  return 0;
}

status_t hiprtc_compile(void* context, const hardware_t* hardware, const char* source, binary_t* binary) {
  (void)context;
  return rtc_compile(&api, code, hardware->options, source, binary);
}
