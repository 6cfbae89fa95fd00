#include "observe/advice.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SORT_VARIABLE "DBCSR_ACCDRV_STACK_SORT"

/* As shares of the run. */
static const double MOSTLY_IDLE = 0.5, LONG_WAITS = 0.25, WORTH_TUNING = 0.1, WORTH_SAVING = 0.02;

PRINTF_LIKE(2) static void add(advice_t* advice, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(advice->lines[advice->count++], sizeof advice->lines[0], format, arguments);
  va_end(arguments);
}

static bool sort_is_turned_off(void) {
  const char* setting = getenv(SORT_VARIABLE);
  return setting && *setting && strtol(setting, NULL, 10) == 0;
}

/* Unsorted stacks may have long runs too, but not nearly all of them. */
static bool sorting_is_costly(const run_t* run) {
  static const double NEARLY_ALL = 0.9;
  static const double SECONDS_TO_SORT_AN_ENTRY = 2.5e-3 / 30000; /* measured in DBCSR */
  if (run->sorted_entries < NEARLY_ALL * run->judged_entries || sort_is_turned_off()) return false;
  return run->sorted_entries * SECONDS_TO_SORT_AN_ENTRY > WORTH_SAVING * run->seconds * run->threads;
}

advice_t advise(const findings_t* findings) {
  static const double LEAST_SECONDS = 1; /* a shorter run is mostly start-up */
  const run_t* run = &findings->run;
  advice_t advice = {.count = 0};
  if (!run->on_device || run->seconds < LEAST_SECONDS) return advice;

  const double busy = findings->busy / run->seconds, waiting = run->waiting / run->seconds;
  const bool waits_in_vain = waiting >= LONG_WAITS && waiting > 2 * busy;
  const bool host_is_the_bound = busy < MOSTLY_IDLE && waiting < MOSTLY_IDLE && !waits_in_vain;
  if (waits_in_vain)
    add(&advice,
        "the host waited for %.0f%% of the run, mostly while the device did no work of this process. If "
        "ranks share a GPU, run them under MPS, or use fewer ranks with more threads",
        100 * waiting);
  if (host_is_the_bound)
    add(&advice,
        "the host is the bound: the device had no work from this process for at least %.0f%% of the run. "
        "More cores for each GPU would gain more than faster kernels",
        100 * (1 - busy));
  if (host_is_the_bound && sorting_is_costly(run))
    add(&advice, "stacks arrive sorted, which costs the host time and which the device can do itself: "
                 "set " SORT_VARIABLE "=0, or start the program with acc_run");

  const tally_t* untuned = findings->untuned;
  if (untuned && tally_seconds(untuned) >= WORTH_TUNING * run->seconds) {
    const dims_t dims = untuned->activity.dims;
    add(&advice,
        "%s %dx%dx%d took %.3g s with untuned parameters, and is worth tuning: run once with "
        "DBCSR_ACC_RECORD=stacks, then acc_tune stacks",
        type_name(untuned->activity.type), dims.m, dims.n, dims.k, tally_seconds(untuned));
  }
  return advice;
}
