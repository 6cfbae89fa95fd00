/* Everything that decides a kernel's source, the device aside. docs/kernels.md explains the terms. */
#pragma once

#include "model/batch.h"
#include "model/hardware.h"
#include "util/numbers.h"

typedef enum { KERNEL_SHAPED, KERNEL_GENERIC, KERNEL_TRANSPOSE, KERNEL_NORMS, KERNEL_BYTES } kernel_kind_t;

typedef enum { UPDATE_DIRECT, UPDATE_BY_COPY, UPDATE_BULK } update_t;

/* What the tuner may change. plan/space.h names the members and says which values are legal. */
typedef struct {
  int steps;          /* fragments along k that a matrix instruction takes; 0 for plain multiply-adds */
  int tile_m, tile_n; /* fragments in a team's tile */
  int depth;          /* fragments along k in a chunk */
  int batch;          /* chunks in flight; for a transpose, blocks per group */
  int ahead;          /* chunks stay in flight from one slab to the next */
  int teams;          /* most in a group */
  int groups;         /* that a compute unit holds at once */
  int spread;         /* fragments take rows that lie in different banks */
  int clamp;          /* lanes past the edge of a block load its last row, and not nothing */
  int evict_b;        /* B is the first to leave the cache */
  int update;         /* an update_t */
} params_t;

/* All members are int-sized, so that a recipe can be a key. */
typedef struct {
  kernel_kind_t kind;
  type_t type;
  int m, n, k; /* 0 if the kernel takes them as arguments */
  int b_transposed;
  int portable; /* no instruction of a particular vendor */
  params_t params;
} recipe_t;

static inline bool recipe_multiplies(const recipe_t* recipe) {
  return recipe->kind == KERNEL_SHAPED || recipe->kind == KERNEL_GENERIC;
}

/* What follows from a recipe on a device. */
typedef struct {
  matrix_unit_t matrix_unit;
  int lanes; /* of a team */
  int fragment_m, fragment_n, fragment_k;
  int side; /* teams of a group that work on different tiles */
  int threads;
  int slab_steps;  /* fragments along k in a slab */
  int round;       /* slabs in the unrolled loop */
  int group_slabs; /* that a group has room for */
  int copy_bytes;  /* of a team's copy of its tile */
  bool prefetch_c;
} layout_t;

enum { SLAB_BYTES = 16 }; /* of local memory */

static inline bool team_is_nvidia_warp(const layout_t* layout, const hardware_t* hardware) {
  return hardware->nvidia_capability >= 70 && layout->lanes == 32;
}

/* Stops after `fragment_k`, and reads no parameter but `steps`. */
layout_t recipe_fragments(const recipe_t* recipe, const hardware_t* hardware);
layout_t recipe_layout(const recipe_t* recipe, const hardware_t* hardware);
int recipe_tiles(const recipe_t* recipe, const layout_t* layout, int m, int n);
int recipe_slab_steps(const recipe_t* recipe, const layout_t* layout, const hardware_t* hardware);

static inline int layout_slabs(const layout_t* layout, int k) {
  return ceil_div(k, layout->slab_steps * layout->fragment_k);
}

static inline int layout_copies_bytes(const layout_t* layout) {
  return layout->threads / layout->lanes * layout->copy_bytes;
}

static inline int layout_local_bytes(const layout_t* layout) {
  return layout->group_slabs * SLAB_BYTES + layout_copies_bytes(layout);
}

typedef struct {
  char text[64];
} kernel_name_t;

/* Such as smm_double_23x23x23, as profilers show it. */
kernel_name_t recipe_name(const recipe_t* recipe);
