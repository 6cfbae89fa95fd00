/* A job's buffers on the device, and the calls that DBCSR would make on them. */
#pragma once

#include "library/session.h"
#include "workload/job.h"

/* A host thread. As in DBCSR, each has a stream and a C of its own. */
typedef struct {
  void *stream, *c;
} worker_t;

typedef struct {
  session_t* session;
  const job_t* job;
  void *a, *b, *stack;
  block_t* flipped; /* the blocks of B that are stored transposed, by shape */
  int nflipped;
  void* flipped_starts;
  int nworkers;
  worker_t* workers; /* the first uses the session's stream */
} resident_t;

/* Uploads all but C. */
resident_t resident_create(session_t* session, const job_t* job, int nworkers);
void resident_destroy(resident_t* resident);
void resident_upload_c(const resident_t* resident);

/* Queues the transposition of B, one call for each shape. Stores how long each call took, if `latencies` is
 * not NULL, and gives the number of calls. */
int resident_transpose_b(const resident_t* resident, double* latencies);

/* Writes the stack as the device takes it, in at most 3 numbers per entry. Gives their count. */
size_t write_device_stack(const case_t* stack, int* numbers);

/* What a call gave, with code 0 for any success. */
typedef struct {
  const char* function;
  int code;
  bool declined;
} outcome_t;

/* Queues the first `count` entries of this copy of the stack. Thread-safe. */
outcome_t resident_call(const resident_t* resident, int worker, const void* device_stack, int count);
/* Notes a failure in the session. */
void resident_note(const resident_t* resident, outcome_t outcome);
