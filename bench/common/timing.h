/* Times any kind of call, in rounds of many calls. Times are in seconds. */
#pragma once

#include <stdbool.h>

double seconds_now(void);
/* Sorts the values. */
double median(double* values, int count);

typedef struct {
  bool failed;
  double seconds; /* until the device has finished */
  double host_per_call;
} round_t;

typedef struct {
  round_t (*run_round)(const void* context, int calls);
  const void* context;
  double round_seconds; /* the least that a round should last */
  int least_calls;
  double first_call; /* what a call has taken, before any warm-up */
} timing_plan_t;

typedef struct {
  double per_call, host_per_call; /* medians */
  int calls, rounds;
} timing_t;

/* Whether several calls that last this long fit into the time for one measurement. */
bool call_is_quick(double seconds);
/* Warms up first. Stops at a round that fails. */
timing_t time_calls(const timing_plan_t* plan);
