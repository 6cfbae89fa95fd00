#include "common/messages.h"
#include "report/formats.h"

#include <math.h>
#include <stdio.h>

static void print_device(const report_t* report) {
  const device_t* device = &report->device;
  printf("Activated device%d (ndevices=%d)\n", device->index, device->count);
  complain("running on %s (%s)", device->info.name, device->backend); /* scripts parse stdout */
}

static void print_arguments(const report_t* report, const case_t* stack) {
  const c_dbcsr_acc_shape_t* shape = &stack->shape;
  printf("%s %d %d %d %d", report->options->program, stack->least_calls, stack->size - stack->untouched,
         shape->m, shape->n);
  if (stack->transposes)
    printf(" %d\n", stack->untouched);
  else
    printf(" %d %d %d %d\n", shape->k, stack->nblocks[C], stack->nblocks[A], stack->nblocks[B]);
  printf("typename (id=%d): %s\n", (int)shape->type, type_name(shape->type));
}

static void print_time(const char* label, const row_t* row, double seconds) {
  printf("%s: %.4f ms %.1f %s\n", label, 1e3 * seconds, row_rate(row, seconds),
         row->stack->transposes ? "GB/s" : "GFLOPS/s");
}

static void print_comparison(const row_t* row) {
  const comparison_t* comparison = &row->ours.comparison;
  print_time("host", row, row->reference_seconds);
  if (row->stack->transposes)
    printf("errors: %zu\n", comparison->nwrong);
  else if (comparison->error > 0)
    printf("diff.cur: %g (%.17g != %.17g)\n", comparison->error, comparison->expected, comparison->found);
  else
    printf("diff.cur: 0\n");
}

static void print_run(const report_t* report, const row_t* row) {
  const result_t* result = &row->ours;
  print_arguments(report, row->stack);
  if (result->state && result->state != STATE_WRONG) return;
  printf("copy-in (%.0f MB): %.4f ms %.1f GB/s\n", 1e-6 * result->copied_bytes, 1e3 * result->copy_in,
         copy_rate(result));
  if (!result->state) {
    if (!row->stack->transposes)
      print_time("transpose", row, result->timing.per_call + result->transposition / row->stack->least_calls);
    print_time("device", row, result->timing.per_call);
  }
  if (!report->options->method.unchecked) print_comparison(row);
}

static void print_worst_error(const report_t* report) {
  const options_t* options = report->options;
  if (!options->from_file || options->transposes || options->method.unchecked) return;
  double worst = 0;
  for (int i = 0; i < report->nrows; i++) worst = fmax(worst, report->rows[i].ours.comparison.error);
  printf("diff.max: %g\n", worst);
}

const format_t classic_format = {print_device, print_run, print_worst_error};
