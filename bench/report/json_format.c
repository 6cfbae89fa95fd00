#include "common/json.h"
#include "report/formats.h"

static void put_times(const row_t* row, const result_t* result) {
  json_number("seconds", result->timing.per_call);
  json_number("host_seconds", result->timing.host_per_call);
  json_number(row->stack->transposes ? "gbytes_per_second" : "gflops",
              row_rate(row, result->timing.per_call));
  json_number("calls", result->timing.calls);
  json_number("rounds", result->timing.rounds);
}

static void put_result(const char* key, const report_t* report, const row_t* row, const result_t* result) {
  const method_t* method = &report->options->method;
  json_open(key, '{');
  json_string("result", state_name(report, result));
  if (result->state)
    json_string("cause", result->cause);
  else if (method->cold)
    for (int i = 0; i < NCOLD_FIGURES; i++)
      json_number(cold_figures[i].key, cold_seconds(result, &cold_figures[i]));
  else
    put_times(row, result);
  if (!method->unchecked && (!result->state || result->state == STATE_WRONG))
    json_number("error", result->comparison.error);
  json_close('}');
}

static void put_results(const report_t* report, const row_t* row) {
  json_string("type", type_name(row->stack->shape.type));
  put_result("ours", report, row, &row->ours);
  if (!report->options->against) return;
  put_result("peer", report, row, &row->peer);
  json_number("ratio", row_ratio(report, row));
}

static void put_case(const report_t* report, const row_t* row) {
  const case_t* stack = row->stack;
  json_open(NULL, '{');
  json_string("name", stack->name);
  json_number("m", stack->shape.m);
  json_number("n", stack->shape.n);
  json_number("entries", stack->size - stack->untouched);
  if (!stack->transposes) {
    json_number("k", stack->shape.k);
    json_flag("mixed", stack->mixed);
    json_flag("headline", stack->set == SET_HEADLINE);
    json_string("set", set_name(stack->set));
    json_number("flops", row->flops);
    if (stack->run_flops > 0) json_number("run_flops", stack->run_flops);
    json_number("a_bytes", row->bytes[A]);
    json_number("b_bytes", row->bytes[B]);
  }
  json_number(stack->transposes ? "bytes" : "c_bytes", row->bytes[C]);
  json_number("tolerance", row->tolerance);
  put_results(report, row);
  json_close('}');
}

static void put_sets(const report_t* report) {
  json_open("sets", '{');
  for (set_t set = SET_HEADLINE; set < NSETS; set++) {
    const summary_t summary = summarize(report, set);
    if (!summary.nrows) continue;
    json_open(set_name(set), '{');
    json_number("stacks", summary.nrows);
    json_number("seconds", summary.seconds);
    if (report->options->against) json_number("ratio", summary.ratio);
    json_close('}');
  }
  json_close('}');
  json_number("unsorted_over_sorted", cost_of_order(report).mean);
}

static void put_cases(const report_t* report) {
  json_open("cases", '[');
  for (int i = 0; i < report->nrows; i++) put_case(report, &report->rows[i]);
  json_close(']');
  put_sets(report);
  json_number("weighted_gflops", weighted_rate(report));
  if (!report->options->against) return;
  json_number("geometric_mean", summarize(report, SET_NONE).ratio);
  json_number("headline_ratio", summarize(report, SET_HEADLINE).ratio);
  json_number("synthetic_ratio", summarize(report, SET_SYNTHETIC).ratio);
}

static void put_cold(const report_t* report) {
  json_open("cold", '{');
  json_number("shapes", report->options->cases.count);
  json_flag("keep_caches", report->options->keep_caches);
  put_results(report, report->rows);
  json_close('}');
}

static void put_report(const report_t* report) {
  const options_t* options = report->options;
  json_open(NULL, '{');
  json_string("version", c_dbcsr_acc_version());
  json_string("backend", report->device.backend);
  json_string("device", report->device.info.name);
  json_string("arch", report->device.info.arch);
  json_number("threads", options->method.threads);
  json_flag("feed", options->method.feed);
  json_number("seed", options->seed);
  if (options->against) json_string("against", options->against);
  if (options->method.cold)
    put_cold(report);
  else
    put_cases(report);
  json_close('}');
}

const format_t json_format = {NULL, NULL, put_report};
