#include "library/session.h"

#include "common/memory.h"

#include <dlfcn.h>
#include <string.h>

void session_note(session_t* session, const char* function, int code) {
  if (code) result_fail(&session->result, STATE_FAILED, "%s returned %d", function, code);
}

#define REQUIRED(name) #name, offsetof(interface_t, name), true
#define OPTIONAL(name) #name, offsetof(interface_t, name), false

static const struct {
  const char* name;
  size_t offset;
  bool required;
} functions[] = {
    {REQUIRED(c_dbcsr_acc_init)},
    {REQUIRED(c_dbcsr_acc_finalize)},
    {REQUIRED(libsmm_acc_init)},
    {REQUIRED(libsmm_acc_finalize)},
    {REQUIRED(c_dbcsr_acc_get_ndevices)},
    {REQUIRED(c_dbcsr_acc_set_active_device)},
    {REQUIRED(c_dbcsr_acc_stream_create)},
    {REQUIRED(c_dbcsr_acc_stream_destroy)},
    {REQUIRED(c_dbcsr_acc_stream_sync)},
    {REQUIRED(c_dbcsr_acc_stream_wait_event)},
    {REQUIRED(c_dbcsr_acc_event_create)},
    {REQUIRED(c_dbcsr_acc_event_destroy)},
    {REQUIRED(c_dbcsr_acc_event_record)},
    {REQUIRED(c_dbcsr_acc_event_query)},
    {REQUIRED(c_dbcsr_acc_dev_mem_allocate)},
    {REQUIRED(c_dbcsr_acc_dev_mem_deallocate)},
    {REQUIRED(c_dbcsr_acc_dev_mem_set_ptr)},
    {REQUIRED(c_dbcsr_acc_host_mem_allocate)},
    {REQUIRED(c_dbcsr_acc_host_mem_deallocate)},
    {REQUIRED(c_dbcsr_acc_memcpy_h2d)},
    {REQUIRED(c_dbcsr_acc_memcpy_d2h)},
    {REQUIRED(libsmm_acc_transpose)},
    {REQUIRED(libsmm_acc_process)},
    {OPTIONAL(c_dbcsr_acc_prepare_multiply)},
    {OPTIONAL(c_dbcsr_acc_prepare_transpose)},
    {OPTIONAL(c_dbcsr_acc_prepare_generic)},
};

void session_bind(session_t* session, void* library) {
  for (int i = 0; i < COUNT_OF(functions); i++) {
    void* address = dlsym(library, functions[i].name);
    memcpy((char*)&session->interface + functions[i].offset, &address, sizeof address);
    if (!address && functions[i].required)
      result_fail(&session->result, STATE_FAILED, "it has no function %s", functions[i].name);
  }
}

/* In DBCSR's order, so that a library sets itself up on the chosen device. */
void session_open(session_t* session, int device) {
  int ndevices = 0;
  session->device = device;
  CALL(session, c_dbcsr_acc_get_ndevices, &ndevices);
  if (device >= ndevices)
    result_fail(&session->result, STATE_FAILED, "it sees %d devices, so not device %d", ndevices, device);
  CALL(session, c_dbcsr_acc_set_active_device, device);
  CALL(session, c_dbcsr_acc_init, );
  CALL(session, libsmm_acc_init, );
  CALL(session, c_dbcsr_acc_stream_create, &session->stream, "benchmark", -1);
  CALL(session, c_dbcsr_acc_stream_sync, session->stream);
}

void session_close(session_t* session) {
  if (!session->stream) return;
  const interface_t* library = &session->interface;
  if (session->staging) library->c_dbcsr_acc_host_mem_deallocate(session->staging, session->stream);
  library->c_dbcsr_acc_stream_destroy(session->stream);
  library->libsmm_acc_finalize();
  library->c_dbcsr_acc_finalize();
  session->stream = NULL;
  session->staging = NULL;
}

void* session_allocate(session_t* session, size_t bytes) {
  void* memory = NULL;
  CALL(session, c_dbcsr_acc_dev_mem_allocate, &memory, bytes);
  return session->result.state ? NULL : memory;
}

void session_free(session_t* session, void* memory) {
  if (!memory) return;
  session_note(session, "c_dbcsr_acc_dev_mem_deallocate",
               session->interface.c_dbcsr_acc_dev_mem_deallocate(memory));
}

void* session_staging(session_t* session) {
  if (!session->staging)
    CALL(session, c_dbcsr_acc_host_mem_allocate, &session->staging, STAGING_BYTES, session->stream);
  return session->staging;
}
