#include "sparse/convert/elements.h"

#include "model/reference.h"
#include "runtime/parallel.h"
#include "sparse/matrix/blocks.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Counts from 0. It is unsigned, so that one comparison finds any index that is out of range. */
static inline uint64_t read_index(const elements_t* elements, const void* indices, int64 i) {
  return (uint64_t)(elements->index_bytes == sizeof(int) ? ((const int*)indices)[i]
                                                         : ((const int64*)indices)[i]) -
         elements->base;
}

static inline void write_index(const elements_t* elements, void* indices, int64 i, int64 index) {
  if (elements->index_bytes == sizeof(int))
    ((int*)indices)[i] = (int)(index + elements->base);
  else
    ((int64*)indices)[i] = index + elements->base;
}

/* As the caller wrote it. */
static long long shown(const elements_t* elements, uint64_t index) {
  const uint64_t given = index + elements->base;
  return (long long)given;
}

static status_t check_arrays(const elements_t* elements, bool needs_rows) {
  const int bytes = elements->index_bytes;
  REQUIRE(elements->base == 0 || elements->base == 1, "base is %d, and must be 0 or 1", elements->base);
  REQUIRE(bytes == sizeof(int) || bytes == sizeof(int64), "index_bytes is %d, and must be 4 or 8", bytes);
  REQUIRE(elements->count >= 0, "count is %lld", elements->count);
  if (elements->row_ptr) TRY(array_check("row_ptr", elements->row_ptr, bytes));
  if (elements->count == 0) return 0;
  REQUIRE(!needs_rows || elements->row_ptr || elements->row_idx, "row_ptr and row_idx are both NULL");
  if (elements->row_idx) TRY(array_check("row_idx", elements->row_idx, bytes));
  TRY(array_check("col_idx", elements->col_idx, bytes));
  return array_check("values", elements->values, type_size(elements->type) / type_parts(elements->type));
}

/* ---- Finding the elements of each row ---- */

typedef struct {
  elements_t given;
  int64* row_ends; /* the elements of row i have the places from row_ends[i - 1] to row_ends[i] */
  int64* order;    /* the element in each place; NULL if they are sorted by row */
  int* block_of;   /* by column */
  bool is_upper;   /* whether the elements below the diagonal are passed over */
} listing_t;

static inline int64 row_start(const listing_t* source, int64 row) {
  return row ? source->row_ends[row - 1] : 0;
}
static inline int64 element_in(const listing_t* source, int64 place) {
  return source->order ? source->order[place] : place;
}

static status_t take_row_ptr(listing_t* source) {
  const elements_t* given = &source->given;
  int64 end = (int64)read_index(given, given->row_ptr, 0);
  REQUIRE(end == 0, "row_ptr begins with %lld, but base is %d", shown(given, end), given->base);
  for (int64 row = 0; row < given->rows; row++) {
    const int64 next = (int64)read_index(given, given->row_ptr, row + 1);
    REQUIRE(next >= end, "row_ptr falls from %lld to %lld in row %lld", shown(given, end), shown(given, next),
            shown(given, row));
    source->row_ends[row] = end = next;
  }
  REQUIRE(end == given->count, "row_ptr ends with %lld, but there are %lld elements", shown(given, end),
          given->count);
  return 0;
}

/* A search of all rows on the host's threads. */
typedef struct {
  const listing_t* source;
  atomic_bool* found;
} search_t;

enum { SEARCH_SHARES = 256 };

static bool search_rows(const listing_t* source, range_task_t* task) {
  atomic_bool found = false;
  parallel_for(SEARCH_SHARES, (double)source->given.count * FLOPS_PER_ELEMENT, task,
               &(search_t){source, &found});
  return found;
}

static int64 first_row_of(const search_t* search, int share) {
  return search->source->given.rows * share / SEARCH_SHARES;
}

/* The first element from `row` on, if they are sorted by row. */
static int64 bisect_rows(const elements_t* given, int64 row) {
  int64 low = 0;
  for (int64 high = given->count; low < high;) {
    const int64 middle = low + (high - low) / 2;
    if (read_index(given, given->row_idx, middle) < (uint64_t)row)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* If it finds none, it has set the ends of the rows. */
static void find_disorder(const void* shared, int first, int end) {
  const search_t* search = shared;
  const elements_t given = search->source->given;
  const int64 first_row = first_row_of(search, first), end_row = first_row_of(search, end);
  const int64 last = end == SEARCH_SHARES ? given.count : bisect_rows(&given, end_row);
  int64 i = bisect_rows(&given, first_row);
  for (int64 row = first_row; row < end_row; row++) {
    while (i < last && read_index(&given, given.row_idx, i) == (uint64_t)row) i++;
    search->source->row_ends[row] = i;
  }
  if (i != last) *search->found = true;
}

/* A counting sort, which keeps the order of the elements at one position, and so the bits of their sum. */
static status_t sort_by_row(listing_t* source) {
  if (!search_rows(source, find_disorder)) return 0;
  const elements_t given = source->given;
  int64* ends = memset(source->row_ends, 0, (given.rows + 1) * sizeof(int64));
  for (int64 i = 0; i < given.count; i++) {
    const uint64_t row = read_index(&given, given.row_idx, i);
    REQUIRE(row < (uint64_t)given.rows, "row_idx holds %lld, but there are %lld rows from %d on",
            shown(&given, row), given.rows, given.base);
    ends[row + 1]++;
  }
  for (int64 row = 1; row < given.rows; row++) ends[row] += ends[row - 1];
  source->order = malloc(given.count * sizeof(int64));
  if (!source->order) return fail_host_memory(given.count * sizeof(int64));
  for (int64 i = 0; i < given.count; i++) source->order[ends[read_index(&given, given.row_idx, i)]++] = i;
  return 0;
}

static void find_upper_element(const void* shared, int first, int end) {
  const search_t* search = shared;
  const listing_t source = *search->source;
  for (int64 row = first_row_of(search, first); row < first_row_of(search, end) && !*search->found; row++) {
    bool is_upper = false;
    for (int64 place = row_start(&source, row); place < source.row_ends[row]; place++)
      is_upper |= read_index(&source.given, source.given.col_idx, element_in(&source, place)) > (uint64_t)row;
    if (is_upper) *search->found = true;
  }
}

static status_t prepare_source(const matrix_t* matrix, listing_t* source) {
  const elements_t* given = &source->given;
  source->row_ends = calloc(given->rows + 1, sizeof(int64));
  source->block_of = malloc((given->cols + 1) * sizeof(int));
  if (!source->row_ends || !source->block_of)
    return fail_host_memory(given->rows * sizeof(int64) + given->cols * sizeof(int));
  TRY(given->row_ptr ? take_row_ptr(source) : sort_by_row(source));
  int* block_of = source->block_of;
  for (int block = 0; block < matrix->columns->count; block++)
    for (int j = 0; j < matrix->columns->sizes[block]; j++) *block_of++ = block;
  if (matrix->symmetry) source->is_upper = search_rows(source, find_upper_element);
  return 0;
}

/* ---- To a matrix ---- */

/* Whether a row lists the same columns as the one above, in the same order. */
static bool repeats_columns(const listing_t* source, int64 row) {
  const int64 above = row_start(source, row - 1), start = row_start(source, row), length = start - above;
  if (source->order || source->row_ends[row] - start != length) return false;
  const char* columns = source->given.col_idx;
  const int64 bytes = source->given.index_bytes;
  return length == 0 || !memcmp(columns + above * bytes, columns + start * bytes, length * bytes);
}

/* Gives false for a bad column. `ascending` is the number of elements that are taken, or -1 unless their
 * columns ascend and follow all that are passed over. */
static bool survey_row(listing_t source, int64 row, row_survey_t* survey, int64* ascending) {
  const uint64_t least = source.is_upper ? row : 0;
  uint64_t next = 0;
  int64 taken = 0;
  bool ascends = true;
  for (int64 place = row_start(&source, row), end = source.row_ends[row]; place < end; place++) {
    const uint64_t column = read_index(&source.given, source.given.col_idx, element_in(&source, place));
    if (column >= (uint64_t)source.given.cols) return false;
    ascends &= column >= next;
    next = column + 1;
    if (column < least) continue;
    taken++;
    survey_block(survey, source.block_of[column]);
  }
  *ascending = ascends ? taken : -1;
  return true;
}

/* A block row that lists whole blocks, in order, is a dense array. Only its first row is read one by one. */
static bool survey_listing(const void* shared, row_survey_t* survey) {
  const listing_t* source = shared;
  const int64 first = survey->frame->row_starts[survey->row],
              end = survey->frame->row_starts[survey->row + 1];
  int64 ascending = 0;
  if (!survey_row(*source, first, survey, &ascending)) return false;
  survey->is_scattered = source->order || ascending != survey->width;
  for (int64 row = first + 1; row < end; row++) {
    if (repeats_columns(source, row)) continue;
    survey->is_scattered = true;
    if (!survey_row(*source, row, survey, &ascending)) return false;
  }
  return true;
}

static void copy_blocks(const listing_t* source, const open_piece_t* open) {
  const matrix_t* matrix = open->frame->matrix;
  const piece_t piece = open->piece;
  const int64 first = open->frame->row_starts[piece.row], end = source->row_ends[first];
  const view_t values = {matrix->type, source->given.values, end - row_start(source, first), 1};
  view_pack(view_from(values, 0, end - piece.width + piece.left), block_values(open, piece.blocks),
            matrix->rows->sizes[piece.row], piece.right - piece.left);
}

/* It is compiled for each type. `origins` tells for each block column where column 0 would lie. */
static inline __attribute__((always_inline)) void add_elements(listing_t source, const open_piece_t* open,
                                                               const int64* origins, type_t type) {
  const int64 *starts = open->frame->row_starts + open->piece.row, first = starts[0], m = starts[1] - first;
  const int parts = type_parts(type);
  char* values = open->values;
  for (int64 row = first; row < first + m; row++)
    for (int64 place = row_start(&source, row), end = source.row_ends[row]; place < end; place++) {
      const int64 element = element_in(&source, place);
      const int64 column = (int64)read_index(&source.given, source.given.col_idx, element);
      if (source.is_upper && column < row) continue;
      const int64 at = origins[source.block_of[column]] + column * m + row - first;
      for (int part = 0; part < parts; part++)
        scalar_write(type, values, at * parts + part,
                     scalar_read(type, values, at * parts + part) +
                         scalar_read(type, source.given.values, element * parts + part));
    }
}

static void scatter_elements(const listing_t* source, const open_piece_t* open, int64* origins) {
  const piece_t piece = open->piece;
  const int64 m = open->frame->matrix->rows->sizes[piece.row];
  for (const block_t* block = piece.blocks; block < piece.blocks + piece.nblocks; block++)
    origins[block->column] = block->offset - open->origin - open->frame->column_starts[block->column] * m;
  memset(block_values(open, piece.blocks), 0, m * piece.width * type_size(source->given.type));
  switch (source->given.type) {
  case dbcsr_type_real_4: add_elements(*source, open, origins, dbcsr_type_real_4); break;
  case dbcsr_type_real_8: add_elements(*source, open, origins, dbcsr_type_real_8); break;
  case dbcsr_type_complex_4: add_elements(*source, open, origins, dbcsr_type_complex_4); break;
  default: add_elements(*source, open, origins, dbcsr_type_complex_8);
  }
}

static void fill_from_listing(const void* source, const open_piece_t* open, int64* work) {
  if (open->piece.is_scattered)
    scatter_elements(source, open, work);
  else
    copy_blocks(source, open);
}

static status_t name_bad_column(const elements_t* given) {
  for (int64 i = 0; i < given->count; i++) {
    const uint64_t column = read_index(given, given->col_idx, i);
    REQUIRE(column < (uint64_t)given->cols, "col_idx holds %lld, but there are %lld columns from %d on",
            shown(given, column), given->cols, given->base);
  }
  return fail(DBCSR_ACC_ERROR_ARGUMENT, "col_idx changed during the call");
}

status_t elements_to_matrix(engine_t* engine, const c_dbcsr_acc_blocking_t* blocking,
                            const elements_t* elements, matrix_t* made) {
  TRY(check_arrays(elements, true));
  TRY(host_shape(engine, elements->type, blocking, elements->rows, elements->cols, made));
  listing_t source = {.given = *elements};
  bool is_bad = false;
  status_t status = prepare_source(made, &source);
  if (!status)
    status = host_build(
        engine,
        (block_source_t){&source, survey_listing, fill_from_listing, elements->count, !source.is_upper}, made,
        &is_bad);
  free(source.row_ends);
  free(source.order);
  free(source.block_of);
  return !status && is_bad ? name_bad_column(elements) : status;
}

/* ---- From a matrix ---- */

static void write_piece(const void* target, const open_piece_t* open) {
  const elements_t elements = *(const elements_t*)target;
  const piece_t piece = open->piece;
  const int64 *starts = open->frame->column_starts, first = open->frame->row_starts[piece.row];
  const int64 m = open->frame->matrix->rows->sizes[piece.row], begin = piece.before + piece.left;
  for (int64 i = 0; elements.row_ptr && piece.is_last && i < m; i++)
    write_index(&elements, elements.row_ptr, first + i, piece.before + i * piece.width);
  if (m == 0 || piece.left == piece.right) return;
  view_t values = view_from((view_t){elements.type, elements.values, piece.width, 1}, 0, begin);
  for (const block_t* block = piece.blocks; block < piece.blocks + piece.nblocks;) {
    const block_run_t run = next_run(open, &block, false);
    view_unpack(run.values, values, m, run.n);
    values = view_from(values, 0, run.n);
  }
  int64 end = begin;
  for (const block_t* block = piece.blocks; block < piece.blocks + piece.nblocks; block++)
    for (int64 column = starts[block->column]; column < starts[block->column + 1]; column++)
      write_index(&elements, elements.col_idx, end++, column);
  const int64 bytes = elements.index_bytes;
  char* columns = (char*)elements.col_idx + begin * bytes;
  for (int64 i = 1; i < m; i++) memcpy(columns + i * piece.width * bytes, columns, (end - begin) * bytes);
  for (int64 i = 0; elements.row_idx && i < m; i++)
    for (int64 place = begin; place < end; place++)
      write_index(&elements, elements.row_idx, place + i * piece.width, first + i);
}

status_t elements_from_matrix(engine_t* engine, const matrix_t* matrix, const elements_t* elements) {
  TRY(host_check_shape(matrix, elements->type, elements->rows, elements->cols));
  TRY(check_arrays(elements, false));
  matrix_t full = *matrix;
  TRY(blocks_make_general(engine, &full));
  const int count = full.pattern.nelements;
  REQUIRE(elements->count >= count, "count is %lld, but the matrix has %d elements", elements->count, count);
  REQUIRE(elements->index_bytes > (int)sizeof(int) ||
              larger(count, larger(elements->rows, elements->cols)) + elements->base <= INT_MAX,
          "the matrix is too large for indices of 4 bytes");
  TRY(host_read(engine, full, write_piece, elements, count));
  if (elements->row_ptr) write_index(elements, elements->row_ptr, elements->rows, count);
  return 0;
}
