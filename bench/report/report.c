#include "report/report.h"

#include "common/table.h"

#include <math.h>

const cold_figure_t cold_figures[NCOLD_FIGURES] = {
    {"total_seconds", "all stacks done", offsetof(result_t, cold.total)},
    {"setup_seconds", "  allocation and upload", offsetof(result_t, cold.setup)},
    {"first_calls_median_seconds", "first calls, median", offsetof(result_t, cold.first_calls.median)},
    {"first_calls_worst_seconds", "first calls, worst", offsetof(result_t, cold.first_calls.worst)},
    {"later_calls_median_seconds", "next second, median", offsetof(result_t, cold.later_calls.median)},
    {"later_calls_worst_seconds", "next second, worst", offsetof(result_t, cold.later_calls.worst)},
    {"pinned_allocate_seconds", "allocate 512 MiB pinned", offsetof(result_t, cold.pin)},
    {"pinned_free_seconds", "free it", offsetof(result_t, cold.unpin)},
};

double cold_seconds(const result_t* result, const cold_figure_t* figure) {
  return result->state ? NAN : *(const double*)((const char*)result + figure->offset);
}

const char* state_name(const report_t* report, const result_t* result) {
  static const char* const names[] = {"ok", "wrong", "declined", "failed", "crashed"};
  return !result->state && report->options->method.unchecked ? "unchecked" : names[result->state];
}

double result_seconds(const result_t* result) { return result->state ? NAN : result->timing.per_call; }

double copy_rate(const result_t* result) { return 1e-9 * result->copied_bytes / result->copy_in; }

double row_rate(const row_t* row, double seconds) {
  const case_t* stack = row->stack;
  const double moved = 2 * row->bytes[C] * (stack->size - stack->untouched) / stack->size;
  return 1e-9 * (stack->transposes ? moved : row->flops) / seconds;
}

double row_ratio(const report_t* report, const row_t* row) {
  if (!report->options->against || row->ours.state || row->peer.state) return NAN;
  if (report->options->method.cold) return row->peer.cold.total / row->ours.cold.total;
  return row->peer.timing.per_call / row->ours.timing.per_call;
}

summary_t summarize(const report_t* report, set_t set) {
  summary_t summary = {0};
  mean_t seconds = {0}, ratios = {0};
  for (const row_t* row = report->rows; row < report->rows + report->nrows; row++) {
    if (set != SET_NONE && row->stack->set != set) continue;
    summary.nrows++;
    mean_add(&seconds, result_seconds(&row->ours));
    const double ratio = row_ratio(report, row);
    if (!double_is_finite(&ratio)) continue;
    mean_add(&ratios, ratio);
    if (!summary.lowest || ratio < row_ratio(report, summary.lowest)) summary.lowest = row;
  }
  summary.ncompared = ratios.count;
  summary.seconds = seconds.count == summary.nrows ? geometric_mean(seconds) : NAN;
  summary.ratio = set == SET_NONE || ratios.count == summary.nrows ? geometric_mean(ratios) : NAN;
  return summary;
}

double weighted_rate(const report_t* report) {
  double flops = 0, nanoseconds = 0;
  for (const row_t* row = report->rows; row < report->rows + report->nrows; row++) {
    if (row->stack->run_flops <= 0) return NAN;
    flops += row->stack->run_flops;
    nanoseconds += row->stack->run_flops / row_rate(row, result_seconds(&row->ours));
  }
  return flops / nanoseconds;
}

static const row_t* next_in_set(const report_t* report, const row_t* row, set_t set) {
  for (; row < report->rows + report->nrows; row++)
    if (row->stack->set == set) return row;
  return NULL;
}

/* The two sets list their stacks in the same order. */
order_cost_t cost_of_order(const report_t* report) {
  order_cost_t cost = {.mean =
                           summarize(report, SET_UNSORTED).seconds / summarize(report, SET_SORTED).seconds};
  if (!double_is_finite(&cost.mean)) return (order_cost_t){NAN, NAN, NULL};
  const row_t* unsorted = next_in_set(report, report->rows, SET_UNSORTED);
  const row_t* sorted = next_in_set(report, report->rows, SET_SORTED);
  while (unsorted && sorted) {
    const double factor = result_seconds(&unsorted->ours) / result_seconds(&sorted->ours);
    if (factor > cost.highest) {
      cost.highest = factor;
      cost.worst = unsorted;
    }
    unsorted = next_in_set(report, unsorted + 1, SET_UNSORTED);
    sorted = next_in_set(report, sorted + 1, SET_SORTED);
  }
  return cost;
}
