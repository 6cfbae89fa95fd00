#include "model/reference.h"

#include <float.h>
#include <math.h>

void reference_multiply(const shape_t* shape, const entry_t* entry, const void* a, const void* b,
                        double additions, double* sums, double* slack) {
  const type_t type = shape->type;
  const size_t m = entry->m, n = entry->n, k = entry->k, parts = type_parts(type);
  const bool transposed = b_is_transposed(entry->n, entry->k, shape->max_kernel_dim);
  /* Rounding errors add up like a random walk. */
  const double rounding = (8 + 2 * sqrt(additions)) * (type_is_double(type) ? DBL_EPSILON : FLT_EPSILON);
  for (size_t j = 0; j < n; j++) {
    for (size_t l = 0; l < k; l++) {
      const size_t b_index = entry->b - 1 + (transposed ? j + l * n : l + j * k);
      for (size_t b_part = 0; b_part < parts; b_part++) {
        const double factor = scalar_read(type, b, b_index * parts + b_part);
        for (size_t i = 0; i < m * parts; i++) {
          const double term = scalar_read(type, a, (entry->a - 1 + l * m) * parts + i) * factor;
          /* An imaginary factor swaps the real and imaginary parts, and i * i is -1. */
          const size_t target = j * m * parts + (i ^ b_part);
          sums[target] += i & b_part ? -term : term;
          slack[target] += rounding * fabs(term);
        }
      }
    }
  }
}
