/* The plain host product that kernels are checked against. It works in double precision for every type. */
#pragma once

#include "model/batch.h"

#include <float.h>

/* A bound for the product of two complex numbers and alpha, in the kernel and here together. */
enum { ROUNDINGS_OF_A_TERM = 8 };

static inline double scalar_epsilon(type_t type) { return type_is_double(type) ? DBL_EPSILON : FLT_EPSILON; }

/* Number `index` of an array of this type, where a complex element counts as two. */
static inline double scalar_read(type_t type, const void* data, size_t index) {
  return type_is_double(type) ? ((const double*)data)[index] : ((const float*)data)[index];
}

static inline void scalar_write(type_t type, void* data, size_t index, double value) {
  if (type_is_double(type))
    ((double*)data)[index] = value;
  else
    ((float*)data)[index] = (float)value;
}

typedef struct {
  double real, imaginary;
} number_t;

static inline number_t number_read(type_t type, const void* data, size_t element) {
  if (!type_is_complex(type)) return (number_t){scalar_read(type, data, element), 0};
  return (number_t){scalar_read(type, data, 2 * element), scalar_read(type, data, 2 * element + 1)};
}

/* These read op(A) and op(B), which must be in host memory. */
static inline number_t element_of_a(const batch_t* batch, const product_t* product, size_t i, size_t l) {
  const size_t at = batch->a_transposed ? l + i * product->k : i + l * product->m;
  return number_read(batch->type, batch->a, product->a + at);
}

static inline number_t element_of_b(const batch_t* batch, const product_t* product, size_t l, size_t j) {
  const size_t at = product->b_transposed ? j + l * product->n : l + j * product->k;
  return number_read(batch->type, batch->b, product->b + at);
}

/* Adds the product, as the batch defines it on its `a` and `b` in host memory, to the block that begins at
 * `sums`. Beside each sum, `tolerance` gains the rounding error that a kernel of this type may make in it.
 * `additions` says how many products a sum collects in all. */
void reference_multiply(const batch_t* batch, const product_t* product, double additions, double* sums,
                        double* tolerance);
/* The same, where `tolerance` gains the sizes of the terms times `rounding`. */
void reference_add(const batch_t* batch, const product_t* product, double rounding, double* sums,
                   double* tolerance);
