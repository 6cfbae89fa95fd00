/* Costs that are stored or set choose the method of a sparse product. */
#include "../sparse/example.h"
#include "dbcsr_acc_ext.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

typedef c_dbcsr_acc_costs_t costs_t;

enum { DEAR = DBCSR_ACC_MAX_COST, DEAR_FLOP = DBCSR_ACC_MAX_FLOP_COST };

static char table[] = "/tmp/dbcsr_acc-costs-XXXXXX";

static void remove_table(void) { remove(table); }

/* The library reads its settings at the first call, and the table only when it needs it. */
static void store_cheap_stacks(void) {
  FILE* file = fdopen(mkstemp(table), "w");
  CHECK(file);
  atexit(remove_table);
  setenv("DBCSR_ACC_PARAMS", table, 1);
  setenv("DBCSR_ACC_JIT", "wait", 1);
  require_backend();
  c_dbcsr_acc_device_info_t device;
  CHECK_OK(c_dbcsr_acc_device_info(c_dbcsr_acc_active_backend(), 0, &device));
  fprintf(file, "device,arch,backend,type,m,n,k,kernel,"
                "direct_flop,dense_pair,dense_flop,test,stack_flop,entry\n");
  fprintf(file, "\"%s\",,%s,,,,,sparse,7000,5000,4000,3,2,1\n", device.name, getenv("DBCSR_ACC_BACKEND"));
  CHECK_EQ(fclose(file), 0);
}

/* Each method can do it. With the built-in costs, stacks are the dearest. */
static report_t multiply(double filter_eps) {
  static const int size = 2;
  return check_example(1, (example_t){dbcsr_type_real_8, 160, 160, 160, &size, 1, .percent = 55, .alpha = 1,
                                      .options = {.filter_eps = filter_eps}});
}

static void expect_costs(costs_t expected) {
  costs_t costs;
  CHECK_OK(c_dbcsr_acc_get_costs(&costs));
  CHECK(!memcmp(&costs, &expected, sizeof costs));
}

static void stored_and_set_costs_choose_the_method(void) {
  const costs_t stored = {1, 2, 3, 4000, 5000, 7000};
  store_cheap_stacks();
  expect_silence();
  CHECK_OK(c_dbcsr_acc_init());
  expect_costs(stored);
  report_t report = multiply(0);
  CHECK(report.products > 0 && report.dense_products == 0 && report.direct_products == 0);

  const costs_t cheap_dense = {DEAR, DEAR_FLOP, DEAR, 1, 1, DEAR_FLOP};
  CHECK_OK(c_dbcsr_acc_set_costs(&cheap_dense));
  report = multiply(0);
  CHECK_EQ(report.dense_products, report.products);

  const costs_t cheap_direct = {DEAR, DEAR_FLOP, DEAR, DEAR_FLOP, 1, 1};
  CHECK_OK(c_dbcsr_acc_set_costs(&cheap_direct));
  report = multiply(1.2345678);
  CHECK_EQ(report.direct_products, report.products);

  capture_stderr();
  CHECK_EQ(c_dbcsr_acc_set_costs(&(costs_t){1, 1, 1, 1, 0, 1}), DBCSR_ACC_ERROR_ARGUMENT);
  CHECK_EQ(c_dbcsr_acc_set_costs(&(costs_t){1, DEAR, 1, 1, 1, 1}), DBCSR_ACC_ERROR_ARGUMENT);
  CHECK_EQ(c_dbcsr_acc_get_costs(NULL), DBCSR_ACC_ERROR_ARGUMENT);
  const char* messages = captured_stderr();
  CHECK_CONTAINS(messages, "dense_pair is 0, outside 1 to 1000000000");
  CHECK_CONTAINS(messages, "stack_flop is 1000000000, outside 1 to 10000");
  expect_costs(cheap_direct);
  CHECK_OK(c_dbcsr_acc_set_costs(NULL));
  expect_costs(stored);
  CHECK_OK(c_dbcsr_acc_finalize());
}

static void the_cpu_backend_refuses(void) {
  setenv("DBCSR_ACC_BACKEND", "cpu", 1);
  capture_stderr();
  CHECK_EQ(c_dbcsr_acc_get_costs(&(costs_t){0}), DBCSR_ACC_ERROR_UNAVAILABLE);
  CHECK_EQ(c_dbcsr_acc_set_costs(NULL), DBCSR_ACC_ERROR_UNAVAILABLE);
  CHECK_CONTAINS(captured_stderr(), "the cpu backend has no costs to refit");
  CHECK_OK(c_dbcsr_acc_finalize());
}

TEST_MAIN(FRESH_CASE(stored_and_set_costs_choose_the_method), FRESH_CASE(the_cpu_backend_refuses))
