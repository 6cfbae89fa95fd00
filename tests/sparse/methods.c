/* The dense and the direct method, on matrices that are large enough to get them. The report shows that they
 * did. */
#include "dbcsr_acc_tools.h"
#include "example.h"
#include "harness.h"

#include <math.h>
#include <stdlib.h>

static bool is_cpu_backend(void) {
  const char* backend = getenv("DBCSR_ACC_BACKEND");
  return backend && strcmp(backend, "cpu") == 0;
}

static void require_dense_method(void) {
  require_backend();
  expect_silence();
  if (is_cpu_backend()) test_skip("the cpu backend's dense method is for tiny blocks");
}

/* ---- Dense ---- */

/* Superblocks of two sizes, with tiles that end within blocks and beyond the last. */
static example_t well_filled(libsmm_acc_data_t type) {
  static const int sizes[] = {13, 13, 17};
  const double complex unit = is_complex(type) ? 1 - I : 1;
  return (example_t){type, 62, 54, 48, sizes, COUNT_OF(sizes), 95, 30, .alpha = -2 * unit, .beta = 0.5};
}

static void check_dense(uint64_t seed, example_t example) {
  const report_t report = check_example(seed, example);
  CHECK_THAT(report.dense_products > report.products / 4, "only %lld of %lld products were dense",
             report.dense_products, report.products);
}

static void dense_serves_each_type(void) {
  require_dense_method();
  for (int i = 0; i < NTYPES; i++) check_dense(i, well_filled(all_types[i]));
}

static void dense_serves_each_option(void) {
  require_dense_method();
  example_t example = well_filled(dbcsr_type_real_8);
  example.options.transa = 'T';
  example.steps = 2;
  check_dense(1, example);
  example.steps = 0;
  example.symmetries[2] = 1;
  check_dense(2, example);
  example.options.retain_sparsity = 1;
  example.percent_of_c = 90;
  check_dense(3, example);
}

/* A general matrix of blocks that are all 1, but for one in every `small_every` of 1/1024. */
static dense_t* ones(int rows, int size, int small_every) {
  uint64_t state = 1;
  const sizes_t sizes = sizes_random(&state, rows, &size, 1);
  dense_t* dense = dense_empty(dbcsr_type_real_8, DBCSR_ACC_GENERAL, &sizes, &sizes);
  FOR_PLACES(dense, row, column) {
    double complex* block = dense_block(dense, row, column);
    const double value = small_every && random_below(&state, small_every) == 0 ? 1.0 / 1024 : 1;
    for (int i = 0; i < size * size; i++) block[i] = value;
  }
  return dense;
}

static void dense_subtracts_skipped_products(void) {
  enum { ROWS = 36 };
  require_dense_method();
  uint64_t state = 2;
  dense_t* x = ones(ROWS, 23, 100);
  const options_t options = {.filter_eps = 100};
  const report_t report = check_product(&state, 1, x, x, 0, x, &options);
  CHECK_EQ(report.dense_products, report.products);
  CHECK(report.products < ROWS * ROWS * ROWS && report.products > ROWS * ROWS * ROWS * 0.9);
  dense_free(x);
}

static void small_products_may_be_kept(void) {
  require_dense_method();
  uint64_t state = 3;
  dense_t* x = ones(36, 23, 20);
  report_t report, expected_report = {0};
  dense_t* expected = reference_product(1, x, x, 0, x, &(options_t){0}, &expected_report);
  sparse_t* sparse = sparse_of(&state, x);
  const options_t options = {.filter_eps = 100, .keep_small_products = 1};
  CHECK_OK(c_dbcsr_acc_multiply_sparse(ONE, sparse, sparse, ZERO, sparse, &options, &report));
  check_same(sparse, expected);
  CHECK_EQ(report.dense_products, expected_report.products);
  DESTROY(sparse);
  dense_free(expected);
  dense_free(x);
}

/* The zeros that stand for an absent block must not meet an infinity. */
static void an_infinity_reaches_only_its_products(void) {
  enum { ROWS = 34, ROW = 3, INNER = 5, COLUMN = 7 };
  require_dense_method();
  uint64_t state = 4;
  dense_t *a = ones(ROWS, 23, 0), *b = ones(ROWS, 23, 0);
  dense_drop(a, ROW, INNER);
  BLOCK(b, INNER, COLUMN)[0] = INFINITY;
  sparse_t *left = sparse_of(&state, a), *right = sparse_of(&state, b);
  report_t report;
  CHECK_OK(c_dbcsr_acc_multiply_sparse(ONE, left, right, ZERO, left, NULL, &report));
  CHECK_EQ(report.dense_products, report.products);

  int offsets[ROWS * ROWS];
  double* values = download_doubles(left, offsets);
  const int size = a->rows.sizes[0];
  FOR_PLACES(a, row, column) {
    for (int i = 0; i < size * size; i++) {
      const double expected = row == ROW                     ? size * (ROWS - 1)
                              : column == COLUMN && i < size ? INFINITY
                                                             : size * ROWS;
      const double actual = values[offsets[row * ROWS + column] + i];
      CHECK_THAT(actual == expected, "block (%d, %d) has %g for %g", row, column, actual, expected);
    }
  }
  free(values);
  DESTROY(left, right);
  dense_free(a);
  dense_free(b);
}

/* ---- Direct ---- */

static void prefer_direct_method(void) {
  enum { DEAR = DBCSR_ACC_MAX_COST, DEAR_FLOP = DBCSR_ACC_MAX_FLOP_COST };
  require_backend();
  expect_silence();
  if (!is_cpu_backend())
    CHECK_OK(c_dbcsr_acc_set_costs(&(c_dbcsr_acc_costs_t){DEAR, DEAR_FLOP, DEAR, DEAR_FLOP, 1, 1}));
}

/* On a device, it serves only products with a filter. There a block's columns are padded to whole fragments.
 */
static void check_direct(uint64_t seed, libsmm_acc_data_t type, example_t example) {
  static const int sizes[] = {2, 3, 9}, sizes_for_cpu[] = {3};
  example.type = type;
  example.m = example.n = example.k = 100;
  example.sizes = is_cpu_backend() ? sizes_for_cpu : sizes;
  example.nsizes = is_cpu_backend() ? COUNT_OF(sizes_for_cpu) : COUNT_OF(sizes);
  example.percent = is_cpu_backend() ? 22 : 60; /* the CPU has other methods for fuller pairs */
  example.alpha = is_complex(type) ? 1 - 2 * I : -2;
  example.options.filter_eps = 7.6543211;
  const report_t report = check_example(seed, example);
  CHECK_THAT(report.direct_products > report.products / 4, "only %lld of %lld products were direct",
             report.direct_products, report.products);
}

static void direct_serves_each_type(void) {
  prefer_direct_method();
  for (int i = 0; i < NTYPES; i++)
    if (!is_cpu_backend() || !is_complex(all_types[i]))
      check_direct(i, all_types[i], (example_t){.beta = 1, .percent_of_c = 10});
}

static void direct_serves_each_option(void) {
  prefer_direct_method();
  const libsmm_acc_data_t type = dbcsr_type_real_8;
  check_direct(1, type, (example_t){.options = {.transb = 'T'}, .steps = 2});
  check_direct(2, type, (example_t){.beta = 2, .percent_of_c = 70, .options = {.retain_sparsity = 1}});
  check_direct(3, type, (example_t){.symmetries = {0, 0, 2}});
}

/* The device's kernel compares squared norms in 32 bits, and must leave alone those that do not fit. */
static void the_filter_is_exact_for_any_norms(void) {
  enum { ROWS = 72, SIZE = 4 };
  static const int exponents[] = {0, 100, 200, -200};
  prefer_direct_method();
  uint64_t state = 5;
  dense_t* x = ones(ROWS, SIZE, 3);
  const options_t options = {.filter_eps = 10};
  const long long products = check_product(&state, 1, x, x, 0, x, &options).products;
  CHECK(products > ROWS * ROWS * ROWS / 3 && products < ROWS * ROWS * ROWS / 2);
  for (int i = 0; i < COUNT_OF(exponents); i++) {
    dense_t *a = ones(ROWS, SIZE, 3), *b = ones(ROWS, SIZE, 3);
    FOR_BLOCKS(x, row, column) {
      for (int j = 0; j < SIZE * SIZE; j++) {
        BLOCK(a, row, column)[j] *= ldexp(1, exponents[i]);
        BLOCK(b, row, column)[j] *= ldexp(1, -exponents[i]);
      }
    }
    sparse_t *left = sparse_of(&state, a), *right = sparse_of(&state, b),
             *c = sparse_blank(DBCSR_ACC_GENERAL);
    dense_t* expected = reference_product(1, x, x, 0, x, &options, &(report_t){0});
    report_t report;
    CHECK_OK(c_dbcsr_acc_multiply_sparse(ONE, left, right, ZERO, c, &options, &report));
    check_same(c, expected);
    CHECK_EQ(report.products, products);
    if (!is_cpu_backend() && abs(exponents[i]) <= 100) CHECK(report.direct_products > 0);
    DESTROY(left, right, c);
    dense_free(expected), dense_free(a), dense_free(b);
  }
  dense_free(x);
}

TEST_MAIN(CASE(dense_serves_each_type), CASE(dense_serves_each_option),
          CASE(dense_subtracts_skipped_products), CASE(small_products_may_be_kept),
          CASE(an_infinity_reaches_only_its_products), CASE(direct_serves_each_type),
          CASE(direct_serves_each_option), CASE(the_filter_is_exact_for_any_norms))
