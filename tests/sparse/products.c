/* Sparse products against dense ones, through the public header. */
#include "dense.h"
#include "harness.h"

#include <math.h>
#include <stdlib.h>

typedef c_dbcsr_acc_sparse_options_t options_t;
typedef c_dbcsr_acc_sparse_report_t report_t;

static const libsmm_acc_data_t types[] = {dbcsr_type_real_8, dbcsr_type_complex_8, dbcsr_type_real_4,
                                          dbcsr_type_complex_4};
static const double ONE[] = {1, 0}, ZERO[] = {0, 0};

typedef struct {
  libsmm_acc_data_t type;
  int m, n, k; /* in blocks */
  const int* sizes;
  int nsizes;
  int percent, percent_of_c;
  double complex alpha, beta;
  options_t options;
} example_t;

static report_t check_example(uint64_t seed, example_t example) {
  const sizes_t m = sizes_random(&seed, example.m, example.sizes, example.nsizes);
  const sizes_t n = sizes_random(&seed, example.n, example.sizes, example.nsizes);
  const sizes_t k = sizes_random(&seed, example.k, example.sizes, example.nsizes);
  dense_t* dense[] = {dense_random(&seed, example.type, &m, &k, example.percent),
                      dense_random(&seed, example.type, &k, &n, example.percent),
                      dense_random(&seed, example.type, &m, &n, example.percent_of_c)};
  sparse_t* sparse[COUNT_OF(dense)];
  for (int i = 0; i < COUNT_OF(dense); i++) sparse[i] = sparse_of(&seed, dense[i]);
  report_t report, expected_report = {0};
  dense_t* expected = dense_product(example.alpha, dense[0], dense[1], example.beta, dense[2],
                                    example.options, &expected_report);
  CHECK_OK(c_dbcsr_acc_multiply_sparse((double*)&example.alpha, sparse[0], sparse[1], (double*)&example.beta,
                                       sparse[2], &example.options, &report));
  check_same(sparse[0], dense[0]);
  check_same(sparse[2], expected);
  CHECK_EQ(report.products, expected_report.products);
  CHECK_EQ(report.flops, expected_report.flops);
  for (int i = 0; i < COUNT_OF(dense); i++) {
    CHECK_OK(c_dbcsr_acc_sparse_destroy(sparse[i]));
    free(dense[i]);
  }
  free(expected);
  return report;
}

/* No threshold is near a sum of squares, or the product of two. */
static example_t random_example(uint64_t* state, libsmm_acc_data_t type, int most_rows) {
  static const int sizes[] = {3, 1, 0, 5, 2, 13}, percents[] = {2, 10, 30, 100};
  static const double thresholds[] = {0, 0, 1.2345678, 7.6543211};
  const double complex unit = type >= dbcsr_type_complex_4 ? 1 - I : 1;
  const double complex factors[] = {1, -2 * unit, 0.5, 0};
  example_t example = {.type = type, .sizes = sizes};
  example.m = random_below(state, most_rows);
  example.n = random_below(state, most_rows);
  example.k = random_below(state, most_rows);
  example.nsizes = 1 + random_below(state, COUNT_OF(sizes));
  example.percent = percents[random_below(state, COUNT_OF(percents))];
  example.percent_of_c = percents[random_below(state, COUNT_OF(percents))];
  example.alpha = factors[random_below(state, COUNT_OF(factors) - 1)];
  example.beta = factors[random_below(state, COUNT_OF(factors))];
  example.options.filter_eps = thresholds[random_below(state, COUNT_OF(thresholds))];
  example.options.retain_sparsity = random_below(state, 4) == 0;
  return example;
}

static void check_random(libsmm_acc_data_t type, int count, int most_rows) {
  require_backend();
  uint64_t state = type;
  for (int i = 0; i < count; i++) check_example(i, random_example(&state, type, most_rows));
}

static void random_products(void) {
  for (int i = 0; i < COUNT_OF(types); i++) check_random(types[i], 16, 75);
}

static void a_few_random_products(void) { check_random(dbcsr_type_real_8, 6, 40); }

static void the_filter_skips_products(void) {
  require_backend();
  example_t example = {dbcsr_type_real_8, 70, 70, 70, (const int[]){2}, 1, 20, 5, .alpha = 1, .beta = 1};
  const report_t whole = check_example(1, example);
  example.options.filter_eps = 7.6543211;
  const report_t filtered = check_example(1, example);
  CHECK(filtered.products > 0 && filtered.products < whole.products);
}

static void takes_more_sizes_than_kinds(void) {
  require_backend();
  int sizes[24];
  for (int i = 0; i < COUNT_OF(sizes); i++) sizes[i] = i;
  check_example(
      2, (example_t){dbcsr_type_real_8, 60, 50, 55, sizes, COUNT_OF(sizes), 12, 5, .alpha = 1, .beta = 2});
}

static void takes_large_blocks(void) {
  require_backend();
  check_example(3, (example_t){dbcsr_type_real_8, 5, 4, 6, (const int[]){150, 1, 90}, 3, 60, 50, .alpha = 1,
                               .beta = 1});
}

/* A device then works on a transposed copy of B. */
static void uses_each_block_of_b_many_times(void) {
  require_backend();
  for (int i = 0; i < 2; i++)
    check_example(4,
                  (example_t){types[i], 40, 4, 3, (const int[]){5, 3, 0}, 3, 100, 50, .alpha = 1, .beta = 1});
}

static void takes_empty_matrices(void) {
  require_backend();
  for (int zeros = 0; zeros < 16; zeros++)
    check_example(zeros, (example_t){dbcsr_type_real_8,
                                     zeros & 1 ? 0 : 4,
                                     zeros & 2 ? 0 : 3,
                                     zeros & 4 ? 0 : 5,
                                     (const int[]){2},
                                     1,
                                     zeros & 8 ? 0 : 50,
                                     50,
                                     1,
                                     2,
                                     {.filter_eps = 0.3}});
  check_example(4,
                (example_t){dbcsr_type_real_8, 4, 4, 4, (const int[]){0}, 1, 50, 20, .alpha = 1, .beta = 1});
  check_example(5,
                (example_t){dbcsr_type_real_8, 9, 9, 9, (const int[]){2}, 1, 50, 20, .alpha = 0, .beta = 2});
}

static void a_result_is_the_next_operand(void) {
  require_backend();
  uint64_t state = 6;
  const sizes_t sizes = sizes_random(&state, 70, (const int[]){1, 2, 4}, 3);
  dense_t* dense = dense_random(&state, dbcsr_type_real_8, &sizes, &sizes, 2);
  sparse_t *sparse = sparse_of(&state, dense), *blank = NULL;
  CHECK_OK(c_dbcsr_acc_sparse_create(&blank));
  for (int i = 0; i < 2; i++) {
    dense_t* square = dense_product(1, dense, dense, 0, dense, (options_t){0}, &(report_t){0});
    CHECK_OK(c_dbcsr_acc_multiply_sparse(ONE, sparse, sparse, ZERO, blank, NULL, NULL));
    check_same(blank, square);
    free(square);
    dense_t* next = dense_product(1, dense, dense, 1, dense, (options_t){0}, &(report_t){0});
    CHECK_OK(c_dbcsr_acc_multiply_sparse(ONE, sparse, sparse, ONE, sparse, NULL, NULL));
    check_same(sparse, next);
    free(dense);
    dense = next;
    CHECK_OK(c_dbcsr_acc_finalize()); /* matrices outlive it */
  }
  free(dense);
  CHECK_OK(c_dbcsr_acc_sparse_destroy(sparse));
  CHECK_OK(c_dbcsr_acc_sparse_destroy(blank));
}

/* Of a matrix with the one element. */
static sparse_t* single(double value) {
  sparse_t* sparse = NULL;
  const csr_t csr = {dbcsr_type_real_8, 0,          1,          1,     1, 1, (int[]){1}, (int[]){1},
                     (int[]){0, 1},     (int[]){0}, (int[]){0}, &value};
  CHECK_OK(c_dbcsr_acc_sparse_create(&sparse));
  CHECK_OK(c_dbcsr_acc_sparse_upload(sparse, &csr));
  return sparse;
}

/* Infinite if the block is dropped. */
static double product_of_singles(double a_value, double b_value, double c_value, double beta,
                                 options_t options) {
  sparse_t* matrices[] = {single(a_value), single(b_value), single(c_value)};
  CHECK_OK(c_dbcsr_acc_multiply_sparse(ONE, matrices[0], matrices[1], (double[]){beta, 0}, matrices[2],
                                       &options, NULL));
  csr_t csr = csr_downloaded(matrices[2], 0);
  const double value = csr.nblocks ? *(double*)csr.data : INFINITY;
  csr_free(&csr);
  for (int i = 0; i < COUNT_OF(matrices); i++) CHECK_OK(c_dbcsr_acc_sparse_destroy(matrices[i]));
  return value;
}

static void treats_edges_by_the_rules(void) {
  require_backend();
  CHECK(product_of_singles(2, 3, NAN, 0, (options_t){.retain_sparsity = 1}) == 6);
  CHECK(isnan(product_of_singles(NAN, 1e-9, 0, 0, (options_t){.filter_eps = 1})));
  CHECK(product_of_singles(2, 2, 0, 0, (options_t){.filter_eps = 4}) == 4);
  CHECK(product_of_singles(2, 1, 7, 1, (options_t){.filter_eps = 4}) == 7);
  CHECK(isinf(product_of_singles(2, 2, -3, 1, (options_t){.filter_eps = 4})));
  CHECK(product_of_singles(2, 2, -3, 1, (options_t){.filter_eps = 4, .retain_sparsity = 1}) == 1);
  CHECK(isinf(product_of_singles(2, 2, -4, 1, (options_t){.filter_eps = 1e-200})));
}

static void check_in_thread(int thread, void* shared) {
  (void)shared;
  uint64_t state = thread;
  for (int i = 0; i < 3; i++) check_example(thread, random_example(&state, dbcsr_type_real_8, 20));
}

static void serves_several_threads(void) {
  require_backend();
  test_threads(3, check_in_thread, NULL);
}

static void reproducible_gives_the_same_bits(void) {
  setenv("DBCSR_ACC_REPRODUCIBLE", "1", 1);
  require_backend();
  uint64_t state = 7;
  const sizes_t sizes = sizes_random(&state, 80, (const int[]){3, 2}, 2);
  dense_t* dense = dense_random(&state, dbcsr_type_real_8, &sizes, &sizes, 40);
  for (int i = 0; i < sizes.starts[sizes.count] * sizes.starts[sizes.count]; i++)
    dense->values[i] /= 3 + i % 11;
  csr_t results[2];
  for (int i = 0; i < COUNT_OF(results); i++) {
    sparse_t* sparse = sparse_of(&state, dense); /* in another order each time */
    CHECK_OK(c_dbcsr_acc_multiply_sparse(ONE, sparse, sparse, ONE, sparse, NULL, NULL));
    results[i] = csr_downloaded(sparse, 0);
    CHECK_OK(c_dbcsr_acc_sparse_destroy(sparse));
  }
  CHECK_EQ(results[0].nelements, results[1].nelements);
  CHECK(!memcmp(results[0].data, results[1].data, results[0].nelements * sizeof(double)));
  for (int i = 0; i < COUNT_OF(results); i++) csr_free(&results[i]);
  free(dense);
}

TEST_MAIN(CASE(random_products), CASE(a_few_random_products), CASE(the_filter_skips_products),
          CASE(takes_more_sizes_than_kinds), CASE(takes_large_blocks), CASE(uses_each_block_of_b_many_times),
          CASE(takes_empty_matrices), CASE(a_result_is_the_next_operand), CASE(treats_edges_by_the_rules),
          CASE(serves_several_threads), FRESH_CASE(reproducible_gives_the_same_bits))
