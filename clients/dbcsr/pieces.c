#include "pieces.h"

#include "buffers.h"
#include "failure.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const view_t* view_of(const request_t* request, matrix_name_t name) {
  return name == MATRIX_A ? &request->a : name == MATRIX_B ? &request->b : &request->c;
}

/* To DBCSR, an operand's blocks with no elements are not there, and any filter drops those of C. */
piece_t piece_of_matrix(const request_t* request, matrix_name_t name) {
  const call_t* call = request->call;
  const view_t* view = view_of(request, name);
  const bool drops_empty = name != MATRIX_C || (call->filter_eps && !request->options.retain_sparsity);
  piece_t piece = {attempt_allocation(view->nblocks, sizeof(block_t)), 0, view->nelements, view->values};
  if (!piece.blocks || view->nblocks == 0) return piece;
  const int listed = adapter_list_blocks(name == MATRIX_A   ? call->a
                                         : name == MATRIX_B ? call->b
                                                            : call->c,
                                         piece.blocks);
  for (const block_t* block = piece.blocks; block < piece.blocks + listed; block++) {
    if (block->change)
      note_failure(DBCSR_ACC_ERROR_ARGUMENT,
                   "a block is stored transposed, which DBCSR treats in ways of its own");
    if (!drops_empty || block_elements(view, *block) > 0) piece.blocks[piece.nblocks++] = *block;
  }
  return piece;
}

/* ---- Operands ---- */

static int op_of(const request_t* request, matrix_name_t name) {
  return name == MATRIX_A ? request->options.transa : request->options.transb;
}

view_t view_of_operand(const request_t* request, matrix_name_t name) {
  const view_t* view = view_of(request, name);
  const bool is_plain = op_of(request, name) == 'N';
  return (view_t){.type = view->type,
                  .symmetry = DBCSR_ACC_GENERAL,
                  .nrows = is_plain ? view->nrows : view->ncols,
                  .ncols = is_plain ? view->ncols : view->nrows,
                  .row_sizes = is_plain ? view->row_sizes : view->col_sizes,
                  .col_sizes = is_plain ? view->col_sizes : view->row_sizes};
}

/* The block rows that limits reach, and the elements of the outermost two that they leave out. */
typedef struct {
  int first, last;
  int before, after;
} reach_t;

static reach_t reach_of(c_dbcsr_acc_range_t range, const int* sizes, int count) {
  reach_t reach = {0, count - 1, 0, 0};
  long long start = 0;
  for (int i = 0; i < count; start += sizes[i++]) {
    if (range.first >= start && range.first < start + sizes[i])
      reach.first = i, reach.before = (int)(range.first - start);
    if (range.end > start && range.end <= start + sizes[i])
      reach.last = i, reach.after = (int)(start + sizes[i] - range.end);
  }
  return reach;
}

static block_t reflected(block_t block, int change) {
  return (block_t){block.col, block.row, block.offset, block.change ^ DBCSR_ACC_ROW_MAJOR ^ change};
}

piece_t piece_of_operand(const request_t* request, matrix_name_t name) {
  const c_dbcsr_acc_sparse_options_t* options = &request->options;
  const view_t view = view_of_operand(request, name);
  const reach_t rows = reach_of(name == MATRIX_A ? options->rows : options->k, view.row_sizes, view.nrows);
  const reach_t cols = reach_of(name == MATRIX_A ? options->k : options->cols, view.col_sizes, view.ncols);
  const int op = op_of(request, name), symmetry = view_of(request, name)->symmetry;
  const int copies = symmetry == DBCSR_ACC_GENERAL ? 1 : 2;
  const piece_t stored = piece_of_matrix(request, name);
  piece_t piece = {attempt_allocation((size_t)copies * stored.nblocks, sizeof(block_t)), 0, stored.nelements,
                   stored.values};
  for (int i = 0; piece.blocks && i < stored.nblocks; i++)
    for (int copy = 0; copy < (stored.blocks[i].row == stored.blocks[i].col ? 1 : copies); copy++) {
      block_t block = stored.blocks[i];
      if (copy) block = reflected(block, symmetry == DBCSR_ACC_ANTISYMMETRIC ? DBCSR_ACC_NEGATED : 0);
      if (op != 'N') block = reflected(block, op == 'C' ? DBCSR_ACC_CONJUGATED : 0);
      if (block.row >= rows.first && block.row <= rows.last && block.col >= cols.first &&
          block.col <= cols.last)
        piece.blocks[piece.nblocks++] = block;
    }
  free(stored.blocks);
  return piece;
}

/* ---- Packing ---- */

piece_t piece_pack(const view_t* view, const block_t* blocks, int nblocks, const void* values) {
  enum { BYTES_FOR_THREADS = 1 << 20 };
  const size_t size = type_size(view->type);
  piece_t piece = {.blocks = attempt_allocation(nblocks, sizeof(block_t)), .nblocks = nblocks};
  long long elements = 0;
  for (int i = 0; piece.blocks && i < nblocks; elements += block_elements(view, blocks[i++]))
    piece.blocks[i] = (block_t){blocks[i].row, blocks[i].col, (int)elements, blocks[i].change};
  if (elements > INT_MAX) note_failure(DBCSR_ACC_ERROR_MEMORY, "a panel has more than %d elements", INT_MAX);
  piece.nelements = (int)elements;
  piece.values = attempt_buffer(elements * size);
  if (!piece.blocks || !piece.values) {
    piece_free(&piece);
    return piece;
  }
#pragma omp parallel for schedule(static) if (elements * size > BYTES_FOR_THREADS)
  for (int i = 0; i < nblocks; i++)
    memcpy((char*)piece.values + piece.blocks[i].offset * size, (const char*)values + blocks[i].offset * size,
           block_elements(view, blocks[i]) * size);
  return piece;
}

void piece_crop_k(const request_t* request, matrix_name_t name, const view_t* view, piece_t piece) {
  const bool is_a = name == MATRIX_A;
  const int* sizes = is_a ? view->col_sizes : view->row_sizes;
  if (!request->options.k.first && !request->options.k.end) return;
  const reach_t reach = reach_of(request->options.k, sizes, is_a ? view->ncols : view->nrows);
  const size_t size = type_size(view->type);
  for (const block_t* block = piece.blocks; block < piece.blocks + piece.nblocks; block++) {
    const int inner = is_a ? block->col : block->row, depth = sizes[inner],
              elements = block_elements(view, *block);
    const int first = inner == reach.first ? reach.before : 0,
              end = inner == reach.last ? depth - reach.after : depth;
    const bool k_runs_fastest = is_a == ((block->change & DBCSR_ACC_ROW_MAJOR) != 0);
    for (int i = 0; (first > 0 || end < depth) && i < elements; i++) {
      const int k = k_runs_fastest ? i % depth : i / (elements / depth);
      if (k < first || k >= end) memset((char*)piece.values + (block->offset + i) * size, 0, size);
    }
  }
}

void piece_free(piece_t* piece) {
  free(piece->blocks);
  buffer_release(piece->values);
  *piece = (piece_t){0};
}
