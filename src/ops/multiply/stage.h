/* Copying the host's entries of a batch for the upload. */
#pragma once

#include "ops/tile/products.h"

/* The smallest format that holds entries with dimensions up to `largest`. */
entry_format_t stage_format(const batch_t* batch, dims_t largest);
/* The entries are valid. */
void stage_entries(const batch_t* batch, dims_t largest, int* target);
