#include "library/node.h"

#include "common/memory.h"
#include "common/messages.h"
#include "common/words.h"

#include <dlfcn.h>
#include <limits.h>

device_t device_numbered(int index) {
  c_dbcsr_acc_backend_info_t info;
  const int backend = c_dbcsr_acc_active_backend();
  if (backend < 0 || c_dbcsr_acc_backend_info(backend, &info)) refuse("no backend is usable: see acc_info");
  if (!info.ndevices) refuse("the %s backend is unavailable: %s", info.name, info.reason);
  device_t device = {.backend = info.name, .index = index};
  if (c_dbcsr_acc_get_ndevices(&device.count)) refuse("cannot count the devices: see acc_info");
  if (c_dbcsr_acc_device_info(backend, index, &device.info)) refuse("device %d is not usable", index);
  return device;
}

device_t device_chosen(void) {
  static const char* const ranks[] = {"PMI_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"};
  const int count = device_numbered(0).count;
  for (int i = 0; i < COUNT_OF(ranks); i++)
    if (variable(ranks[i]))
      return device_numbered(parse_integer(variable(ranks[i]), ranks[i], 0, INT_MAX) % count);
  return device_numbered(variable("DEVICE") ? parse_integer(variable("DEVICE"), "DEVICE", 0, count - 1) : 0);
}

session_t our_session(void) {
  session_t session = {0};
  session_bind(&session, RTLD_DEFAULT);
  return session;
}

void open_or_refuse(session_t* session, const device_t* device) {
  session_open(session, device->index);
  if (session->result.state) refuse("cannot use %s: %s", device->info.name, session->result.cause);
}
