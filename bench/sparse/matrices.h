/* The square random matrices of a sparse product, on the host. */
#pragma once

#include "common/types.h"
#include "dbcsr_acc_sparse.h"

typedef c_dbcsr_acc_csr_t csr_t; /* always 0-based here */

enum { MOST_SIZES = 64 };

/* C += A B, where C starts with a few blocks. */
typedef struct {
  const char* name;
  int sizes[MOST_SIZES], nsizes; /* of the block rows, over and over */
  int rows;                      /* of blocks */
  double occupation;             /* of A and B, within the band */
  int band;                      /* no block is further from the diagonal */
  double decay;                  /* the blocks' magnitudes spread over so many powers of ten */
  double filter_eps;
  bool retains;
  type_t type;
} problem_t;

typedef struct {
  csr_t a, b, c;
} operands_t;

operands_t operands_make(const problem_t* problem);
void operands_free(operands_t* operands);

/* Allocates the arrays for the counts that `csr` has. */
void csr_allocate(csr_t* csr);
void csr_free(csr_t* csr);
static inline size_t csr_bytes(const csr_t* csr) { return csr->nelements * element_bytes(csr->type); }
