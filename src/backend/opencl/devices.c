/* The devices of all OpenCL platforms. */
#include "backend/opencl/opencl.h"
#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16 };

static void* devices[MOST_DEVICES];

static status_t query(void* device, unsigned what, size_t size, void* value) {
  return opencl_status("query the device", cl.GetDeviceInfo(device, what, size, value, NULL));
}

static status_t describe_compiler(void* device, const char* extensions, hardware_t* hardware) {
  char name[1024] = "", version[1024] = "", driver[1024] = "";
  TRY(query(device, CL_DEVICE_NAME, sizeof name - 1, name));
  TRY(query(device, CL_DEVICE_VERSION, sizeof version - 1, version));
  TRY(query(device, CL_DRIVER_VERSION, sizeof driver - 1, driver));
  snprintf(hardware->info.name, sizeof hardware->info.name, "%.127s", name + strspn(name, " "));
  snprintf(hardware->toolchain, sizeof hardware->toolchain, "%.160s, %.160s, driver %.160s", name, version,
           driver);
  /* The atomics of that extension exist from OpenCL C 2 on. */
  const bool float_atomics =
      strstr(extensions, "cl_ext_float_atomics") && strncmp(version, "OpenCL 3", 8) == 0;
  snprintf(hardware->options, sizeof hardware->options, "-w -cl-std=%s", float_atomics ? "CL3.0" : "CL1.2");
  if (!strstr(extensions, "cl_nv_device_attribute_query")) return 0;

  unsigned major = 0, minor = 0;
  TRY(query(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major));
  TRY(query(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, sizeof minor, &minor));
  hardware->nvidia_capability = (int)(10 * major + minor);
  hardware->matrix_unit = nvidia_matrix_unit(hardware->nvidia_capability);
  snprintf(hardware->info.arch, sizeof hardware->info.arch, "sm_%d", hardware->nvidia_capability);
  return 0;
}

static status_t describe(void* device, hardware_t* hardware) {
  uint64_t type = 0, memory = 0, local = 0;
  unsigned units = 0;
  size_t threads = 0;
  char extensions[16384] = "";
  TRY(query(device, CL_DEVICE_TYPE, sizeof type, &type));
  TRY(query(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory));
  TRY(query(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local, &local));
  TRY(query(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units));
  TRY(query(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof threads, &threads));
  TRY(query(device, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions));
  *hardware = (hardware_t){
      .info = {.is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
               .has_fp64 =
                   strstr(extensions, "cl_khr_fp64") && strstr(extensions, "cl_khr_int64_base_atomics"),
               .compute_units = (int)units,
               .memory_bytes = memory},
      .backend = "opencl",
      .dialect = DIALECT_OPENCL,
      .lanes = 32, /* only NVIDIA's matrix instruction depends on it */
      .max_threads = clamp_int((double)threads, 1, 1024),
      .local_bytes = clamp_int((double)local, 0, 48 << 10),
  };
  while (hardware->lanes > hardware->max_threads) hardware->lanes /= 2;
  return describe_compiler(device, extensions, hardware);
}

status_t opencl_describe(int device, hardware_t* hardware) { return describe(devices[device], hardware); }

static int list_devices(void* found[MOST_DEVICES], probe_t* probe) {
  void* platforms[MOST_PLATFORMS];
  unsigned nplatforms = 0;
  int count = 0;
  if (cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &nplatforms)) return 0;
  for (int i = 0; i < min_int((int)nplatforms, MOST_PLATFORMS) && count < MOST_DEVICES; i++) {
    char name[256] = "", version[256] = "";
    cl.GetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    cl.GetPlatformInfo(platforms[i], CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    probe_note(probe, "platform %s (%s)", name, version);
    unsigned more = 0;
    if (!cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ANY, MOST_DEVICES - count, found + count, &more))
      count = min_int(count + (int)more, MOST_DEVICES);
  }
  return count;
}

status_t opencl_probe(probe_t* probe) {
  enum { FULL_GPU, GPU_WITHOUT_FP64, OTHER, NRANKS };
  TRY(opencl_open_loader(probe));
  void* found[MOST_DEVICES];
  int ranks[MOST_DEVICES];
  const int count = list_devices(found, probe);
  if (count == 0) return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "no OpenCL platform has a device");
  for (int i = 0; i < count; i++) {
    hardware_t hardware;
    TRY(describe(found[i], &hardware));
    ranks[i] = !hardware.info.is_gpu ? OTHER : hardware.info.has_fp64 ? FULL_GPU : GPU_WITHOUT_FP64;
    probe->sees_gpu |= hardware.info.is_gpu;
    probe->ngpus += ranks[i] == FULL_GPU;
  }
  for (int rank = 0; rank < NRANKS; rank++)
    for (int i = 0; i < count; i++)
      if (ranks[i] == rank) devices[probe->ndevices++] = found[i];
  if (probe->sees_gpu && probe->ngpus == 0)
    snprintf(probe->reason, sizeof probe->reason, "its GPU has no FP64");
  return 0;
}

status_t opencl_open(int device, void** opened) {
  hardware_t hardware;
  TRY(opencl_describe(device, &hardware));
  opencl_context_t* context = calloc(1, sizeof *context);
  if (!context) return fail_host_memory(sizeof *context);
  context->device = devices[device];
  context->total_bytes = hardware.info.memory_bytes;
  memcpy(context->options, hardware.options, sizeof context->options);
  int error = 0;
  context->context = cl.CreateContext(NULL, 1, &context->device, NULL, NULL, &error);
  if (!error) context->queue = cl.CreateCommandQueue(context->context, context->device, 0, &error);
  if (error)
    opencl_close(context);
  else
    *opened = context;
  return opencl_status("open the device", error);
}

void opencl_close(void* opened) {
  opencl_context_t* context = opened;
  if (context->queue) cl.ReleaseCommandQueue(context->queue);
  if (context->context) cl.ReleaseContext(context->context);
  free(context);
}
