/* The functions of a loops_t. loops.c includes this once for each REAL and VECTOR_BYTES. */

#define real_t REAL
#define vector_t NAMED(vector)

#if VECTOR_BYTES == 64
#  define TARGET __attribute__((target("avx512f,fma")))
#elif VECTOR_BYTES == 32
#  define TARGET __attribute__((target("avx2,fma")))
#else
#  define TARGET
#endif

#if VECTOR_BYTES == 64 || defined(__aarch64__)
#  define HAS_32_REGISTERS true
#else
#  define HAS_32_REGISTERS false
#endif

#if VECTOR_BYTES
#  define WIDTH (VECTOR_BYTES / (int)sizeof(real_t))
typedef real_t vector_t __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real_t)), may_alias));
#else
#  define WIDTH 1
typedef real_t vector_t;
#endif

/* Sums `rows` x `columns` of C in registers. The last vector ends with the last row, so it may overlap the
 * one before, and nothing beyond a block is touched. */
TARGET INLINE void NAMED(gemm_registers)(const gemm_t* gemm, const real_t* a, const real_t* b, real_t* c,
                                         int rows, int vectors, int columns) {
  const size_t ldb = gemm->ldb, ldc = gemm->ldc;
  const size_t b_column_step = gemm->b_transposed ? 1 : ldb, b_row_step = gemm->b_transposed ? ldb : 1;
  size_t row[MOST_VECTORS];
  vector_t sums[MOST_COLUMNS][MOST_VECTORS];
  UNROLLED (v, vectors) row[v] = v < vectors - 1 ? v * WIDTH : rows - WIDTH;
  UNROLLED (j, columns) {
    UNROLLED (v, vectors) sums[j][v] = gemm->overwrites ? (vector_t){0} : *(vector_t*)(c + j * ldc + row[v]);
  }
  for (int l = 0; l < gemm->k; l++) {
    UNROLLED (j, columns) {
      UNROLLED (v, vectors) sums[j][v] += *(const vector_t*)(a + row[v]) * b[j * b_column_step];
    }
    a += gemm->m;
    b += b_row_step;
  }
  UNROLLED (j, columns) {
    UNROLLED (v, vectors) {
      *(vector_t*)(c + j * ldc + row[v]) = sums[j][v];
    }
  }
}

TARGET INLINE void NAMED(gemm_columns)(const gemm_t* gemm, const real_t* a, const real_t* b, real_t* c,
                                       int first_column, int columns) {
  b += (size_t)first_column * (gemm->b_transposed ? 1 : gemm->ldb);
  c += (size_t)first_column * gemm->ldc;
  for (int i = 0; i < gemm->m;) {
    const int left = gemm->m - i;
    /* The last step needs a whole vector too. */
    const int rows = left <= MOST_VECTORS * WIDTH ? left : min_int(MOST_VECTORS, left / WIDTH - 1) * WIDTH;
    if (rows > 2 * WIDTH)
      NAMED(gemm_registers)(gemm, a + i, b, c + i, rows, 3, columns);
    else if (rows > WIDTH)
      NAMED(gemm_registers)(gemm, a + i, b, c + i, rows, 2, columns);
    else
      NAMED(gemm_registers)(gemm, a + i, b, c + i, rows, 1, columns);
    i += rows;
  }
}

TARGET static void NAMED(gemm)(const void* a, const void* b, void* c, gemm_key_t key) {
  const gemm_t gemm = gemm_of(key);
  int j = 0;
  for (; HAS_32_REGISTERS && gemm.n - j >= 8; j += 8) NAMED(gemm_columns)(&gemm, a, b, c, j, 8);
  for (; gemm.n - j >= 4; j += 4) NAMED(gemm_columns)(&gemm, a, b, c, j, 4);
  for (; gemm.n - j >= 2; j += 2) NAMED(gemm_columns)(&gemm, a, b, c, j, 2);
  if (j < gemm.n) NAMED(gemm_columns)(&gemm, a, b, c, j, 1);
}

TARGET static void NAMED(update_real)(void* restrict c, size_t ldc, const void* restrict tile, size_t m,
                                      size_t n, const double alpha[2]) {
  const real_t factor = (real_t)alpha[0];
  const size_t run = ldc == m ? m * n : m, runs = ldc == m ? 1 : n;
  for (size_t j = 0; j < runs; j++)
    for (size_t i = 0; i < run; i++) ((real_t*)c)[i + j * ldc] += factor * ((const real_t*)tile)[i + j * m];
}

/* Complex numbers are pairs of reals here, since C's own product handles infinities slowly. */
TARGET static void NAMED(update_complex)(void* restrict c, size_t ldc, const void* restrict tile, size_t m,
                                         size_t n, const double alpha[2]) {
  const real_t alpha_re = (real_t)alpha[0], alpha_im = (real_t)alpha[1];
  for (size_t j = 0; j < n; j++) {
    real_t* sum = (real_t*)c + 2 * j * ldc;
    const real_t *by_re = (const real_t*)tile + 4 * j * m, *by_im = by_re + 2 * m;
    for (size_t i = 0; i < 2 * m; i += 2) {
      const real_t re = by_re[i] - by_im[i + 1], im = by_re[i + 1] + by_im[i];
      /* A real alpha must not turn an infinite part into a NaN in the other. */
      sum[i] += alpha_im == 0 ? alpha_re * re : alpha_re * re - alpha_im * im;
      sum[i + 1] += alpha_im == 0 ? alpha_re * im : alpha_re * im + alpha_im * re;
    }
  }
}

TARGET static double NAMED(sum_of_squares)(const void* reals, size_t count) {
  enum { CHAINS = 4 }; /* of additions, which overlap in time */
  const vector_t* vectors = reals;
  const size_t nvectors = count / WIDTH;
  vector_t sums[CHAINS] = {0};
  size_t at = 0;
  for (; at + CHAINS <= nvectors; at += CHAINS) {
    UNROLLED (chain, CHAINS) sums[chain] += vectors[at + chain] * vectors[at + chain];
  }
  for (; at < nvectors; at++) sums[0] += vectors[at] * vectors[at];
  const vector_t total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  real_t parts[WIDTH];
  memcpy(parts, &total, sizeof parts);
  double sum = 0;
  UNROLLED (i, WIDTH) sum += parts[i];
  for (const real_t* rest = (const real_t*)(vectors + at); rest < (const real_t*)reals + count; rest++)
    sum += *rest * *rest;
  return sum;
}

static const loops_t NAMED(loops) = {NAMED(gemm), NAMED(update_real), NAMED(update_complex),
                                     NAMED(sum_of_squares)};

#undef real_t
#undef vector_t
#undef TARGET
#undef HAS_32_REGISTERS
#undef WIDTH
#undef REAL
