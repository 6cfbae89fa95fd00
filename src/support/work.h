/* The work that DBCSR hands over, after its arguments were checked. Pointers are as in dbcsr_acc.h. */
#pragma once

#include "dbcsr_acc_ext.h"
#include "support/types.h"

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
