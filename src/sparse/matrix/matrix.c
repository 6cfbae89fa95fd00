#include "sparse/matrix/matrix.h"

#include "sparse/engine/pool.h"
#include "util/numbers.h"

#include <math.h>

void matrix_assign(engine_t* engine, matrix_t* target, const matrix_t* source) {
  const matrix_t held = *source;
  axis_hold(held.rows);
  axis_hold(held.columns);
  pool_hold(engine, held.pattern.index.grid.supers);
  pool_hold(engine, held.values);
  matrix_release(engine, target);
  *target = held;
}

void matrix_release(engine_t* engine, matrix_t* matrix) {
  axis_let_go(engine, matrix->rows);
  axis_let_go(engine, matrix->columns);
  pool_let_go(engine, matrix->pattern.index.grid.supers);
  pool_let_go(engine, matrix->values);
  *matrix = (matrix_t){0};
}

status_t matrix_allocate(engine_t* engine, matrix_t* matrix) {
  matrix->values = NULL;
  return matrix->pattern.nblocks ? pool_allocate(engine, matrix_bytes(matrix), (void*)&matrix->values) : 0;
}

double matrix_block_width(const matrix_t* matrix) {
  enum { ELEMENTS_PER_THREAD = 6 }; /* to pay for finding the block */
  return (double)matrix->pattern.nelements / max_int(1, matrix->pattern.nblocks) / ELEMENTS_PER_THREAD;
}

double matrix_segment_width(const matrix_t* matrix) {
  enum { BLOCKS_PER_TEAM = 4 }; /* to pay for finding the segment */
  const pattern_t* pattern = &matrix->pattern;
  const double teams = fmax(1, (double)pattern->nblocks / max_int(1, pattern->nsegments) / BLOCKS_PER_TEAM);
  return teams * matrix_block_width(matrix);
}

limits_t matrix_no_limits(const matrix_t* matrix) {
  return (limits_t){bounds_of_all(matrix->rows), bounds_of_all(matrix->columns)};
}

bool matrix_is_within(const matrix_t* matrix, limits_t limits) {
  return bounds_are_all(limits.rows, matrix->rows) && bounds_are_all(limits.columns, matrix->columns);
}

status_t matrix_scale_from(engine_t* engine, matrix_t* matrix, const matrix_t* source, const double factor[2],
                           limits_t limits) {
  const pattern_t* pattern = &matrix->pattern;
  TRY(matrix_allocate(engine, matrix));
  return RUN(engine, scale_segment, matrix_segment_width(matrix), .index = pattern->index,
             .source_index = source->pattern.index, .rows = matrix->rows->view,
             .columns = matrix->columns->view, .source = source->values, .target = matrix->values,
             .items = pattern->nsegments, .parts = type_parts(matrix->type), .row_bounds = limits.rows,
             .column_bounds = limits.columns, .real = scalar_of(matrix->type, factor[0]),
             .imaginary = scalar_of(matrix->type, factor[1]));
}

/* The weight is the square of `root`, which may be beyond the range of the matrix's type. */
static status_t weigh(engine_t* engine, const matrix_t* matrix, double root, bool is_threshold,
                      wide_t** norms) {
  int exponent = 0;
  const double mantissa = frexp(root, &exponent);
  TRY(SCRATCH(engine, matrix->pattern.nblocks, norms));
  return RUN(engine, weigh_segment, STRIP, .index = matrix->pattern.index, .values = matrix->values,
             .norms = *norms, .items = matrix->pattern.nsegments, .parts = type_parts(matrix->type),
             .is_threshold = is_threshold, .weight_exponent = isfinite(root) ? 2 * exponent : 0,
             .weight_mantissa = scalar_of(matrix->type, mantissa * mantissa));
}

status_t matrix_norms(engine_t* engine, const matrix_t* matrix, const double factor[2], wide_t** norms) {
  return weigh(engine, matrix, hypot(factor[0], factor[1]), false, norms);
}

status_t matrix_filter(engine_t* engine, const matrix_t* matrix, double eps, matrix_t* filtered) {
  *filtered = *matrix;
  if (matrix->pattern.nblocks == 0) return 0;
  wide_t* norms = NULL;
  list_t keys;
  draft_t draft;
  TRY(weigh(engine, matrix, eps, true, &norms));
  TRY(pattern_keys(engine, &matrix->pattern, &keys));
  TRY(draft_start(engine, matrix->rows, matrix->columns, &keys, &draft));
  TRY(draft_add(engine, &draft, &matrix->pattern, norms));
  TRY(draft_finish(engine, &draft, &matrix->pattern, &filtered->pattern));
  if (filtered->pattern.nblocks == matrix->pattern.nblocks) return 0;
  return matrix_scale_from(engine, filtered, matrix, ONE, matrix_no_limits(matrix));
}
