/* The parameters of the shaped kernel, and what follows from them on a device. docs/kernels.md has the terms.
 */
#pragma once

#include "ops/tile/fragments.h"

typedef enum { UPDATE_DIRECT, UPDATE_BY_COPY, UPDATE_BULK } update_t;

/* In the order of the family's list of parameters. */
typedef struct __attribute__((may_alias)) {
  int steps;          /* fragments along k that a matrix instruction takes; 0 for plain multiply-adds */
  int tile_m, tile_n; /* fragments in a team's tile */
  int depth;          /* fragments along k in a chunk */
  int batch;          /* chunks in flight */
  int ahead;          /* chunks stay in flight from one slab to the next */
  int teams;          /* most in a group */
  int groups;         /* that a compute unit holds at once */
  int spread;         /* fragments take rows that lie in different banks */
  int clamp;          /* lanes past the edge of a block load its last row, and not nothing */
  int evict_b;        /* B is the first to leave the cache */
  int update;         /* an update_t */
  int rotate;         /* a team takes the last run of its stretch first */
} shaped_params_t;

enum { NSHAPED_PARAMS = sizeof(shaped_params_t) / sizeof(int) };

extern const param_t shaped_param_list[NSHAPED_PARAMS];

static inline shaped_params_t* shaped_params(const recipe_t* recipe) {
  return (shaped_params_t*)recipe->params.values;
}

/* Large blocks share a kernel that takes the shape as arguments. Its recipe has these dimensions. */
enum { TYPICAL_LARGE_SIDE = 1024 };

static inline bool has_fixed_shape(const recipe_t* recipe) { return !recipe->family->suffix; }

typedef struct {
  fragments_t fragments;
  int side; /* teams of a group that work on different tiles */
  int threads;
  int slab_steps;  /* fragments along k in a slab */
  int round;       /* slabs in the unrolled loop */
  int group_slabs; /* that a group has room for */
  int copy_bytes;  /* of a team's copy of its tile */
  bool prefetch_c;
} shaped_layout_t;

/* Reads no parameter but `steps`. */
fragments_t shaped_fragments(const recipe_t* recipe, const hardware_t* hardware);
int shaped_slab_steps(const recipe_t* recipe, const fragments_t* fragments, const hardware_t* hardware);
/* The tiles of a block with these dimensions. */
int shaped_tiles(const recipe_t* recipe, const fragments_t* fragments, dims_t dims);
shaped_layout_t shaped_layout(const recipe_t* recipe, const hardware_t* hardware);

int slabs_per_entry(const shaped_layout_t* layout, int k);
/* Of all teams of a group. */
int copies_bytes(const shaped_layout_t* layout);
int shaped_local_bytes(const shaped_layout_t* layout);
