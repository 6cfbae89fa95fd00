/* Shapes and stacks as users' files and the tools' interface give them. */
#pragma once

#include "model/batch.h"

typedef c_dbcsr_acc_shape_t shape_t;

/* An entry of a c_dbcsr_acc_stack_t. Offsets are 1-based. */
typedef struct {
  int m, n, k, a, b, c, unused;
} entry_t;

status_t shape_check(const shape_t* shape);
/* A uniform batch without entries or operands. */
batch_t batch_of_shape(const shape_t* shape);
/* A batch without operands, whose host entries are the stack's. */
batch_t batch_of_stack(const c_dbcsr_acc_stack_t* stack);
