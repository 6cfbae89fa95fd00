/* Which parameters serve some work: a table's, or else the family's own. */
#pragma once

#include "jit/cache.h"
#include "observe/served.h"
#include "tuning/table.h"

/* `wanted` is a recipe less its parameters. Unless it is tuned, a plan's kernel may end up with leaner ones.
 */
plan_t plan_make(const recipe_t* wanted, stack_kind_t kind, const hardware_t* hardware);

typedef struct {
  plan_t plan;
  slot_t* slot;
} choice_t;

/* The plan on this device, which is made once, and the place of its kernel. Builds nothing. */
status_t choice_find(device_t* device, const recipe_t* wanted, stack_kind_t kind, const choice_t** choice);
/* Builds the kernel for long stacks, or waits for it. */
status_t choice_require(device_t* device, const recipe_t* wanted, const kernel_t** kernel);
/* `choice` may be NULL for a kernel that is not tuned. */
served_t served_by(const kernel_t* kernel, const choice_t* choice);

/* Forgets all choices and unloads their kernels, none of which may be running. */
void choices_release(void);
