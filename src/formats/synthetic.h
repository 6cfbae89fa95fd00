/* Makes up uniform stacks. dbcsr_acc_tools.h describes them. */
#pragma once

#include "formats/stack.h"

typedef c_dbcsr_acc_synthetic_t synthetic_t;

/* The functions below take only what has passed this. */
status_t synthetic_check(const synthetic_t* synthetic);
status_t synthetic_outline(synthetic_t* synthetic, c_dbcsr_acc_stack_t* stack);
/* Leaves `stack` as it was if it fails. The caller frees stack->entries. */
status_t synthetic_generate(synthetic_t synthetic, c_dbcsr_acc_stack_t* stack);
