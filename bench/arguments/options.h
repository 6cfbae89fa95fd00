/* What a run of acc_bench_smm or acc_bench_trans is to do. */
#pragma once

#include "measure/method.h"

typedef struct {
  double copy;         /* GB/s */
  double device, host; /* GFLOP/s */
} rates_t;

typedef struct {
  const char* program;
  bool transposes;
  type_t type; /* 0 unless given */
  int seed;
  bool json;
  bool keep_caches;
  const char* against;
  method_t method;
  rates_t least_rates;
  bool classic; /* print the lines of DBCSR's benchmarks, not a table */
  bool from_file;
  case_list_t cases;
} options_t;

static inline type_t options_type(const options_t* options) {
  return options->type ? options->type : dbcsr_type_real_8;
}

/* A synthetic case with these options, still without dimensions. */
static inline case_t options_outline(const options_t* options) {
  return (case_t){.shape = {.type = options_type(options), .max_kernel_dim = MAX_KERNEL_DIM},
                  .transposes = options->transposes,
                  .size = DEFAULT_STACK_SIZE,
                  .seed = options->seed};
}
