/* Copies between the host and an engine's memory. Large ones from or to pageable memory pass through pinned
 * stages, which the host's threads fill or empty while the device copies others. */
#pragma once

#include "sparse/engine/engine.h"

/* These two may only queue the copy, so the host's memory must last until engine_wait. The first copies to
 * new scratch memory, beside the work that is queued already; on the CPU it gives `host` itself. */
status_t transfer_up(engine_t* engine, const void* host, size_t bytes, void* pointer);
status_t transfer_down(engine_t* engine, const void* device, void* host, size_t bytes);
/* These wait. */
status_t transfer_send(engine_t* engine, const void* host, void* device, size_t bytes);
status_t transfer_fetch(engine_t* engine, const void* device, void* host, size_t bytes);

/* Visits some pieces on one of the host's threads. `memory` has the first, and the others follow it. */
typedef void pieces_task_t(const void* shared, int first, int end, char* memory);

/* An engine's memory, cut into pieces that the host can write or read in any order. */
typedef struct {
  int count;
  size_t (*start)(const void* shared, int piece); /* in bytes; that of piece `count` is the end */
  pieces_task_t* visit;
  const void* shared;
  double flops; /* that take as long as all visits */
} pieces_t;

/* These let the host work in the stages themselves, which saves it a copy. They wait. */
status_t transfer_write(engine_t* engine, const pieces_t* pieces, void* device);
status_t transfer_read(engine_t* engine, const pieces_t* pieces, const void* device);

/* Gives pageable memory for the host's side of a copy. Free it. */
status_t transfer_allocate(size_t bytes, void* pointer);
status_t transfer_zeros(engine_t* engine, void* device, size_t bytes);
/* Frees the pinned memory. Nothing may be queued. */
void transfers_release(engine_t* engine);
