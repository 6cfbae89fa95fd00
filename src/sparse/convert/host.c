#include "sparse/convert/host.h"

#include "model/reference.h"
#include "runtime/parallel.h"
#include "sparse/engine/pool.h"
#include "sparse/engine/transfer.h"
#include "sparse/matrix/blocks.h"
#include "sparse/matrix/exchange.h"

#include <stdatomic.h>
#include <stdlib.h>

/* ---- Pieces ---- */

/* Small enough that all threads have a share of each stage. */
enum { PIECE_BYTES = 256 << 10 };

/* The pieces of a matrix, which in this order have its elements without gaps. */
typedef struct {
  frame_t frame;
  piece_t* pieces;
  int npieces;
  int64 elements;
} plan_t;

static status_t plan_start(const matrix_t* matrix, plan_t* plan) {
  plan->frame.matrix = matrix;
  TRY(axis_starts(matrix->rows, &plan->frame.row_starts));
  return axis_starts(matrix->columns, &plan->frame.column_starts);
}

static status_t plan_reserve(plan_t* plan, size_t bytes) {
  const size_t most = plan->frame.matrix->rows->count + bytes / PIECE_BYTES;
  return transfer_allocate(most * sizeof(piece_t), (void*)&plan->pieces);
}

static void plan_free(const plan_t* plan) {
  free(plan->frame.row_starts);
  free(plan->frame.column_starts);
  free(plan->pieces);
}

/* Cuts the next block row into pieces. */
static void plan_add(plan_t* plan, piece_t rest) {
  const matrix_t* matrix = plan->frame.matrix;
  const int64 m = matrix->rows->sizes[rest.row], column_bytes = m * (int64)type_size(matrix->type);
  rest.before = plan->elements;
  plan->elements += m * rest.width;
  while (!rest.is_scattered && (rest.width - rest.left) * column_bytes > PIECE_BYTES) {
    piece_t piece = rest;
    for (piece.nblocks = 0; (rest.left - piece.left) * column_bytes < PIECE_BYTES; piece.nblocks++)
      rest.left += matrix->columns->sizes[rest.blocks++->column];
    rest.nblocks -= piece.nblocks;
    piece.right = rest.left;
    plan->pieces[plan->npieces++] = piece;
  }
  rest.right = rest.width;
  rest.is_last = true;
  plan->pieces[plan->npieces++] = rest;
}

static int64 first_element(const plan_t* plan, int number) {
  if (number == plan->npieces) return plan->elements;
  const piece_t* piece = &plan->pieces[number];
  return piece->before + piece->left * plan->frame.matrix->rows->sizes[piece->row];
}

/* `shared` begins with a plan. */
static size_t first_byte(const void* shared, int number) {
  const plan_t* plan = shared;
  return first_element(plan, number) * type_size(plan->frame.matrix->type);
}

/* ---- To the engine ---- */

status_t host_shape(engine_t* engine, type_t type, const c_dbcsr_acc_blocking_t* blocking, int64 rows,
                    int64 cols, matrix_t* made) {
  TRY(exchange_sizes(engine,
                     &(c_dbcsr_acc_block_list_t){type, blocking->nrows, blocking->ncols,
                                                 .row_sizes = blocking->row_sizes,
                                                 .col_sizes = blocking->col_sizes},
                     made));
  REQUIRE(made->rows->extent == rows && made->columns->extent == cols,
          "the block sizes add up to %lld x %lld, but the matrix has %lld x %lld elements",
          (long long)made->rows->extent, (long long)made->columns->extent, (long long)rows, (long long)cols);
  return 0;
}

typedef struct {
  int* columns;
  int nblocks;
  bool is_scattered;
  int64 width, blocks_before, elements_before;
} found_row_t;

typedef struct {
  plan_t plan;
  block_source_t source;
  found_row_t* rows;
  block_t* blocks;
  atomic_bool *is_bad, *lacks_memory; /* which any thread may set */
} build_t;

/* Each share of the block rows needs a table of all block columns, so there are few. */
enum { SHARES = 128 };

static void survey_shares(const void* shared, int first, int end) {
  const build_t* build = shared;
  const matrix_t* matrix = build->plan.frame.matrix;
  const int64 nrows = matrix->rows->count, ncolumns = matrix->columns->count;
  int* tables = calloc(2 * ncolumns + 1, sizeof(int));
  if (!tables) *build->lacks_memory = true;
  for (int row = (int)(nrows * first / SHARES); tables && row < nrows * end / SHARES; row++) {
    if (matrix->rows->sizes[row] == 0) continue;
    row_survey_t survey = {&build->plan.frame, row, .columns = tables, .seen = tables + ncolumns};
    if (!build->source.survey(build->source.source, &survey)) *build->is_bad = true;
    if (survey.nblocks == 0) continue;
    int* columns = malloc(survey.nblocks * sizeof(int));
    if (columns)
      memcpy(columns, survey.columns, survey.nblocks * sizeof(int));
    else
      *build->lacks_memory = true;
    build->rows[row] = (found_row_t){columns, survey.nblocks, survey.is_scattered, .width = survey.width};
  }
  free(tables);
}

static status_t count_blocks(const build_t* build, block_list_t* list) {
  const axis_t* rows = build->plan.frame.matrix->rows;
  int64 blocks = 0, elements = 0;
  for (int row = 0; row < rows->count; row++) {
    found_row_t* found = &build->rows[row];
    found->blocks_before = blocks;
    found->elements_before = elements;
    blocks += found->nblocks;
    elements += found->width * rows->sizes[row];
    TRY(pattern_check_limits(blocks, elements));
  }
  *list = (block_list_t){.size = (int)blocks, .nelements = (int)elements};
  return 0;
}

static void list_rows(const void* shared, int first, int end) {
  const build_t* build = shared;
  const matrix_t* matrix = build->plan.frame.matrix;
  for (int row = first; row < end; row++) {
    const found_row_t found = build->rows[row];
    for (int i = 0, offset = (int)found.elements_before; i < found.nblocks; i++) {
      build->blocks[found.blocks_before + i] = (block_t){row, found.columns[i], offset, 0};
      offset += matrix->rows->sizes[row] * matrix->columns->sizes[found.columns[i]];
    }
  }
}

static void mirror_block(const matrix_t* matrix, void* values, size_t size, bool is_lower) {
  const size_t parts = type_parts(matrix->type);
  const double sign = matrix->symmetry & NEGATED ? -1 : 1;
  const double signs[] = {sign, matrix->symmetry & CONJUGATED ? -sign : sign};
  for (size_t j = 0; j < size; j++)
    for (size_t i = 0; i < j; i++) {
      const size_t upper = i + j * size, lower = j + i * size;
      const size_t from = (is_lower ? lower : upper) * parts, to = (is_lower ? upper : lower) * parts;
      for (size_t part = 0; part < parts && part < 2; part++)
        scalar_write(matrix->type, values, to + part,
                     signs[part] * scalar_read(matrix->type, values, from + part));
    }
}

static void fill_pieces(const void* shared, int first, int end, char* memory) {
  const build_t* build = shared;
  const matrix_t* matrix = build->plan.frame.matrix;
  open_piece_t open = {&build->plan.frame, .values = memory, .origin = first_element(&build->plan, first)};
  int64* work = NULL;
  for (int number = first; number < end; number++) {
    const piece_t piece = open.piece = build->plan.pieces[number];
    if (piece.is_scattered && !work && !(work = malloc(matrix->columns->count * sizeof *work))) {
      *build->lacks_memory = true;
      return;
    }
    if (piece.nblocks > 0) build->source.fill(build->source.source, &open, work);
    for (int i = 0; matrix->symmetry && i < piece.nblocks; i++)
      if (piece.blocks[i].column == piece.row)
        mirror_block(matrix, block_values(&open, &piece.blocks[i]), matrix->rows->sizes[piece.row],
                     build->source.is_lower);
  }
  free(work);
}

static status_t check_memory(const build_t* build) {
  return *build->lacks_memory ? fail_host_memory(build->plan.frame.matrix->columns->count * sizeof(int64))
                              : 0;
}

static status_t send_blocks(engine_t* engine, build_t* build, block_list_t* list) {
  const size_t bytes = list->size * sizeof(block_t);
  TRY(SCRATCH(engine, list->size, &list->blocks));
  TRY(transfer_allocate(bytes, (void*)&build->blocks));
  parallel_for(build->plan.frame.matrix->rows->count, (double)list->size * FLOPS_PER_ELEMENT, list_rows,
               build);
  return transfer_send(engine, build->blocks, list->blocks, bytes);
}

static status_t send_values(engine_t* engine, build_t* build, block_list_t* list) {
  plan_t* plan = &build->plan;
  const size_t bytes = list->nelements * type_size(plan->frame.matrix->type);
  TRY(pool_scratch(engine, bytes, (void*)&list->values));
  TRY(plan_reserve(plan, bytes));
  for (int row = 0; row < plan->frame.matrix->rows->count; row++) {
    const found_row_t found = build->rows[row];
    plan_add(plan, (piece_t){row, found.nblocks, build->blocks + found.blocks_before, .width = found.width,
                             .is_scattered = found.is_scattered});
  }
  const double flops = (double)list->nelements * FLOPS_PER_ELEMENT;
  TRY(transfer_write(engine, &(pieces_t){plan->npieces, first_byte, fill_pieces, build, flops},
                     list->values));
  return check_memory(build);
}

static status_t survey_and_fill(engine_t* engine, build_t* build, matrix_t* made) {
  TRY(plan_start(made, &build->plan));
  parallel_for(SHARES, (double)build->source.elements * FLOPS_PER_ELEMENT, survey_shares, build);
  TRY(check_memory(build));
  if (*build->is_bad) return 0;
  block_list_t list;
  TRY(count_blocks(build, &list));
  TRY(send_blocks(engine, build, &list));
  TRY(send_values(engine, build, &list));
  return blocks_import(engine, list, made);
}

status_t host_build(engine_t* engine, block_source_t source, matrix_t* made, bool* is_bad) {
  const int nrows = made->rows->count;
  atomic_bool found_bad = false, lacks_memory = false;
  build_t build = {.source = source, .is_bad = &found_bad, .lacks_memory = &lacks_memory};
  build.rows = calloc(nrows + 1, sizeof *build.rows);
  if (!build.rows) return fail_host_memory(nrows * sizeof(found_row_t));
  const status_t status = survey_and_fill(engine, &build, made);
  for (int row = 0; row < nrows; row++) free(build.rows[row].columns);
  free(build.rows);
  free(build.blocks);
  plan_free(&build.plan);
  *is_bad = found_bad;
  return status;
}

/* ---- From the engine ---- */

/* Gives the stored blocks in the order of rows and columns. Free them, also after a failure. `values`, unless
 * it is NULL, gets their elements in that order. */
static status_t fetch_blocks(engine_t* engine, const matrix_t* matrix, void* values, block_t** blocks) {
  block_list_t list = {.values = values};
  const size_t bytes = matrix->pattern.nblocks * sizeof(block_t);
  TRY(SCRATCH(engine, matrix->pattern.nblocks, &list.blocks));
  TRY(blocks_export(engine, matrix, (parts_t){0}, list));
  TRY(transfer_allocate(bytes, (void*)blocks));
  return transfer_fetch(engine, list.blocks, *blocks, bytes);
}

status_t host_count_elements(engine_t* engine, const matrix_t* matrix, int64* count) {
  *count = matrix->pattern.nelements;
  if (!matrix->symmetry) return 0;
  block_t* blocks = NULL;
  const status_t status = fetch_blocks(engine, matrix, NULL, &blocks);
  const int* sizes = matrix->rows->sizes;
  for (int i = 0; !status && i < matrix->pattern.nblocks; i++)
    if (blocks[i].row != blocks[i].column) *count += (int64)sizes[blocks[i].row] * sizes[blocks[i].column];
  free(blocks);
  return status;
}

status_t host_check_shape(const matrix_t* matrix, type_t type, int64 rows, int64 cols) {
  REQUIRE(type == matrix->type, "type is %d, but the matrix is %s", type, type_name(matrix->type));
  REQUIRE(rows == matrix->rows->extent && cols == matrix->columns->extent,
          "rows and cols are %lld and %lld, but the matrix has %lld x %lld elements", (long long)rows,
          (long long)cols, (long long)matrix->rows->extent, (long long)matrix->columns->extent);
  return 0;
}

typedef struct {
  plan_t plan;
  piece_target_t* visit;
  const void* target;
  block_t* blocks;
} reading_t;

static void read_pieces(const reading_t* reading, int first, int end, char* values, int64 origin) {
  for (int number = first; number < end; number++)
    reading->visit(reading->target,
                   &(open_piece_t){&reading->plan.frame, reading->plan.pieces[number], values, origin});
}

static void read_in_place(const void* shared, int first, int end) {
  const reading_t* reading = shared;
  read_pieces(reading, first, end, reading->plan.frame.matrix->values, 0);
}

static void read_copied(const void* shared, int first, int end, char* memory) {
  const reading_t* reading = shared;
  read_pieces(reading, first, end, memory, first_element(&reading->plan, first));
}

static status_t plan_and_read(engine_t* engine, const matrix_t* matrix, double flops, reading_t* reading) {
  plan_t* plan = &reading->plan;
  void* ordered = NULL; /* a device puts the values into the order of the pieces */
  if (!engine_is_host(engine)) TRY(pool_scratch(engine, matrix_bytes(matrix), (void*)&ordered));
  TRY(fetch_blocks(engine, matrix, ordered, &reading->blocks));
  TRY(plan_start(matrix, plan));
  TRY(plan_reserve(plan, matrix_bytes(matrix)));
  const block_t *block = reading->blocks, *end = block + matrix->pattern.nblocks;
  for (int row = 0; row < matrix->rows->count; row++) {
    piece_t whole = {row, .blocks = block};
    for (; block < end && block->row == row; block++, whole.nblocks++)
      whole.width += matrix->columns->sizes[block->column];
    plan_add(plan, whole);
  }
  if (ordered)
    return transfer_read(engine, &(pieces_t){plan->npieces, first_byte, read_copied, reading, flops},
                         ordered);
  parallel_for(plan->npieces, flops, read_in_place, reading);
  return 0;
}

status_t host_read(engine_t* engine, matrix_t matrix, piece_target_t* visit, const void* target,
                   int64 elements) {
  TRY(blocks_make_general(engine, &matrix));
  reading_t reading = {.visit = visit, .target = target};
  const status_t status = plan_and_read(engine, &matrix, (double)elements * FLOPS_PER_ELEMENT, &reading);
  plan_free(&reading.plan);
  free(reading.blocks);
  return status;
}
