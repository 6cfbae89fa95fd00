/* Reading a batch's entries on the host, wherever they are. */
#pragma once

#include "runtime/stream.h"

/* Copies ints from the device, after the stream's work. The caller frees `copy` whatever the result. */
status_t ints_fetch(stream_t* stream, const int* ints, size_t count, int** copy);
/* Points the batch's host entries to a copy of them, or of its device entries. The same holds for `copy`. */
status_t entries_copy(stream_t* stream, batch_t* batch, int** copy);
/* A mixed batch must have host entries. */
double entries_flops(const batch_t* batch);
