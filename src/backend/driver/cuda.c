/* What is particular to the CUDA driver. A CUdevice is the device's number. */
#include "backend/driver/driver.h"
#include "backend/driver/rtc.h"
#include "util/numbers.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
  OLDEST_DRIVER = 11020,
  CUDA_12 = 12000,
  STUB_LIBRARY = 34,
  CAPABILITY_MAJOR = 75,
  CAPABILITY_MINOR = 76,
  USES_HOST_PAGE_TABLES = 100
};

static const driver_attributes_t attributes = {.compute_units = 16, .max_threads = 1, .local_bytes = 97};

static struct {
  int (*retain)(void** context, int device);
  int (*release)(int device);
  int (*get_current)(void** context);
  int (*set_current)(void* context);
  int (*current_device)(int* device);
  int (*primary_state)(int device, unsigned* flags, int* active);
  int (*of_stream)(void* stream, void** context);
} contexts;

/* Of the open devices, so that a stream of theirs is recognized with one call of the driver. */
static _Atomic(void*) primaries[MOST_DEVICES];

static int enter(const driver_context_t* context, current_t* previous, bool* switched) {
  const int error = contexts.get_current(&previous->context);
  if (error || previous->context == context->primary) return error;
  /* A thread that had no context keeps ours, which spares it the switch next time. */
  *switched = previous->context != NULL;
  return contexts.set_current(context->primary);
}

static void leave(current_t previous) { contexts.set_current(previous.context); }

static driver_t driver = {.dialect = DIALECT_CUDA, .enter = enter, .leave = leave};

static status_t open_driver(probe_t* probe, int* version) {
  void* library = NULL;
  TRY(library_open(&(library_search_t){.files = (const char*[]){"libcuda.so.1", NULL}}, &library));
  /* A driver that is too old for the rest still tells whether there is a GPU. */
  TRY(library_bind(library, &(symbol_t){"cuInit", &driver.api.init}, 1));
  const int error = driver.api.init(0);
  probe->sees_gpu = error != DRIVER_NO_DEVICE && error != STUB_LIBRARY;
  TRY(driver_bind(&driver, library));
  const symbol_t symbols[] = {
      {"cuDevicePrimaryCtxRetain", &contexts.retain}, {"cuDevicePrimaryCtxRelease_v2", &contexts.release},
      {"cuCtxGetCurrent", &contexts.get_current},     {"cuCtxSetCurrent", &contexts.set_current},
      {"cuCtxGetDevice", &contexts.current_device},   {"cuDevicePrimaryCtxGetState", &contexts.primary_state},
      {"cuStreamGetCtx", &contexts.of_stream},        {"cuFuncSetAttribute", &driver.api.function_attribute},
  };
  TRY(library_bind(library, symbols, COUNT_OF(symbols)));
  if (error == STUB_LIBRARY)
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s is the toolkit's stub, not a driver", library_path(library));
  TRY(driver_status(&driver, "start the driver", error));
  TRY(driver_status(&driver, "query the driver", driver.api.driver_version(version)));
  probe_note(probe, "%s (CUDA %d.%d)", library_path(library), *version / 1000, *version % 1000 / 10);
  if (*version >= CUDA_12)
    return library_bind(library, &(symbol_t){"cuLaunchKernelEx", &driver.api.launch_with}, 1);
  if (*version >= OLDEST_DRIVER) return 0;
  return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "the driver is for CUDA %d.%d, and 11.2 is the oldest supported",
              *version / 1000, *version % 1000 / 10);
}

static status_t probe(probe_t* found) {
  int version = 0, count = 0;
  TRY(open_driver(found, &version));
  TRY(driver_status(&driver, "count the devices", driver.api.device_count(&count)));
  if (!(found->sees_gpu = count > 0)) return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "the driver sees no GPU");
  TRY(nvrtc_open(version, found));
  return driver_offer_devices(&cuda_backend, count, found);
}

static status_t describe(int device, hardware_t* hardware) {
  TRY(driver_describe(&driver, device, attributes, hardware));
  int major = 0, minor = 0;
  int error = driver.api.device_attribute(&major, CAPABILITY_MAJOR, device);
  if (!error) error = driver.api.device_attribute(&minor, CAPABILITY_MINOR, device);
  TRY(driver_status(&driver, "query the device", error));
  /* Older ones cannot add doubles atomically. */
  if (major < 6) return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "%s is older than sm_60", hardware->info.name);
  return nvrtc_target(10 * major + minor, hardware);
}

/* The primary context is the one that the host's own CUDA code and its MPI library use. */
static status_t open_device(int device, void** opened) {
  int uses_host_page_tables = 0;
  TRY(driver_status(&driver, "query the device",
                    driver.api.device_attribute(&uses_host_page_tables, USES_HOST_PAGE_TABLES, device)));
  driver_context_t* context = NULL;
  TRY(driver_context_create(&driver, device, &context));
  context->cannot_pin = uses_host_page_tables; /* as on Grace Hopper, where registering locks no pages */
  const status_t status =
      driver_status(&driver, "open the device", contexts.retain(&context->primary, device));
  if (status) {
    free(context);
    return status;
  }
  primaries[device] = context->primary;
  *opened = context;
  return 0;
}

static void close_device(void* opened) {
  driver_context_t* context = opened;
  primaries[context->device] = NULL;
  contexts.release(context->device);
  free(context);
}

static status_t make_current(void* opened) {
  const driver_context_t* context = opened;
  void* current = NULL;
  if (!contexts.get_current(&current) && current == context->primary) return 0;
  return driver_status(&driver, "make the device current", contexts.set_current(context->primary));
}

static int device_of_context(void* context, int* device) {
  void* previous = NULL;
  int error = contexts.get_current(&previous);
  if (!error) error = contexts.set_current(context);
  if (error) return error;
  error = contexts.current_device(device);
  contexts.set_current(previous);
  return error;
}

/* Gives NULL if the device has none, since retaining it would then create it. */
static int find_primary(int device, void** primary) {
  unsigned flags = 0;
  int active = 0;
  int error = contexts.primary_state(device, &flags, &active);
  if (error || !active) return error;
  error = contexts.retain(primary, device);
  return error ? error : contexts.release(device);
}

static status_t stream_device(void* stream, int* device) {
  static const char action[] = "find the stream's device";
  void *context = NULL, *primary = NULL;
  const int error = driver_is_default_stream(stream) ? contexts.get_current(&context)
                                                     : contexts.of_stream(stream, &context);
  TRY(driver_status(&driver, action, error));
  *device = 0;
  if (!context) return 0; /* a thread that has chosen no device works on the first */
  for (*device = 0; *device < MOST_DEVICES; ++*device)
    if (primaries[*device] == context) return 0;
  TRY(driver_status(&driver, action, device_of_context(context, device)));
  TRY(driver_status(&driver, action, find_primary(*device, &primary)));
  REQUIRE(context == primary, "the stream belongs to a context that is not the primary one of device %d",
          *device);
  return 0;
}

static const device_compiler_t compiler = {nvrtc_compile, rtc_count_spills, driver_load, driver_unload,
                                           driver_launch};

const backend_t cuda_backend = {
    .name = "cuda",
    .probe = probe,
    .describe = describe,
    .open = open_device,
    .close = close_device,
    .make_current = make_current,
    .stream_device = stream_device,
    .compiler = &compiler,
    DRIVER_FUNCTIONS,
};
