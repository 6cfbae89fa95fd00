/* What a user can do about the numbers of a run. */
#pragma once

#include "observe/tally.h"

enum { MOST_ADVICE = 4 };

typedef struct {
  char lines[MOST_ADVICE][320];
  int count;
} advice_t;

typedef struct {
  run_t run;
  double busy;            /* at most this many seconds */
  const tally_t* untuned; /* the untuned shape that took longest, or NULL */
} findings_t;

advice_t advise(const findings_t* findings);
