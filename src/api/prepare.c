/* Building kernels ahead of their use. */
#include "formats/stack.h"
#include "jit/disk.h"
#include "ops/multiply/multiply.h"
#include "ops/ops.h"
#include "ops/transpose/transpose.h"
#include "sparse/families.h"

static status_t prepare_multiply(const shape_t* shape) {
  REQUIRE_POINTER(shape);
  TRY(shape_check(shape));
  device_t* device = NULL;
  TRY(device_active(&device));
  const batch_t batch = batch_of_shape(shape);
  return shape->m && shape->n && shape->k ? multiply_prepare(device, &batch) : 0;
}

int c_dbcsr_acc_prepare_multiply(const c_dbcsr_acc_shape_t* shape) { return REPORT(prepare_multiply(shape)); }

static status_t prepare_transpose(type_t type, int m, int n) {
  TRY(shape_check(&(shape_t){.type = type, .m = m, .n = n}));
  device_t* device = NULL;
  TRY(device_active(&device));
  return m > 1 && n > 1 ? transpose_prepare(device, type, m, n) : 0;
}

int c_dbcsr_acc_prepare_transpose(libsmm_acc_data_t type, int m, int n) {
  return REPORT(prepare_transpose(type, m, n));
}

static status_t prepare_generic(type_t type) {
  TRY(type_check(type));
  device_t* device = NULL;
  TRY(device_active(&device));
  return ops_prepare_generic(device, type);
}

int c_dbcsr_acc_prepare_generic(libsmm_acc_data_t type) { return REPORT(prepare_generic(type)); }

static status_t prepare_sparse(const shape_t* shape) {
  REQUIRE_POINTER(shape);
  TRY(shape_check(shape));
  device_t* device = NULL;
  TRY(device_active(&device));
  /* Its stacks may have any alpha, and B either way round. */
  for (int variant = 0; variant < 4 && shape->m && shape->n && shape->k; variant++) {
    batch_t batch = batch_of_shape(shape);
    batch.alpha[0] = variant % 2 ? -1 : 1;
    batch.b_transposed_up_to = variant / 2 ? TRANSPOSE_ALL : TRANSPOSE_NONE;
    TRY(multiply_prepare(device, &batch));
  }
  return steps_prepare(device, shape->type);
}

int c_dbcsr_acc_prepare_sparse(const c_dbcsr_acc_shape_t* shape) { return REPORT(prepare_sparse(shape)); }

int c_dbcsr_acc_uncached_kernels(void) { return disk_failed_stores(); }
