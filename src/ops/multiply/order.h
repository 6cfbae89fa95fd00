/* Judging the order of a batch's entries from a sample, and whether regrouping them pays. */
#pragma once

#include "model/batch.h"
#include "observe/served.h"
#include "runtime/workspace.h"

/* The elements of C in an entry, roughly. */
double mean_block_of_c(const batch_t* batch);
/* Whether updating C after every entry would take clearly longer than regrouping. */
bool order_matters(const batch_t* batch);

entry_order_t order_on_host(const batch_t* batch);
/* Entries on the device cannot be seen without waiting, so this gives the order of an earlier batch of the
 * workspace. A client makes its batches all alike, and a wrong guess only costs speed. */
entry_order_t order_on_device(workspace_t* workspace, const batch_t* batch);
