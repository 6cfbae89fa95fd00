/* What the CPU's two methods for well-filled pairs share. */
#pragma once

#include "sparse/product/panel.h"

#include <stdatomic.h>

typedef struct {
  _Atomic int64 products, volume; /* the second is the sum of m n k */
} done_t;

/* The pairs of one method. A group is those of one superblock of C, whose number is the lower half of their
 * key. */
typedef struct {
  const panel_t* panel;
  const matrix_t* c;
  const pair_t* pairs;
  const int* starts; /* the first pair of each group, and the end */
  int npairs, ngroups;
  double flops; /* or more */
  done_t* done;
} cpu_work_t;

static inline super_t super_of_group(const cpu_work_t* work, int group) {
  return work->c->pattern.index.grid.supers[lower_of(work->pairs[work->starts[group]].key)];
}

/* The block rows and columns that a superblock has room for. */
static inline int count_rows(const matrix_t* matrix, super_t super) {
  return matrix->rows->view.strips[super.row].count;
}

static inline int count_columns(const matrix_t* matrix, super_t super) {
  return matrix->columns->view.strips[super.column].count;
}

/* For each place of a superblock, the need of A's block or the norm of B's. There is a product to do exactly
 * if the norm is at least the need: also without a filter, and where a block is absent. */
typedef struct {
  double of[STRIP][STRIP]; /* by column, and then row */
} keys_t;

/* A superblock with a place for each block, so that finding one takes no counting of bits. */
typedef struct {
  keys_t keys;
  int elements[STRIP][STRIP]; /* likewise: the first of each block, or -1 */
} places_t;

/* `side` is SIDE_A or SIDE_B. */
void find_places(const panel_t* panel, int side, super_t super, places_t* places);
