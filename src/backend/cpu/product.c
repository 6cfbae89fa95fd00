/* Block products in plain C: for complex types, and for all where LIBXSMM is absent. */
#include "backend/cpu/cpu.h"

/* Complex numbers are pairs of reals here, since C's own product handles infinities slowly. */
#define DEFINE_PRODUCT(name, real, parts)                                                                    \
  static void name(const void* a, const void* b, void* c, const block_kernel_t* product) {                   \
    typedef real real_t;                                                                                     \
    const size_t m = product->m, n = product->n, k = product->k;                                             \
    for (size_t j = 0; j < n; j++) {                                                                         \
      real_t* restrict sum = (real_t*)c + j * m * (parts);                                                   \
      for (size_t l = 0; l < k; l++) {                                                                       \
        const real_t* restrict column = (const real_t*)a + l * m * (parts);                                  \
        const real_t* factor = (const real_t*)b + (product->b_transposed ? j + l * n : l + j * k) * (parts); \
        const real_t re = factor[0], im = factor[(parts)-1];                                                 \
        for (size_t i = 0; i < m; i++) {                                                                     \
          if ((parts) == 1) {                                                                                \
            sum[i] += column[i] * re;                                                                        \
          } else {                                                                                           \
            sum[2 * i] += column[2 * i] * re - column[2 * i + 1] * im;                                       \
            sum[2 * i + 1] += column[2 * i + 1] * re + column[2 * i] * im;                                   \
          }                                                                                                  \
        }                                                                                                    \
      }                                                                                                      \
    }                                                                                                        \
  }

DEFINE_PRODUCT(run_float, float, 1)
DEFINE_PRODUCT(run_double, double, 1)
DEFINE_PRODUCT(run_complex_float, float, 2)
DEFINE_PRODUCT(run_complex_double, double, 2)

void product_prepare(block_kernel_t* product, type_t type, int m, int n, int k, bool b_transposed) {
  *product = (block_kernel_t){.m = m, .n = n, .k = k, .b_transposed = b_transposed};
  if (type_is_complex(type)) {
    product->run = type_is_double(type) ? run_complex_double : run_complex_float;
  } else {
    product->run = type_is_double(type) ? run_double : run_float;
    if (m > 0 && n > 0 && k > 0) product_use_libxsmm(product, type);
  }
}
