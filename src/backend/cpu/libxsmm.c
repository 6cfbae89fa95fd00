/* Block products by LIBXSMM 1.17 or 2. */
#include "backend/cpu/cpu.h"

#include <libxsmm.h>

#if defined(LIBXSMM_MMFUNCTION_TYPE2) /* version 1; later snapshots of 2 still call themselves 1.17 */

/* This version starts by setting OMP_PROC_BIND=TRUE, which the host's children would inherit. Where it is
 * linked into our library, the linker sends its putenv here. */
int __wrap_putenv(char* assignment) {
  (void)assignment;
  return 0;
}

/* The kernel is called directly, and ignores the last argument. */
static void generate(block_kernel_t* product, type_t type, int ldb, int flags) {
  const int m = product->m, n = product->n, k = product->k, prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  void (*kernel)(void) =
      type_is_double(type)
          ? (void (*)(void))libxsmm_dmmdispatch(m, n, k, &m, &ldb, &m, NULL, NULL, &flags, &prefetch)
          : (void (*)(void))libxsmm_smmdispatch(m, n, k, &m, &ldb, &m, NULL, NULL, &flags, &prefetch);
  if (kernel) product->run = (__typeof__(product->run))kernel;
}

#else

static void run_generated(const void* a, const void* b, void* c, const block_kernel_t* product) {
  libxsmm_gemm_param blocks;
  blocks.a.primary = (void*)a;
  blocks.b.primary = (void*)b;
  blocks.c.primary = c;
  ((libxsmm_gemmfunction)product->generated)(&blocks);
}

static void generate(block_kernel_t* product, type_t type, int ldb, int flags) {
  const libxsmm_datatype real = type_is_double(type) ? LIBXSMM_DATATYPE_F64 : LIBXSMM_DATATYPE_F32;
  const int m = product->m;
  const libxsmm_gemm_shape shape =
      libxsmm_create_gemm_shape(m, product->n, product->k, m, ldb, m, real, real, real, real);
  product->generated = (void (*)(void))libxsmm_dispatch_gemm(shape, flags, LIBXSMM_GEMM_PREFETCH_NONE);
  if (product->generated) product->run = run_generated;
}

#endif

void product_use_libxsmm(block_kernel_t* product, type_t type) {
  /* Its kernels address a block with 32-bit byte offsets. */
  enum { MAX_DIM = 8192 };
  if (product->m > MAX_DIM || product->n > MAX_DIM || product->k > MAX_DIM) return;
  if (product->b_transposed)
    generate(product, type, product->n, LIBXSMM_GEMM_FLAG_TRANS_B);
  else
    generate(product, type, product->k, LIBXSMM_GEMM_FLAG_NONE);
}
