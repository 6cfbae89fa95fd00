/* The plain host product that kernels are checked against. It works in double precision for every type. */
#pragma once

#include "model/batch.h"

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

/* Adds the product, as the batch defines it on its `a` and `b` in host memory, to the block that begins at
 * `sums`. Beside each sum, `tolerance` gains the rounding error that a kernel of this type may make in it.
 * `additions` says how many products a sum collects in all. */
void reference_multiply(const batch_t* batch, const product_t* product, double additions, double* sums,
                        double* tolerance);
