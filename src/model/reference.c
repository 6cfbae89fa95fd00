#include "model/reference.h"

#include <math.h>

/* Adds alpha x y to the element at `sum`, and the size of its terms, times `rounding`, to `tolerance`. */
static void add_complex(const batch_t* batch, number_t x, number_t y, double rounding, double* sum,
                        double* tolerance) {
  number_t term = {x.real * y.real - x.imaginary * y.imaginary, x.real * y.imaginary + x.imaginary * y.real};
  number_t size = {fabs(x.real * y.real) + fabs(x.imaginary * y.imaginary),
                   fabs(x.real * y.imaginary) + fabs(x.imaginary * y.real)};
  if (batch_is_scaled(batch)) {
    const double real = batch->alpha[0], imaginary = batch->alpha[1];
    term = (number_t){real * term.real - imaginary * term.imaginary,
                      real * term.imaginary + imaginary * term.real};
    size = (number_t){fabs(real) * size.real + fabs(imaginary) * size.imaginary,
                      fabs(real) * size.imaginary + fabs(imaginary) * size.real};
  }
  sum[0] += term.real;
  sum[1] += term.imaginary;
  tolerance[0] += rounding * size.real;
  tolerance[1] += rounding * size.imaginary;
}

void reference_add(const batch_t* batch, const product_t* product, double rounding, double* sums,
                   double* tolerance) {
  const size_t m = product->m, n = product->n, k = product->k;
  for (size_t j = 0; j < n; j++) {
    for (size_t l = 0; l < k; l++) {
      const number_t y = element_of_b(batch, product, l, j);
      for (size_t i = 0; i < m; i++) {
        const number_t x = element_of_a(batch, product, i, l);
        const size_t at = i + j * m;
        if (type_is_complex(batch->type)) {
          add_complex(batch, x, y, rounding, sums + 2 * at, tolerance + 2 * at);
        } else {
          const double term = x.real * y.real * batch->alpha[0];
          sums[at] += term;
          tolerance[at] += rounding * fabs(term);
        }
      }
    }
  }
}

void reference_multiply(const batch_t* batch, const product_t* product, double additions, double* sums,
                        double* tolerance) {
  /* Rounding errors add up like a random walk. */
  const double roundings = ROUNDINGS_OF_A_TERM + 2 * sqrt(additions);
  reference_add(batch, product, roundings * scalar_epsilon(batch->type), sums, tolerance);
}
