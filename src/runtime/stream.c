#include "runtime/stream.h"

#include "model/settings.h"

#include <stdio.h>
#include <stdlib.h>

status_t stream_priority_range(const device_t* device, int* least, int* greatest) {
  *least = *greatest = 0;
  return device->backend->priority_range ? device->backend->priority_range(device->context, least, greatest)
                                         : 0;
}

status_t stream_create(device_t* device, const char* name, int priority, stream_t** created) {
  int least = 0, greatest = 0;
  if (priority != -1) TRY(stream_priority_range(device, &least, &greatest));
  if (priority < greatest || priority > least) priority = 0;
  stream_t* stream = calloc(1, sizeof *stream);
  if (!stream) return fail_host_memory(sizeof *stream);
  const status_t status =
      device->backend->stream_create(device->context, priority, settings()->trace, &stream->native);
  if (status) {
    free(stream);
    return status;
  }
  stream->device = device;
  snprintf(stream->name, sizeof stream->name, "%s", name ? name : "");
  pthread_mutex_init(&stream->lock, NULL);
  pthread_mutex_init(&stream->verify_lock, NULL);
  pthread_rwlock_wrlock(&device->streams_lock);
  stream->next = device->streams;
  device->streams = stream;
  pthread_rwlock_unlock(&device->streams_lock);
  device->handles++;
  *created = stream;
  return 0;
}

status_t stream_destroy(stream_t* stream) {
  device_t* device = stream->device;
  const status_t status = stream_sync(stream);
  pthread_rwlock_wrlock(&device->streams_lock);
  stream_t** place = &device->streams;
  while (*place != stream) place = &(*place)->next;
  *place = stream->next;
  pthread_rwlock_unlock(&device->streams_lock);
  staging_release(stream);
  if (stream->link) device->backend->event_destroy(device->context, stream->link);
  device->backend->stream_destroy(device->context, stream->native);
  free(stream);
  device->handles--;
  return status;
}

status_t stream_sync(stream_t* stream) {
  return stream->device->backend->stream_sync(stream->device->context, stream->native);
}

status_t stream_follow(stream_t* stream, stream_t* other) {
  const backend_t* backend = stream->device->backend;
  void* context = stream->device->context;
  pthread_mutex_lock(&stream->lock);
  status_t status = stream->link ? 0 : backend->event_create(context, false, &stream->link);
  if (!status) status = backend->event_record(context, stream->link, other->native);
  if (!status) status = backend->stream_wait(context, stream->native, stream->link);
  pthread_mutex_unlock(&stream->lock);
  return status;
}

status_t event_create(device_t* device, event_t** created) {
  event_t* event = calloc(1, sizeof *event);
  if (!event) return fail_host_memory(sizeof *event);
  const status_t status = device->backend->event_create(device->context, false, &event->native);
  if (status) {
    free(event);
    return status;
  }
  event->device = device;
  device->handles++;
  *created = event;
  return 0;
}

void event_destroy(event_t* event) {
  event->device->backend->event_destroy(event->device->context, event->native);
  event->device->handles--;
  free(event);
}
