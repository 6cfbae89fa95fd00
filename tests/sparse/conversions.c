/* Matrices from and to dense arrays and single elements. */
#include "harness.h"
#include "operations.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

typedef c_dbcsr_acc_elements_t elements_t;
typedef c_dbcsr_acc_dense_t array_t;

static c_dbcsr_acc_blocking_t blocking_of(const dense_t* dense) {
  return (c_dbcsr_acc_blocking_t){dense->rows.count, dense->columns.count, dense->rows.sizes,
                                  dense->columns.sizes};
}

/* Single elements cannot describe a block without any, nor one on the diagonal that lacks the symmetry. */
static dense_t* random_matrix(uint64_t* state, int round, int most_rows) {
  const int symmetry = all_symmetries[round % NSYMMETRIES], choices[] = {1, 3, 4, 0};
  const sizes_t rows = sizes_random(state, random_below(state, most_rows), choices, 4);
  const sizes_t columns =
      round % NSYMMETRIES ? rows : sizes_random(state, random_below(state, most_rows), choices, 4);
  dense_t* dense = dense_random(state, all_types[round % NTYPES], symmetry, &rows, &columns, 40);
  const double sign = symmetry == DBCSR_ACC_SYMMETRIC || symmetry == DBCSR_ACC_HERMITIAN ? 1 : -1;
  const bool conjugates = symmetry == DBCSR_ACC_HERMITIAN || symmetry == DBCSR_ACC_ANTIHERMITIAN;
  FOR_BLOCKS(dense, row, column) {
    double complex* block = BLOCK(dense, row, column);
    const int m = rows.sizes[row];
    for (int i = 0; symmetry != DBCSR_ACC_GENERAL && row == column && i < m * m; i++)
      if (i % m > i / m)
        block[i] = sign * (conjugates ? conj(block[i / m + i % m * m]) : block[i / m + i % m * m]);
    if (block_elements(dense, row, column) == 0) dense_drop(dense, row, column);
  }
  return dense;
}

/* ---- Single elements ---- */

static long long index_at(const elements_t* list, const void* indices, long long i) {
  return (list->index_bytes == 4 ? ((const int*)indices)[i] : ((const long long*)indices)[i]) - list->base;
}

static void set_index(const elements_t* list, void* indices, long long i, long long index) {
  if (list->index_bytes == 4)
    ((int*)indices)[i] = (int)index + list->base;
  else
    ((long long*)indices)[i] = index + list->base;
}

static void allocate_arrays(elements_t* list, long long room) {
  list->row_ptr = allocate(list->rows + 1, list->index_bytes);
  list->row_idx = allocate(room, list->index_bytes);
  list->col_idx = allocate(room, list->index_bytes);
  list->values = allocate(room, element_bytes(list->type));
}

static void free_arrays(const elements_t* list) {
  free(list->row_ptr);
  free(list->row_idx);
  free(list->col_idx);
  free(list->values);
}

static elements_t checked_elements(uint64_t* state, const sparse_t* sparse, const dense_t* dense) {
  elements_t list = {.base = random_below(state, 2), .index_bytes = 4 << random_below(state, 2)};
  CHECK_OK(c_dbcsr_acc_sparse_describe_elements(sparse, &list));
  CHECK(list.type == dense->type && list.rows == extent_of(&dense->rows) &&
        list.cols == extent_of(&dense->columns));
  allocate_arrays(&list, list.count);
  CHECK_OK(c_dbcsr_acc_sparse_to_elements(sparse, &list));
  long long place = 0;
  for (int row = 0; row < dense->rows.count; row++)
    for (int i = 0, m = dense->rows.sizes[row]; i < m; i++) {
      CHECK_EQ(index_at(&list, list.row_ptr, dense->rows.starts[row] + i), place);
      for (int column = 0; column < dense->columns.count; column++)
        for (int j = 0; BLOCK(dense, row, column) && j < dense->columns.sizes[column]; j++, place++) {
          CHECK_EQ(index_at(&list, list.row_idx, place), dense->rows.starts[row] + i);
          CHECK_EQ(index_at(&list, list.col_idx, place), dense->columns.starts[column] + j);
          CHECK(read_element(list.type, list.values, place) == BLOCK(dense, row, column)[i + j * m]);
        }
    }
  CHECK(list.count == place && index_at(&list, list.row_ptr, list.rows) == place);
  return list;
}

static void check_taken(const elements_t* list, const dense_t* dense) {
  const c_dbcsr_acc_blocking_t blocking = blocking_of(dense);
  sparse_t* sparse = sparse_blank(dense->symmetry);
  CHECK_OK(c_dbcsr_acc_sparse_from_elements(sparse, &blocking, list));
  check_same(sparse, dense);
  DESTROY(sparse);
}

/* Each element comes in two terms, in any order. Those on one `side` of the diagonal are left out. */
static void check_shuffled(uint64_t* state, const elements_t* list, const dense_t* dense, int side) {
  elements_t terms = *list;
  allocate_arrays(&terms, 2 * list->count);
  terms.count = 0;
  for (long long i = 0; i < 2 * list->count; i++) {
    const long long row = index_at(list, list->row_idx, i / 2), column = index_at(list, list->col_idx, i / 2);
    if ((column - row) * side > 0) continue;
    const long long last = terms.count++, place = random_below(state, (int)terms.count);
    set_index(&terms, terms.row_idx, last, index_at(&terms, terms.row_idx, place));
    set_index(&terms, terms.col_idx, last, index_at(&terms, terms.col_idx, place));
    write_element(list->type, terms.values, last, read_element(list->type, terms.values, place));
    set_index(&terms, terms.row_idx, place, row);
    set_index(&terms, terms.col_idx, place, column);
    write_element(list->type, terms.values, place,
                  i % 2 ? 3 : read_element(list->type, list->values, i / 2) - 3);
  }
  free(terms.row_ptr);
  terms.row_ptr = NULL;
  check_taken(&terms, dense);
  free_arrays(&terms);
}

static void elements_go_out_and_in(void) {
  require_backend();
  expect_silence();
  uint64_t state = 1;
  for (int round = 0; round < 42; round++) {
    dense_t* dense = random_matrix(&state, round, round < 40 ? 12 : 300);
    sparse_t* sparse = sparse_of(&state, dense);
    const elements_t list = checked_elements(&state, sparse, dense);
    elements_t coo = list;
    coo.row_ptr = NULL;
    check_taken(&list, dense);
    check_taken(&coo, dense);
    check_shuffled(&state, &list, dense, dense->symmetry == DBCSR_ACC_GENERAL ? 0 : round % 3 - 1);
    free_arrays(&list);
    dense_free(dense);
    DESTROY(sparse);
  }
}

/* Whole blocks in order are copied at once. These lists have as many elements, in each of two rows. */
static void near_misses_are_no_whole_blocks(void) {
  require_backend();
  const c_dbcsr_acc_blocking_t blocking = {1, 2, (const int[]){2}, (const int[]){2, 2}};
  double values[] = {1, 2, 3, 4, 5, 6, 7, 8};
  int cases[][COUNT_OF(values)] = {{0, 1, 2, 3, 0, 1, 2, 3}, {2, 3, 0, 1, 2, 3, 0, 1},
                                   {0, 0, 2, 3, 0, 0, 2, 3}, {0, 1, 3, 2, 0, 1, 3, 2},
                                   {0, 1, 2, 3, 0, 1, 2, 2}, {0, 0, 1, 1, 0, 1, 2, 3}};
  sparse_t* sparse = sparse_blank(DBCSR_ACC_GENERAL);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    double expected[COUNT_OF(values)] = {0}, found[COUNT_OF(values)];
    for (int j = 0; j < COUNT_OF(values); j++) expected[j / 4 * 4 + cases[i][j]] += values[j];
    const elements_t list = {dbcsr_type_real_8, 0, 4, 2, 4, 8, (int[]){0, 4, 8}, NULL, cases[i], values};
    CHECK_OK(c_dbcsr_acc_sparse_from_elements(sparse, &blocking, &list));
    CHECK_OK(c_dbcsr_acc_sparse_to_dense(sparse, &(array_t){dbcsr_type_real_8, 1, 2, 4, 0, found}));
    for (int j = 0; j < COUNT_OF(values); j++)
      CHECK_THAT(found[j] == expected[j], "case %d, element %d", i, j);
  }
  DESTROY(sparse);
}

/* ---- Dense arrays ---- */

static void drop_blocks_of_zeros(dense_t* dense) {
  FOR_BLOCKS(dense, row, column) {
    bool is_zero = true;
    for (int i = 0; i < block_elements(dense, row, column); i++)
      is_zero = is_zero && BLOCK(dense, row, column)[i] == 0;
    if (is_zero) dense_drop(dense, row, column);
  }
}

/* Gaps hold NaN before and after. With a symmetry, the lower half gets NaN before it is taken. */
static void check_array(uint64_t* state, dense_t* dense, bool is_row_major, int gap) {
  const int m = extent_of(&dense->rows), n = extent_of(&dense->columns), ld = (is_row_major ? n : m) + gap;
  const int length = ld * (is_row_major ? m : n);
  const array_t array = {dense->type, is_row_major, m,
                         n,           gap ? ld : 0, allocate(length, sizeof(double complex))};
  memset(array.data, 0xff, length * sizeof(double complex));
  sparse_t* sparse = sparse_of(state, dense);
  double complex* expected = elements_of(dense);
  CHECK_OK(c_dbcsr_acc_sparse_to_dense(sparse, &array));
  for (int place = 0; place < length; place++) {
    const int i = is_row_major ? place / ld : place % ld, j = is_row_major ? place % ld : place / ld;
    const double complex found = read_element(array.type, array.data, place);
    CHECK(i < m && j < n ? found == expected[i + j * m] : isnan(creal(found)));
    if (dense->symmetry != DBCSR_ACC_GENERAL && i > j) write_element(array.type, array.data, place, NAN);
  }
  c_dbcsr_acc_blocking_t blocking;
  CHECK_OK(c_dbcsr_acc_sparse_blocking(sparse, &blocking));
  CHECK_OK(c_dbcsr_acc_sparse_from_dense(sparse, &blocking, &array));
  drop_blocks_of_zeros(dense);
  check_same(sparse, dense);
  free(expected);
  free(array.data);
  DESTROY(sparse);
}

static void arrays_go_out_and_in(void) {
  require_backend();
  expect_silence();
  uint64_t state = 2;
  for (int round = 0; round < 42; round++) {
    dense_t* dense = random_matrix(&state, round, round < 40 ? 12 : 300);
    check_array(&state, dense, random_below(&state, 2), round % 3);
    dense_free(dense);
  }
}

/* ---- Large matrices ---- */

/* Block row 0 has the first `width` of the `n` columns, and block row 1 has all. No two elements are equal.
 */
static double large_element(int row, int column, int m, int n, int width) {
  return row >= m || column < width ? 1.0 + (double)row * n + column : 0;
}

static void check_large_array(const sparse_t* sparse, const array_t* array, int m, int width) {
  const int rows = (int)array->rows, n = (int)array->cols;
  const double* data = memset(array->data, 0xff, (size_t)rows * n * sizeof(double));
  CHECK_OK(c_dbcsr_acc_sparse_to_dense(sparse, array));
  int wrong = 0;
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++)
      wrong += data[array->row_major ? i * n + j : i + j * rows] != large_element(i, j, m, n, width);
  CHECK_EQ(wrong, 0);
}

/* From an array to CSR, and back. Swapping two elements makes their block row come one element at a time. */
static void check_large(int m, int block_width, int ncols, bool is_row_major, bool swaps) {
  const int n = block_width * ncols, width = block_width * (ncols / 2), rows = 2 * m;
  int* col_sizes = allocate(ncols, sizeof(int));
  for (int i = 0; i < ncols; i++) col_sizes[i] = block_width;
  const c_dbcsr_acc_blocking_t blocking = {4, ncols, (const int[]){m, 0, m, 0}, col_sizes};
  double* data = allocate((size_t)rows * n, sizeof(double));
  const array_t array = {dbcsr_type_real_8, is_row_major, rows, n, 0, data};
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++)
      data[is_row_major ? i * n + j : i + j * rows] = large_element(i, j, m, n, width);
  sparse_t* sparse = sparse_blank(DBCSR_ACC_GENERAL);
  CHECK_OK(c_dbcsr_acc_sparse_from_dense(sparse, &blocking, &array));

  elements_t list = {.index_bytes = sizeof(int)};
  CHECK_OK(c_dbcsr_acc_sparse_describe_elements(sparse, &list));
  CHECK_EQ(list.count, m * (width + n));
  allocate_arrays(&list, list.count);
  CHECK_OK(c_dbcsr_acc_sparse_to_elements(sparse, &list));
  int *row_ptr = list.row_ptr, *row_idx = list.row_idx, *col_idx = list.col_idx, wrong = 0;
  double* values = list.values;
  for (int i = 0, place = 0; i < rows; i++) {
    CHECK_EQ(row_ptr[i], place);
    for (int j = 0; j < (i < m ? width : n); j++, place++)
      wrong +=
          row_idx[place] != i || col_idx[place] != j || values[place] != large_element(i, j, m, n, width);
  }
  CHECK_EQ(wrong, 0);

  for (int j = n - 2; swaps && j < n; j++) {
    const long long place = list.count - 1 - (j - (n - 2));
    col_idx[place] = j;
    values[place] = large_element(rows - 1, j, m, n, width);
  }
  CHECK_OK(c_dbcsr_acc_sparse_from_elements(sparse, &blocking, &list));
  check_large_array(sparse, &array, m, width);
  free_arrays(&list);
  free(data);
  free(col_sizes);
  DESTROY(sparse);
}

/* On a device they pass through stages of 16 MiB, of which there are three. */
static void large_matrices_go_in_pieces(void) {
  require_backend();
  expect_silence();
  check_large(101, 43, 1001, true, false); /* more than all stages hold */
  check_large(23, 17, 1001, false, true);
  check_large(101, 43, 501, true, true); /* a block row that no stage holds, and that cannot be cut */
}

/* ---- Refusals ---- */

static void bad_input_is_refused(void) {
  require_backend();
  int sizes[] = {1, 2}, row_ptr[] = {0, 1, 1, 2}, row_idx[] = {0, 2}, col_idx[] = {1, 2};
  double values[9] = {0};
  const c_dbcsr_acc_blocking_t blocking = {2, 2, sizes, sizes};
  elements_t list = {dbcsr_type_real_8, 0, 4, 3, 3, 2, row_ptr, row_idx, col_idx, values};
  sparse_t* sparse = sparse_single(dbcsr_type_real_8, 5);
  const struct {
    int* place;
    int value;
    const char* cause;
  } faults[] = {{&sizes[0], 2, "add up to 4 x 4, but the matrix has 3 x 3"},
                {&sizes[0], -1, "row_sizes holds -1"},
                {&list.base, 2, "base is 2"},
                {&list.index_bytes, 2, "index_bytes is 2"},
                {&row_ptr[0], 1, "row_ptr begins with 1"},
                {&row_ptr[1], INT_MAX, "row_ptr falls"},
                {&row_ptr[3], 3, "row_ptr ends with 3"},
                {&col_idx[1], 3, "col_idx holds 3"},
                {&col_idx[0], INT_MIN, "col_idx holds -2147483648"},
                {&row_idx[1], 3, "row_idx holds 3"},
                {&row_idx[0], -1, "row_idx holds -1"}};
  for (int i = 0; i < COUNT_OF(faults); i++) {
    const int right = *faults[i].place;
    *faults[i].place = faults[i].value;
    if (strstr(faults[i].cause, "row_idx")) list.row_ptr = NULL;
    CHECK_REFUSED(c_dbcsr_acc_sparse_from_elements(sparse, &blocking, &list), faults[i].cause);
    *faults[i].place = right;
  }
  list.row_idx = NULL;
  CHECK_REFUSED(c_dbcsr_acc_sparse_from_elements(sparse, &blocking, &list), "are both NULL");
  CHECK_REFUSED(c_dbcsr_acc_sparse_to_elements(sparse, &list), "the matrix has 1 x 1 elements");
  list.rows = list.cols = 1;
  list.count = 0;
  CHECK_REFUSED(c_dbcsr_acc_sparse_to_elements(sparse, &list), "count is 0");
  CHECK_REFUSED(
      c_dbcsr_acc_sparse_from_dense(sparse, &blocking, &(array_t){dbcsr_type_real_8, 0, 3, 3, 2, values}),
      "is 2, but a column has 3");
  CHECK_REFUSED(c_dbcsr_acc_sparse_to_dense(sparse, &(array_t){dbcsr_type_real_4, 0, 1, 1, 0, values}),
                "the matrix is double");
  CHECK_REFUSED(c_dbcsr_acc_sparse_to_dense(sparse, &(array_t){dbcsr_type_real_8, 0, 1, 1, 0, NULL}),
                "data is NULL");
  CHECK(single_value(sparse) == 5);
  DESTROY(sparse);
}

TEST_MAIN(CASE(elements_go_out_and_in), CASE(near_misses_are_no_whole_blocks), CASE(arrays_go_out_and_in),
          CASE(large_matrices_go_in_pieces), CASE(bad_input_is_refused))
