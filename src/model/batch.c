#include "model/batch.h"

status_t dimension_check(const char* name, int value) {
  REQUIRE(value >= 0, "%s is negative (%d)", name, value);
  REQUIRE(value <= DBCSR_ACC_MAX_DIM, "%s is %d, above the limit of %d", name, value, DBCSR_ACC_MAX_DIM);
  return 0;
}

status_t shape_check(const shape_t* shape) {
  TRY(type_check(shape->type));
  TRY(dimension_check("m", shape->m));
  TRY(dimension_check("n", shape->n));
  TRY(dimension_check("k", shape->k));
  REQUIRE(shape->max_kernel_dim >= 0, "max_kernel_dim is negative (%d)", shape->max_kernel_dim);
  return 0;
}

status_t entry_check(const entry_t* entry, int index) {
  if (dimension_check("m", entry->m) || dimension_check("n", entry->n) || dimension_check("k", entry->k))
    return fail(DBCSR_ACC_ERROR_ARGUMENT, "entry %d: %s", index, failure_cause());
  REQUIRE(entry->a >= 1 && entry->b >= 1 && entry->c >= 1, "entry %d: offsets %d, %d, %d must be at least 1",
          index, entry->a, entry->b, entry->c);
  return 0;
}
