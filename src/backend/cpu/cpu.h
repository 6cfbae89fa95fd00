/* The work of the CPU backend, and the streams that it runs on. */
#pragma once

#include "backend/backend.h"

#include <pthread.h>

/* Work runs on the calling thread, so a stream only keeps callers from overlapping. */
typedef struct cpu_stream {
  pthread_mutex_t lock;
  void* scratch; /* POOL_SCRATCH_BYTES for whoever holds the lock; NULL until first needed */
  struct cpu_stream *previous, *next;
} cpu_stream_t;

extern const host_kernels_t cpu_kernels;

/* Runs a batch on as many threads as pay. Call it between pool_enter and pool_leave. */
void batch_run(const batch_t* batch, void* scratch);
/* Runs the products of a batch one after the other. */
void products_run(const batch_t* batch, void* scratch);
