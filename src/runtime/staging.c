#include "runtime/staging.h"

#include "runtime/memory.h"
#include "runtime/stream.h"
#include "util/numbers.h"

enum { SMALLEST_SIZE = 1 << 20, RING_BYTES = 32 << 20 };

static size_t room_for(size_t size) {
  size_t room = SMALLEST_SIZE;
  while (room < size) room *= 2;
  return room;
}

static void release_scratch(const device_t* device, staging_t* staging) {
  if (staging->scratch) device->backend->deallocate(device->context, staging->scratch, staging->scratch_size);
  staging->scratch = NULL;
  staging->scratch_size = 0;
}

static void release_slots(const device_t* device, staging_t* staging) {
  if (staging->pinned)
    device->backend->deallocate_pinned(device->context, staging->pinned,
                                       staging->nslots * staging->slot_size);
  staging->pinned = NULL;
  staging->slot_size = 0;
}

status_t staging_scratch(stream_t* stream, size_t size, char** scratch) {
  staging_t* staging = &stream->staging;
  if (size > staging->scratch_size) {
    if (staging->scratch) TRY(stream_sync(stream));
    release_scratch(stream->device, staging);
    void* memory = NULL;
    TRY(memory_obtain(stream->device, DEVICE_MEMORY, room_for(size), &memory));
    staging->scratch = memory;
    staging->scratch_size = room_for(size);
  }
  *scratch = staging->scratch;
  return 0;
}

static status_t grow_slots(stream_t* stream, size_t size) {
  device_t* device = stream->device;
  staging_t* staging = &stream->staging;
  if (staging->pinned) TRY(stream_sync(stream));
  release_slots(device, staging);
  staging->nslots = clamp_int((double)RING_BYTES / (double)size, 1, STAGING_SLOTS);
  for (int i = 0; i < staging->nslots; i++)
    if (!staging->uploaded[i])
      TRY(device->backend->event_create(device->context, false, &staging->uploaded[i]));
  void* memory = NULL;
  TRY(memory_obtain(device, PINNED_MEMORY, staging->nslots * size, &memory));
  staging->pinned = memory;
  staging->slot_size = size;
  return 0;
}

status_t staging_next_slot(stream_t* stream, size_t size, char** slot) {
  const device_t* device = stream->device;
  staging_t* staging = &stream->staging;
  if (size > staging->slot_size) TRY(grow_slots(stream, room_for(size)));
  /* The slot of the last call is still in the processor's cache. */
  bool last_is_free = false;
  staging->slot %= staging->nslots;
  TRY(device->backend->event_query(device->context, staging->uploaded[staging->slot], &last_is_free));
  if (!last_is_free) {
    staging->slot = (staging->slot + 1) % staging->nslots;
    TRY(device->backend->event_sync(device->context, staging->uploaded[staging->slot]));
  }
  *slot = staging->pinned + staging->slot * staging->slot_size;
  return 0;
}

status_t staging_upload(stream_t* stream, size_t size, char** scratch) {
  const device_t* device = stream->device;
  const staging_t* staging = &stream->staging;
  const char* slot = staging->pinned + staging->slot * staging->slot_size;
  TRY(staging_scratch(stream, size, scratch));
  TRY(device->backend->copy(device->context, stream->native, HOST_TO_DEVICE, slot, *scratch, size));
  /* Without its event, the slot is free only once the stream is idle. */
  return device->backend->event_record(device->context, staging->uploaded[staging->slot], stream->native)
             ? stream_sync(stream)
             : 0;
}

void staging_release(stream_t* stream) {
  const device_t* device = stream->device;
  staging_t* staging = &stream->staging;
  release_scratch(device, staging);
  release_slots(device, staging);
  for (int i = 0; i < STAGING_SLOTS; i++)
    if (staging->uploaded[i]) device->backend->event_destroy(device->context, staging->uploaded[i]);
  *staging = (staging_t){0};
}
