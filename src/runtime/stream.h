/* The streams and events that the host holds. Each knows its device. */
#pragma once

#include "runtime/device.h"
#include "runtime/staging.h"

struct stream {
  device_t* device;
  void* native;
  stream_t* next; /* of the same device */
  char name[64];
  struct timeline* timeline;   /* for DBCSR_ACC_TRACE */
  pthread_mutex_t verify_lock; /* for DBCSR_ACC_CHECK */

  pthread_mutex_t lock; /* guards the rest, as several threads may feed one stream */
  staging_t staging;
  void* link; /* an event, for ordering this stream with another */
};

typedef struct {
  device_t* device;
  void* native;
} event_t;

status_t stream_priority_range(const device_t* device, int* least, int* greatest);
status_t stream_create(device_t* device, const char* name, int priority, stream_t** created);
status_t stream_destroy(stream_t* stream);
status_t stream_sync(stream_t* stream);
/* Orders later work on `stream` after what `other` holds now. */
status_t stream_follow(stream_t* stream, stream_t* other);

status_t event_create(device_t* device, event_t** created);
void event_destroy(event_t* event);
