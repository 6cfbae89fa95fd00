/* Streams, events, memory and launches of CUDA and HIP. */
#include "backend/driver/driver.h"
#include "util/address_map.h"
#include "util/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
  const driver_t* driver;
  current_t previous;
  bool switched;
} visit_t;

static int enter(const driver_context_t* context, visit_t* visit) {
  *visit = (visit_t){.driver = context->driver};
  return context->driver->enter(context, &visit->previous, &visit->switched);
}

static int leave(const visit_t* visit, int error) {
  if (error && visit->driver->forget_error) visit->driver->forget_error(error);
  if (visit->switched) visit->driver->leave(visit->previous);
  return error;
}

/* Makes a vendor call on the context's device, whatever device the host has left current on this thread. */
#define ON_DEVICE(context, call)                                                                             \
  __extension__({                                                                                            \
    visit_t visit;                                                                                           \
    const int entered = enter(context, &visit);                                                              \
    leave(&visit, entered ? entered : visit.driver->api.call);                                               \
  })

static status_t status_of(const driver_context_t* context, const char* action, int error) {
  return driver_status(context->driver, action, error);
}

#define CALL(context, action, call) status_of(context, action, ON_DEVICE(context, call))

status_t driver_priority_range(void* context, int* least, int* greatest) {
  return CALL(context, "query stream priorities", priority_range(least, greatest));
}

status_t driver_stream_create(void* context, int priority, bool timed, void** stream) {
  (void)timed;
  return CALL(context, "create a stream", stream_create(stream, DRIVER_STREAM_NON_BLOCKING, priority));
}

void driver_stream_destroy(void* context, void* stream) { ON_DEVICE(context, stream_destroy(stream)); }

status_t driver_stream_sync(void* context, void* stream) {
  return CALL(context, "finish the stream's work", stream_sync(stream));
}

status_t driver_stream_wait(void* context, void* stream, void* event) {
  return CALL(context, "order a stream after an event", stream_wait(stream, event, 0));
}

status_t driver_event_create(void* context, bool timed, void** event) {
  return CALL(context, "create an event", event_create(event, timed ? 0 : DRIVER_EVENT_DISABLE_TIMING));
}

void driver_event_destroy(void* context, void* event) { ON_DEVICE(context, event_destroy(event)); }

status_t driver_event_record(void* context, void* event, void* stream) {
  return CALL(context, "record an event", event_record(event, stream));
}

status_t driver_event_query(void* context, void* event, bool* occurred) {
  const int error = ON_DEVICE(context, event_query(event));
  *occurred = !error;
  return error == DRIVER_NOT_READY ? 0 : status_of(context, "query an event", error);
}

status_t driver_event_sync(void* context, void* event) {
  return CALL(context, "wait for an event", event_sync(event));
}

status_t driver_event_elapsed(void* context, void* from, void* to, double* seconds) {
  float milliseconds = 0;
  TRY(CALL(context, "time two events", event_elapsed(&milliseconds, from, to)));
  *seconds = 1e-3 * milliseconds;
  return 0;
}

status_t driver_memory_info(void* context, size_t* free_bytes, size_t* total_bytes) {
  return CALL(context, "query device memory", memory_info(free_bytes, total_bytes));
}

status_t driver_allocate(void* context, size_t size, void** memory) {
  return CALL(context, "allocate device memory", allocate(memory, size));
}

void driver_deallocate(void* context, void* memory, size_t size) {
  (void)size;
  ON_DEVICE(context, deallocate(memory));
}

/* Pinning our own huge pages takes half the time of the driver's allocator, and copies are as fast. */
static bool pin_own_pages(driver_context_t* context, size_t size, void** memory) {
  if (context->cannot_pin) return false;
  *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (*memory == MAP_FAILED) return false;
  madvise(*memory, size, MADV_HUGEPAGE);
  madvise(*memory, size, MADV_DONTFORK); /* or a fork would have to copy every pinned page */
  pages_touch(*memory, size);
  const int error = ON_DEVICE(context, pin(*memory, size, DRIVER_REGISTER_PORTABLE));
  if (error) munmap(*memory, size);
  if (error == DRIVER_NOT_SUPPORTED) context->cannot_pin = true;
  return !error;
}

/* The pinned memory that came from the driver's allocator, and has to go back to it. */
static address_map_t from_driver = ADDRESS_MAP_INITIALIZER;

status_t driver_allocate_pinned(void* context, size_t size, void** memory) {
  if (pin_own_pages(context, size, memory)) return 0;
  TRY(CALL(context, "allocate pinned memory", allocate_pinned(memory, size, DRIVER_ALLOCATE_PORTABLE)));
  const status_t status = address_map_add(&from_driver, (address_range_t){*memory, size, NULL});
  if (status) ON_DEVICE(context, deallocate_pinned(*memory));
  return status;
}

void driver_deallocate_pinned(void* context, void* memory, size_t size) {
  if (address_map_remove(&from_driver, memory, &(address_range_t){0})) {
    ON_DEVICE(context, deallocate_pinned(memory));
    return;
  }
  /* Pages that the driver still knows must not come back under another allocation. */
  if (!ON_DEVICE(context, unpin(memory))) munmap(memory, size);
}

bool driver_pin(void* context, void* memory, size_t size) {
  return !ON_DEVICE(context, pin(memory, size, DRIVER_REGISTER_PORTABLE));
}

void driver_unpin(void* context, void* memory) { ON_DEVICE(context, unpin(memory)); }

status_t driver_copy(void* context, void* stream, direction_t direction, const void* source, void* target,
                     size_t size) {
  return CALL(context, "copy", copy[direction](target, source, size, stream));
}

status_t driver_zero(void* context, void* stream, void* memory, size_t size) {
  return CALL(context, "zero device memory", fill(memory, 0, size, stream));
}

typedef struct {
  void *module, *function;
  int local_bytes; /* allowed; settled by the first launch, before other threads know the kernel */
  char image[];    /* HIP does not promise to copy it */
} loaded_t;

status_t driver_load(void* context, const binary_t* binary, const char* name, void** kernel) {
  loaded_t* loaded = calloc(1, sizeof *loaded + binary->size + 1);
  if (!loaded) return fail_host_memory(binary->size);
  memcpy(loaded->image, binary->data, binary->size);
  status_t status = CALL(context, "load a kernel", module_load(&loaded->module, loaded->image));
  if (status) {
    free(loaded);
    return status;
  }
  status = CALL(context, "find a kernel", module_function(&loaded->function, loaded->module, name));
  if (status)
    driver_unload(context, loaded);
  else
    *kernel = loaded;
  return status;
}

void driver_unload(void* context, void* kernel) {
  loaded_t* loaded = kernel;
  ON_DEVICE(context, module_unload(loaded->module));
  free(loaded);
}

status_t driver_launch(void* context, void* stream, void* kernel, const launch_t* launch) {
  /* As one block, the arguments cost the driver a tenth less than as a list. */
  _Alignas(uint64_t) char block[MOST_ARGUMENT_BYTES];
  size_t size = launch_pack_arguments(launch, block);
  const bool cuda = ((driver_context_t*)context)->driver->dialect == DIALECT_CUDA;
  void* extra[] = {DRIVER_ARGUMENT_BLOCK, block, DRIVER_ARGUMENT_BYTES, &size,
                   cuda ? NULL : HIP_ARGUMENTS_END};
  loaded_t* loaded = kernel;
  if (launch->local_bytes > loaded->local_bytes) {
    TRY(CALL(context, "grant a kernel its local memory",
             function_attribute(loaded->function, DRIVER_MOST_DYNAMIC_LOCAL, launch->local_bytes)));
    loaded->local_bytes = launch->local_bytes;
  }
  const unsigned groups = launch->groups, threads = launch->threads;
  if (launch->starts_early) {
    static const launch_attribute_t early = {DRIVER_START_EARLY, {.flag = 1}};
    const launch_config_t config = {{groups, 1, 1}, {threads, 1, 1}, launch->local_bytes, stream, &early, 1};
    return CALL(context, "launch a kernel", launch_with(&config, loaded->function, NULL, extra));
  }
  return CALL(
      context, "launch a kernel",
      launch(loaded->function, groups, 1, 1, threads, 1, 1, launch->local_bytes, stream, NULL, extra));
}
