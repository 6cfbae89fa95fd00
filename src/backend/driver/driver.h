/* The host code that CUDA and HIP share. Their driver interfaces mirror each other, down to the constants. */
#pragma once

#include "backend/backend.h"

#include <stdatomic.h>

enum {
  DRIVER_OUT_OF_MEMORY = 2,
  DRIVER_NO_DEVICE = 100,
  DRIVER_NOT_READY = 600,
  DRIVER_NOT_SUPPORTED = 801,
  DRIVER_STREAM_NON_BLOCKING = 1,
  DRIVER_EVENT_DISABLE_TIMING = 2,
  DRIVER_REGISTER_PORTABLE = 1,
  DRIVER_ALLOCATE_PORTABLE = 1,
  DRIVER_MOST_DYNAMIC_LOCAL = 8,
  DRIVER_START_EARLY = 6
};

/* NOLINTBEGIN(performance-no-int-to-ptr): the vendors' tags in the `extra` of a launch. */
#define DRIVER_ARGUMENT_BLOCK ((void*)1)
#define DRIVER_ARGUMENT_BYTES ((void*)2)
#define HIP_ARGUMENTS_END ((void*)3)
/* NOLINTEND(performance-no-int-to-ptr) */

/* The null stream, the legacy one and the thread's own. */
static inline bool driver_is_default_stream(const void* stream) { return (uintptr_t)stream <= 2; }

/* CUDA's way to launch with attributes. */
typedef struct {
  int id;
  union {
    int flag;
    uint64_t room[8];
  } value;
} launch_attribute_t;

typedef struct {
  unsigned groups[3], threads[3], local_bytes;
  void* stream;
  const launch_attribute_t* attributes;
  unsigned nattributes;
} launch_config_t;

typedef struct {
  int (*init)(unsigned flags);
  int (*error_string)(int error, const char** text);
  int (*driver_version)(int* version);
  int (*device_count)(int* count);
  int (*device_name)(char* name, int size, int device);
  int (*device_attribute)(int* value, int attribute, int device);
  int (*device_memory)(size_t* bytes, int device);
  int (*priority_range)(int* least, int* greatest);
  int (*stream_create)(void** stream, unsigned flags, int priority);
  int (*stream_destroy)(void* stream);
  int (*stream_sync)(void* stream);
  int (*stream_wait)(void* stream, void* event, unsigned flags);
  int (*event_create)(void** event, unsigned flags);
  int (*event_destroy)(void* event);
  int (*event_record)(void* event, void* stream);
  int (*event_query)(void* event);
  int (*event_sync)(void* event);
  int (*event_elapsed)(float* milliseconds, void* from, void* to);
  int (*memory_info)(size_t* free_bytes, size_t* total_bytes);
  int (*allocate)(void** memory, size_t size);
  int (*deallocate)(void* memory);
  int (*allocate_pinned)(void** memory, size_t size, unsigned flags);
  int (*deallocate_pinned)(void* memory);
  int (*pin)(void* memory, size_t size, unsigned flags);
  int (*unpin)(void* memory);
  int (*copy[3])(void* target, const void* source, size_t size, void* stream); /* by direction_t */
  int (*fill)(void* memory, unsigned char value, size_t size, void* stream);
  int (*module_load)(void** module, const void* image);
  int (*module_unload)(void* module);
  int (*module_function)(void** function, void* module, const char* name);
  int (*function_attribute)(void* function, int attribute, int value); /* CUDA only */
  int (*launch)(void* function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned threads_x,
                unsigned threads_y, unsigned threads_z, unsigned local_bytes, void* stream, void** arguments,
                void** extra);
  int (*launch_with)(const launch_config_t* config, void* function, void** arguments,
                     void** extra); /* CUDA 12 */
} driver_api_t;

/* What a thread works on: a context in CUDA, a device number in HIP. */
typedef union {
  void* context;
  int device;
} current_t;

typedef struct driver_context driver_context_t;

typedef struct {
  dialect_t dialect;
  driver_api_t api;
  /* Makes the device current on this thread. If `leave` must undo that, sets `previous` and `switched`. */
  int (*enter)(const driver_context_t* context, current_t* previous, bool* switched);
  void (*leave)(current_t previous);
  /* Keeps the host from finding an error of ours as its thread's last one. NULL if the driver keeps none. */
  void (*forget_error)(int error);
} driver_t;

struct driver_context {
  const driver_t* driver;
  int device;
  void* primary;          /* CUDA only */
  atomic_bool cannot_pin; /* registering host memory fails, or does not lock its pages */
};

typedef struct {
  int compute_units, max_threads, local_bytes;
} driver_attributes_t; /* their numbers, which differ between the two */

status_t driver_bind(driver_t* driver, void* library);
/* Turns the result of a vendor call into a status. */
status_t driver_status(const driver_t* driver, const char* action, int error);
status_t driver_describe(const driver_t* driver, int device, driver_attributes_t attributes,
                         hardware_t* hardware);
/* Fills in the counts, and fails if no device can be described. */
status_t driver_offer_devices(const backend_t* backend, int count, probe_t* probe);
status_t driver_context_create(const driver_t* driver, int device, driver_context_t** context);

status_t driver_priority_range(void* context, int* least, int* greatest);
status_t driver_stream_create(void* context, int priority, bool timed, void** stream);
void driver_stream_destroy(void* context, void* stream);
status_t driver_stream_sync(void* context, void* stream);
status_t driver_stream_wait(void* context, void* stream, void* event);
status_t driver_event_create(void* context, bool timed, void** event);
void driver_event_destroy(void* context, void* event);
status_t driver_event_record(void* context, void* event, void* stream);
status_t driver_event_query(void* context, void* event, bool* occurred);
status_t driver_event_sync(void* context, void* event);
status_t driver_event_elapsed(void* context, void* from, void* to, double* seconds);
status_t driver_memory_info(void* context, size_t* free_bytes, size_t* total_bytes);
status_t driver_allocate(void* context, size_t size, void** memory);
void driver_deallocate(void* context, void* memory, size_t size);
status_t driver_allocate_pinned(void* context, size_t size, void** memory);
void driver_deallocate_pinned(void* context, void* memory, size_t size);
bool driver_pin(void* context, void* memory, size_t size);
void driver_unpin(void* context, void* memory);
status_t driver_copy(void* context, void* stream, direction_t direction, const void* source, void* target,
                     size_t size);
status_t driver_zero(void* context, void* stream, void* memory, size_t size);
status_t driver_load(void* context, const binary_t* binary, const char* name, void** kernel);
void driver_unload(void* context, void* kernel);
status_t driver_launch(void* context, void* stream, void* kernel, const launch_t* launch);

/* The members of backend_t that are the same for both. */
#define DRIVER_FUNCTIONS                                                                                     \
  .frees_wait = true, .priority_range = driver_priority_range, .stream_create = driver_stream_create,        \
  .stream_destroy = driver_stream_destroy, .stream_sync = driver_stream_sync,                                \
  .stream_wait = driver_stream_wait, .event_create = driver_event_create,                                    \
  .event_destroy = driver_event_destroy, .event_record = driver_event_record,                                \
  .event_query = driver_event_query, .event_sync = driver_event_sync, .event_elapsed = driver_event_elapsed, \
  .memory_info = driver_memory_info, .allocate = driver_allocate, .deallocate = driver_deallocate,           \
  .allocate_pinned = driver_allocate_pinned, .deallocate_pinned = driver_deallocate_pinned,                  \
  .pin = driver_pin, .unpin = driver_unpin, .copy = driver_copy, .zero = driver_zero
