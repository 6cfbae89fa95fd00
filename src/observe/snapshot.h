/* A host copy of the blocks that a stack names in one device buffer, without what lies far between them. */
#pragma once

#include "runtime/stream.h"

/* All in elements, counted from 0. */
typedef struct {
  size_t start, length;
  size_t place; /* in the copy */
  int entry;
} block_t;

typedef struct {
  const char* name; /* of the buffer, for messages */
  char* device;
  size_t element_size;
  block_t* blocks; /* the caller fills in all but `place` */
  int nblocks;
  block_t* pieces; /* what is copied */
  int npieces;
  size_t elements;
  char* host;
} snapshot_t;

/* Makes room for `most` blocks. Call snapshot_free whatever the result. */
status_t snapshot_create(snapshot_t* snapshot, const char* name, const void* device, type_t type, int most);
void snapshot_free(snapshot_t* snapshot);

/* Sorts the blocks by address, places them, and fetches them into `host`. Up to `gap` elements between two
 * blocks come along, which saves a copy. */
status_t snapshot_take(snapshot_t* snapshot, size_t gap, stream_t* stream);
/* Copies the same pieces between the device and `host`, and waits. */
status_t snapshot_copy(const snapshot_t* snapshot, direction_t direction, char* host, stream_t* stream);
