#include "example.h"

#include "harness.h"

#include <stdlib.h>

static void check_report(report_t report, report_t expected) {
  CHECK_EQ(report.products, expected.products);
  CHECK_EQ(report.flops, expected.flops);
}

static bool has_blocks(const dense_t* dense) {
  FOR_BLOCKS(dense, row, column) return true;
  return false;
}

/* A blank C must do as well as one without blocks. */
static sparse_t* first_c(uint64_t* state, const dense_t* c) {
  return has_blocks(c) || random_below(state, 2) ? sparse_of(state, c) : sparse_blank(c->symmetry);
}

report_t check_product(uint64_t* state, double complex alpha, const dense_t* a, const dense_t* b,
                       double complex beta, const dense_t* c, const options_t* options) {
  sparse_t* left = sparse_of(state, a);
  sparse_t* right = sparse_of(state, b);
  sparse_t* sum = first_c(state, c);
  report_t report, expected_report = {0};
  dense_t* expected = reference_product(alpha, a, b, beta, c, options, &expected_report);
  CHECK_OK(c_dbcsr_acc_multiply_sparse((double*)&alpha, left, right, (double*)&beta, sum, options, &report));
  check_same(sum, expected);
  check_report(report, expected_report);
  check_same(left, a);
  check_same(right, b);
  DESTROY(left, right, sum);
  dense_free(expected);
  return report;
}

double* download_doubles(sparse_t* sparse, int* offsets) {
  c_dbcsr_acc_csr_t csr = {0};
  CHECK_OK(c_dbcsr_acc_sparse_describe(sparse, &csr));
  int *row_ptr = allocate(csr.nrows + 1, sizeof(int)), *col_idx = allocate(csr.nblocks, sizeof(int));
  csr.row_ptr = row_ptr, csr.col_idx = col_idx, csr.offsets = offsets;
  double* values = csr.data = allocate(csr.nelements, sizeof(double));
  CHECK_OK(c_dbcsr_acc_sparse_download(sparse, &csr));
  free(row_ptr);
  free(col_idx);
  return values;
}

/* ---- An example's matrices ---- */

static sizes_t example_sizes(uint64_t* state, const example_t* example, int count) {
  return sizes_random(state, count, example->sizes, example->nsizes);
}

/* Of A if `which` is 0, else of B. The sizes are those of op of it. */
static dense_t* random_operand(uint64_t* state, const example_t* example, int which, const sizes_t* rows,
                               const sizes_t* columns) {
  const int op = which ? example->options.transb : example->options.transa;
  const bool transposes = op && strchr("TtCc", op);
  return dense_random(state, example->type, all_symmetries[example->symmetries[which]],
                      transposes ? columns : rows, transposes ? rows : columns, example->percent);
}

/* Either end may be absent, or be the matrix's own. */
static c_dbcsr_acc_range_t random_range(uint64_t* state, const sizes_t* sizes) {
  const int extent = sizes->starts[sizes->count];
  if (extent == 0) return (c_dbcsr_acc_range_t){0, 0};
  const int first = random_below(state, 2) ? random_below(state, (extent + 1) / 2) : 0;
  const int inner_end = first + 1 + random_below(state, extent - first);
  const int ends[] = {0, extent, inner_end, inner_end};
  return (c_dbcsr_acc_range_t){first, ONE_OF(state, ends)};
}

/* Each pair has a k of its own, unless a symmetry or a limit ties it. */
static report_t check_steps(uint64_t* state, const example_t* example, const sizes_t* first_k,
                            const dense_t* c) {
  const options_t* options = &example->options;
  const bool keeps_k = example->symmetries[0] || example->symmetries[1] || example->has_limits;
  sparse_t *sum = first_c(state, c), *result = sparse_blank(DBCSR_ACC_GENERAL);
  c_dbcsr_acc_product_t* product = NULL;
  CHECK_OK(c_dbcsr_acc_product_begin(&product, (const double*)&example->beta, sum, options));
  DESTROY(sum);
  dense_t* expected = reference_begin(example->beta, c, options);
  report_t report, expected_report = {0};
  for (int step = 0; step < example->steps; step++) {
    const sizes_t k = keeps_k ? *first_k : example_sizes(state, example, example->k + step);
    dense_t* a = random_operand(state, example, 0, &c->rows, &k);
    dense_t* b = random_operand(state, example, 1, &k, &c->columns);
    sparse_t* left = sparse_of(state, a);
    sparse_t* right = sparse_of(state, b);
    const double complex alpha = step % 2 ? -example->alpha : example->alpha;
    CHECK_OK(c_dbcsr_acc_product_add(product, (const double*)&alpha, left, right));
    DESTROY(left, right);
    reference_sum(expected, alpha, a, b, options, &expected_report);
    dense_free(a);
    dense_free(b);
  }
  CHECK_OK(c_dbcsr_acc_product_finish(product, result, &report));
  reference_finish(expected, options);
  check_same(result, expected);
  check_report(report, expected_report);
  DESTROY(result);
  dense_free(expected);
  return report;
}

report_t check_example(uint64_t seed, example_t example) {
  uint64_t* state = &seed;
  const int* symmetries = example.symmetries;
  const sizes_t m = example_sizes(state, &example, example.m);
  const sizes_t k =
      symmetries[0] || (symmetries[1] && symmetries[2]) ? m : example_sizes(state, &example, example.k);
  const sizes_t n = symmetries[2] ? m : symmetries[1] ? k : example_sizes(state, &example, example.n);
  if (example.has_limits) {
    example.options.rows = random_range(state, &m);
    example.options.cols = random_range(state, &n);
    example.options.k = random_range(state, &k);
  }
  int row_blocks[MOST_BLOCK_ROWS];
  for (int row = 0; row < m.count; row++) row_blocks[row] = random_below(state, 9);
  if (example.has_row_blocks) example.options.row_blocks = row_blocks;

  dense_t* c = dense_random(state, example.type, all_symmetries[symmetries[2]], &m, &n, example.percent_of_c);
  report_t report;
  if (example.steps) {
    report = check_steps(state, &example, &k, c);
  } else {
    dense_t* a = random_operand(state, &example, 0, &m, &k);
    dense_t* b = random_operand(state, &example, 1, &k, &n);
    report = check_product(state, example.alpha, a, b, example.beta, c, &example.options);
    dense_free(a);
    dense_free(b);
  }
  dense_free(c);
  return report;
}

/* ---- Random examples ---- */

/* One feature alone is always on. Among several, each is on in half of the examples. */
static bool uses(uint64_t* state, int features, int feature) {
  return features == feature || (features & feature && random_below(state, 2));
}

static void choose_features(uint64_t* state, int features, example_t* example) {
  static const int ops[] = {'N', 'T', 'C', 'n', 't', 'c'};
  static const double thresholds[] = {1.2345678, 7.6543211}; /* near no block's norm */
  options_t* options = &example->options;
  if (uses(state, features, TRANSPOSES)) {
    options->transa = ONE_OF(state, ops);
    options->transb = ONE_OF(state, ops);
  }
  for (int i = 0; i < COUNT_OF(example->symmetries); i++)
    if (uses(state, features, SYMMETRIES)) example->symmetries[i] = random_below(state, NSYMMETRIES);
  example->has_limits = uses(state, features, LIMITS);
  example->has_row_blocks = uses(state, features, ROW_BLOCKS);
  if (uses(state, features, FILTER) || features == ROW_BLOCKS)
    options->filter_eps = ONE_OF(state, thresholds);
  options->retain_sparsity = uses(state, features, RETAINING);
  if (features & ZERO_ALPHA) {
    options->multiply_by_zero = random_below(state, 2);
    if (features == ZERO_ALPHA || random_below(state, 8) == 0) example->alpha = 0;
  }
  if (uses(state, features, STEPS)) example->steps = 1 + random_below(state, 3);
}

example_t random_example(uint64_t* state, libsmm_acc_data_t type, int features, int most_rows) {
  static const int sizes[] = {3, 1, 2, 0, 5}, sizes_without_0[] = {3, 1, 2, 7, 5};
  static const double percents[] = {3, 10, 30, 100}, percents_of_c[] = {0, 3, 30, 100};
  const double complex unit = is_complex(type) ? 1 - I : 1;
  const double complex alphas[] = {1, -2 * unit, 0.5}, betas[] = {1, -2 * unit, 0.5, 0};
  example_t example = {.type = type};
  example.m = random_below(state, most_rows);
  example.n = random_below(state, most_rows);
  example.k = random_below(state, most_rows);
  example.nsizes = 1 + random_below(state, COUNT_OF(sizes));
  example.percent = ONE_OF(state, percents);
  example.percent_of_c = ONE_OF(state, percents_of_c);
  example.alpha = ONE_OF(state, alphas);
  example.beta = ONE_OF(state, betas);
  choose_features(state, features, &example);
  /* Whether a row of no elements lies within a limit is not defined. */
  example.sizes = example.has_limits ? sizes_without_0 : sizes;
  return example;
}

void check_random_examples(int ntypes, int features, int count, int most_rows) {
  require_backend();
  uint64_t state = features * 1000 + most_rows;
  for (int i = 0; i < ntypes * count; i++) {
    const example_t example = random_example(&state, all_types[i / count], features, most_rows);
    check_example(state, example);
  }
}
