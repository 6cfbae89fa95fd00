#include "observe/summary.h"

#include "model/launcher.h"
#include "observe/advice.h"
#include "util/numbers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 20 }; /* of kernels, and again of declined calls */
static const double GIGA = 1e9;

typedef struct {
  char rank[24]; /* on every line, since those of several ranks get mixed */
  int work_width, kernel_width;
  double all_flops;
} layout_t;

/* The numbers of one row or of several. */
typedef struct {
  long long calls;
  double amount, flops, seconds;
  bool flops_estimated, seconds_estimated;
} sum_t;

typedef struct {
  char text[24];
} cell_t;

static bool is_multiply(const tally_t* tally) {
  return !tally->declined && (tally->activity.kind == MULTIPLY || tally->activity.kind == MULTIPLY_MIXED);
}

static sum_t add_up(const tally_t** tallies, int count) {
  sum_t sum = {0};
  for (int i = 0; i < count; i++) {
    const counts_t* counts = &tallies[i]->counts;
    sum.calls += counts->calls;
    sum.amount += counts->amount;
    sum.flops += tally_flops(tallies[i]);
    sum.seconds += tally_seconds(tallies[i]);
    sum.flops_estimated |= is_multiply(tallies[i]) && counts->flops.calls < counts->calls;
    sum.seconds_estimated |= !tallies[i]->declined && counts->seconds.calls < counts->calls;
  }
  return sum;
}

/* ---- Order ---- */

typedef enum { KERNELS, DECLINED, TRANSFERS, ON_HOST, NSECTIONS } section_t;

static section_t section_of(const tally_t* tally) {
  if (tally->declined) return DECLINED;
  if (activity_is_kernel(&tally->activity)) return KERNELS;
  return tally->activity.kind == TRANSFER ? TRANSFERS : ON_HOST;
}

static int larger_first(double a, double b) { return (a < b) - (a > b); }

static int compare(const void* left, const void* right) {
  const tally_t *a = *(const tally_t*const*)left, *b = *(const tally_t*const*)right;
  int order = (int)section_of(a) - (int)section_of(b);
  if (!order) order = larger_first(tally_flops(a), tally_flops(b));
  if (!order) order = larger_first(tally_seconds(a), tally_seconds(b));
  if (!order) order = larger_first((double)a->counts.calls, (double)b->counts.calls);
  return order;
}

/* ---- Rows ---- */

static cell_t cell(double value, bool estimated) {
  cell_t made = {"-"};
  if (value > 0) snprintf(made.text, sizeof made.text, "%s%.4g", estimated ? "~" : "", value);
  return made;
}

static cell_t rate(double amount, const sum_t* sum) {
  return cell(sum->seconds > 0 ? amount / sum->seconds / GIGA : 0,
              sum->seconds_estimated || sum->flops_estimated);
}

static void print_kernel_row(const layout_t* layout, const char* work, sum_t sum, const char* kernel,
                             const char* remark) {
  const bool has_no_flops = sum.flops == 0 && !sum.flops_estimated;
  const cell_t flops = has_no_flops ? (cell_t){"0"} : cell(sum.flops, sum.flops_estimated);
  const double share = layout->all_flops > 0 ? 100 * sum.flops / layout->all_flops : 0;
  say("%s%-*s %9lld %12.0f %10s %5.1f%% %10s %10s  %-*s  %s", layout->rank, layout->work_width, work,
      sum.calls, sum.amount, flops.text, share, cell(sum.seconds, sum.seconds_estimated).text,
      rate(sum.flops, &sum).text, layout->kernel_width, kernel, remark);
}

static void print_kernel_rows(const layout_t* layout, const tally_t** tallies, int count, int most) {
  const int shown = min_int(count, most);
  for (int i = 0; i < shown; i++)
    print_kernel_row(layout, activity_label(&tallies[i]->activity).text, add_up(&tallies[i], 1),
                     tallies[i]->kernel, tallies[i]->remark);
  if (shown == count) return;
  char work[32];
  snprintf(work, sizeof work, "%d more rows", count - shown);
  print_kernel_row(layout, work, add_up(tallies + shown, count - shown),
                   tallies[0]->declined ? "declined" : "-", "DBCSR_ACC_VERBOSE=2 shows them");
}

static void print_other_rows(const layout_t* layout, const tally_t** tallies, int count) {
  if (count == 0) return;
  say("%s%-*s %9s %12s %10s %10s", layout->rank, layout->work_width, "memory and waits", "calls", "bytes",
      "seconds", "GB/s");
  for (int i = 0; i < count; i++) {
    const sum_t sum = add_up(&tallies[i], 1);
    say("%s%-*s %9lld %12s %10s %10s", layout->rank, layout->work_width, tallies[i]->activity.name, sum.calls,
        cell(sum.amount, false).text, cell(sum.seconds, sum.seconds_estimated).text,
        rate(sum.amount, &sum).text);
  }
}

/* ---- The whole ---- */

static void widen(layout_t* layout, const tally_t** tallies, int count) {
  for (int i = 0; i < count; i++) {
    layout->work_width = max_int(layout->work_width, (int)strlen(activity_label(&tallies[i]->activity).text));
    layout->kernel_width = max_int(layout->kernel_width, (int)strlen(tallies[i]->kernel));
  }
}

static const tally_t* longest_untuned(const tally_t** tallies, int count) {
  const tally_t* longest = NULL;
  for (int i = 0; i < count; i++) {
    const bool can_be_tuned = tallies[i]->untuned && tallies[i]->activity.kind == MULTIPLY;
    if (can_be_tuned && (!longest || tally_seconds(tallies[i]) > tally_seconds(longest)))
      longest = tallies[i];
  }
  return longest;
}

static double seconds_allocating(const tally_t** tallies, int count) {
  double seconds = 0;
  for (int i = 0; i < count; i++)
    if (tallies[i]->activity.kind == ALLOCATION) seconds += tally_seconds(tallies[i]);
  return seconds;
}

static void conclude(const layout_t* layout, const findings_t* findings, double allocating) {
  const run_t* run = &findings->run;
  const double share = findings->busy < run->seconds ? 100 * findings->busy / run->seconds : 100;
  say("%sin %.4g s, the %s was busy for at most %.1f%% (streams that overlap count twice); the host waited "
      "for %.3g s and allocated for %.3g s",
      layout->rank, run->seconds, run->on_device ? "device" : "backend", share, run->waiting, allocating);
  const advice_t advice = advise(findings);
  for (int i = 0; i < advice.count; i++) say("%sadvice: %s", layout->rank, advice.lines[i]);
}

void summary_print(const run_t* run, const tally_t** tallies, int count, bool in_full) {
  const int rank = launcher_ranks().rank;
  if (rank > 0 && !in_full) return;
  qsort((void*)tallies, count, sizeof(const tally_t*), compare);
  int sizes[NSECTIONS] = {0};
  for (int i = 0; i < count; i++) sizes[section_of(tallies[i])]++;
  if (sizes[ON_HOST] == count) return; /* the host has only been tidying up */
  const tally_t **declined = tallies + sizes[KERNELS], **others = declined + sizes[DECLINED];
  const int nothers = sizes[TRANSFERS] + sizes[ON_HOST], most = in_full ? INT_MAX : MOST_ROWS;
  const sum_t kernels = add_up(tallies, sizes[KERNELS]);

  layout_t layout = {.work_width = (int)strlen("memory and waits"),
                     .kernel_width = (int)strlen("kernel"),
                     .all_flops = kernels.flops};
  if (rank >= 0) snprintf(layout.rank, sizeof layout.rank, "rank %d: ", rank);
  widen(&layout, tallies, min_int(sizes[KERNELS], most));
  widen(&layout, declined, min_int(sizes[DECLINED], most));
  widen(&layout, others, nothers);

  if (count > nothers) {
    say("%s%-*s %9s %12s %10s %6s %10s %10s  %-*s  parameters", layout.rank, layout.work_width, "work",
        "calls", "entries", "flops", "share", "seconds", "GFLOP/s", layout.kernel_width, "kernel");
    print_kernel_rows(&layout, tallies, sizes[KERNELS], most);
    print_kernel_row(&layout, "total", kernels, "-", "-");
    print_kernel_rows(&layout, declined, sizes[DECLINED], most);
  }
  print_other_rows(&layout, others, nothers);
  const findings_t findings = {.run = *run,
                               .busy = kernels.seconds + add_up(others, sizes[TRANSFERS]).seconds,
                               .untuned = longest_untuned(tallies, sizes[KERNELS])};
  conclude(&layout, &findings, seconds_allocating(others, nothers));
}
