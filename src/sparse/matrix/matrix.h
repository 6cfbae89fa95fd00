/* A block-sparse matrix in an engine's memory. */
#pragma once

#include "sparse/matrix/pattern.h"

/* All zeros is a blank one. A matrix that a function makes belongs to the running call, until matrix_assign
 * keeps it. */
typedef struct {
  type_t type;
  int symmetry; /* the change of a block across the diagonal; 0 for a general matrix */
  axis_t *rows, *columns;
  pattern_t pattern;
  void* values;
} matrix_t;

/* The target holds all parts of the source, in place of its own. */
void matrix_assign(engine_t* engine, matrix_t* target, const matrix_t* source);
void matrix_release(engine_t* engine, matrix_t* matrix);

static inline size_t matrix_bytes(const matrix_t* matrix) {
  return matrix->pattern.nelements * type_size(matrix->type);
}

/* A complex element is two numbers. */
static inline int64 matrix_numbers(const matrix_t* matrix) {
  return (int64)matrix->pattern.nelements * type_parts(matrix->type);
}

/* Gives it memory for the values of its pattern. */
status_t matrix_allocate(engine_t* engine, matrix_t* matrix);
/* How many threads should share the copy of a block, and of a segment. */
double matrix_block_width(const matrix_t* matrix);
double matrix_segment_width(const matrix_t* matrix);

/* A scalar is a real and an imaginary part. */
static const double ZERO[] = {0, 0}, ONE[] = {1, 0};

/* The rows and columns within a caller's limits. */
typedef struct {
  bounds_t rows, columns;
} limits_t;

limits_t matrix_no_limits(const matrix_t* matrix);
bool matrix_is_within(const matrix_t* matrix, limits_t limits);

/* Gives `matrix` new values: those of `source`, which are multiplied by `factor` within the limits, and 0
 * where that has no block. */
status_t matrix_scale_from(engine_t* engine, matrix_t* matrix, const matrix_t* source, const double factor[2],
                           limits_t limits);

/* Gives the squared norm of each block of `factor` times the matrix, in scratch memory. */
status_t matrix_norms(engine_t* engine, const matrix_t* matrix, const double factor[2], wide_t** norms);
/* Makes the matrix less its blocks with a norm below `eps`. */
status_t matrix_filter(engine_t* engine, const matrix_t* matrix, double eps, matrix_t* filtered);
