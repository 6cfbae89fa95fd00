/* A library with DBCSR's interface, at work on one device. */
#pragma once

#include "dbcsr_acc_ext.h"
#include "library/result.h"

#define FUNCTION(name) __typeof__(name)* name /* NOLINT(bugprone-macro-parentheses): a declaration */

typedef struct {
  FUNCTION(c_dbcsr_acc_init);
  FUNCTION(c_dbcsr_acc_finalize);
  FUNCTION(libsmm_acc_init);
  FUNCTION(libsmm_acc_finalize);
  FUNCTION(c_dbcsr_acc_get_ndevices);
  FUNCTION(c_dbcsr_acc_set_active_device);
  FUNCTION(c_dbcsr_acc_stream_create);
  FUNCTION(c_dbcsr_acc_stream_destroy);
  FUNCTION(c_dbcsr_acc_stream_sync);
  FUNCTION(c_dbcsr_acc_stream_wait_event);
  FUNCTION(c_dbcsr_acc_event_create);
  FUNCTION(c_dbcsr_acc_event_destroy);
  FUNCTION(c_dbcsr_acc_event_record);
  FUNCTION(c_dbcsr_acc_event_query);
  FUNCTION(c_dbcsr_acc_dev_mem_allocate);
  FUNCTION(c_dbcsr_acc_dev_mem_deallocate);
  FUNCTION(c_dbcsr_acc_dev_mem_set_ptr);
  FUNCTION(c_dbcsr_acc_host_mem_allocate);
  FUNCTION(c_dbcsr_acc_host_mem_deallocate);
  FUNCTION(c_dbcsr_acc_memcpy_h2d);
  FUNCTION(c_dbcsr_acc_memcpy_d2h);
  FUNCTION(libsmm_acc_transpose);
  FUNCTION(libsmm_acc_process);
  /* NULL in a library without our extensions. */
  FUNCTION(c_dbcsr_acc_prepare_multiply);
  FUNCTION(c_dbcsr_acc_prepare_transpose);
  FUNCTION(c_dbcsr_acc_prepare_generic);
} interface_t;

enum { STAGING_BYTES = 16 << 20 };

typedef struct {
  interface_t interface;
  int device;
  void* stream;
  void* staging;    /* pinned; all data passes through it */
  int extra_copies; /* how often each upload is repeated, for a steadier time */
  result_t result;
} session_t;

/* Calls the library, unless something has failed since session->result was cleared. */
#define CALL(session, name, ...)                                                                             \
  ((session)->result.state ? (void)0 : session_note(session, #name, (session)->interface.name(__VA_ARGS__)))
void session_note(session_t* session, const char* function, int code);

/* `library` is a handle for dlsym. */
void session_bind(session_t* session, void* library);
/* Fails unless the library also has the functions that feeding calls. */
void session_require_events(session_t* session);
/* Returns once the device has a context. */
void session_open(session_t* session, int device);
void session_close(session_t* session);

/* Device memory, or NULL after a failure. */
void* session_allocate(session_t* session, size_t bytes);
void session_free(session_t* session, void* memory);
void* session_staging(session_t* session);
