#include "runtime/memory.h"

#include "runtime/stream.h"
#include "util/address_map.h"

#include <stdint.h>
#include <sys/sysinfo.h>

static address_map_t allocations[] = {
    [DEVICE_MEMORY] = ADDRESS_MAP_INITIALIZER, [PINNED_MEMORY] = ADDRESS_MAP_INITIALIZER};
static const char* const kind_names[] = {[DEVICE_MEMORY] = "device", [PINNED_MEMORY] = "pinned host"};

static void release_staging(device_t* device) {
  pthread_rwlock_rdlock(&device->streams_lock);
  for (stream_t* stream = device->streams; stream; stream = stream->next) {
    if (pthread_mutex_trylock(&stream->lock) != 0) continue; /* in use, possibly by this very call */
    if (!stream_sync(stream)) staging_release(stream);
    pthread_mutex_unlock(&stream->lock);
  }
  pthread_rwlock_unlock(&device->streams_lock);
}

static size_t free_bytes(const device_t* device, memory_kind_t kind) {
  struct sysinfo system;
  if (kind == PINNED_MEMORY) return sysinfo(&system) == 0 ? (size_t)system.freeram * system.mem_unit : 0;
  size_t available = 0, total = 0;
  device->backend->memory_info(device->context, &available, &total);
  return available;
}

status_t memory_obtain(device_t* device, memory_kind_t kind, size_t size, void** memory) {
  status_t (*allocate)(void*, size_t, void**) =
      kind == DEVICE_MEMORY ? device->backend->allocate : device->backend->allocate_pinned;
  /* Some allocators round such sizes up until they wrap. */
  status_t status = size > SIZE_MAX / 2 ? fail(DBCSR_ACC_ERROR_MEMORY, "no address space is that large")
                                        : allocate(device->context, size, memory);
  if (status == DBCSR_ACC_ERROR_MEMORY && size <= SIZE_MAX / 2) {
    release_staging(device);
    status = allocate(device->context, size, memory);
  }
  if (status != DBCSR_ACC_ERROR_MEMORY) return status;
  const size_t available = free_bytes(device, kind);
  return fail(status, "out of %s memory: asked for %zu bytes, %zu are free (%s)", kind_names[kind], size,
              available, failure_cause());
}

static void give_back(const device_t* device, memory_kind_t kind, void* memory, size_t size) {
  (kind == DEVICE_MEMORY ? device->backend->deallocate : device->backend->deallocate_pinned)(device->context,
                                                                                             memory, size);
}

status_t memory_allocate(device_t* device, memory_kind_t kind, size_t size, void** allocated) {
  void* memory = NULL;
  TRY(memory_obtain(device, kind, size, &memory));
  const status_t status = address_map_add(&allocations[kind], (address_range_t){memory, size, device});
  if (status) {
    give_back(device, kind, memory, size);
    return status;
  }
  device->handles++;
  *allocated = memory;
  return 0;
}

status_t memory_deallocate(memory_kind_t kind, void* memory) {
  address_range_t range;
  REQUIRE(address_map_remove(&allocations[kind], memory, &range),
          "%p is not the start of an allocation of %s memory", memory, kind_names[kind]);
  device_t* device = range.owner;
  /* Any device may be copying to or from pinned memory. */
  const status_t status = kind == DEVICE_MEMORY ? device_synchronize(device) : device_synchronize_all();
  if (!status) give_back(device, kind, memory, range.size);
  device->handles--;
  return status;
}

size_t memory_extent(const void* memory) {
  address_range_t range;
  if (!address_map_find(&allocations[DEVICE_MEMORY], memory, &range)) return 0;
  return range.size - ((const char*)memory - range.start);
}

status_t memory_check_range(const void* memory, size_t size) {
  const size_t extent = memory_extent(memory);
  REQUIRE(extent == 0 || size <= extent,
          "%zu bytes run past the end of the device allocation, which has %zu left", size, extent);
  return 0;
}
