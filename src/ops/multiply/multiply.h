/* The way of a batch: its entries reach the device, are regrouped where that pays, and go to the kernel that
 * serves them best at this moment. */
#pragma once

#include "jit/family.h"
#include "observe/served.h"

/* The batch has entries, and no dimension of a uniform one is 0. Entries on the device lie without gaps.
 * After a failure, nothing of it was done. */
status_t multiply_run(stream_t* stream, const batch_t* batch, served_t* served);
/* The same in the order of two streams: that of its inputs, and that of C. */
status_t multiply_on_both(stream_t* inputs, stream_t* outputs, const batch_t* batch, served_t* served);
/* The same by a given kernel, which must suit the batch. For the tuner. */
status_t multiply_by(const kernel_t* kernel, stream_t* stream, const batch_t* batch);

/* The kernel that serves such batches once it is built, less its parameters. */
recipe_t multiply_recipe(const batch_t* batch);
stack_kind_t multiply_stack_kind(const batch_t* batch, entry_order_t order, const hardware_t* hardware);

/* These build all that such batches can need, of any length and order. The first reads no entries. */
status_t multiply_prepare(device_t* device, const batch_t* batch);
status_t multiply_prepare_mixed(device_t* device, type_t type);
