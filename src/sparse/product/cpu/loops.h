/* The arithmetic of the CPU's methods, for each width of vector. */
#pragma once

#include "sparse/product/cpu/work.h"

/* ---- Runs ---- */

typedef struct {
  int a, b; /* the first elements of the two blocks */
} term_t;

typedef struct {
  const void *a, *b;
  dims_t dims; /* m and n are above DIRECT_LARGEST */
  double alpha;
} factors_t;

/* Adds the products of one or more terms to a block of C. */
typedef void run_function_t(const factors_t* factors, const term_t* terms, int count, void* c);

run_function_t* run_function_for(type_t type, int m);

/* ---- Dense ---- */

enum { BAND_VECTORS = 4, TILE_COLUMNS = 2, MOST_BAND_ROWS = 32 };

/* A band of a packed superblock of A, and a block column of one of B. */
typedef struct {
  const double* least_needs; /* of the band, for each inner block */
  const double* a;           /* for each inner block, the need of each row, and then its k columns */
  const double* norms;       /* of B's blocks */
  const double* b;           /* tile by tile, and in each row by row */
  int inners, k, tiles;
} band_product_t;

typedef struct {
  int band_rows;
  /* Adds the products that pass the filter to column-major sums. B must be finite. */
  void (*add_band_product)(const band_product_t* product, double* sums);
  /* How many products of a block column of B pass the filter, for each block row of A. */
  void (*count_passing)(const keys_t* needs, const double* norms, int inners, int64* counts);
} dense_loops_t;

const dense_loops_t* dense_loops(void);
