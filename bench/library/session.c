#include "library/session.h"

#include "common/memory.h"

#include <dlfcn.h>
#include <string.h>

void session_note(session_t* session, const char* function, int code) {
  if (code) result_fail(&session->result, STATE_FAILED, "%s returned %d", function, code);
}

typedef enum { NEEDED_ALWAYS, NEEDED_TO_FEED, NEEDED_NEVER } need_t;

#define REQUIRED(name) #name, offsetof(interface_t, name), NEEDED_ALWAYS
#define TO_FEED(name) #name, offsetof(interface_t, name), NEEDED_TO_FEED
#define OPTIONAL(name) #name, offsetof(interface_t, name), NEEDED_NEVER

static const struct {
  const char* name;
  size_t offset;
  need_t need;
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
    {TO_FEED(c_dbcsr_acc_stream_wait_event)},
    {TO_FEED(c_dbcsr_acc_event_create)},
    {TO_FEED(c_dbcsr_acc_event_destroy)},
    {TO_FEED(c_dbcsr_acc_event_record)},
    {TO_FEED(c_dbcsr_acc_event_query)},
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

static void require(session_t* session, need_t need) {
  for (int i = 0; i < COUNT_OF(functions); i++) {
    void* address = NULL;
    memcpy(&address, (char*)&session->interface + functions[i].offset, sizeof address);
    if (!address && functions[i].need == need)
      result_fail(&session->result, STATE_FAILED, "it has no function %s", functions[i].name);
  }
}

void session_bind(session_t* session, void* library) {
  for (int i = 0; i < COUNT_OF(functions); i++) {
    void* address = dlsym(library, functions[i].name);
    memcpy((char*)&session->interface + functions[i].offset, &address, sizeof address);
  }
  require(session, NEEDED_ALWAYS);
}

void session_require_events(session_t* session) { require(session, NEEDED_TO_FEED); }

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
