#include "common/timing.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 5 };
static const double TIMING_SECONDS = 0.45; /* no round starts after this */

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int by_value(const void* left, const void* right) {
  const double a = *(const double*)left, b = *(const double*)right;
  return (a > b) - (a < b);
}

double median(double* values, int count) {
  qsort(values, count, sizeof *values, by_value);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

bool call_is_quick(double seconds) { return seconds < TIMING_SECONDS / ROUNDS; }

/* Warms up, and gives the number of calls that fill a round. */
static int calibrate(const timing_plan_t* plan) {
  enum { MOST_CALLS = 1 << 20, MOST_GROWTH = 16 };
  const double aim = 1.1 * plan->round_seconds; /* a little more, or noise would cost another try */
  int calls = 1;
  round_t round = {.seconds = plan->first_call};
  /* One call may have been slow for being the first. */
  if (call_is_quick(plan->first_call)) round = plan->run_round(plan->context, calls);
  while (!round.failed && round.seconds < plan->round_seconds && calls < MOST_CALLS) {
    calls = (int)ceil(calls * fmin(aim / round.seconds, MOST_GROWTH));
    round = plan->run_round(plan->context, calls);
  }
  return calls > plan->least_calls ? calls : plan->least_calls;
}

timing_t time_calls(const timing_plan_t* plan) {
  timing_t timing = {.calls = calibrate(plan)};
  double per_call[ROUNDS], host_per_call[ROUNDS];
  double spent = 0;
  while (timing.rounds < ROUNDS && spent < TIMING_SECONDS) {
    const round_t round = plan->run_round(plan->context, timing.calls);
    if (round.failed) return timing;
    per_call[timing.rounds] = round.seconds / timing.calls;
    host_per_call[timing.rounds] = round.host_per_call;
    timing.rounds++;
    spent += round.seconds;
  }
  timing.per_call = median(per_call, timing.rounds);
  timing.host_per_call = median(host_per_call, timing.rounds);
  return timing;
}
