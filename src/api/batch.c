/* Batches of any code, on a stream of ours or of its own. */
#include "observe/observe.h"
#include "ops/multiply/multiply.h"
#include "runtime/foreign.h"

static batch_t translate(const c_dbcsr_acc_batch_t* given) {
  return (batch_t){
      .type = given->type,
      .alpha = {given->alpha[0], given->alpha[1]},
      .a_transposed = given->a_transposed,
      .b_transposed_up_to = given->b_transposed ? TRANSPOSE_ALL : TRANSPOSE_NONE,
      .base = given->base,
      .mixed = given->mixed,
      .dims = {given->m, given->n, given->k},
      .size = given->size,
      .stride = given->mixed ? MIXED_INTS : UNIFORM_INTS,
      .host_entries = given->host_entries,
      .device_entries = given->dev_entries,
      .a = given->dev_a,
      .b = given->dev_b,
      .c = given->dev_c,
  };
}

static status_t check_values(const batch_t* batch, int stream_kind) {
  TRY(type_check(batch->type));
  TRY(size_check("size", batch->size));
  TRY(dims_check(batch->dims));
  REQUIRE(batch->base == 0 || batch->base == 1, "base is %d, not 0 or 1", batch->base);
  REQUIRE(type_parts(batch->type) == 2 || batch->alpha[1] == 0,
          "alpha has an imaginary part (%g), but the type is real", batch->alpha[1]);
  REQUIRE(stream_kind >= DBCSR_ACC_STREAM_LIBRARY && stream_kind <= DBCSR_ACC_STREAM_HIP,
          "stream_kind is %d, which is no DBCSR_ACC_STREAM_ constant", stream_kind);
  return 0;
}

static status_t check_arrays(const batch_t* batch) {
  REQUIRE(batch->host_entries || batch->device_entries, "host_entries and dev_entries are both NULL");
  if (batch->host_entries) TRY(array_check("host_entries", batch->host_entries, sizeof(int)));
  if (batch->device_entries) TRY(array_check("dev_entries", batch->device_entries, sizeof(int)));
  TRY(array_check("dev_a", batch->a, type_size(batch->type)));
  TRY(array_check("dev_b", batch->b, type_size(batch->type)));
  return array_check("dev_c", batch->c, type_size(batch->type));
}

static status_t run(const batch_t* batch, stream_t* stream) {
  REQUIRE_POINTER(stream);
  if (observing()) return observe_multiply(multiply_on_both, batch, stream, stream);
  return multiply_run(stream, batch, &(served_t){0});
}

static status_t run_on_foreign(const batch_t* batch, const char* backend, void* native) {
  device_t* device = NULL;
  TRY(foreign_stream_device(backend, native, &device));
  stream_t borrowed = stream_borrow(device, native);
  return run(batch, &borrowed);
}

static status_t multiply(const batch_t* batch, void* stream, int stream_kind) {
  TRY(observe_start());
  TRY(check_values(batch, stream_kind));
  if (batch_is_empty(batch) || (batch->alpha[0] == 0 && batch->alpha[1] == 0)) return 0;
  TRY(check_arrays(batch));
  TRY(batch_check_extent(batch));
  if (stream_kind == DBCSR_ACC_STREAM_LIBRARY) return run(batch, stream);
  return run_on_foreign(batch, stream_kind == DBCSR_ACC_STREAM_CUDA ? "cuda" : "hip", stream);
}

int c_dbcsr_acc_multiply_batch(const c_dbcsr_acc_batch_t* batch, void* stream, int stream_kind) {
  if (!batch) return REPORT(fail(DBCSR_ACC_ERROR_ARGUMENT, "batch is NULL"));
  const batch_t own = translate(batch);
  const status_t status = multiply(&own, stream, stream_kind);
  if (status && observing()) observe_declined_multiply(&own);
  return REPORT(status);
}
