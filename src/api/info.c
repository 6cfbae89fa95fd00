/* What the library and the node offer. */
#include "build_config.h"
#include "runtime/backends.h"

const char* c_dbcsr_acc_version(void) { return LIBRARY_VERSION; }

const char* c_dbcsr_acc_features(void) { return LIBRARY_FEATURES; }

int c_dbcsr_acc_get_nbackends(void) { return backends_count(); }

int c_dbcsr_acc_backend_info(int backend, c_dbcsr_acc_backend_info_t* info) {
  return REPORT(backends_info(backend, info));
}

int c_dbcsr_acc_device_info(int backend, int device, c_dbcsr_acc_device_info_t* info) {
  return REPORT(backends_device_info(backend, device, info));
}

int c_dbcsr_acc_active_backend(void) {
  int backend = -1;
  TRY(REPORT(backends_selected(&backend)));
  return backend;
}

int c_dbcsr_acc_auto_backend(void) {
  int backend = -1;
  TRY(REPORT(backends_automatic(&backend)));
  return backend;
}
