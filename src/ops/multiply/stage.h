/* Checking the host's entries of a batch, and copying them for the upload, in one quick pass. */
#pragma once

#include "ops/tile/products.h"

/* Fails with the first invalid entry. Otherwise gives the largest m, n and k. */
status_t check_entries(const batch_t* batch, dims_t* largest);

/* The most that stage_entries writes. */
size_t staged_bytes(const batch_t* batch);
/* The same check, and a copy in the smallest format that holds the entries. */
status_t stage_entries(const batch_t* batch, int* target, entry_format_t* format, dims_t* largest);
