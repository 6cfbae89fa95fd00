#include "sparse/timed.h"

#include "common/memory.h"
#include "common/messages.h"
#include "common/parallel.h"
#include "common/timing.h"
#include "dbcsr_acc_ext.h"
#include "sparse/verify.h"

#include <stdlib.h>

typedef struct {
  operands_t operands;
  csr_t result;
  c_dbcsr_acc_sparse_t *a, *b, *c;
  c_dbcsr_acc_sparse_options_t options;
  c_dbcsr_acc_sparse_report_t report;
} run_t;

static void prepare_shape(void* context, size_t index) {
  const problem_t* problem = context;
  const size_t count = problem->nsizes;
  const c_dbcsr_acc_shape_t shape = {problem->type, problem->sizes[index % count],
                                     problem->sizes[index / count % count],
                                     problem->sizes[index / count / count], 0};
  if (shape.m && shape.n && shape.k) require_success(c_dbcsr_acc_prepare_multiply(&shape));
}

/* The first product would compile the kernels one by one. With little work, it needs few of them. */
static void compile_ahead(const problem_t* problem, const csr_t* a) {
  enum { MANY_PRODUCTS_PER_SHAPE = 10000 };
  const size_t shapes = (size_t)problem->nsizes * problem->nsizes * problem->nsizes;
  const double products = (double)a->nblocks * a->nblocks / problem->rows;
  if (products >= (double)shapes * MANY_PRODUCTS_PER_SHAPE)
    run_tasks(prepare_shape, (void*)problem, shapes, true);
}

static void upload(const run_t* run) {
  require_success(c_dbcsr_acc_sparse_upload(run->a, &run->operands.a));
  require_success(c_dbcsr_acc_sparse_upload(run->b, &run->operands.b));
  require_success(c_dbcsr_acc_sparse_upload(run->c, &run->operands.c));
}

static void multiply(run_t* run) {
  static const double one[] = {1, 0};
  require_success(c_dbcsr_acc_multiply_sparse(one, run->a, run->b, one, run->c, &run->options, &run->report));
}

/* The order of a sum can decide on a block at the filter's threshold, so a result may outgrow the last. */
static void download(run_t* run) {
  csr_t needed = {0};
  require_success(c_dbcsr_acc_sparse_describe(run->c, &needed));
  if (needed.nblocks > run->result.nblocks || needed.nelements > run->result.nelements)
    refuse("the result grew from one run to the next by more than rounding explains");
  require_success(c_dbcsr_acc_sparse_download(run->c, &run->result));
}

static void allocate_result(run_t* run) {
  enum { SPARE_ONE_IN = 100 };
  csr_t* result = &run->result;
  require_success(c_dbcsr_acc_sparse_describe(run->c, result));
  result->nblocks += result->nblocks / SPARE_ONE_IN;
  result->nelements += result->nelements / SPARE_ONE_IN;
  csr_allocate(result);
}

static trip_t time_trips(run_t* run, int repeats) {
  double* uploads = allocate(4 * (size_t)repeats, sizeof(double));
  double *multiplies = uploads + repeats, *downloads = multiplies + repeats, *totals = downloads + repeats;
  for (int i = 0; i < repeats; i++) {
    const double began = seconds_now();
    upload(run);
    const double uploaded = seconds_now();
    multiply(run);
    const double multiplied = seconds_now();
    download(run);
    totals[i] = seconds_now() - began;
    uploads[i] = uploaded - began;
    multiplies[i] = multiplied - uploaded;
    downloads[i] = totals[i] - uploads[i] - multiplies[i];
  }
  const trip_t trip = {median(uploads, repeats), median(multiplies, repeats), median(downloads, repeats),
                       median(totals, repeats)};
  free(uploads);
  return trip;
}

static void pin(csr_t* csr) {
  void* pinned = NULL;
  require_success(c_dbcsr_acc_host_mem_allocate(&pinned, csr_bytes(csr), NULL));
  if (pinned) memcpy(pinned, csr->data, csr_bytes(csr));
  free(csr->data);
  csr->data = pinned;
}

static void free_pinned(csr_t* csr) {
  require_success(c_dbcsr_acc_host_mem_deallocate(csr->data, NULL));
  csr->data = NULL;
}

static bool check(const problem_t* problem, const run_t* run) {
  return product_is_right(problem, &run->operands, &run->result, run->report.flops);
}

outcome_t measure_product(const problem_t* problem, int repeats) {
  run_t run = {.operands = operands_make(problem),
               .options = {.filter_eps = problem->filter_eps, .retain_sparsity = problem->retains}};
  c_dbcsr_acc_sparse_t** matrices[] = {&run.a, &run.b, &run.c};
  csr_t* on_host[] = {&run.operands.a, &run.operands.b, &run.operands.c, &run.result};
  for (int i = 0; i < COUNT_OF(matrices); i++) require_success(c_dbcsr_acc_sparse_create(matrices[i]));
  compile_ahead(problem, &run.operands.a);
  upload(&run);
  multiply(&run);
  allocate_result(&run);
  download(&run);

  outcome_t outcome = {.pageable = time_trips(&run, repeats)};
  outcome.is_right = check(problem, &run);
  for (int i = 0; i < COUNT_OF(on_host); i++) pin(on_host[i]);
  fill_with_nan(run.result.data ? run.result.data : &(char){0}, csr_bytes(&run.result));
  outcome.pinned = time_trips(&run, repeats);
  outcome.is_right = outcome.is_right && check(problem, &run);
  outcome.blocks = run.result.row_ptr[problem->rows];

  run.options.time_phases = true;
  upload(&run);
  multiply(&run);
  outcome.report = run.report;

  for (int i = 0; i < COUNT_OF(on_host); i++) free_pinned(on_host[i]);
  for (int i = 0; i < COUNT_OF(matrices); i++) require_success(c_dbcsr_acc_sparse_destroy(*matrices[i]));
  require_success(c_dbcsr_acc_sparse_trim());
  operands_free(&run.operands);
  csr_free(&run.result);
  return outcome;
}
