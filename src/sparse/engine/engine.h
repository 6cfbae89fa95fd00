/* What sparse work runs on: a stream, a pool of memory, and a way to run steps. */
#pragma once

#include "runtime/memory.h"
#include "runtime/stream.h"
#include "sparse/engine/kernels.h"
#include "util/address_map.h"

#include <sys/queue.h>

enum { SIZE_CLASSES = 8 * 64, STAGES = 3, RECENT_AXES = 8 };

/* For pool.c alone. */
typedef struct {
  address_map_t allocations;
  LIST_HEAD(allocation_list, allocation) of_call, idle[SIZE_CLASSES];
  uint64_t calls;
  size_t scratch_bytes, most_scratch_bytes;
  buffer_t arena; /* all the memory of an engine with no device */
  size_t arena_used;
} pool_t;

/* For transfer.c alone. */
typedef struct {
  buffer_t mailbox, stages;
  event_t *staged[STAGES], *uploaded;
} transfers_t;

typedef struct engine engine_t;
struct engine {
  stream_t* stream;   /* NULL in the first-use check, where the host plays the device */
  stream_t* uploader; /* for copies that overlap with the work on `stream`; may be NULL */
  bool is_busy, is_uploading;
  uint64_t waits;
  type_t type; /* of this call */

  /* Queues a step. steps.h has the way to call it. */
  status_t (*run)(engine_t* engine, int step, double width, const void* args);
  /* Whether the kernel of the direct or the dense method is ready, and then its form. If not, it is asked for
   * with work of so many flops. */
  bool (*offers)(engine_t* engine, step_family_t family, double flops, dense_form_t* form);
  pool_t pool;
  transfers_t transfers;
  struct axis* recent_axes[RECENT_AXES]; /* for axis.c */
};

/* Whether the host can read its memory. */
static inline bool engine_is_host(const engine_t* engine) {
  return !engine->stream || engine->stream->device->is_host;
}

/* Whether its steps should suit a few cores, and not thousands of threads. */
static inline bool engine_is_cpu(const engine_t* engine) {
  return engine->stream && engine->stream->device->is_host;
}

/* Waits for all that is queued. */
status_t engine_wait(engine_t* engine);
