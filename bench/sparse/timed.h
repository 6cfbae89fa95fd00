/* Checks and times one sparse product. */
#pragma once

#include "sparse/matrices.h"

/* Medians, in seconds. */
typedef struct {
  double upload, multiply, download, total;
} trip_t;

typedef struct {
  bool is_right;
  int blocks; /* of the result */
  trip_t pinned, pageable;
  c_dbcsr_acc_sparse_report_t report; /* of one more run, which waits after each phase */
} outcome_t;

outcome_t measure_product(const problem_t* problem, int repeats);
