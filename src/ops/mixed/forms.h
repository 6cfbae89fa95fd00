/* The parameters of the mixed kernel, and the forms of tile that follow from them. */
#pragma once

#include "ops/tile/fragments.h"

/* In the order of the family's list of parameters. */
typedef struct __attribute__((may_alias)) {
  int steps;          /* fragments along k that a matrix instruction takes; 0 for plain multiply-adds */
  int tile_m, tile_n; /* the most fragments down and across a tile */
  int area;           /* the most fragments in a tile */
  int depth;          /* fragments of A and B together in a chunk */
  int batch;          /* most entries in a team's stretch, where they have runs; 1 gives a leaner kernel */
  int teams;          /* in a group */
  int groups;         /* that a compute unit holds at once */
  int update;         /* the most elements of C, in units of COPY_UNIT, that go through the copy engine */
} mixed_params_t;

static inline mixed_params_t* mixed_params(const recipe_t* recipe) {
  return (mixed_params_t*)recipe->params.values;
}

typedef struct {
  int tile_m, tile_n, depth; /* in fragments */
  int most_m, most_n;        /* of the blocks that it is for */
} form_t;

enum { MOST_FORMS = 9, COPY_UNIT = 128 };

typedef struct {
  fragments_t fragments;
  int threads;
  bool one_entry; /* each team takes one whole entry */
  int copy_bytes; /* of each team */
  int nforms;
  form_t forms[MOST_FORMS]; /* a block gets the first that is for it, and the last is for all */
} mixed_layout_t;

mixed_layout_t mixed_layout(const recipe_t* recipe, const hardware_t* hardware, bool one_form);
