/* The results of a run, and the figures that follow from them. A figure that does not exist is NaN. */
#pragma once

#include "arguments/options.h"
#include "library/node.h"

typedef struct {
  const case_t* stack;
  double flops;
  double bytes[NOPERANDS]; /* of the distinct blocks */
  double tolerance;
  double reference_seconds;
  result_t ours, peer;
} row_t;

typedef struct {
  const options_t* options;
  device_t device;
  row_t* rows; /* a cold start has one */
  int nrows;
} report_t;

/* "ok", "unchecked", "wrong", "declined", "failed" or "crashed". */
const char* state_name(const report_t* report, const result_t* result);
double result_seconds(const result_t* result);
/* GB/s of the uploads. */
double copy_rate(const result_t* result);
/* GFLOP/s of a multiplication; GB/s, read and written, of a transposition. */
double row_rate(const row_t* row, double seconds);
/* How many times faster than the peer we are; NaN unless both succeeded. */
double row_ratio(const report_t* report, const row_t* row);

/* Geometric means. Those of a set exist only if all of its rows have the figure. */
typedef struct {
  int nrows, ncompared;
  double seconds, ratio;
  const row_t* lowest; /* by ratio */
} summary_t;

/* SET_NONE stands for all rows. */
summary_t summarize(const report_t* report, set_t set);

/* Our GFLOP/s over the whole of a real run, if every row knows its share of that run's flops. */
double weighted_rate(const report_t* report);

/* How many times as long the unsorted stacks take as the same stacks sorted. */
typedef struct {
  double mean, highest;
  const row_t* worst; /* NULL unless both sets were run */
} order_cost_t;

order_cost_t cost_of_order(const report_t* report);

typedef struct {
  const char *key, *label;
  size_t offset; /* of the seconds in result_t */
} cold_figure_t;

enum { NCOLD_FIGURES = 8 };
extern const cold_figure_t cold_figures[NCOLD_FIGURES];
/* NaN unless the run succeeded. */
double cold_seconds(const result_t* result, const cold_figure_t* figure);
