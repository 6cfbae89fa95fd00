/* The statistics' arithmetic and advice, on numbers that are given rather than measured. */
#include "observe/summary.h"

#include "harness.h"

#include <math.h>
#include <stdlib.h>

static tally_t shape_taking(double seconds, int side) {
  return (tally_t){
      .activity = {.name = "multiply",
                   .kind = MULTIPLY,
                   .type = dbcsr_type_real_8,
                   .dims = {side, side, side}},
      .kernel = "kernel",
      .counts = {.calls = 1, .amount = 10, .flops = {1e9 * side, 10, 1}, .seconds = {seconds, 10, 1}}};
}

static const char* summary_of(run_t run, tally_t tally) {
  capture_stderr();
  summary_print(&run, &(const tally_t*){&tally}, 1, false);
  return captured_stderr();
}

static void check_advice(run_t run, tally_t tally, const char* expected) {
  static const char* const topics[] = {"the host is the bound", "arrive sorted", "MPS", "worth tuning"};
  const char* text = summary_of(run, tally);
  for (int i = 0; i < COUNT_OF(topics); i++)
    CHECK_THAT(!strstr(text, topics[i]) == !strstr(expected, topics[i]), "expected '%s' in:\n%s", expected,
               text);
}

static const run_t plain = {.seconds = 100, .on_device = true, .threads = 4};

static void scales_a_sample_to_all_calls(void) {
  tally_t tally = shape_taking(2, 8);
  tally.counts.calls = 5;
  tally.counts.amount = 50;
  tally.counts.flops = (sampled_t){4e10, 50, 5};
  const char* text = summary_of(plain, tally);
  CHECK_CONTAINS(text, " 4e+10 100.0%        ~10         ~4 ");
  CHECK_CONTAINS(text, "in 100 s, the device was busy for at most 10.0%");
}

static void names_the_bound(void) {
  check_advice(plain, shape_taking(20, 23), "the host is the bound");
  check_advice(plain, shape_taking(80, 23), "");
  run_t run = plain;
  run.waiting = 60;
  check_advice(run, shape_taking(10, 23), "MPS");
  check_advice(run, shape_taking(45, 23), "");
  run.on_device = false;
  check_advice(run, shape_taking(10, 23), "");
  check_advice((run_t){.seconds = 0.1, .on_device = true}, shape_taking(0.001, 23), "");
}

static void advises_against_the_sort_only_where_that_gains(void) {
  run_t run = plain;
  run.judged_entries = run.sorted_entries = 1e9;
  unsetenv("DBCSR_ACCDRV_STACK_SORT");
  check_advice(run, shape_taking(5, 23), "the host is the bound, stacks arrive sorted");
  check_advice(run, shape_taking(90, 23), "");
  run.judged_entries = 2e9;
  check_advice(run, shape_taking(5, 23), "the host is the bound");
  run.judged_entries = run.sorted_entries = 1e6;
  check_advice(run, shape_taking(5, 23), "the host is the bound");
  run.judged_entries = run.sorted_entries = 1e9;
  setenv("DBCSR_ACCDRV_STACK_SORT", "0", 1);
  check_advice(run, shape_taking(5, 23), "the host is the bound");
}

static void names_a_shape_that_is_worth_tuning(void) {
  tally_t tally = shape_taking(70, 23);
  tally.untuned = true;
  check_advice(plain, tally, "worth tuning");
  CHECK_CONTAINS(summary_of(plain, tally), "double 23x23x23 took 70 s");
  tally.counts.seconds.value = 1;
  check_advice(plain, tally, "the host is the bound");
}

static void adds_up_the_least_of_many_rows(void) {
  enum { COUNT = 3000 };
  static tally_t tallies[COUNT];
  static const tally_t* list[COUNT];
  for (int i = 0; i < COUNT; i++) {
    tallies[i] = shape_taking(0.03, i + 1);
    list[i] = &tallies[i];
  }
  capture_stderr();
  summary_print(&plain, list, COUNT, false);
  const char* text = captured_stderr();
  CHECK_CONTAINS(text, "3000x3000x3000");
  CHECK_CONTAINS(text, "2980 more rows");
  CHECK_CONTAINS(text, "at most 90.0%");
  CHECK(!strstr(text, "2980x"));
}

/* Bursts in which the calls alternate between cheap and dear, and the first is far dearer. */
static void samples_dense_calls_cheaply_and_without_bias(void) {
  static const double COST = 8e-6, APART = 10e-6, PAUSE = 5e-3;
  enum { BURST = 500, CALLS = 4000000 };
  sampler_t sampler = {.burst = 4e-3};
  sampled_t sampled = {0};
  double now = 1, truth = 0;
  for (int call = 0; call < CALLS; call++) {
    const bool is_first = call % BURST == 0;
    const double value = is_first ? 20 : 1 + call % 2;
    now += is_first ? PAUSE : APART;
    truth += value;
    const double weight = sampler_draw(&sampler, now);
    if (weight == 0) continue;
    sampler_charge(&sampler, COST);
    sampled_add(&sampled, weight, value, 1);
  }
  CHECK((double)sampled.calls * COST < 0.01 * now);
  CHECK(fabs(sampled_total(&sampled, CALLS) / truth - 1) < 0.02);
}

static void measures_all_calls_that_are_far_apart(void) {
  sampler_t sampler = {.burst = 4e-3};
  for (int call = 1; call < 10000; call++) {
    CHECK(sampler_draw(&sampler, call * 2e-3) == 1);
    sampler_charge(&sampler, 8e-6);
  }
}

TEST_MAIN(CASE(scales_a_sample_to_all_calls), CASE(names_the_bound),
          CASE(advises_against_the_sort_only_where_that_gains), CASE(names_a_shape_that_is_worth_tuning),
          CASE(adds_up_the_least_of_many_rows), CASE(samples_dense_calls_cheaply_and_without_bias),
          CASE(measures_all_calls_that_are_far_apart))
