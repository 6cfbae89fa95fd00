/* What each backend implements. Arguments were checked, and sizes are not 0. */
#pragma once

#include "model/backend_list.h"
#include "model/batch.h"
#include "model/hardware.h"

#include <stdint.h>

enum { MOST_DEVICES = 64 }; /* of a backend; further ones are not offered */

typedef struct {
  int ndevices;
  int ngpus;     /* the first devices; `auto` takes only these */
  bool sees_gpu; /* also if it cannot use it */
  char libraries[2048];
  char reason[1024];
} probe_t;

typedef enum { HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE } direction_t;

typedef struct {
  void* data; /* from malloc */
  size_t size;
} binary_t;

/* One argument of a kernel. A buffer arrives there as two: its base, and a byte offset that includes `shift`.
 */
typedef struct {
  const void* buffer; /* NULL for a plain value */
  int size;           /* of the value, in bytes */
  union {
    int64_t shift;
    int as_int;
    float as_float;
    double as_double;
  } value;
} argument_t;

/* Of one launch, with each argument aligned to its size. OpenCL promises no more. */
enum { MOST_ARGUMENT_BYTES = 1024 };

typedef struct {
  int groups, threads;
  int local_bytes; /* of the kernel's LARGE_LOCAL_ARRAY, for a dialect that needs to be told */
  const argument_t* arguments;
  int narguments;
  bool starts_early; /* it calls await_earlier_kernel, and so may start before that has ended */
} launch_t;

typedef struct {
  /* Needs the device's description only, unless the dialect is OpenCL. */
  status_t (*compile)(void* context, const hardware_t* hardware, const char* source, binary_t* binary);
  /* The bytes for each thread that did not fit its registers; 0 if that cannot be known. Needs what `compile`
   * needs. */
  status_t (*count_spills)(void* context, const hardware_t* hardware, const binary_t* binary,
                           const char* name, size_t* bytes);
  status_t (*load)(void* context, const binary_t* binary, const char* name, void** kernel);
  void (*unload)(void* context, void* kernel);
  status_t (*launch)(void* context, void* stream, void* kernel, const launch_t* launch);
} device_compiler_t;

/* These finish before they return. */
typedef struct {
  status_t (*multiply)(void* stream, const batch_t* batch); /* its host entries are valid */
  status_t (*transpose)(void* stream, const transpose_t* work);
  status_t (*norms)(void* stream, const norms_t* work);
} host_kernels_t;

typedef struct {
  const char* name;
  bool frees_wait; /* giving memory back halts all streams of the device until they are idle */
  /* Whether a call would crash once exit() has destroyed the vendor's runtime. NULL if it never would. */
  bool (*crashes_after_shutdown)(void);
  /* Clears the error that the vendor's runtime keeps for the calling thread. NULL if it keeps none. */
  void (*clear_errors)(void);

  /* Called once. Neither of these two creates a context. */
  status_t (*probe)(probe_t* probe);
  status_t (*describe)(int device, hardware_t* hardware);

  status_t (*open)(int device, void** context);
  void (*close)(void* context);
  /* Makes the device the one that the host's own calls of the vendor's runtime use on this thread. NULL if
   * the vendor has no such notion. */
  status_t (*make_current)(void* context);
  /* The device of a stream that the host made with the vendor's runtime. The default streams are those of the
   * thread's current device. Creates no context. NULL if the backend cannot work on the host's streams. */
  status_t (*stream_device)(void* stream, int* device);

  status_t (*priority_range)(void* context, int* least, int* greatest); /* NULL if there are none */
  /* Only a `timed` stream and `timed` events can serve event_elapsed. */
  status_t (*stream_create)(void* context, int priority, bool timed, void** stream);
  void (*stream_destroy)(void* context, void* stream);
  status_t (*stream_sync)(void* context, void* stream);
  status_t (*stream_wait)(void* context, void* stream, void* event);

  status_t (*event_create)(void* context, bool timed, void** event);
  void (*event_destroy)(void* context, void* event);
  status_t (*event_record)(void* context, void* event, void* stream);
  status_t (*event_query)(void* context, void* event, bool* occurred);
  status_t (*event_sync)(void* context, void* event);
  status_t (*event_elapsed)(void* context, void* from, void* to, double* seconds);

  status_t (*memory_info)(void* context, size_t* free_bytes, size_t* total_bytes);
  status_t (*allocate)(void* context, size_t size, void** memory);
  void (*deallocate)(void* context, void* memory, size_t size);
  status_t (*allocate_pinned)(void* context, size_t size, void** memory);
  void (*deallocate_pinned)(void* context, void* memory, size_t size);
  /* Pins memory that is not the backend's, and tells whether it could. Both are NULL if it never can. */
  bool (*pin)(void* context, void* memory, size_t size);
  void (*unpin)(void* context, void* memory);
  status_t (*copy)(void* context, void* stream, direction_t direction, const void* source, void* target,
                   size_t size);
  status_t (*zero)(void* context, void* stream, void* memory, size_t size);
  /* Whether `zero` and a copy within the device must be kept from these bytes. NULL if never. */
  bool (*is_beyond_driver)(const void* memory, size_t size);

  /* A backend has one of these two. */
  const device_compiler_t* compiler;
  const host_kernels_t* host;
} backend_t;

#define DECLARE_BACKEND(name) extern const backend_t name##_backend;
EACH_BACKEND(DECLARE_BACKEND)

/* Takes over an open device when vendor_check fails. */
extern const backend_t lost_backend;

/* Packs the arguments as a kernel takes them, and gives their size. With a NULL `block` it only measures. */
size_t launch_pack_arguments(const launch_t* launch, char* block);

/* Adds a line to probe->libraries. */
PRINTF_LIKE(2) void probe_note(probe_t* probe, const char* format, ...);
