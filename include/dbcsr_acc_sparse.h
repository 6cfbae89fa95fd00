/* Block-sparse matrices on a device, and their product. Results follow dbcsr_acc.h.
 *
 * A function that fails leaves all matrices as they were. Any thread may call any function, and the calls for
 * one device take turns. A handle that was destroyed, or that never was one, is refused. */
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

/* ---- Matrices ---- */

typedef struct c_dbcsr_acc_sparse c_dbcsr_acc_sparse_t;

/* A new matrix is on the active device, general and blank: it has no type and no sizes. Destroying accepts
 * NULL. */
int c_dbcsr_acc_sparse_create(c_dbcsr_acc_sparse_t** matrix);
int c_dbcsr_acc_sparse_destroy(c_dbcsr_acc_sparse_t* matrix);

/* All but the first store one of the blocks (i, j) and (j, i), and whole blocks on the diagonal. The letters
 * are DBCSR's. */
enum {
  DBCSR_ACC_GENERAL = 'N',
  DBCSR_ACC_SYMMETRIC = 'S',
  DBCSR_ACC_ANTISYMMETRIC = 'A',
  DBCSR_ACC_HERMITIAN = 'H',
  DBCSR_ACC_ANTIHERMITIAN = 'K'
};

/* Makes the matrix blank. What is uploaded to it or multiplied into it from now on has this symmetry. */
int c_dbcsr_acc_sparse_reset(c_dbcsr_acc_sparse_t* matrix, int symmetry);
int c_dbcsr_acc_sparse_symmetry(const c_dbcsr_acc_sparse_t* matrix, int* symmetry);

/* Makes `target` equal to `source`, which may be blank, in symmetry too. The two share their memory until one
 * of them changes, so this takes no time. */
int c_dbcsr_acc_sparse_copy(c_dbcsr_acc_sparse_t* target, const c_dbcsr_acc_sparse_t* source);
/* The same into a new matrix, which is on the device of `source`. */
int c_dbcsr_acc_sparse_clone(c_dbcsr_acc_sparse_t** copy, const c_dbcsr_acc_sparse_t* source);

/* Frees the memory that these functions keep for reuse on the active device. Finalizing does so too, and so
 * does an allocation that would fail otherwise. */
int c_dbcsr_acc_sparse_trim(void);

/* ---- From and to the host ---- */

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

/* Checks `csr`, which is only read, and makes the matrix a copy of it. A matrix with a symmetry takes each
 * block from either side of the diagonal, but not from both. */
int c_dbcsr_acc_sparse_upload(c_dbcsr_acc_sparse_t* matrix, const c_dbcsr_acc_csr_t* csr);
/* Sets type, nrows, ncols, nblocks and nelements. */
int c_dbcsr_acc_sparse_describe(const c_dbcsr_acc_sparse_t* matrix, c_dbcsr_acc_csr_t* csr);
/* Fills the caller's arrays, counting from csr->base. The five fields above must be the matrix's, but nblocks
 * and nelements may be larger. row_sizes and col_sizes may be NULL. The columns of a row ascend, and the
 * blocks lie without gaps in an order of the library's choice. A matrix with a symmetry gives the blocks on
 * and above the diagonal. */
int c_dbcsr_acc_sparse_download(const c_dbcsr_acc_sparse_t* matrix, const c_dbcsr_acc_csr_t* csr);

/* ---- From and to device memory, for callers who make their own copies ---- */

/* What turns the elements in a list into their block. Any of these may be added up. */
enum { DBCSR_ACC_ROW_MAJOR = 1, DBCSR_ACC_NEGATED = 2, DBCSR_ACC_CONJUGATED = 4 };

/* Everything counts from 0. */
typedef struct c_dbcsr_acc_block_t {
  int row, col;
  int offset; /* of its first element */
  int change; /* 0, or see above */
} c_dbcsr_acc_block_t;

/* A matrix as a list of blocks in any order. On the cpu backend, any memory will do for device memory. */
typedef struct c_dbcsr_acc_block_list_t {
  libsmm_acc_data_t type;
  int nrows, ncols, nblocks;
  size_t nelements;
  const int *row_sizes, *col_sizes; /* on the host */
  c_dbcsr_acc_block_t* blocks;      /* these two are from c_dbcsr_acc_dev_mem_allocate */
  void* data;
  /* For a device that has only some rows or columns of a larger matrix. These may be NULL, and are on the
   * host. Rows of one part are kept together, which makes their products faster. Matrices that are multiplied
   * must agree in their parts as in their sizes. An axis has at most 1024 different ones. */
  const int *row_parts, *col_parts;
} c_dbcsr_acc_block_list_t;

/* Like an upload. The caller's own copies into the list must have finished. */
int c_dbcsr_acc_sparse_import(c_dbcsr_acc_sparse_t* matrix, const c_dbcsr_acc_block_list_t* list);

/* Shares a matrix out among parts, such as the ranks of a process grid. The block (i, j) belongs to the part
 * row_parts[i] + col_parts[j]. With a symmetry, (i, j) is the position at which the block is computed. */
typedef struct c_dbcsr_acc_partition_t {
  int nparts;
  const int *row_parts, *col_parts; /* on the host */
  int *first_blocks,
      *first_elements; /* results, on the host: nparts + 1 each, of which the last is the end */
} c_dbcsr_acc_partition_t;

/* Like a download, but only the list's nblocks, nelements, blocks and data are used. The blocks and their
 * elements are sorted by part, row and column, with no gaps, and none has a change. `partition` may be NULL.
 */
int c_dbcsr_acc_sparse_export(const c_dbcsr_acc_sparse_t* matrix, const c_dbcsr_acc_block_list_t* list,
                              const c_dbcsr_acc_partition_t* partition);

/* ---- The product ---- */

/* Rows or columns of elements, not of blocks, counted from 0. An `end` of 0 is no limit. */
typedef struct c_dbcsr_acc_range_t {
  long long first, end;
} c_dbcsr_acc_range_t;

/* All zeros is the default. Later releases add fields at the end. */
typedef struct c_dbcsr_acc_sparse_options_t {
  /* A product is skipped if the Frobenius norms of its blocks of op(A) and of alpha op(B) multiply to less
   * than filter_eps / (blocks in that row of op(A)). At the end the blocks of C with a norm below filter_eps
   * are dropped, unless the pattern is retained. */
  double filter_eps;
  int retain_sparsity; /* C keeps exactly its blocks, and products into others are skipped */
  int time_phases;     /* waits after each phase, so as to report its time */
  int transa, transb;  /* op is 'N' (or 0), 'T' for the transpose or 'C' for its conjugate, in either case */
  /* Only these rows and columns of C are scaled and added to, from these columns of op(A). */
  c_dbcsr_acc_range_t rows, cols, k;
  /* For the filter, where A is only a part of the whole: the blocks in each block row of the whole op(A). It
   * is on the host. NULL counts those of each A that is given. */
  const int* row_blocks;
  int multiply_by_zero; /* an alpha of 0 is a factor like any other, so its products give C blocks */
  /* Products that the filter would skip may be done where that is faster. They add only to blocks that C gets
   * anyway, and bring those closer to the true product. */
  int keep_small_products;
  /* If not NULL, the block (i, j) of C gets products only if this holds a 1 at row_parts[i] + col_parts[j]:
   * see c_dbcsr_acc_block_list_t. It is on the host. */
  const char* wanted_parts;
} c_dbcsr_acc_sparse_options_t;

enum {
  DBCSR_ACC_PHASE_NORMS,    /* of A and B, after transposing, mirroring and cropping them */
  DBCSR_ACC_PHASE_PATTERN,  /* of C */
  DBCSR_ACC_PHASE_SCALE,    /* beta C */
  DBCSR_ACC_PHASE_COUNT,    /* ordering and counting the products */
  DBCSR_ACC_PHASE_LIST,     /* writing their entries */
  DBCSR_ACC_PHASE_MULTIPLY, /* the products themselves */
  DBCSR_ACC_PHASE_FILTER,   /* dropping small blocks of C */
  DBCSR_ACC_NPHASES
};

/* Later releases add fields at the end. */
typedef struct c_dbcsr_acc_sparse_report_t {
  double flops;                      /* 2 m n k for each real product done, 8 m n k for a complex one */
  long long products;                /* done; one with a size of 0 does not count */
  size_t workspace_bytes;            /* the most device memory in use beside A, B and the old and new C */
  double seconds[DBCSR_ACC_NPHASES]; /* with time_phases, else 0 */
  /* The products that were done as parts of dense matrices, and by the direct method, with no list. The
   * others went into stacks. */
  long long dense_products, direct_products;
} c_dbcsr_acc_sparse_report_t;

/* C = alpha op(A) op(B) + beta C, which is done when the call returns. alpha and beta are a real and an
 * imaginary part, which is 0 for a real type. C may be blank, or be A or B. `options` and `results` may be
 * NULL.
 *
 * If beta is 0, C's values within the limits are not read, and its blocks stay only with retain_sparsity or
 * limited rows or columns. If alpha is 0, there are no products.
 *
 * Of the blocks (i, j) and (j, i) of a C with a symmetry, only one is scaled and computed. As in DBCSR, that
 * is the upper one if i + j is even, and else the lower one. */
int c_dbcsr_acc_multiply_sparse(const double alpha[2], const c_dbcsr_acc_sparse_t* a,
                                const c_dbcsr_acc_sparse_t* b, const double beta[2], c_dbcsr_acc_sparse_t* c,
                                const c_dbcsr_acc_sparse_options_t* options,
                                c_dbcsr_acc_sparse_report_t* results);

/* The same in steps, for operands that come in panels: C = beta C + the sum of alpha op(A) op(B). */
typedef struct c_dbcsr_acc_product c_dbcsr_acc_product_t;

/* Takes the value that C has now, and a copy of the options. Only their arrays must last until the end. */
#define c_dbcsr_acc_product_begin(/* product, beta, c, options */...)                                        \
  c_dbcsr_acc_product_begin_sized(sizeof(c_dbcsr_acc_sparse_options_t), __VA_ARGS__)
/* Returns while the arithmetic is queued. A and B may be changed or destroyed at once, and an upload overlaps
 * with the arithmetic. After a failure the product can only be abandoned. */
int c_dbcsr_acc_product_add(c_dbcsr_acc_product_t* product, const double alpha[2],
                            const c_dbcsr_acc_sparse_t* a, const c_dbcsr_acc_sparse_t* b);
/* Waits, drops the small blocks, and gives the result to `c`. It destroys the product, also if it fails. */
#define c_dbcsr_acc_product_finish(/* product, c, results */...)                                             \
  c_dbcsr_acc_product_finish_sized(sizeof(c_dbcsr_acc_sparse_report_t), __VA_ARGS__)
/* Destroys a product that is not to be finished. Accepts NULL. */
int c_dbcsr_acc_product_abandon(c_dbcsr_acc_product_t* product);

/* ---- How the options and the report can grow ----
 *
 * The macros tell the library how large the caller's structs are. A binding for another language calls
 * the _sized functions itself. The plain function c_dbcsr_acc_multiply_sparse reads the options up to
 * `time_phases`, and writes the report up to `seconds`.
 */
int c_dbcsr_acc_multiply_sparse_sized(size_t options_size, size_t report_size, const double alpha[2],
                                      const c_dbcsr_acc_sparse_t* a, const c_dbcsr_acc_sparse_t* b,
                                      const double beta[2], c_dbcsr_acc_sparse_t* c,
                                      const c_dbcsr_acc_sparse_options_t* options,
                                      c_dbcsr_acc_sparse_report_t* results);
int c_dbcsr_acc_product_begin_sized(size_t options_size, c_dbcsr_acc_product_t** product,
                                    const double beta[2], const c_dbcsr_acc_sparse_t* c,
                                    const c_dbcsr_acc_sparse_options_t* options);
int c_dbcsr_acc_product_finish_sized(size_t report_size, c_dbcsr_acc_product_t* product,
                                     c_dbcsr_acc_sparse_t* c, c_dbcsr_acc_sparse_report_t* results);

#define c_dbcsr_acc_multiply_sparse(...)                                                                     \
  c_dbcsr_acc_multiply_sparse_sized(sizeof(c_dbcsr_acc_sparse_options_t),                                    \
                                    sizeof(c_dbcsr_acc_sparse_report_t), __VA_ARGS__)

#ifdef __cplusplus
}
#endif
#endif
