#include "formats/stack.h"

status_t shape_check(const shape_t* shape) {
  TRY(type_check(shape->type));
  TRY(dims_check((dims_t){shape->m, shape->n, shape->k}));
  REQUIRE(shape->max_kernel_dim >= 0, "max_kernel_dim is negative (%d)", shape->max_kernel_dim);
  return 0;
}

batch_t batch_of_shape(const shape_t* shape) {
  return (batch_t){.type = shape->type,
                   .alpha = {1, 0},
                   .b_transposed_up_to = shape->max_kernel_dim,
                   .base = 1,
                   .dims = {shape->m, shape->n, shape->k},
                   .stride = UNIFORM_INTS};
}

batch_t batch_of_stack(const c_dbcsr_acc_stack_t* stack) {
  batch_t batch = batch_of_shape(&stack->shape);
  batch.mixed = !stack->def_mnk;
  batch.size = stack->size;
  batch.stride = sizeof(entry_t) / sizeof(int);
  batch.host_entries = stack->entries;
  if (stack->entries && !batch.mixed) batch.host_entries = &((const entry_t*)stack->entries)->a;
  return batch;
}
