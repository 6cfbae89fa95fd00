/* The work that clients hand over, after its arguments were checked. */
#pragma once

#include "dbcsr_acc_ext.h"
#include "model/types.h"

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

static inline bool batch_is_empty(const batch_t* batch) {
  return batch->size == 0 || (!batch->mixed && (!batch->dims.m || !batch->dims.n || !batch->dims.k));
}

static inline bool batch_is_scaled(const batch_t* batch) {
  return batch->alpha[0] != 1 || batch->alpha[1] != 0;
}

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

/* Checks one of the host's entries. */
status_t batch_check_entry(const batch_t* batch, int index);
/* Refuses a uniform batch with more tiles than a launch can count. */
status_t batch_check_extent(const batch_t* batch);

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

status_t dimension_check(const char* name, int value);
status_t dims_check(dims_t dims);
status_t size_check(const char* name, int size);
/* Fails unless the array is there, and aligned to its elements. */
status_t array_check(const char* name, const void* array, size_t element_size);
