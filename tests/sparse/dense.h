/* Block-sparse matrices kept dense on the host, and their product by the book. All values are small integers
 * times powers of 2, so every type and every order of summing gives them exactly. */
#pragma once

#include "dbcsr_acc_sparse.h"

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

typedef c_dbcsr_acc_csr_t csr_t;
typedef c_dbcsr_acc_sparse_t sparse_t;

enum { MOST_BLOCK_ROWS = 160 };

typedef struct {
  int count;
  int sizes[MOST_BLOCK_ROWS], starts[MOST_BLOCK_ROWS + 1];
} sizes_t;

typedef struct {
  libsmm_acc_data_t type;
  sizes_t rows, columns;
  bool has[MOST_BLOCK_ROWS][MOST_BLOCK_ROWS];
  double complex values[]; /* column-major */
} dense_t;

int random_below(uint64_t* state, int limit);
sizes_t sizes_random(uint64_t* state, int count, const int* choices, int nchoices);
/* With `percent` of the blocks, of which about half are 8 times smaller. Free it. */
dense_t* dense_random(uint64_t* state, libsmm_acc_data_t type, const sizes_t* rows, const sizes_t* columns,
                      int percent);
/* Gives a new C, and adds up the products. */
dense_t* dense_product(double complex alpha, const dense_t* a, const dense_t* b, double complex beta,
                       const dense_t* c, c_dbcsr_acc_sparse_options_t options,
                       c_dbcsr_acc_sparse_report_t* report);

/* With either base, unsorted columns, and NaN between the blocks. */
csr_t csr_of(uint64_t* state, const dense_t* dense);
void csr_free(csr_t* csr);
sparse_t* sparse_of(uint64_t* state, const dense_t* dense);
/* Free it. */
csr_t csr_downloaded(const sparse_t* sparse, int base);
/* Fails the case unless both have the same blocks and values. */
void check_same(const sparse_t* sparse, const dense_t* dense);
