/* The one operation that every product comes down to: C += A B on real, column-major tiles. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { GEMM_MOST_DIM = 256 };

/* A's leading dimension is m. */
typedef struct {
  int m, n, k; /* from 1 to GEMM_MOST_DIM */
  int ldb, ldc;
  bool is_double, b_transposed;
  bool overwrites; /* C = A B */
} gemm_t;

/* A gemm_t in one word, which is never 0. */
typedef uint64_t gemm_key_t;

static inline gemm_key_t gemm_key(gemm_t gemm) {
  const uint64_t dims = (gemm.m - 1) | (gemm.n - 1) << 8 | (gemm.k - 1) << 16;
  const uint64_t flags = gemm.is_double | gemm.b_transposed << 1 | gemm.overwrites << 2;
  return dims | flags << 24 | (uint64_t)gemm.ldb << 32 | (uint64_t)gemm.ldc << 48;
}

static inline gemm_t gemm_of(gemm_key_t key) {
  return (gemm_t){.m = (uint8_t)key + 1,
                  .n = (uint8_t)(key >> 8) + 1,
                  .k = (uint8_t)(key >> 16) + 1,
                  .is_double = key >> 24 & 1,
                  .b_transposed = key >> 25 & 1,
                  .overwrites = key >> 26 & 1,
                  .ldb = (uint16_t)(key >> 32),
                  .ldc = (uint16_t)(key >> 48)};
}

typedef void gemm_function_t(const void* a, const void* b, void* c, uint64_t argument);

typedef struct {
  gemm_function_t* run;
  uint64_t argument;
} gemm_kernel_t;
