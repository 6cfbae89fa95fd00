/* The table "DBCSR STATISTICS", which ends the output of CP2K and of dbcsr_perf. Several tables add up. */
#pragma once

#include "formats/shape_list.h"

typedef struct {
  bool found; /* the table's title, or one of its shapes */
  shape_list_t shapes;
  double products, stacks;
  double average_size; /* as printed, for an excerpt that lacks the two counts */
} run_statistics_t;

/* Takes any line of the output. */
status_t run_statistics_read(run_statistics_t* statistics, const char* line, type_t type);
/* Gives each shape the run's average stack size, and sorts them by falling flops. */
status_t run_statistics_finish(run_statistics_t* statistics);
