/* The loops for one width. loops.c defines VECTOR_BYTES, its TARGET, and the RUN_COLUMNS that fit its
 * registers. */
#define WIDTH (VECTOR_BYTES / (int)sizeof(NUMBER))
#define vector_t NAMED(vector)

#define NUMBER float
#include "sparse/product/cpu/run_template.h"
#undef NUMBER

#define NUMBER double
#include "sparse/product/cpu/run_template.h"

#define mask_t NAMED(mask)
typedef int64 mask_t __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(int64)), may_alias));

/* A bit for each inner block at which the product of any row passes. */
TARGET FUNCTION unsigned NAMED(passing_inners)(const band_product_t* product) {
  mask_t bits, passing = {0};
  UNROLLED (lane, WIDTH) bits[lane] = 1 << lane;
  UNROLLED (v, STRIP / WIDTH) {
    const mask_t passes =
        (mask_t)(((const vector_t*)product->least_needs)[v] <= ((const vector_t*)product->norms)[v]);
    passing |= passes & bits << v * WIDTH;
  }
  unsigned inners = 0;
  UNROLLED (lane, WIDTH) inners |= (unsigned)passing[lane];
  return inners;
}

/* A row of A counts as zeros where its product with a block of B does not pass. */
TARGET FUNCTION void NAMED(add_tile)(const band_product_t* product, unsigned inners, const double* tile,
                                     double* sums) {
  const size_t k = product->k;
  vector_t held[TILE_COLUMNS][BAND_VECTORS];
  UNROLLED (j, TILE_COLUMNS) {
    UNROLLED (v, BAND_VECTORS) held[j][v] = ((vector_t*)sums)[j * BAND_VECTORS + v];
  }
  FOR_BITS(rest, inners) {
    const size_t inner = __builtin_ctz(rest);
    const vector_t* a = (const vector_t*)product->a + inner * (k + 1) * BAND_VECTORS;
    const double *b = tile + inner * k * TILE_COLUMNS, *end = b + k * TILE_COLUMNS;
    mask_t passes[BAND_VECTORS];
    UNROLLED (v, BAND_VECTORS) passes[v] = (mask_t)(a[v] <= product->norms[inner]);
    do {
      a += BAND_VECTORS;
      UNROLLED (v, BAND_VECTORS) {
        const vector_t rows = (vector_t)((mask_t)a[v] & passes[v]);
        UNROLLED (j, TILE_COLUMNS) held[j][v] += rows * b[j];
      }
      b += TILE_COLUMNS;
    } while (b != end);
  }
  UNROLLED (j, TILE_COLUMNS) {
    UNROLLED (v, BAND_VECTORS) {
      ((vector_t*)sums)[j * BAND_VECTORS + v] = held[j][v];
    }
  }
}

TARGET static void NAMED(add_band_product)(const band_product_t* product, double* sums) {
  const unsigned inners = NAMED(passing_inners)(product);
  for (int tile = 0; inners && tile < product->tiles; tile++) NAMED(add_tile)
  (product, inners, product->b + tile * product->inners * product->k * TILE_COLUMNS,
   sums + tile * TILE_COLUMNS * BAND_VECTORS * WIDTH);
}

TARGET static void NAMED(count_passing)(const keys_t* needs, const double* norms, int inners, int64* counts) {
  for (int first = 0; first < STRIP; first += BAND_VECTORS * WIDTH) {
    mask_t held[BAND_VECTORS] = {0};
    for (int inner = 0; inner < inners; inner++) {
      const vector_t* rows = (const vector_t*)&needs->of[inner][first];
      UNROLLED (v, BAND_VECTORS) held[v] -= (mask_t)(rows[v] <= norms[inner]); /* true is -1 */
    }
    memcpy(counts + first, held, sizeof held);
  }
}

static const dense_loops_t NAMED(dense) = {BAND_VECTORS * WIDTH, NAMED(add_band_product),
                                           NAMED(count_passing)};

#undef mask_t
#undef vector_t
#undef NUMBER
#undef WIDTH
#undef VECTOR_BYTES
#undef TARGET
#undef RUN_COLUMNS
