/* A matrix's blocks on the host: the form through which it passes to and from single elements. */
#pragma once

#include "dbcsr_acc_algebra.h"
#include "sparse/convert/view.h"
#include "sparse/matrix/matrix.h"

/* What takes a core as long as moving an element does, for parallel_for. */
enum { FLOPS_PER_ELEMENT = 50 };

/* A matrix, and where its block rows and block columns begin, in elements. Each list has the end too. */
typedef struct {
  const matrix_t* matrix;
  int64 *row_starts, *column_starts;
} frame_t;

/* Blocks that follow each other in a block row: what one thread converts at a time. */
typedef struct {
  int row, nblocks;
  const block_t* blocks;
  int64 before;             /* the elements in the block rows above */
  int64 left, right, width; /* the elements of one row: before these blocks, with them, and in all */
  bool is_last;             /* of its block row */
  bool is_scattered;        /* see row_survey_t */
} piece_t;

/* A piece with the memory of its blocks. */
typedef struct {
  const frame_t* frame;
  piece_t piece;
  char* values;
  int64 origin; /* the offset that `values` has */
} open_piece_t;

static inline char* block_values(const open_piece_t* open, const block_t* block) {
  return open->values + (block->offset - open->origin) * type_size(open->frame->matrix->type);
}

/* Blocks that follow each other in memory are one column-major array, a run. */
typedef struct {
  char* values;
  int64 column, n; /* its first column of elements, and how many it has */
} block_run_t;

/* Gives the longest run that begins with `*block`, and moves that behind it. `is_solid` ends it where the
 * matrix lacks a block. */
static inline block_run_t next_run(const open_piece_t* open, const block_t** block, bool is_solid) {
  const matrix_t* matrix = open->frame->matrix;
  const block_t *first = *block, *next = first, *end = open->piece.blocks + open->piece.nblocks;
  const int64 m = matrix->rows->sizes[first->row];
  int64 n = 0;
  for (; next < end && next->offset == first->offset + m * n; next++) {
    if (is_solid && next->column != first->column + (next - first)) break;
    n += matrix->columns->sizes[next->column];
  }
  *block = next;
  return (block_run_t){block_values(open, first), open->frame->column_starts[first->column], n};
}

/* ---- To the engine ---- */

/* Gives a blank matrix, which has its symmetry, a type and axes. They must have `rows` x `cols` elements. */
status_t host_shape(engine_t* engine, type_t type, const c_dbcsr_acc_blocking_t* blocking, int64 rows,
                    int64 cols, matrix_t* made);

/* The first look at a block row, which finds its blocks. */
typedef struct {
  const frame_t* frame;
  int row, nblocks;
  int* columns;
  int* seen;   /* by column: the last row that had a block there, plus 1 */
  int64 width; /* of the blocks together */
  /* Whether the source will add single elements to zeros, and not copy whole blocks. Then the block row stays
   * one piece. */
  bool is_scattered;
} row_survey_t;

static inline void survey_block(row_survey_t* survey, int column) {
  if (survey->seen[column] == survey->row + 1) return;
  survey->seen[column] = survey->row + 1;
  survey->columns[survey->nblocks++] = column;
  survey->width += survey->frame->matrix->columns->sizes[column];
}

/* Its functions run on any of the host's threads, for block rows that have elements. */
typedef struct {
  const void* source;
  bool (*survey)(const void* source, row_survey_t* survey); /* false for bad input */
  /* `work` has room for a number for each block column, if the piece is scattered. */
  void (*fill)(const void* source, const open_piece_t* open, int64* work);
  int64 elements; /* that the source has */
  bool is_lower;  /* with a symmetry: which half of a block on the diagonal is filled */
} block_source_t;

/* Gives the blocks to a matrix from host_shape. If a survey fails, it only sets `is_bad`. */
status_t host_build(engine_t* engine, block_source_t source, matrix_t* made, bool* is_bad);

/* ---- From the engine ---- */

typedef void piece_target_t(const void* target, const open_piece_t* open);

/* Visits the pieces of the full matrix on the host's threads. Each block row has one at least, and its
 * columns ascend. All visits together write `elements`. */
status_t host_read(engine_t* engine, matrix_t matrix, piece_target_t* visit, const void* target,
                   int64 elements);
/* Of the full matrix. */
status_t host_count_elements(engine_t* engine, const matrix_t* matrix, int64* count);
/* Fails unless the caller's type and extent are the matrix's. */
status_t host_check_shape(const matrix_t* matrix, type_t type, int64 rows, int64 cols);
