/* What became of a job on one library. It has no pointers, since it travels between processes. */
#pragma once

#include "common/timing.h"

#include <stddef.h>

typedef enum { STATE_OK, STATE_WRONG, STATE_DECLINED, STATE_FAILED, STATE_CRASHED } state_t;

typedef struct {
  size_t nwrong;
  /* The worst scalar. */
  double error, found, expected;
  size_t index;
} comparison_t;

typedef struct {
  double median, worst;
} latency_t;

/* Times are in seconds. */
typedef struct {
  state_t state;
  char cause[320]; /* of any other state than STATE_OK */
  comparison_t comparison;
  timing_t timing;
  double copy_in, copied_bytes, transposition;
  struct {
    double total, setup;
    latency_t first_calls, later_calls;
    double pin, unpin;
  } cold;
} result_t;

/* Keeps only the first failure. */
__attribute__((format(printf, 3, 4))) void result_fail(result_t* result, state_t state, const char* format,
                                                       ...);
