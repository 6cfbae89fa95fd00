/* The CPU's two methods for well-filled pairs. The report shows that they ran: it counts runs as direct, and
 * masked products as dense. */
#include "example.h"
#include "harness.h"

#include <math.h>
#include <stdlib.h>

static const libsmm_acc_data_t REAL_TYPES[] = {dbcsr_type_real_4, dbcsr_type_real_8};

static bool is_tiny(int size) { return size <= 8; }

static void check_method(report_t report, int size) {
  const long long products = is_tiny(size) ? report.dense_products : report.direct_products;
  CHECK_THAT(products > report.products / 4, "with blocks of %d, the method did %lld of %lld products", size,
             products, report.products);
}

static example_t well_filled(libsmm_acc_data_t type, int rows, const int* sizes, int nsizes) {
  return (example_t){type, rows, rows + 1, rows + 2, sizes, nsizes, 90, 30, .alpha = -2, .beta = 0.5};
}

static void check_filled(uint64_t seed, example_t example) {
  require_backend();
  expect_silence();
  check_method(check_example(seed, example), example.sizes[0]);
}

/* These give each number of vectors and of columns, for each width of vector. */
static void runs_serve_each_size(void) {
  static const int sizes[] = {9, 12, 13, 16, 17, 23, 25, 40};
  for (int type = 0; type < COUNT_OF(REAL_TYPES); type++)
    for (int i = 0; i < COUNT_OF(sizes); i++) {
      example_t example = well_filled(REAL_TYPES[type], 3, &sizes[i], 1);
      example.k = 16;
      check_filled(i, example);
    }
}

/* Each size is tried for m, n and k in turn. The other two are so small that the method pays. */
static void masks_serve_each_size(void) {
  enum { ROWS = 32 };
  require_backend();
  expect_silence();
  uint64_t state = 1;
  for (int size = 1; size <= 8; size++)
    for (int axis = 0; axis < 3; axis++) {
      const libsmm_acc_data_t type = ONE_OF(&state, REAL_TYPES);
      sizes_t sizes[3];
      for (int i = 0; i < 3; i++) sizes[i] = sizes_random(&state, ROWS - i, &(int){i == axis ? size : 1}, 1);
      dense_t *a = dense_random(&state, type, DBCSR_ACC_GENERAL, &sizes[0], &sizes[2], 95),
              *b = dense_random(&state, type, DBCSR_ACC_GENERAL, &sizes[2], &sizes[1], 95),
              *c = dense_random(&state, type, DBCSR_ACC_GENERAL, &sizes[0], &sizes[1], 30);
      check_method(check_product(&state, -2, a, b, 0.5, c, &(options_t){0}), size);
      dense_free(a);
      dense_free(b);
      dense_free(c);
    }
}

/* Each number of rows has vectors of its own. */
static void scattered_tiny_blocks_stay_direct(void) {
  require_backend();
  expect_silence();
  for (int type = 0; type < COUNT_OF(REAL_TYPES); type++)
    for (int size = 1; is_tiny(size); size++) {
      example_t example = well_filled(REAL_TYPES[type], 40, (const int[]){size, size % 8 + 1}, 2);
      example.percent = 15;
      const report_t report = check_example(size, example);
      CHECK(report.products > 0);
      CHECK_EQ(report.direct_products, report.products);
    }
}

static void check_each_option(example_t example, double filter_eps) {
  const report_t unfiltered = check_example(1, example);
  example.options.filter_eps = filter_eps;
  const report_t filtered = check_example(1, example);
  check_method(filtered, example.sizes[0]);
  CHECK_THAT(filtered.products < 0.9 * unfiltered.products && filtered.products > 0.1 * unfiltered.products,
             "the filter left %lld of %lld products", filtered.products, unfiltered.products);
  example.options.transa = 'T';
  example.steps = 2;
  check_filled(2, example);
  example.steps = 0;
  example.symmetries[2] = 1;
  check_filled(3, example);
  example.options.retain_sparsity = 1;
  check_filled(4, example);
}

static void runs_serve_each_option(void) {
  require_backend();
  check_each_option(well_filled(dbcsr_type_real_8, 34, (const int[]){9, 11}, 2), 2345.6789);
}

/* The blocks of 9 leave pairs to the other methods. */
static void masks_serve_each_option(void) {
  require_backend();
  check_each_option(well_filled(dbcsr_type_real_8, 90, (const int[]){2, 2, 2, 2, 2, 3, 3, 3, 3, 9}, 10),
                    345.6789);
}

/* ---- Infinities ---- */

enum { ROWS = 20, OUTER = 3, INNER = 5 };

static dense_t* ones(int size) {
  uint64_t state = 1;
  const sizes_t sizes = sizes_random(&state, ROWS, &size, 1);
  dense_t* dense = dense_empty(dbcsr_type_real_8, DBCSR_ACC_GENERAL, &sizes, &sizes);
  FOR_PLACES(dense, row, column) {
    for (int i = 0; i < size * size; i++) dense_block(dense, row, column)[i] = 1;
  }
  return dense;
}

/* One factor has a block of infinities, and the other lacks the block that would carry it to C's diagonal. */
static void check_infinity(int size, bool is_in_a) {
  uint64_t state = 2;
  dense_t *a = ones(size), *b = ones(size);
  for (int i = 0; i < size * size; i++)
    (is_in_a ? BLOCK(a, OUTER, INNER) : BLOCK(b, INNER, OUTER))[i] = INFINITY;
  dense_drop(is_in_a ? b : a, is_in_a ? INNER : OUTER, is_in_a ? OUTER : INNER);
  sparse_t *left = sparse_of(&state, a), *right = sparse_of(&state, b);
  report_t report;
  CHECK_OK(c_dbcsr_acc_multiply_sparse(ONE, left, right, ZERO, left, NULL, &report));
  CHECK_EQ(report.products, ROWS * ROWS * ROWS - ROWS);
  if (is_in_a || !is_tiny(size)) check_method(report, size);

  int offsets[ROWS * ROWS];
  double* values = download_doubles(left, offsets);
  FOR_PLACES(a, row, column) {
    const bool lacks_one = (is_in_a ? column : row) == OUTER, meets_it = (is_in_a ? row : column) == OUTER;
    const double expected = lacks_one ? size * (ROWS - 1) : meets_it ? INFINITY : size * ROWS;
    for (int i = 0; i < size * size; i++) {
      const double actual = values[offsets[row * ROWS + column] + i];
      CHECK_THAT(actual == expected, "block (%d, %d) has %g for %g", row, column, actual, expected);
    }
  }
  free(values);
  DESTROY(left, right);
  dense_free(a);
  dense_free(b);
}

static void an_infinity_reaches_only_its_products(void) {
  require_backend();
  expect_silence();
  for (int is_in_a = 0; is_in_a <= 1; is_in_a++) {
    check_infinity(2, is_in_a);
    check_infinity(9, is_in_a);
  }
}

TEST_MAIN(CASE(runs_serve_each_size), CASE(masks_serve_each_size), CASE(scattered_tiny_blocks_stay_direct),
          CASE(runs_serve_each_option), CASE(masks_serve_each_option),
          CASE(an_infinity_reaches_only_its_products))
