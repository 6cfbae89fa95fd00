/* The numbers behind the statistics. */
#pragma once

#include "observe/activity.h"
#include "observe/sampler.h"

typedef struct {
  long long calls;
  double amount; /* entries, or bytes */
  sampled_t flops, seconds;
} counts_t;

/* One activity, and the kernel that served it. */
typedef struct {
  activity_t activity;
  bool declined;
  bool untuned; /* its parameters came from the heuristic */
  char kernel[64];
  char remark[512]; /* the origin of the parameters, or why the first call was declined */
  counts_t counts;
} tally_t;

static inline double tally_flops(const tally_t* tally) {
  return sampled_total(&tally->counts.flops, tally->counts.amount);
}

static inline double tally_seconds(const tally_t* tally) {
  return sampled_total(&tally->counts.seconds, tally->counts.amount);
}

/* What belongs to no single activity. */
typedef struct {
  double seconds;
  double waiting; /* the seconds in which at least one thread waited for the device */
  bool on_device; /* not on the CPU backend */
  int threads;    /* that have multiplied */
  /* Of stacks that the host may have sorted for us, the entries whose order was seen, and the sorted ones. */
  double judged_entries, sorted_entries;
} run_t;
