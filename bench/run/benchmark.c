#include "run/benchmark.h"

#include "arguments/command_line.h"
#include "common/memory.h"
#include "common/messages.h"
#include "measure/cold.h"
#include "measure/measure.h"
#include "peer/board.h"
#include "peer/peer.h"
#include "report/formats.h"
#include "report/minimum_rates.h"
#include "workload/reference.h"
#include "workload/synthetic.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
  options_t options;
  report_t report;
  const format_t* format;
  session_t session;
  board_t board;
  peer_t peer;
} benchmark_t;

static const format_t* choose_format(const options_t* options) {
  if (options->json) return &json_format;
  if (options->classic) return &classic_format;
  return options->method.cold ? &cold_table_format : &table_format;
}

/* Ours, NVIDIA's and PoCL's. The peer's process inherits this. */
static void turn_disk_caches_off(void) {
  setenv("DBCSR_ACC_CACHE", "off", 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  setenv("POCL_KERNEL_CACHE", "0", 1);
}

static void require_room(const case_t* stack, const device_t* device, int threads) {
  const size_t elements = stack->elements[A] + stack->elements[B] + threads * stack->elements[C];
  const size_t bytes = elements * element_bytes(stack->shape.type);
  if (bytes > device->info.memory_bytes)
    refuse("%s needs %zu bytes, but %s has %zu", stack->name, bytes, device->info.name,
           device->info.memory_bytes);
}

/* Makes jobs of these cases, with their expected results, and begins the row that describes the first. */
static row_t* post_jobs(benchmark_t* run, case_t* stacks, job_t* jobs, int count) {
  const method_t* method = &run->options.method;
  for (int i = 0; i < count; i++) {
    case_fill(&stacks[i]);
    jobs[i] = job_create(&stacks[i]);
  }
  board_post(&run->board, jobs, count);
  row_t* row = &run->report.rows[run->report.nrows++];
  *row = (row_t){.stack = stacks, .flops = jobs->flops, .tolerance = method_tolerance(method, jobs)};
  for (role_t role = A; role < NOPERANDS; role++)
    row->bytes[role] = operand_used_bytes(&jobs->operands[role]);
  const double start = seconds_now();
  for (int i = 0; i < count && !method->unchecked; i++) compute_reference(&jobs[i]);
  row->reference_seconds = seconds_now() - start;
  return row;
}

static void ask_peer(benchmark_t* run, int njobs) {
  peer_ask(&run->peer, &(request_t){run->report.device.index, njobs, run->options.method});
}

/* Gives the peer its turn, prints the row, and lets go of the jobs. */
static void finish_row(benchmark_t* run, row_t* row, case_t* stacks, job_t* jobs, int count) {
  if (run->options.against) {
    ask_peer(run, count);
    row->peer = peer_answer(&run->peer);
  }
  if (run->format->row) run->format->row(&run->report, row);
  fflush(stdout);
  const char* name = run->options.method.cold ? "cold start" : stacks->name;
  if (row->ours.state) complain("%s: %s: %s", name, state_name(&run->report, &row->ours), row->ours.cause);
  if (row->peer.state && row->peer.state != STATE_DECLINED)
    complain("%s: peer %s: %s", name, state_name(&run->report, &row->peer), row->peer.cause);
  for (int i = 0; i < count; i++) {
    job_destroy(&jobs[i]);
    free(stacks[i].entries);
    stacks[i].entries = NULL;
  }
}

static void run_cases(benchmark_t* run) {
  const case_list_t* cases = &run->options.cases;
  /* Both libraries start up side by side, and both are idle before anything is timed. */
  if (run->options.against) ask_peer(run, 0);
  open_or_refuse(&run->session, &run->report.device);
  prepare_ahead(&run->session, cases->items, cases->count);
  if (run->options.against) {
    const result_t opened = peer_answer(&run->peer);
    if (opened.state) complain("the peer did not start: %s", opened.cause);
  }
  for (case_t* stack = cases->items; stack < cases->items + cases->count; stack++) {
    job_t job;
    row_t* row = post_jobs(run, stack, &job, 1);
    row->ours = measure_job(&run->session, &job, &run->options.method);
    finish_row(run, row, stack, &job, 1);
  }
  session_close(&run->session);
}

static void run_cold(benchmark_t* run) {
  const case_list_t* cases = &run->options.cases;
  job_t* jobs = allocate(cases->count, sizeof *jobs);
  row_t* row = post_jobs(run, cases->items, jobs, cases->count);
  open_or_refuse(&run->session, &run->report.device);
  row->ours = measure_cold(&run->session, jobs, cases->count, &run->options.method);
  session_close(&run->session); /* or its compiles would slow the peer */
  finish_row(run, row, cases->items, jobs, cases->count);
  free(jobs);
}

static int exit_status(const report_t* report) {
  bool ours_failed = false, peer_is_wrong = false;
  for (const row_t* row = report->rows; row < report->rows + report->nrows; row++) {
    if (row->ours.state || !meets_minimum_rates(report->options, row)) ours_failed = true;
    if (row->peer.state == STATE_WRONG) peer_is_wrong = true;
  }
  if (ours_failed) return EXIT_WRONG;
  return peer_is_wrong ? EXIT_PEER_WRONG : 0;
}

int benchmark_main(int argc, char** argv, bool transposes, const char* usage) {
  benchmark_t run = {.options = read_command_line(argc, argv, transposes, usage)};
  options_t* options = &run.options;
  if (options->method.cold && !options->keep_caches) turn_disk_caches_off();
  run.format = choose_format(options);
  run.session = our_session();
  run.report = (report_t){options, device_chosen(), allocate(options->cases.count, sizeof(row_t)), 0};
  for (int i = 0; i < options->cases.count; i++)
    require_room(&options->cases.items[i], &run.report.device, options->method.threads);
  run.board = board_create();
  if (options->against) run.peer = peer_load(options->against, run.board.file);

  if (run.format->begin) run.format->begin(&run.report);
  if (options->method.cold)
    run_cold(&run);
  else
    run_cases(&run);
  if (run.format->end) run.format->end(&run.report);
  const int status = flush_output(exit_status(&run.report));

  peer_stop(&run.peer);
  board_destroy(&run.board);
  free(run.report.rows);
  cases_free(&options->cases);
  return status;
}
