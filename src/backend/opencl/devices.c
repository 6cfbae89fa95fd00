/* The devices of all OpenCL platforms. */
#include "backend/opencl/opencl.h"
#include "util/library.h"
#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16 };

typedef struct {
  void* id;
  hardware_t hardware;
} opencl_device_t;

static opencl_device_t devices[MOST_DEVICES];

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

status_t opencl_describe(int device, hardware_t* hardware) {
  *hardware = devices[device].hardware;
  return 0;
}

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

/* From the most useful down. */
typedef enum { FULL_GPU, GPU_WITHOUT_FP64, NO_GPU } grade_t;

static grade_t grade_of(const hardware_t* hardware) {
  if (!hardware->info.is_gpu) return NO_GPU;
  return hardware->info.has_fp64 ? FULL_GPU : GPU_WITHOUT_FP64;
}

static bool claims_to_be_gpu(void* device) {
  uint64_t type = 0;
  return !query(device, CL_DEVICE_TYPE, sizeof type, &type) && type & CL_DEVICE_TYPE_GPU;
}

/* Leaves out the devices that fail a query, and gives the number of the others. */
static int describe_all(void* const* ids, int count, opencl_device_t* described, probe_t* probe) {
  int ndescribed = 0;
  for (int i = 0; i < count; i++) {
    probe->sees_gpu |= claims_to_be_gpu(ids[i]);
    described[ndescribed].id = ids[i];
    if (describe(ids[i], &described[ndescribed].hardware))
      probe_note(probe, "a device is left out: %s", failure_cause());
    else
      ndescribed++;
  }
  return ndescribed;
}

static void offer(const opencl_device_t* described, int count, grade_t grade, probe_t* probe) {
  for (int i = 0; i < count; i++)
    if (grade_of(&described[i].hardware) == grade) devices[probe->ndevices++] = described[i];
}

status_t opencl_probe(probe_t* probe) {
  static opencl_device_t described[MOST_DEVICES];
  TRY(opencl_open_loader(probe));
  void* ids[MOST_DEVICES];
  const int listed = list_devices(ids, probe);
  if (listed == 0) return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "no OpenCL platform has a device");
  /* AMD's driver has opened its compiler by now, which this confines. */
  library_if_loaded((const char*[]){"libamd_comgr.so.3", "libamd_comgr.so.2", NULL});
  const int count = describe_all(ids, listed, described, probe);
  offer(described, count, FULL_GPU, probe);
  probe->ngpus = probe->ndevices;
  offer(described, count, GPU_WITHOUT_FP64, probe);
  /* Ranks share out the devices by number, and none may land on a CPU by accident. */
  if (!probe->sees_gpu) offer(described, count, NO_GPU, probe);
  if (probe->ndevices == 0)
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "its %s is faulty: %s", probe->sees_gpu ? "GPU" : "device",
                failure_cause());
  if (probe->sees_gpu && probe->ngpus == 0)
    snprintf(probe->reason, sizeof probe->reason, "its GPU has no FP64");
  return 0;
}

status_t opencl_open(int device, void** opened) {
  const hardware_t* hardware = &devices[device].hardware;
  opencl_context_t* context = calloc(1, sizeof *context);
  if (!context) return fail_host_memory(sizeof *context);
  context->device = devices[device].id;
  context->total_bytes = hardware->info.memory_bytes;
  memcpy(context->options, hardware->options, sizeof context->options);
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
