/* Streams and events. */
#include "observe/observe.h"
#include "ops/ops.h"
#include "runtime/workspace.h"

static status_t priority_range(int* least, int* greatest) {
  device_t* device = NULL;
  int unwanted = 0;
  TRY(device_active(&device));
  return stream_priority_range(device, least ? least : &unwanted, greatest ? greatest : &unwanted);
}

int c_dbcsr_acc_stream_priority_range(int* least, int* greatest) {
  return REPORT(priority_range(least, greatest));
}

static status_t create_stream(void** stream, const char* name, int priority) {
  REQUIRE_POINTER(stream);
  *stream = NULL;
  device_t* device = NULL;
  stream_t* created = NULL;
  TRY(device_active(&device));
  TRY(observe_start()); /* for hosts that skip init */
  TRY(stream_create(device, name, priority, &created));
  if (observing()) observe_new_stream(created);
  ops_anticipate(device);
  *stream = created;
  return 0;
}

int c_dbcsr_acc_stream_create(void** stream, const char* name, int priority) {
  return REPORT(create_stream(stream, name, priority));
}

int c_dbcsr_acc_stream_destroy(void* stream) {
  if (!stream) return 0;
  if (observing()) observe_last_of_stream(stream);
  workspace_drop(stream);
  const device_t* device = ((stream_t*)stream)->device;
  const status_t status = stream_destroy(stream);
  if (!streams_exist(device)) memory_release_retired(device);
  return REPORT(status);
}

static status_t sync_stream(stream_t* stream) {
  REQUIRE_POINTER(stream);
  if (!observing()) return stream_sync(stream);
  observe_wait("wait for stream");
  return observe_waited(stream, stream_sync(stream));
}

int c_dbcsr_acc_stream_sync(void* stream) { return REPORT(sync_stream(stream)); }

static status_t wait_event(stream_t* stream, const event_t* event) {
  REQUIRE_POINTER(stream);
  REQUIRE_POINTER(event);
  return stream_wait(stream, event);
}

int c_dbcsr_acc_stream_wait_event(void* stream, void* event) { return REPORT(wait_event(stream, event)); }

static status_t create_event(void** event) {
  REQUIRE_POINTER(event);
  *event = NULL;
  device_t* device = NULL;
  event_t* created = NULL;
  TRY(device_active(&device));
  TRY(event_create(device, &created));
  *event = created;
  return 0;
}

int c_dbcsr_acc_event_create(void** event) { return REPORT(create_event(event)); }

int c_dbcsr_acc_event_destroy(void* event) {
  if (event) event_destroy(event);
  return 0;
}

static status_t record_event(event_t* event, stream_t* stream) {
  REQUIRE_POINTER(event);
  REQUIRE_POINTER(stream);
  return event_record(event, stream);
}

int c_dbcsr_acc_event_record(void* event, void* stream) { return REPORT(record_event(event, stream)); }

static status_t query_event(const event_t* event, int* has_occurred) {
  REQUIRE_POINTER(event);
  REQUIRE_POINTER(has_occurred);
  bool occurred = false;
  const status_t status = event_query(event, &occurred);
  *has_occurred = !status && occurred;
  return status;
}

int c_dbcsr_acc_event_query(void* event, int* has_occurred) {
  return REPORT(query_event(event, has_occurred));
}

static status_t sync_event(const event_t* event) {
  REQUIRE_POINTER(event);
  if (!observing()) return event_sync(event);
  observe_wait("wait for event");
  return observe_waited(NULL, event_sync(event));
}

int c_dbcsr_acc_event_synchronize(void* event) { return REPORT(sync_event(event)); }
