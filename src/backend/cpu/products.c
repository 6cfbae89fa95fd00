/* The products of a batch in turn. A small real one is a single call of a kernel; the others are tiled. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/gemm_cache.h"
#include "backend/cpu/pool.h"
#include "backend/cpu/tiled.h"
#include "util/numbers.h"

#define INLINE static inline __attribute__((always_inline))

enum {
  PREFETCH_DISTANCE = 2,    /* entries */
  LEAST_PREFETCHED = 800,   /* multiply-adds; smaller products overlap by themselves */
  FACTOR_PREFETCHED = 1024, /* bytes; the hardware takes over once a factor is being read */
  C_PREFETCHED = 4096,      /* a kernel waits for its part of C before it begins */
};

INLINE bool is_one_call(const product_t* product) {
  enum { MOST_ROWS = 128, LEAST_TURNED = 16 }; /* a longer single row is faster as a column */
  const bool fits = (unsigned)product->m - 1 < MOST_ROWS && (unsigned)product->n - 1 < GEMM_MOST_DIM &&
                    (unsigned)product->k - 1 < GEMM_MOST_DIM;
  return fits && (product->n < LEAST_TURNED || product->m > 1);
}

INLINE gemm_kernel_t kernel_for(const product_t* product, size_t size, int uses) {
  const gemm_t gemm = {.m = product->m,
                       .n = product->n,
                       .k = product->k,
                       .ldb = product->b_transposed ? product->n : product->k,
                       .ldc = product->m,
                       .is_double = size == sizeof(double),
                       .b_transposed = product->b_transposed};
  return gemm_kernel(gemm, uses);
}

INLINE void prefetch_start(const void* buffer, size_t offset, size_t elements, size_t size,
                           size_t most_bytes) {
  for (size_t at = 0; at < elements * size && at < most_bytes; at += CACHE_LINE)
    __builtin_prefetch((const char*)buffer + offset * size + at);
}

INLINE void prefetch_ahead(const batch_t* batch, int index, size_t size) {
  if (index + PREFETCH_DISTANCE >= batch->size) return;
  const product_t later = batch_product(batch, index + PREFETCH_DISTANCE);
  const size_t m = later.m, n = later.n, k = later.k;
  prefetch_start(batch->a, later.a, m * k, size, FACTOR_PREFETCHED);
  prefetch_start(batch->b, later.b, k * n, size, FACTOR_PREFETCHED);
  if (later.c != batch_product(batch, index + PREFETCH_DISTANCE - 1).c)
    prefetch_start(batch->c, later.c, m * n, size, C_PREFETCHED);
}

INLINE bool pays_to_prefetch(const product_t* product) {
  return (int64_t)product->m * product->n * product->k >= LEAST_PREFETCHED;
}

static void run_tiled(const batch_t* batch, int index, void* scratch) {
  const product_t product = batch_product(batch, index);
  if (product_is_empty(&product)) return;
  if (pays_to_prefetch(&product)) prefetch_ahead(batch, index, type_size(batch->type));
  tiled_product_run(batch, &product, scratch);
}

/* A tiny product takes so few cycles that each instruction around it shows. So the next two functions are
 * compiled for each `size`, and keep copies of what a kernel could change as far as the compiler knows. */
INLINE void run_uniform(const batch_t* batch, const product_t* first, size_t size) {
  const gemm_kernel_t kernel = kernel_for(first, size, batch->size);
  const size_t base = batch->base * size, stride = batch->stride;
  const char *a = (const char*)batch->a - base, *b = (const char*)batch->b - base;
  char* c = (char*)batch->c - base;
  const size_t m = first->m, n = first->n, k = first->k, ahead = PREFETCH_DISTANCE * stride;
  const int* entry = batch->host_entries;
  int left = batch->size;
  for (const bool prefetches = pays_to_prefetch(first); prefetches && left > PREFETCH_DISTANCE; left--) {
    const int *later = entry + ahead, *before_later = later - stride;
    prefetch_start(a, later[0], m * k, size, FACTOR_PREFETCHED);
    prefetch_start(b, later[1], k * n, size, FACTOR_PREFETCHED);
    if (later[2] != before_later[2]) prefetch_start(c, later[2], m * n, size, C_PREFETCHED);
    kernel.run(a + entry[0] * size, b + entry[1] * size, c + entry[2] * size, kernel.argument);
    entry += stride;
  }
  for (const int* end = entry + left * stride; entry != end; entry += stride)
    kernel.run(a + entry[0] * size, b + entry[1] * size, c + entry[2] * size, kernel.argument);
}

INLINE void run_real(const batch_t* shared, size_t size, void* scratch) {
  const batch_t batch = *shared;
  const product_t first = batch_product(&batch, 0);
  if (!batch.mixed && is_one_call(&first)) {
    run_uniform(&batch, &first, size);
    return;
  }
  for (int i = 0; i < batch.size; i++) {
    const product_t product = batch_product(&batch, i);
    if (!is_one_call(&product)) {
      run_tiled(shared, i, scratch);
      continue;
    }
    if (pays_to_prefetch(&product)) prefetch_ahead(&batch, i, size);
    const gemm_kernel_t kernel = kernel_for(&product, size, 1);
    kernel.run((const char*)batch.a + product.a * size, (const char*)batch.b + product.b * size,
               (char*)batch.c + product.c * size, kernel.argument);
  }
}

void products_run(const batch_t* batch, void* scratch) {
  if (batch->size == 0) return;
  if (type_is_complex(batch->type) || batch_is_scaled(batch) || batch->a_transposed)
    for (int i = 0; i < batch->size; i++) run_tiled(batch, i, scratch);
  else if (type_is_double(batch->type))
    run_real(batch, sizeof(double), scratch);
  else
    run_real(batch, sizeof(float), scratch);
}
