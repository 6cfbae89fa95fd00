#include "observe/entries.h"

#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>

status_t ints_fetch(stream_t* stream, const int* ints, size_t count, int** copy) {
  const size_t bytes = count * sizeof(int);
  *copy = NULL;
  if (memory_check_range(ints, bytes))
    return fail(DBCSR_ACC_ERROR_ARGUMENT, "the stack is too long: %s", failure_cause());
  if (!(*copy = malloc(bytes))) return fail_host_memory(bytes);
  TRY(stream_copy(stream, DEVICE_TO_HOST, ints, *copy, bytes));
  return stream_sync(stream);
}

status_t entries_copy(stream_t* stream, batch_t* batch, int** copy) {
  /* The last entry need not fill its stride. */
  const size_t count = (size_t)(batch->size - 1) * batch->stride + (batch->mixed ? MIXED_INTS : UNIFORM_INTS);
  if (batch->host_entries) {
    if (!(*copy = malloc(count * sizeof(int)))) return fail_host_memory(count * sizeof(int));
    memcpy(*copy, batch->host_entries, count * sizeof(int));
  } else {
    TRY(ints_fetch(stream, batch->device_entries, count, copy));
  }
  batch->host_entries = *copy;
  return 0;
}

double entries_flops(const batch_t* batch) {
  if (!batch->mixed)
    return batch->size * product_flops(batch->type, batch->dims.m, batch->dims.n, batch->dims.k);
  double flops = 0;
  for (int i = 0; i < batch->size; i++) {
    const int* dims = batch->host_entries + (size_t)i * batch->stride;
    if (dims[0] > 0 && dims[1] > 0 && dims[2] > 0)
      flops += product_flops(batch->type, dims[0], dims[1], dims[2]);
  }
  return flops;
}
