#include "measure/feed.h"

#include "common/memory.h"
#include "measure/transfer.h"

#include <stdlib.h>

static size_t stack_bytes(const case_t* stack) { return sizeof(int) * NOPERANDS * stack->size; }

static void create_buffer(const resident_t* resident, void* stream, const int* decoy,
                          stack_buffer_t* buffer) {
  session_t* session = resident->session;
  const case_t* stack = &resident->job->stack;
  buffer->on_device = upload_bytes(session, decoy, stack_bytes(stack));
  CALL(session, c_dbcsr_acc_event_create, &buffer->uploaded);
  CALL(session, c_dbcsr_acc_event_create, &buffer->multiplied);
  CALL(session, c_dbcsr_acc_host_mem_allocate, &buffer->pinned, stack_bytes(stack), stream);
  CALL(session, c_dbcsr_acc_stream_sync, stream);
  if (!session->result.state) write_device_stack(stack, buffer->pinned);
}

feeder_t* feeders_create(const resident_t* resident) {
  /* What the device holds at first: a multiply that overtakes its upload gives a wrong sum, and no crash. */
  const size_t noffsets = stack_bytes(&resident->job->stack) / sizeof(int);
  int* decoy = allocate(noffsets, sizeof *decoy);
  for (size_t i = 0; i < noffsets; i++) decoy[i] = 1;

  feeder_t* feeders = allocate(resident->nworkers, sizeof *feeders);
  for (int worker = 0; worker < resident->nworkers; worker++) {
    feeders[worker] = (feeder_t){.resident = resident, .worker = worker};
    for (int i = 0; i < FEED_BUFFERS; i++)
      create_buffer(resident, resident->workers[worker].stream, decoy, &feeders[worker].buffers[i]);
  }
  free(decoy);
  return feeders;
}

static void destroy_buffer(session_t* session, void* stream, const stack_buffer_t* buffer) {
  const interface_t* library = &session->interface;
  if (buffer->pinned) library->c_dbcsr_acc_host_mem_deallocate(buffer->pinned, stream);
  if (buffer->uploaded) library->c_dbcsr_acc_event_destroy(buffer->uploaded);
  if (buffer->multiplied) library->c_dbcsr_acc_event_destroy(buffer->multiplied);
  session_free(session, buffer->on_device);
}

void feeders_destroy(feeder_t* feeders) {
  const resident_t* resident = feeders->resident;
  for (int worker = 0; worker < resident->nworkers; worker++)
    for (int i = 0; i < FEED_BUFFERS; i++)
      destroy_buffer(resident->session, resident->workers[worker].stream, &feeders[worker].buffers[i]);
  free(feeders);
}

/* DBCSR sets the device before each of these calls. Returns from the caller if the call fails. */
#define STEP(session, name, ...)                                                                             \
  do {                                                                                                       \
    (session)->interface.c_dbcsr_acc_set_active_device((session)->device);                                   \
    const int code = (session)->interface.name(__VA_ARGS__);                                                 \
    if (code) return (outcome_t){#name, code, false};                                                        \
  } while (0)

outcome_t feeder_call(const feeder_t* feeder) {
  const resident_t* resident = feeder->resident;
  const session_t* session = resident->session;
  const case_t* stack = &resident->job->stack;
  void* stream = resident->workers[feeder->worker].stream;

  const stack_buffer_t* buffer = NULL;
  int is_free = 0;
  for (int i = 0; !is_free; i = (i + 1) % FEED_BUFFERS) {
    buffer = &feeder->buffers[i];
    STEP(session, c_dbcsr_acc_event_query, buffer->multiplied, &is_free);
  }
  STEP(session, c_dbcsr_acc_memcpy_h2d, buffer->pinned, buffer->on_device, stack_bytes(stack), stream);
  STEP(session, c_dbcsr_acc_event_record, buffer->uploaded, stream);
  STEP(session, c_dbcsr_acc_stream_wait_event, stream, buffer->uploaded);
  const outcome_t outcome = resident_call(resident, feeder->worker, buffer->on_device, stack->size);
  if (!outcome.code) STEP(session, c_dbcsr_acc_event_record, buffer->multiplied, stream);
  return outcome;
}
