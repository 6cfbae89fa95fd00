#include "observe/observe.h"

#include "model/settings.h"
#include "observe/record.h"
#include "observe/span.h"
#include "observe/statistics.h"
#include "observe/verify.h"

#include <stdio.h>

atomic_bool observers_present;

static status_t start_status;
static char start_failure[1024];

static void open_output(const char* variable, const char* path, status_t (*open)(const char* path)) {
  if (path && !start_status && (start_status = open(path)))
    snprintf(start_failure, sizeof start_failure, "%s: %s", variable, failure_cause());
}

static void start(void) {
  const settings_t* wanted = settings();
  open_output("DBCSR_ACC_RECORD", wanted->record, record_open);
  open_output("DBCSR_ACC_TRACE", wanted->trace, trace_open);
  observers_present = !start_status && (wanted->verbose || wanted->check || wanted->record || wanted->trace ||
                                        ranges_wanted());
}

status_t observe_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  return start_status ? fail(start_status, "%s", start_failure) : 0;
}

void observe_finish(void) {
  if (!observing()) return;
  for (int i = 0; i < MOST_OPEN_DEVICES; i++)
    for (stream_t* stream = device_if_open(i) ? device_if_open(i)->streams : NULL; stream;
         stream = stream->next)
      timeline_collect(stream);
  trace_flush();
  record_flush();
  statistics_print();
}

void observe_new_stream(stream_t* stream) {
  static atomic_int count;
  const device_t* device = stream->device;
  char name[128]; /* numbered, since DBCSR gives several streams the same name */
  snprintf(name, sizeof name, "%s:%d stream %d%s%s", device->hardware.backend, device->index, count++,
           *stream->name ? " " : "", stream->name);
  range_name_stream(device->hardware.backend, stream->native, name);
  if (settings()->trace) timeline_create(stream, name);
}

void observe_last_of_stream(stream_t* stream) { timeline_destroy(stream); }

typedef struct {
  char text[64];
} label_t;

static const char* any_type_name(type_t type) {
  return type >= dbcsr_type_real_4 && type <= dbcsr_type_complex_8 && type % 2 ? type_name(type) : "unknown";
}

static label_t multiply_label(const batch_t* batch) {
  label_t label;
  snprintf(label.text, sizeof label.text, batch->mixed ? "multiply %s mixed" : "multiply %s %dx%dx%d",
           any_type_name(batch->type), batch->dims.m, batch->dims.n, batch->dims.k);
  return label;
}

static label_t transpose_label(const transpose_t* work) {
  label_t label;
  snprintf(label.text, sizeof label.text, "transpose %s %dx%d", any_type_name(work->type), work->m, work->n);
  return label;
}

static double batch_flops(const batch_t* batch) {
  if (!batch->mixed)
    return batch->size * product_flops(batch->type, batch->dims.m, batch->dims.n, batch->dims.k);
  double flops = 0;
  for (int i = 0; batch->host_entries && i < batch->size; i++) {
    const int* dims = batch->host_entries + (size_t)i * batch->stride;
    flops += product_flops(batch->type, dims[0], dims[1], dims[2]);
  }
  return flops;
}

/* On a device, the dispatcher starts the clock once the kernel is compiled and the stack is packed. */
static void begin_kernel(const char* name, stream_t* stream) {
  span_begin(name);
  timeline_enter(stream, name);
  if (stream->device->is_host) timeline_start();
}

static void end_kernel(status_t status, const served_t* served, int entries, double flops) {
  char args[160] = "";
  if (settings()->trace && !status)
    snprintf(args, sizeof args, "\"entries\":%d,\"flops\":%.0f,\"kernel\":\"%s\"", entries, flops,
             served->kernel ? served->kernel : "cpu");
  timeline_leave(status ? NULL : args);
  span_end(status ? "\"declined\":true" : args);
}

status_t observe_multiply(multiplier_t* multiply, const batch_t* work, stream_t* inputs, stream_t* outputs) {
  const settings_t* wanted = settings();
  const label_t label = multiply_label(work);
  const double flops = wanted->verbose || wanted->trace || wanted->record ? batch_flops(work) : 0;
  verification_t* verification = NULL;
  if (wanted->check) TRY(verify_multiply(inputs, outputs, work, &verification));
  served_t served = {0};
  begin_kernel(label.text, inputs);
  const status_t status = multiply(inputs, outputs, work, &served);
  end_kernel(status, &served, work->size, flops);
  TRY(verification ? verify_result(verification, status) : status);
  if (wanted->verbose) statistics_served(label.text, &served, work->size, flops);
  if (wanted->record) record_stack(inputs, work, flops);
  return 0;
}

status_t observe_transpose(transposer_t* transpose, stream_t* stream, const transpose_t* work) {
  const label_t label = transpose_label(work);
  verification_t* verification = NULL;
  if (settings()->check) TRY(verify_transpose(stream, work, &verification));
  served_t served = {0};
  begin_kernel(label.text, stream);
  const status_t status = transpose(stream, work, &served);
  end_kernel(status, &served, work->size, 0);
  TRY(verification ? verify_result(verification, status) : status);
  if (settings()->verbose) statistics_served(label.text, &served, work->size, 0);
  return 0;
}

status_t observe_norms(norms_calculator_t* calculate, stream_t* stream, const norms_t* work) {
  char args[32];
  snprintf(args, sizeof args, "\"entries\":%d", work->size);
  begin_kernel("norms", stream);
  const status_t status = calculate(stream, work, &(served_t){0});
  timeline_leave(status ? NULL : args);
  span_end(args);
  return status;
}

void observe_declined_multiply(const batch_t* work) {
  if (settings()->verbose) statistics_declined(multiply_label(work).text, work->size);
}

void observe_declined_transpose(const transpose_t* work) {
  if (settings()->verbose) statistics_declined(transpose_label(work).text, work->size);
}

void observe_transfer(const char* name, stream_t* stream) {
  span_begin(name);
  timeline_enter(stream, name);
  timeline_start();
}

status_t observe_transferred(size_t bytes, status_t status) {
  char args[32];
  snprintf(args, sizeof args, "\"bytes\":%zu", bytes);
  timeline_leave(status ? NULL : args);
  span_end(args);
  return status;
}

void observe_wait(const char* name) { span_begin(name); }

status_t observe_waited(stream_t* stream, status_t status) {
  span_end("");
  if (!status) timeline_collect(stream);
  return status;
}
