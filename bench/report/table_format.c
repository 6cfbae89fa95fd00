#include "common/table.h"
#include "report/formats.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void print_title(const report_t* report) {
  const options_t* options = report->options;
  printf("libdbcsr_acc %s on %s (%s, device %d)", c_dbcsr_acc_version(), report->device.info.name,
         report->device.backend, report->device.index);
  if (options->method.threads > 1) printf(", %d threads and streams", options->method.threads);
  if (options->method.feed) printf(", fed as by DBCSR");
  if (options->against) printf("\npeer: %s", options->against);
  printf("\n\n");
}

static int name_width(const case_list_t* cases) {
  size_t width = strlen("stack");
  for (int i = 0; i < cases->count; i++)
    if (strlen(cases->items[i].name) > width) width = strlen(cases->items[i].name);
  return (int)width;
}

static void print_heading(const report_t* report) {
  const options_t* options = report->options;
  const char* rate = options->transposes ? "GB/s" : "GFLOP/s";
  print_title(report);
  printf("%-*s %-7s %8s", name_width(&options->cases), "stack", "type", "entries");
  printf(" %9s %10s %9s %9s", rate, "us/call", "host us", "result");
  if (options->against) printf(" | %9s %10s %9s %9s | %7s", rate, "us/call", "host us", "peer", "ratio");
  printf("\n");
}

static void print_result(const report_t* report, const row_t* row, const result_t* result) {
  const double per_call = result_seconds(result);
  print_figure(row_rate(row, per_call), 9, 1);
  print_figure(1e6 * per_call, 10, 2);
  print_figure(result->state ? NAN : 1e6 * result->timing.host_per_call, 9, 2);
  printf(" %9s", state_name(report, result));
}

static void print_row(const report_t* report, const row_t* row) {
  const case_t* stack = row->stack;
  printf("%-*s %-7s %8d", name_width(&report->options->cases), stack->name, type_name(stack->shape.type),
         stack->size - stack->untouched);
  print_result(report, row, &row->ours);
  if (report->options->against) {
    printf(" |");
    print_result(report, row, &row->peer);
    printf(" |");
    print_figure(row_ratio(report, row), 7, 2);
  }
  printf("\n");
}

static void print_mean_ratio(const report_t* report, set_t set) {
  const summary_t summary = summarize(report, set);
  if (!summary.nrows) return;
  if (set == SET_NONE)
    printf("geometric mean:");
  else
    printf("%s ratio:", set_name(set));
  print_figure(summary.ratio, 1, 2);
  printf(" (%d of %d stacks compared", summary.ncompared, summary.nrows);
  if (summary.lowest)
    printf("; lowest %.2f, %s", row_ratio(report, summary.lowest), summary.lowest->stack->name);
  printf(")\n");
}

static void print_mean_times(const report_t* report) {
  const char* gap = "\n";
  for (set_t set = SET_HEADLINE; set < NSETS; set++) {
    const summary_t summary = summarize(report, set);
    if (summary.nrows < 2) continue;
    printf("%s%s mean:", gap, set_name(set));
    print_figure(1e6 * summary.seconds, 1, 2);
    printf(" us/call (%d stacks)\n", summary.nrows);
    gap = "";
  }
  const order_cost_t cost = cost_of_order(report);
  if (cost.worst)
    printf("unsorted over sorted: %.2f (highest %.2f, %s)\n", cost.mean, cost.highest,
           cost.worst->stack->name);
}

static void print_means(const report_t* report) {
  print_mean_times(report);
  const double rate = weighted_rate(report);
  if (double_is_finite(&rate)) printf("\nweighted by the flops of the run: %.1f GFLOP/s\n", rate);
  if (!report->options->against) return;
  printf("\n");
  for (set_t set = SET_NONE; set < NSETS; set++) print_mean_ratio(report, set);
}

const format_t table_format = {print_heading, print_row, print_means};

static void print_cold(const report_t* report, const row_t* row) {
  const options_t* options = report->options;
  printf("First use of %d shapes in %s, disk caches %s\n", options->cases.count,
         type_name(row->stack->shape.type), options->keep_caches ? "as found" : "off");
  printf("%-24s %12s", "", "ms");
  if (options->against) printf(" %12s %9s", "peer ms", "ratio");
  for (const cold_figure_t* figure = cold_figures; figure < cold_figures + NCOLD_FIGURES; figure++) {
    const double ours = cold_seconds(&row->ours, figure), peer = cold_seconds(&row->peer, figure);
    printf("\n%-24s", figure->label);
    print_figure(1e3 * ours, 12, 4);
    if (!options->against) continue;
    print_figure(1e3 * peer, 12, 4);
    print_figure(peer / ours, 9, 2);
  }
  printf("\n%-24s %12s", "result", state_name(report, &row->ours));
  if (options->against) printf(" %12s", state_name(report, &row->peer));
  printf("\n");
}

const format_t cold_table_format = {print_title, print_cold, NULL};
