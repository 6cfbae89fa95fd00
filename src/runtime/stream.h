/* Streams and events, and the order between them. Each knows its device. */
#pragma once

#include "runtime/device.h"

typedef struct stream stream_t;
struct stream {
  device_t* device;
  char name[64];
  struct timeline* timeline; /* for the observers */
  void* native;              /* the backend's handle */

  /* The rest is for this folder alone. */
  uint64_t serial; /* never repeats; 0 for a stream that is only borrowed */
  stream_t* next;  /* of the host's on this device */
  int waiters;     /* threads in streams_synchronize, for which it stays in that list */
  pthread_mutex_t link_lock;
  struct event* link; /* for ordering this stream after another */
  struct workspace* _Atomic workspace;
};

typedef struct event {
  device_t* device;
  void* native;
  _Atomic uint64_t recorded_on; /* the serial of that stream, or 0 */
} event_t;

status_t stream_priority_range(const device_t* device, int* least, int* greatest);
/* For the host. Such a stream keeps its device open, and streams_synchronize waits for it. */
status_t stream_create(device_t* device, const char* name, int priority, stream_t** created);
/* Waits for it first. */
status_t stream_destroy(stream_t* stream);

/* For the library's own use. Only a `timed` stream can serve event_elapsed. Closing accepts NULL. */
status_t stream_open(device_t* device, bool timed, stream_t** opened);
void stream_close(stream_t* stream);

/* Stands for a handle that is not ours to keep, during one call. */
stream_t stream_borrow(device_t* device, void* native);
/* Borrows the stream for calls that name none, once all of the host's streams are idle. */
status_t stream_borrow_blocking(device_t* device, stream_t* stream);

status_t stream_sync(stream_t* stream);
/* These wait for the host's streams: of one device, and of all. */
status_t streams_synchronize(device_t* device);
status_t streams_synchronize_all(void);
/* Whether the host has any on this device. */
bool streams_exist(const device_t* device);

status_t stream_wait(stream_t* stream, const event_t* event);
/* Work that is ordered on two streams goes between these calls, onto the stream that the first one gives. The
 * second cannot fail, since the work is queued: a fault shows at the next wait. */
status_t streams_join(stream_t* inputs, stream_t* outputs, stream_t** joined);
void streams_part(stream_t* joined, stream_t* outputs);

status_t stream_copy(stream_t* stream, direction_t direction, const void* source, void* target, size_t size);
status_t stream_zero(stream_t* stream, void* memory, size_t size);
/* False if the driver's own fills, and its copies within the device, must be kept from these bytes. */
bool driver_reaches(const device_t* device, const void* memory, size_t size);

/* For the host. Such an event keeps its device open. */
status_t event_create(device_t* device, event_t** created);
void event_destroy(event_t* event);
/* For the library's own use. Opening leaves an event that exists as it is, and closing accepts NULL. */
status_t event_open(device_t* device, bool timed, event_t** event);
void event_close(event_t* event);

status_t event_record(event_t* event, stream_t* stream);
status_t event_query(const event_t* event, bool* occurred);
status_t event_sync(const event_t* event);
status_t event_elapsed(const event_t* from, const event_t* to, double* seconds);
