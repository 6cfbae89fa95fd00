/* Times multiplying kernels on a stack whose operands stay on the device. */
#pragma once

#include "jit/family.h"

typedef struct c_dbcsr_acc_timer_t stack_timer_t;

/* Does all that a real call does, but with this kernel. */
typedef status_t multiply_by_t(const kernel_t* kernel, stream_t* stream, const batch_t* batch);

/* The stack's entries lie within its operands. `wanted` is the recipe, less its parameters, that serves it.
 */
status_t timer_open(device_t* device, const c_dbcsr_acc_stack_t* stack, const recipe_t* wanted,
                    multiply_by_t* multiply, stack_timer_t** opened);
void timer_close(stack_timer_t* timer);

/* Builds and checks a kernel for each of `params`, and then times them in turn, `rounds` times over. */
status_t timer_compare(stack_timer_t* timer, const char* const* params, int count, int rounds,
                       double* seconds);

/* Gives the recipe the parameters of this text. Fails unless they are legal. */
status_t recipe_parse(const char* params, const hardware_t* hardware, recipe_t* recipe);
