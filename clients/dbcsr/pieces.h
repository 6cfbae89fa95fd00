/* One rank's blocks: as DBCSR holds them, and packed for a part of the product. A failure is only noted, and
 * leaves no blocks. */
#pragma once

#include "request.h"

typedef struct {
  block_t* blocks;
  int nblocks, nelements;
  void* values;
} piece_t;

typedef enum { MATRIX_A, MATRIX_B, MATRIX_C, NMATRICES } matrix_name_t;

/* The values stay DBCSR's. Free the blocks. */
piece_t piece_of_matrix(const request_t* request, matrix_name_t name);

/* The general matrix op(A) or op(B): all but its distribution. */
view_t view_of_operand(const request_t* request, matrix_name_t name);
/* Its blocks within the limits. Only the list is transposed and mirrored, and the values stay DBCSR's. */
piece_t piece_of_operand(const request_t* request, matrix_name_t name);

static inline int block_elements(const view_t* view, block_t block) {
  return view->row_sizes[block.row] * view->col_sizes[block.col];
}

/* Copies the values of some blocks without gaps, in their order. The result is for piece_free. */
piece_t piece_pack(const view_t* view, const block_t* blocks, int nblocks, const void* values);
/* Sets the elements of an operand's packed piece to 0 that lie outside the limits of k. */
void piece_crop_k(const request_t* request, matrix_name_t name, const view_t* view, piece_t piece);
void piece_free(piece_t* piece);
