/* The work that DBCSR hands over, after its arguments were checked. Pointers are as in dbcsr_acc.h. */
#pragma once

#include "dbcsr_acc_ext.h"
#include "model/types.h"

typedef c_dbcsr_acc_shape_t shape_t;

/* An entry of the host stack. Offsets are 1-based. */
typedef struct {
  int m, n, k, a, b, c, unused;
} entry_t;

typedef struct {
  shape_t shape;
  int size;
  const int* dev_stack;   /* of a uniform stack, else NULL */
  const entry_t* entries; /* of a mixed stack, else NULL */
  const void *a, *b;
  void* c;
} multiply_t;

/* ---- A batch: C += alpha op(A) op(B) for a list of products, whichever client it came from. ---- */

typedef struct {
  int m, n, k;
} dims_t;

/* A block that is not transposed is column-major: m x k for A, k x n for B. */
enum { TRANSPOSE_NONE = 0, TRANSPOSE_ALL = DBCSR_ACC_MAX_DIM };
enum { UNIFORM_INTS = 3, MIXED_INTS = 6 }; /* (a, b, c), and (m, n, k, a, b, c) */

typedef struct {
  type_t type;
  double alpha[2]; /* the real and the imaginary part */
  bool a_transposed;
  int b_transposed_up_to; /* a block of B lies transposed unless one of its sides is longer */
  int base;               /* the offset that names a buffer's first element */
  bool mixed;             /* entries carry their own dimensions */
  dims_t dims; /* of a uniform batch; for a mixed one, the client's unchecked idea of the largest */
  int size;
  int stride; /* ints from one entry to the next */
  /* One of these may be NULL. Both hold the same entries in the same order. */
  const int *host_entries, *device_entries;
  const void *a, *b;
  void* c;
} batch_t;

/* One entry of a batch, with 0-based offsets. */
typedef struct {
  int m, n, k;
  int a, b, c;
  bool b_transposed;
} product_t;

static inline bool batch_b_transposed(const batch_t* batch, int n, int k) {
  return n <= batch->b_transposed_up_to && k <= batch->b_transposed_up_to;
}

/* Reads the host's entries, which must be valid. */
static inline product_t batch_product(const batch_t* batch, int index) {
  const int* entry = batch->host_entries + (size_t)index * batch->stride;
  const dims_t dims = batch->mixed ? (dims_t){entry[0], entry[1], entry[2]} : batch->dims;
  const int* offsets = batch->mixed ? entry + 3 : entry;
  return (product_t){.m = dims.m,
                     .n = dims.n,
                     .k = dims.k,
                     .a = offsets[0] - batch->base,
                     .b = offsets[1] - batch->base,
                     .c = offsets[2] - batch->base,
                     .b_transposed = batch_b_transposed(batch, dims.n, dims.k)};
}

static inline bool product_is_empty(const product_t* product) {
  return !product->m || !product->n || !product->k;
}

/* ---- The other kinds of work. ---- */

typedef struct {
  type_t type;
  int m, n, size;
  const int* starts;
  void* data;
} transpose_t;

typedef struct {
  int size;
  const double* data;
  const int *starts, *lengths;
  float* norms;
} norms_t;

typedef struct {
  const char* source; /* NULL to zero the target */
  char* target;
  size_t size;
} bytes_t;

static inline bool b_is_transposed(int n, int k, int max_kernel_dim) {
  return n <= max_kernel_dim && k <= max_kernel_dim;
}

static inline bool entry_is_empty(const entry_t* entry) { return !entry->m || !entry->n || !entry->k; }

/* Entry `index` of a stack that lies in host memory. */
static inline entry_t multiply_entry(const multiply_t* work, int index) {
  if (work->entries) return work->entries[index];
  const int* offsets = work->dev_stack + (size_t)3 * index;
  return (entry_t){work->shape.m, work->shape.n, work->shape.k, offsets[0], offsets[1], offsets[2], 0};
}

status_t dimension_check(const char* name, int value);
status_t shape_check(const shape_t* shape);
status_t entry_check(const entry_t* entry, int index);
