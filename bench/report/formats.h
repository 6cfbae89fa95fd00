/* The forms of output: the lines of DBCSR's benchmarks, tables, and JSON. */
#pragma once

#include "report/report.h"

/* Any of these may be NULL. */
typedef struct {
  void (*begin)(const report_t* report);
  void (*row)(const report_t* report, const row_t* row);
  void (*end)(const report_t* report);
} format_t;

extern const format_t classic_format, table_format, cold_table_format, json_format;
