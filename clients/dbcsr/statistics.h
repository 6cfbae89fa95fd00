/* What DBCSR_ACC_VERBOSE tells of the stand-in: which calls it took, and where their time went. */
#pragma once

#include "request.h"

typedef enum {
  PHASE_START,
  PHASE_WAIT,
  PHASE_READ,
  PHASE_EXCHANGE,
  PHASE_UPLOAD,
  PHASE_IMPORT,
  PHASE_MULTIPLY,
  PHASE_SORT,
  PHASE_DOWNLOAD,
  PHASE_STORE,
  PHASE_CHECK,
  PHASE_DBCSR,
  NPHASES
} phase_t;

void statistics_begin_call(void);
/* The time since the last lap, or the start of the call, went into this phase. */
void statistics_lap(phase_t phase);
void statistics_count_sent(size_t bytes, bool leaves_node);
/* All ranks call this for a call that was taken, with the flops of their devices. It gives the sum. */
double statistics_sum_up(comm_t comm, double flops, int nslabs);
/* `reason` is a constant that says why the call was left to DBCSR, or else NULL. */
void statistics_end_call(const request_t* request, const char* reason);
