/* The memory that a stream keeps for its own launches. It grows to the largest need and is then reused.
 * Callers hold the stream's lock until their launch is queued; the stream's order does the rest. */
#pragma once

#include "runtime/device.h"

enum { STAGING_SLOTS = 8 }; /* as many as DBCSR has stacks in flight */

typedef struct {
  char* scratch; /* on the device */
  size_t scratch_size;
  char* pinned; /* `nslots` slots */
  size_t slot_size;
  int nslots, slot;
  void* uploaded[STAGING_SLOTS]; /* events */
} staging_t;

status_t staging_scratch(stream_t* stream, size_t size, char** scratch);
/* Gives pinned memory that no upload reads any more. */
status_t staging_next_slot(stream_t* stream, size_t size, char** slot);
/* Queues a copy from that slot to the start of the scratch memory. */
status_t staging_upload(stream_t* stream, size_t size, char** scratch);
/* The stream must be idle. */
void staging_release(stream_t* stream);
