#include "runtime/device.h"

#include "backend/select.h"
#include "model/settings.h"
#include "util/numbers.h"

#include <stdlib.h>

static _Atomic(device_t*) open_devices[MOST_OPEN_DEVICES];
static atomic_int active;

status_t device_count(int* count) {
  int backend = -1;
  TRY(backend_selected(&backend));
  *count = min_int(backend_device_count(backend), MOST_OPEN_DEVICES);
  return 0;
}

status_t device_activate(int index) {
  /* Whole teams call this in a loop, so the usual case only reads. */
  if (index == active && open_devices[index]) return 0;
  int count = 0;
  TRY(device_count(&count));
  REQUIRE(index >= 0 && index < count, "there is no device %d: use 0 to %d", index, count - 1);
  if (index != active) active = index;
  return 0;
}

device_t* device_if_open(int index) { return open_devices[index]; }

device_t* device_active_if_open(void) { return open_devices[active]; }

status_t device_describe(int index, device_t* device) {
  int backend = -1;
  TRY(backend_selected(&backend));
  *device = (device_t){.index = index,
                       .is_host = backends[backend]->host,
                       .backend = backends[backend],
                       .streams_lock = PTHREAD_RWLOCK_INITIALIZER};
  return device->backend->describe(index, &device->hardware);
}

static status_t connect(int index, device_t* device) {
  TRY(device_describe(index, device));
  const backend_t* backend = device->backend;
  TRY(backend->open(index, &device->context));
  const status_t status = backend->stream_create(device->context, 0, false, &device->blocking_stream);
  if (status) backend->close(device->context);
  return status;
}

static status_t open_device(int index) {
  device_t* device = malloc(sizeof *device);
  if (!device) return fail_host_memory(sizeof *device);
  const status_t status = connect(index, device);
  if (status) {
    free(device);
    return status;
  }
  const c_dbcsr_acc_device_info_t* info = &device->hardware.info;
  if (settings()->verbose)
    say("%s device %d: %s%s%s", device->backend->name, index, info->name, *info->arch ? ", " : "",
        info->arch);
  open_devices[index] = device;
  return 0;
}

status_t device_numbered(int index, device_t** device) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if ((*device = open_devices[index])) return 0;
  pthread_mutex_lock(&lock);
  const status_t status = open_devices[index] ? 0 : open_device(index);
  pthread_mutex_unlock(&lock);
  *device = open_devices[index];
  return status;
}

status_t device_active(device_t** device) { return device_numbered(active, device); }

void devices_close_idle(void) {
  for (int i = 0; i < MOST_OPEN_DEVICES; i++) {
    device_t* device = open_devices[i];
    if (!device || device->handles > 0) continue;
    open_devices[i] = NULL;
    device->backend->stream_destroy(device->context, device->blocking_stream);
    device->backend->close(device->context);
    free(device);
  }
}
