/* The values that each number of C may have after a batch, whatever the order of summation. Use it all in the
 * default floating-point environment. */
#pragma once

#include "model/batch.h"

/* Gives zeros, or returns a failure from the calling function. */
#define ALLOCATE(pointer, count)                                                                             \
  do {                                                                                                       \
    (pointer) = calloc((count) + 1, sizeof *(pointer));                                                      \
    if (!(pointer)) return fail_host_memory((count) * sizeof *(pointer));                                    \
  } while (0)

/* A product on host copies of its blocks. */
typedef struct {
  product_t product;
  const void *a, *b;
  size_t c; /* the first element of its block, in the copy of C */
} placed_product_t;

typedef struct {
  /* The caller fills in these, and the rest with zeros. */
  const batch_t* batch; /* for all but its entries and buffers */
  const placed_product_t* products;
  const void* c; /* before the batch */
  size_t elements;

  /* For each number of C, where a complex element counts as two. */
  double *expected, *tolerance;
  struct extremes* extremes; /* worked out only if a number is outside its tolerance */
} prediction_t;

/* Call prediction_free whatever the result. */
status_t prediction_make(prediction_t* prediction);
status_t prediction_allows(prediction_t* prediction, size_t index, double actual, bool* possible);
void prediction_free(prediction_t* prediction);
