/* The product of two block-sparse matrices, worked out wholly on the device. Results follow dbcsr_acc.h.
 *
 * Every function has finished its work when it returns, and one that fails leaves all matrices as they were.
 * Calls for one device take turns. */
#ifndef DBCSR_ACC_SPARSE_H
#define DBCSR_ACC_SPARSE_H

#include "dbcsr_acc.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of each matrix, and of a product before it is filtered. A block has at most DBCSR_ACC_MAX_DIM a side. */
#define DBCSR_ACC_SPARSE_MAX_ROWS 67108864 /* block rows, and block columns */
#define DBCSR_ACC_SPARSE_MAX_BLOCKS 536870912
#define DBCSR_ACC_SPARSE_MAX_ELEMENTS 2147483647

/* A matrix on the host, in block-CSR form. An array of no elements may be NULL. */
typedef struct c_dbcsr_acc_csr_t {
  libsmm_acc_data_t type;
  int base;         /* 0 or 1: where row_ptr, col_idx and offsets count from */
  int nrows, ncols; /* in blocks */
  int nblocks;      /* the length of col_idx and offsets */
  size_t nelements; /* the length of data */
  int* row_sizes;   /* nrows; a size may be 0 */
  int* col_sizes;   /* ncols */
  int* row_ptr;     /* nrows + 1: each row's first block, and the end of the last row */
  int* col_idx;     /* in any order within a row */
  int* offsets;     /* each block's first element; blocks may lie in any order, with gaps */
  void* data;       /* column-major blocks; copies are fastest with c_dbcsr_acc_host_mem_allocate's memory */
} c_dbcsr_acc_csr_t;

/* A matrix on a device. */
typedef struct c_dbcsr_acc_sparse c_dbcsr_acc_sparse_t;

/* A new matrix is on the active device and blank: it has no type and no sizes. Destroying accepts NULL. */
int c_dbcsr_acc_sparse_create(c_dbcsr_acc_sparse_t** matrix);
int c_dbcsr_acc_sparse_destroy(c_dbcsr_acc_sparse_t* matrix);

/* Checks `csr`, which is only read, and makes the matrix a copy of it. */
int c_dbcsr_acc_sparse_upload(c_dbcsr_acc_sparse_t* matrix, const c_dbcsr_acc_csr_t* csr);
/* Sets type, nrows, ncols, nblocks and nelements. */
int c_dbcsr_acc_sparse_describe(const c_dbcsr_acc_sparse_t* matrix, c_dbcsr_acc_csr_t* csr);
/* Fills the caller's arrays, counting from csr->base. The five fields above must be the matrix's, but nblocks
 * and nelements may be larger. row_sizes and col_sizes may be NULL. The columns of a row ascend, and the
 * blocks lie without gaps in an order of the library's choice. */
int c_dbcsr_acc_sparse_download(const c_dbcsr_acc_sparse_t* matrix, const c_dbcsr_acc_csr_t* csr);

/* All zeros is the default. */
typedef struct c_dbcsr_acc_sparse_options_t {
  /* A product is skipped if the sums of squares of its two blocks, as floats, multiply to less than
   * (filter_eps / blocks in that row of A)^2. Then the blocks of C with a Frobenius norm below filter_eps are
   * dropped, unless the pattern is retained. */
  double filter_eps;
  int retain_sparsity; /* C keeps exactly its blocks, and products into others are skipped */
  int time_phases;     /* waits after each phase, so as to report its time */
} c_dbcsr_acc_sparse_options_t;

enum {
  DBCSR_ACC_PHASE_NORMS,    /* of A and B */
  DBCSR_ACC_PHASE_PATTERN,  /* of C */
  DBCSR_ACC_PHASE_SCALE,    /* beta C */
  DBCSR_ACC_PHASE_COUNT,    /* ordering and counting the products */
  DBCSR_ACC_PHASE_LIST,     /* writing their entries */
  DBCSR_ACC_PHASE_MULTIPLY, /* the products themselves */
  DBCSR_ACC_PHASE_FILTER,   /* dropping small blocks of C */
  DBCSR_ACC_NPHASES
};

typedef struct c_dbcsr_acc_sparse_report_t {
  double flops;                      /* 2 m n k for each real product done, 8 m n k for a complex one */
  long long products;                /* done; one with a size of 0 does not count */
  size_t workspace_bytes;            /* the most device memory in use beside A, B and the old and new C */
  double seconds[DBCSR_ACC_NPHASES]; /* with time_phases, else 0 */
} c_dbcsr_acc_sparse_report_t;

/* C = alpha A B + beta C. alpha and beta are a real and an imaginary part, which is 0 for a real type. C may
 * be blank, or be A or B. If beta is 0, C's values are not read and its blocks count only with
 * retain_sparsity. If alpha is 0, there are no products. `options` and `results` may be NULL. */
int c_dbcsr_acc_multiply_sparse(const double alpha[2], const c_dbcsr_acc_sparse_t* a,
                                const c_dbcsr_acc_sparse_t* b, const double beta[2], c_dbcsr_acc_sparse_t* c,
                                const c_dbcsr_acc_sparse_options_t* options,
                                c_dbcsr_acc_sparse_report_t* results);

/* Frees the memory that these functions keep for reuse on the active device. Finalizing does so too. */
int c_dbcsr_acc_sparse_trim(void);

#ifdef __cplusplus
}
#endif
#endif
