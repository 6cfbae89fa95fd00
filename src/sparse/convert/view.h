/* Elements on the host that lie at fixed steps: a dense array, or CSR rows with the same columns. */
#pragma once

#include "sparse/engine/steps.h"

/* The steps count elements, and one of them is 1. */
typedef struct {
  type_t type;
  char* data;
  int64 down, across;
} view_t;

static inline view_t view_from(view_t view, int64 row, int64 column) {
  view.data += (row * view.down + column * view.across) * type_size(view.type);
  return view;
}

static inline view_t transposed(view_t view) {
  return (view_t){view.type, view.data, view.across, view.down};
}

/* These copy m x n elements to and from an array that is column-major and has no gaps, as blocks are. */
void view_pack(view_t array, void* packed, int64 m, int64 n);
void view_unpack(const void* packed, view_t array, int64 m, int64 n);
