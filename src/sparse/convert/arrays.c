#include "sparse/convert/arrays.h"

#include "model/reference.h"
#include "runtime/parallel.h"
#include "sparse/algebra/numbers.h"
#include "sparse/algebra/sums.h"

#include <stdlib.h>

static status_t view_array(const char* name, const array_t* array, view_t* view) {
  const long long adjacent = array->row_major ? array->cols : array->rows,
                  ld = array->ld ? array->ld : adjacent;
  REQUIRE(ld >= adjacent, "the ld of %s is %lld, but a %s has %lld elements", name, ld,
          array->row_major ? "row" : "column", adjacent);
  if (array->rows > 0 && array->cols > 0)
    TRY(array_check(name, array->data, type_size(array->type) / type_parts(array->type)));
  *view = (view_t){array->type, array->data, array->row_major ? ld : 1, array->row_major ? 1 : ld};
  return 0;
}

/* ---- To a matrix ---- */

static bool is_zero(view_t block, int64 m, int64 n, bool reads_upper_half) {
  const bool by_rows = block.down != 1;
  const view_t lines = by_rows ? transposed(block) : block;
  const int parts = type_parts(block.type);
  for (int64 j = 0; j < (by_rows ? m : n); j++) {
    const int64 first = reads_upper_half && by_rows ? j : 0;
    const int64 end = by_rows ? n : reads_upper_half ? j + 1 : m;
    const char* line = view_from(lines, 0, j).data;
    for (int64 i = first * parts; i < end * parts; i++)
      if (scalar_read(block.type, line, i) != 0) return false;
  }
  return true;
}

static view_t part_of_array(const void* array, const frame_t* frame, int row, int column) {
  return view_from(*(const view_t*)array, frame->row_starts[row], frame->column_starts[column]);
}

static bool survey_array(const void* source, row_survey_t* survey) {
  const matrix_t* matrix = survey->frame->matrix;
  const int row = survey->row, m = matrix->rows->sizes[row];
  for (int column = matrix->symmetry ? row : 0; column < matrix->columns->count; column++) {
    const int n = matrix->columns->sizes[column];
    if (n > 0 &&
        !is_zero(part_of_array(source, survey->frame, row, column), m, n, matrix->symmetry && column == row))
      survey_block(survey, column);
  }
  return true;
}

static void fill_from_array(const void* source, const open_piece_t* open, int64* work) {
  (void)work;
  const piece_t piece = open->piece;
  const view_t rows = part_of_array(source, open->frame, piece.row, 0);
  for (const block_t* block = piece.blocks; block < piece.blocks + piece.nblocks;) {
    const block_run_t run = next_run(open, &block, true);
    view_pack(view_from(rows, 0, run.column), run.values, open->frame->matrix->rows->sizes[piece.row], run.n);
  }
}

status_t array_to_matrix(engine_t* engine, const c_dbcsr_acc_blocking_t* blocking, const array_t* array,
                         matrix_t* made) {
  view_t view;
  TRY(host_shape(engine, array->type, blocking, array->rows, array->cols, made));
  TRY(view_array("data", array, &view));
  return host_build(engine,
                    (block_source_t){&view, survey_array, fill_from_array, array->rows * array->cols, false},
                    made, &(bool){false});
}

/* ---- From a matrix ---- */

static void clear_columns(view_t rows, int64 m, int64 first, int64 end) {
  if (first == end) return;
  const bool by_rows = rows.across == 1;
  const view_t part = view_from(rows, 0, first), lines = by_rows ? transposed(part) : part;
  for (int64 line = 0; line < (by_rows ? m : end - first); line++)
    memset(view_from(lines, 0, line).data, 0, (by_rows ? end - first : m) * type_size(rows.type));
}

/* With the gap before each block, and the one that ends the row. */
static void write_piece(const void* target, const open_piece_t* open) {
  const matrix_t* matrix = open->frame->matrix;
  const piece_t piece = open->piece;
  const int64 m = matrix->rows->sizes[piece.row], *starts = open->frame->column_starts;
  if (m == 0 || matrix->columns->extent == 0) return;
  const view_t rows = part_of_array(target, open->frame, piece.row, 0);
  int64 written = piece.left > 0 ? starts[piece.blocks[-1].column + 1] : 0;
  for (const block_t* block = piece.blocks; block < piece.blocks + piece.nblocks;) {
    const block_run_t run = next_run(open, &block, true);
    clear_columns(rows, m, written, run.column);
    view_unpack(run.values, view_from(rows, 0, run.column), m, run.n);
    written = run.column + run.n;
  }
  if (piece.is_last) clear_columns(rows, m, written, matrix->columns->extent);
}

status_t array_from_matrix(engine_t* engine, const matrix_t* matrix, const array_t* array) {
  view_t view;
  TRY(host_check_shape(matrix, array->type, array->rows, array->cols));
  TRY(view_array("data", array, &view));
  return host_read(engine, *matrix, write_piece, &view, array->rows * array->cols);
}

/* ---- Vectors ---- */

typedef struct {
  const double *alpha, *beta;
  view_t product, y;
  int vectors;
} update_t;

static number_t times(const double factor[2], view_t view) {
  if (factor[0] == 0 && factor[1] == 0) return (number_t){0, 0};
  const number_t x = number_read(view.type, view.data, 0);
  if (factor[1] == 0) return (number_t){factor[0] * x.real, factor[0] * x.imaginary};
  return (number_t){factor[0] * x.real - factor[1] * x.imaginary,
                    factor[0] * x.imaginary + factor[1] * x.real};
}

static void update_rows(const void* shared, int first, int end) {
  const update_t* update = shared;
  for (int row = first; row < end; row++)
    for (int vector = 0; vector < update->vectors; vector++) {
      const view_t y = view_from(update->y, row, vector);
      const number_t added = times(update->alpha, view_from(update->product, row, vector));
      const number_t kept = times(update->beta, y);
      scalar_write(y.type, y.data, 0, added.real + kept.real);
      if (type_is_complex(y.type)) scalar_write(y.type, y.data, 1, added.imaginary + kept.imaginary);
    }
}

static status_t check_vectors(const matrix_t* a, const array_t* x, const array_t* y) {
  REQUIRE(x->type == a->type && y->type == a->type, "X and Y have the types %d and %d, but A is %s", x->type,
          y->type, type_name(a->type));
  REQUIRE(x->rows == a->columns->extent && y->rows == a->rows->extent && x->cols == y->cols && x->cols >= 0,
          "X is %lld x %lld and Y is %lld x %lld, but A has %lld x %lld elements", x->rows, x->cols, y->rows,
          y->cols, (long long)a->rows->extent, (long long)a->columns->extent);
  REQUIRE((double)larger(1, larger(x->rows, y->rows)) * (double)larger(1, x->cols) <=
              DBCSR_ACC_SPARSE_MAX_ELEMENTS,
          "X or Y has more than the limit of %d elements", DBCSR_ACC_SPARSE_MAX_ELEMENTS);
  return 0;
}

status_t array_multiply(engine_t* engine, const double alpha[2], const matrix_t* a, const array_t* x,
                        const double beta[2], const array_t* y) {
  view_t given_x;
  update_t update = {alpha, beta, .vectors = (int)x->cols};
  TRY(check_scalar("alpha", a->type, alpha));
  TRY(check_scalar("beta", a->type, beta));
  TRY(check_vectors(a, x, y));
  TRY(view_array("X", x, &given_x));
  TRY(view_array("Y", y, &update.y));
  const size_t bytes = (x->rows + y->rows) * x->cols * type_size(a->type);
  const view_t packed = {a->type, malloc(bytes + 1), x->cols, 1};
  if (!packed.data) return fail_host_memory(bytes);
  update.product = view_from(packed, x->rows, 0);
  view_pack(transposed(given_x), packed.data, x->cols, x->rows);
  const status_t status =
      algebra_multiply_vectors(engine, *a, update.vectors, packed.data, update.product.data);
  if (!status)
    parallel_for((int)y->rows, (double)y->rows * update.vectors * FLOPS_PER_ELEMENT, update_rows, &update);
  free(packed.data);
  return status;
}
