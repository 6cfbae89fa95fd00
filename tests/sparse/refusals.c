/* Bad input gets its cause named, and changes no matrix. */
#include "dense.h"
#include "harness.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

static const double ONE[] = {1, 0};

#define CHECK_REFUSED(call, cause)                                                                           \
  do {                                                                                                       \
    capture_stderr();                                                                                        \
    const int code = (call);                                                                                 \
    const char* said = captured_stderr();                                                                    \
    CHECK_EQ(code, DBCSR_ACC_ERROR_ARGUMENT);                                                                \
    CHECK_CONTAINS(said, cause);                                                                             \
  } while (0)

static dense_t* full(libsmm_acc_data_t type, int rows, int size) {
  uint64_t state = 1;
  const sizes_t sizes = sizes_random(&state, rows, &size, 1);
  return dense_random(&state, type, &sizes, &sizes, 100);
}

static sparse_t* full_sparse(libsmm_acc_data_t type, int rows, int size) {
  dense_t* dense = full(type, rows, size);
  sparse_t* sparse = sparse_of(&(uint64_t){0}, dense);
  free(dense);
  return sparse;
}

static void check_bad_indices(uint64_t seed) {
  dense_t* dense = full(dbcsr_type_real_8, 6, 2);
  sparse_t* sparse = sparse_of(&seed, dense);
  csr_t csr = csr_of(&seed, dense);
  const int base = csr.base, block = random_below(&seed, csr.nblocks),
            row = 1 + random_below(&seed, csr.nrows - 1);
  const struct {
    int* place;
    int value;
    const char* cause;
  } faults[] = {
      {&csr.base, 2, "base is 2"},
      {&csr.nrows, -1, "nrows is -1"},
      {&csr.ncols, DBCSR_ACC_SPARSE_MAX_ROWS + 1, "ncols is 67108865"},
      {&csr.nblocks, csr.nblocks - 1, "row_ptr ends with"},
      {&csr.row_sizes[row], -1, "row_sizes holds -1"},
      {&csr.col_sizes[row], DBCSR_ACC_MAX_DIM + 1, "col_sizes holds 32769"},
      {&csr.row_ptr[0], 1 - base, "row_ptr begins with"},
      {&csr.row_ptr[row], INT_MAX, "row_ptr falls"},
      {&csr.row_ptr[row], INT_MIN, "row_ptr falls"},
      {&csr.col_idx[block], base - 1, "but there are 6 columns"},
      {&csr.col_idx[block], base + csr.ncols, "but there are 6 columns"},
      {&csr.col_idx[block], INT_MIN, "but there are 6 columns"},
      {&csr.col_idx[block], csr.col_idx[block ^ 1], "twice in row"},
      {&csr.offsets[block], base - 1, "offsets holds"},
      {&csr.offsets[block], (int)csr.nelements + base - 3, "offsets holds"},
      {&csr.offsets[block], INT_MAX, "offsets holds"},
  };
  for (int i = 0; i < COUNT_OF(faults); i++) {
    const int good = *faults[i].place;
    *faults[i].place = faults[i].value;
    CHECK_REFUSED(c_dbcsr_acc_sparse_upload(sparse, &csr), faults[i].cause);
    *faults[i].place = good;
  }
  check_same(sparse, dense);
  CHECK_OK(c_dbcsr_acc_sparse_destroy(sparse));
  csr_free(&csr);
  free(dense);
}

static void refuses_bad_indices(void) {
  require_backend();
  for (int seed = 0; seed < 6; seed++) check_bad_indices(seed);
}

static void refuses_missing_and_short_arrays(void) {
  require_backend();
  sparse_t* sparse = full_sparse(dbcsr_type_real_8, 3, 2);
  csr_t good = csr_downloaded(sparse, 0), bad = good;
  bad.data = NULL;
  CHECK_REFUSED(c_dbcsr_acc_sparse_upload(sparse, &bad), "data is NULL");
  CHECK_REFUSED(c_dbcsr_acc_sparse_download(sparse, &bad), "data is NULL");
  bad = good;
  bad.nelements = (size_t)INT_MAX + 1;
  CHECK_REFUSED(c_dbcsr_acc_sparse_upload(sparse, &bad), "above the limit");
  bad.nelements = good.nelements - 1;
  CHECK_REFUSED(c_dbcsr_acc_sparse_download(sparse, &bad), "nelements is 35, but the matrix has 36");
  bad.nblocks--;
  CHECK_REFUSED(c_dbcsr_acc_sparse_download(sparse, &bad), "nblocks is 8, but the matrix has 9");
  bad.nrows--;
  CHECK_REFUSED(c_dbcsr_acc_sparse_download(sparse, &bad), "the matrix has 3 x 3 blocks");
  bad.type = dbcsr_type_real_4;
  CHECK_REFUSED(c_dbcsr_acc_sparse_download(sparse, &bad), "the matrix is double");
  CHECK_REFUSED(c_dbcsr_acc_sparse_upload(NULL, &good), "matrix is NULL");
  CHECK_OK(c_dbcsr_acc_sparse_destroy(sparse));
  csr_free(&good);
}

static void refuses_operands_that_do_not_fit(void) {
  require_backend();
  dense_t* dense = full(dbcsr_type_real_8, 3, 2);
  sparse_t *c = sparse_of(&(uint64_t){0}, dense), *blank = NULL;
  CHECK_OK(c_dbcsr_acc_sparse_create(&blank));
  sparse_t *longer = full_sparse(dbcsr_type_real_8, 4, 2), *wider = full_sparse(dbcsr_type_real_8, 3, 5);
  sparse_t* of_complex = full_sparse(dbcsr_type_complex_8, 3, 2);
  CHECK_REFUSED(c_dbcsr_acc_multiply_sparse(ONE, c, longer, ONE, c, NULL, NULL),
                "3 block columns of A, but 4");
  CHECK_REFUSED(c_dbcsr_acc_multiply_sparse(ONE, wider, wider, ONE, c, NULL, NULL),
                "rows of C differ in size");
  CHECK_REFUSED(c_dbcsr_acc_multiply_sparse(ONE, c, of_complex, ONE, c, NULL, NULL), "but B is cdouble");
  CHECK_REFUSED(c_dbcsr_acc_multiply_sparse(ONE, blank, c, ONE, c, NULL, NULL), "A is blank");
  CHECK_REFUSED(c_dbcsr_acc_multiply_sparse((double[]){1, 1}, c, c, ONE, c, NULL, NULL), "imaginary part");
  CHECK_REFUSED(c_dbcsr_acc_multiply_sparse(NULL, c, c, ONE, c, NULL, NULL), "alpha is NULL");
  const c_dbcsr_acc_sparse_options_t options = {.filter_eps = NAN};
  CHECK_REFUSED(c_dbcsr_acc_multiply_sparse(ONE, c, c, ONE, c, &options, NULL), "filter_eps is");
  check_same(c, dense);
  sparse_t* all[] = {c, blank, longer, wider, of_complex};
  for (int i = 0; i < COUNT_OF(all); i++) CHECK_OK(c_dbcsr_acc_sparse_destroy(all[i]));
  free(dense);
}

/* A column times a row, of two of the largest blocks each. */
static void refuses_a_result_beyond_the_limit(void) {
  require_backend();
  static double zeros[DBCSR_ACC_MAX_DIM];
  int large[] = {DBCSR_ACC_MAX_DIM, DBCSR_ACC_MAX_DIM}, one[] = {1}, firsts[] = {0, 0},
      counting[] = {0, 1, 2};
  const csr_t csrs[] = {
      {dbcsr_type_real_8, 0, 2, 1, 2, COUNT_OF(zeros), large, one, counting, firsts, firsts, zeros},
      {dbcsr_type_real_8, 0, 1, 2, 2, COUNT_OF(zeros), one, large, (int[]){0, 2}, counting, firsts, zeros},
      {dbcsr_type_real_8, 0, 2, 2, 0, 0, large, large, (int[]){0, 0, 0}, NULL, NULL, NULL},
  };
  sparse_t* matrices[COUNT_OF(csrs)];
  for (int i = 0; i < COUNT_OF(csrs); i++) {
    CHECK_OK(c_dbcsr_acc_sparse_create(&matrices[i]));
    CHECK_OK(c_dbcsr_acc_sparse_upload(matrices[i], &csrs[i]));
  }
  CHECK_REFUSED(c_dbcsr_acc_multiply_sparse(ONE, matrices[0], matrices[1], ONE, matrices[2], NULL, NULL),
                "more than the limit of 2147483647 elements");
  csr_t left = {0};
  CHECK_OK(c_dbcsr_acc_sparse_describe(matrices[2], &left));
  CHECK(left.nrows == 2 && left.nblocks == 0);
  for (int i = 0; i < COUNT_OF(csrs); i++) CHECK_OK(c_dbcsr_acc_sparse_destroy(matrices[i]));
}

TEST_MAIN(CASE(refuses_bad_indices), CASE(refuses_missing_and_short_arrays),
          CASE(refuses_operands_that_do_not_fit), CASE(refuses_a_result_beyond_the_limit))
