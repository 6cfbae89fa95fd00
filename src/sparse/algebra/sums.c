#include "sparse/algebra/sums.h"

#include "model/reference.h"
#include "sparse/engine/pool.h"
#include "sparse/engine/transfer.h"
#include "sparse/matrix/blocks.h"

#include <stdlib.h>

/* ---- Checks ---- */

status_t check_alike(const matrix_t* a, const matrix_t* b) {
  REQUIRE(a->type == b->type, "A is %s, but B is %s", type_name(a->type), type_name(b->type));
  TRY(axes_match("rows of A", a->rows, "rows of B", b->rows));
  return axes_match("columns of A", a->columns, "columns of B", b->columns);
}

status_t check_square(const matrix_t* matrix) {
  return axes_match_in_size("rows", matrix->rows, "columns", matrix->columns);
}

status_t check_scalar(const char* name, type_t type, const double scalar[2]) {
  REQUIRE(scalar, "%s is NULL", name);
  REQUIRE(type_is_complex(type) || scalar[1] == 0, "%s has an imaginary part, but the matrix is real", name);
  return 0;
}

/* ---- Symmetry ---- */

status_t agree_in_symmetry(engine_t* engine, matrix_t* a, matrix_t* b) {
  const int without_effect = type_is_complex(a->type) ? 0 : CONJUGATED;
  if ((a->symmetry | without_effect) == (b->symmetry | without_effect)) return 0;
  TRY(blocks_make_general(engine, a));
  return blocks_make_general(engine, b);
}

/* Only a real multiple of a Hermitian matrix is Hermitian. */
static status_t ready_for_factor(engine_t* engine, const double factor[2], matrix_t* matrix) {
  return (matrix->symmetry & CONJUGATED) && factor[1] != 0 ? blocks_make_general(engine, matrix) : 0;
}

/* ---- Sums ---- */

static factor_t factor_of(type_t type, const double factor[2]) {
  return (factor_t){scalar_of(type, factor[0]), scalar_of(type, factor[1])};
}

static const void* values_to_read(const double factor[2], const matrix_t* matrix) {
  return factor[0] == 0 && factor[1] == 0 ? NULL : matrix->values;
}

/* All three have one pattern. */
static status_t combine_flat(engine_t* engine, const double alpha[2], const void* a, const double beta[2],
                             const void* b, matrix_t* sum) {
  enum { CHUNK_BYTES = CHUNK_PACKS * sizeof(pack_t) };
  TRY(matrix_allocate(engine, sum));
  return RUN(engine, combine_chunk, CHUNK_LANES, .a = a ? a : b, .b = a ? b : NULL, .target = sum->values,
             .items = (int)((matrix_bytes(sum) + CHUNK_BYTES - 1) / CHUNK_BYTES),
             .count = matrix_numbers(sum), .alpha = factor_of(sum->type, a ? alpha : beta),
             .beta = factor_of(sum->type, a ? beta : ZERO));
}

static status_t unite_patterns(engine_t* engine, const matrix_t* a, const matrix_t* b, pattern_t* united) {
  const pattern_t *one = &a->pattern, *other = &b->pattern;
  *united = one->nblocks >= other->nblocks ? *one : *other;
  if (one->index.segments == other->index.segments || !one->nblocks || !other->nblocks) return 0;
  const bool is_whole = whole_draft_is_cheap(a->rows, a->columns, united->nblocks);
  list_t keys = {NULL, one->nsupers + other->nsupers};
  if (!is_whole) {
    TRY(SCRATCH(engine, keys.size, &keys.records));
    TRY(RUN(engine, key_supers, 1, one->index.grid.supers, other->index.grid.supers, keys.records, keys.size,
            one->nsupers));
    TRY(list_sort_unique(engine, &keys));
  }
  draft_t draft;
  const pattern_t fuller = *united;
  TRY(draft_start(engine, a->rows, a->columns, is_whole ? NULL : &keys, &draft));
  TRY(draft_add(engine, &draft, one, NULL));
  TRY(draft_add(engine, &draft, other, NULL));
  return draft_finish(engine, &draft, &fuller, united);
}

status_t algebra_add(engine_t* engine, const double alpha[2], matrix_t a, const double beta[2], matrix_t b,
                     matrix_t* sum) {
  TRY(check_alike(&a, &b));
  TRY(check_scalar("alpha", a.type, alpha));
  TRY(check_scalar("beta", a.type, beta));
  TRY(ready_for_factor(engine, alpha, &a));
  TRY(ready_for_factor(engine, beta, &b));
  TRY(agree_in_symmetry(engine, &a, &b));
  *sum = a;
  TRY(unite_patterns(engine, &a, &b, &sum->pattern));
  const pattern_t* pattern = &sum->pattern;
  const void *a_values = values_to_read(alpha, &a), *b_values = values_to_read(beta, &b);
  if (pattern->nblocks == a.pattern.nblocks && pattern->nblocks == b.pattern.nblocks)
    return combine_flat(engine, alpha, a_values, beta, b_values, sum);
  TRY(matrix_allocate(engine, sum));
  return RUN(engine, combine_segment, matrix_segment_width(sum), .index = pattern->index,
             .a_index = a.pattern.index, .b_index = b.pattern.index, .a = a_values, .b = b_values,
             .target = sum->values, .items = pattern->nsegments, .parts = type_parts(a.type),
             .alpha = factor_of(a.type, alpha), .beta = factor_of(a.type, beta));
}

status_t algebra_scale(engine_t* engine, const double alpha[2], matrix_t a, matrix_t* scaled) {
  TRY(check_scalar("alpha", a.type, alpha));
  TRY(ready_for_factor(engine, alpha, &a));
  *scaled = a;
  return combine_flat(engine, alpha, values_to_read(alpha, &a), ZERO, NULL, scaled);
}

/* ---- The diagonal ---- */

/* Blocks of one size share their elements. `offsets` has the end of each size's, and room for all sizes. */
static status_t send_diagonal(engine_t* engine, const double value[2], const matrix_t* matrix, int* offsets,
                              block_list_t* list) {
  const axis_t* rows = matrix->rows;
  int64 elements = 0;
  for (int i = 0; i < rows->count; i++) {
    const int size = rows->sizes[i];
    elements += (int64)size * size;
    TRY(pattern_check_limits(i + 1, elements));
    if (!offsets[size]) offsets[size] = list->nelements += size * size;
  }
  const int parts = type_parts(matrix->type);
  const size_t block_bytes = rows->count * sizeof(block_t);
  const size_t bytes = block_bytes + list->nelements * type_size(matrix->type);
  TRY(pool_scratch(engine, bytes, (void*)&list->blocks));
  list->values = list->blocks + rows->count;
  block_t* blocks = calloc(1, bytes);
  if (!blocks) return fail_host_memory(bytes);
  for (int i = 0; i < rows->count; i++) {
    const int size = rows->sizes[i];
    blocks[i] = (block_t){i, i, offsets[size] - size * size, 0};
    for (size_t j = 0; j < (size_t)size; j++)
      for (int part = 0; part < parts; part++)
        scalar_write(matrix->type, blocks + rows->count, (blocks[i].offset + j * (size + 1)) * parts + part,
                     value[part]);
  }
  const status_t status = transfer_send(engine, blocks, list->blocks, bytes);
  free(blocks);
  return status;
}

/* Makes `value` times the identity. */
static status_t make_diagonal(engine_t* engine, const double value[2], const matrix_t* like, int symmetry,
                              matrix_t* made) {
  TRY(check_square(like));
  *made = (matrix_t){like->type, symmetry, .rows = like->rows, .columns = like->columns};
  if (like->rows->count == 0) return 0;
  block_list_t list = {.size = like->rows->count};
  int* offsets = calloc(like->rows->largest + 1, sizeof *offsets);
  if (!offsets) return fail_host_memory(like->rows->largest * sizeof *offsets);
  const status_t status = send_diagonal(engine, value, made, offsets, &list);
  free(offsets);
  return status ? status : blocks_import(engine, list, made);
}

status_t algebra_identity(engine_t* engine, const matrix_t* like, matrix_t* identity) {
  return make_diagonal(engine, ONE, like, 0, identity);
}

status_t algebra_add_to_diagonal(engine_t* engine, const double alpha[2], const matrix_t* a, matrix_t* sum) {
  TRY(check_scalar("alpha", a->type, alpha));
  const bool negates_real = a->symmetry & NEGATED;
  const bool negates_imaginary = negates_real != (bool)(a->symmetry & CONJUGATED);
  const bool keeps_symmetry = (!negates_real || alpha[0] == 0) && (!negates_imaginary || alpha[1] == 0);
  matrix_t diagonal;
  TRY(make_diagonal(engine, alpha, a, keeps_symmetry ? a->symmetry : 0, &diagonal));
  return algebra_add(engine, ONE, *a, ONE, diagonal, sum);
}
