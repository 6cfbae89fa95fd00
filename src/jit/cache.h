/* The kernels of this process, each built once by whichever thread gets to it first. */
#pragma once

#include "jit/family.h"

/* The place of one recipe on one device. It holds the recipe's portable form if the recipe itself failed. */
typedef struct slot slot_t;

/* Builds nothing. Parameters that may give way do so to leaner ones if they spill. */
status_t slot_find(device_t* device, const recipe_t* recipe, bool may_give_way, slot_t** slot);
/* NULL unless the kernel is built. */
const kernel_t* slot_if_ready(const slot_t* slot);
/* Builds the kernel, or waits for the thread that does. */
status_t slot_require(slot_t* slot, const kernel_t** kernel);
/* Notes that work of this cost, in flops, ran without the kernel. The worker builds the kernels missed most.
 */
void slot_missed(slot_t* slot, double cost);
/* For work of this cost that can do without the kernel: gives NULL if it has to. Waits only if the user
 * wants. */
const kernel_t* slot_offer(slot_t* slot, double cost);

/* Waits for the worker and unloads everything. No kernel may be running. */
void slots_release(void);
