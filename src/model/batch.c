#include "model/batch.h"

#include "util/numbers.h"

status_t dimension_check(const char* name, int value) {
  REQUIRE(value >= 0, "%s is negative (%d)", name, value);
  REQUIRE(value <= DBCSR_ACC_MAX_DIM, "%s is %d, above the limit of %d", name, value, DBCSR_ACC_MAX_DIM);
  return 0;
}

status_t dims_check(dims_t dims) {
  TRY(dimension_check("m", dims.m));
  TRY(dimension_check("n", dims.n));
  return dimension_check("k", dims.k);
}

status_t size_check(const char* name, int size) {
  REQUIRE(size >= 0, "%s is negative (%d)", name, size);
  REQUIRE(size <= DBCSR_ACC_MAX_STACK_SIZE, "%s is %d, above the limit of %d", name, size,
          DBCSR_ACC_MAX_STACK_SIZE);
  return 0;
}

status_t array_check(const char* name, const void* array, size_t element_size) {
  REQUIRE(array, "%s is NULL", name);
  REQUIRE(((uintptr_t)array & (element_size - 1)) == 0, "%s is not aligned to its %zu-byte elements", name,
          element_size);
  return 0;
}

status_t batch_check_entry(const batch_t* batch, int index) {
  const int* entry = batch->host_entries + (size_t)index * batch->stride;
  if (batch->mixed && dims_check((dims_t){entry[0], entry[1], entry[2]}))
    return fail(DBCSR_ACC_ERROR_ARGUMENT, "entry %d: %s", index, failure_cause());
  const int* offsets = batch->mixed ? entry + 3 : entry;
  const int base = batch->base;
  REQUIRE(offsets[0] >= base && offsets[1] >= base && offsets[2] >= base,
          "entry %d: offsets %d, %d, %d must be at least %d", index, offsets[0], offsets[1], offsets[2],
          base);
  return 0;
}

status_t batch_check_extent(const batch_t* batch) {
  enum { SIDE = 16 };
  const dims_t* dims = &batch->dims;
  const int64_t tiles = (int64_t)batch->size * ceil_div(dims->m, SIDE) * ceil_div(dims->n, SIDE);
  REQUIRE(batch->mixed || tiles <= INT64_C(1) << 32,
          "%d blocks of %d x %d are above the limit of 2^40 elements of C in a stack", batch->size, dims->m,
          dims->n);
  return 0;
}
