#include "runtime/foreign.h"

#include "backend/select.h"
#include "model/settings.h"
#include "runtime/backends.h"

#include <string.h>

static status_t refuse_other_backend(const char* needed, const char* selected) {
  if (settings()->backend)
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "this stream needs the %s backend, but DBCSR_ACC_BACKEND is %s",
                needed, selected);
  int backend = 0;
  while (strcmp(backends[backend]->name, needed) != 0) backend++;
  const probe_t* probe = backend_probe(backend);
  if (probe->ndevices == 0)
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "this stream needs the %s backend, which is unavailable: %s",
                needed, probe->reason);
  return fail(DBCSR_ACC_ERROR_UNAVAILABLE,
              "this stream needs the %s backend, but %s was chosen: set DBCSR_ACC_BACKEND=%s", needed,
              selected, needed);
}

status_t foreign_stream_device(const char* backend, void* native, device_t** device) {
  int number = -1, index = -1;
  TRY(backends_selected(&number));
  const backend_t* selected = backends[number];
  if (strcmp(selected->name, backend) != 0) return refuse_other_backend(backend, selected->name);
  TRY(selected->stream_device(native, &index));
  REQUIRE(index < MOST_OPEN_DEVICES, "the stream is of device %d, above the limit of %d", index,
          MOST_OPEN_DEVICES - 1);
  return device_numbered(index, device);
}
