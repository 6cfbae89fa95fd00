#include "ops/shaped/layout.h"

#include "util/numbers.h"

const param_t shaped_param_list[NSHAPED_PARAMS] = {
    {"steps", .most = 2},
    {"tile_m", .least = 1, .most = 8, .fallback = 1},
    {"tile_n", .least = 1, .most = 8, .fallback = 1},
    {"depth", .least = 1, .most = 16, .fallback = 2},
    {"batch", .least = 1, .most = 8, .fallback = 1},
    {"ahead", .most = 1},
    {"teams", .least = 1, .most = 512, .fallback = 4},
    {"groups", .least = 1, .most = 16, .fallback = 4},
    {"spread", .most = 1},
    {"clamp", .most = 1},
    {"evict_b", .most = 1},
    {"update", .most = UPDATE_BULK},
    {"rotate", .most = 1},
};

fragments_t shaped_fragments(const recipe_t* recipe, const hardware_t* hardware) {
  return fragments_for(shaped_params(recipe)->steps, recipe->dims, hardware);
}

/* A slab is unrolled, so this bounds the code. */
int shaped_slab_steps(const recipe_t* recipe, const fragments_t* fragments, const hardware_t* hardware) {
  enum { FOR_ANY_SHAPE = 8, MOST_ON_A_CPU = 8, MOST_PLAIN = 32, MOST_ON_A_MATRIX_UNIT = 13 };
  if (!has_fixed_shape(recipe)) return FOR_ANY_SHAPE;
  int most = fragments->matrix_unit == MATRIX_NONE ? MOST_PLAIN : MOST_ON_A_MATRIX_UNIT;
  if (!hardware->info.is_gpu) most = MOST_ON_A_CPU;
  return even_piece(ceil_div(recipe->dims.k, fragments->k), most);
}

int shaped_tiles(const recipe_t* recipe, const fragments_t* fragments, dims_t dims) {
  const shaped_params_t* params = shaped_params(recipe);
  return ceil_div(dims.m, params->tile_m * fragments->m) * ceil_div(dims.n, params->tile_n * fragments->n);
}

int slabs_per_entry(const shaped_layout_t* layout, int k) {
  return ceil_div(k, layout->slab_steps * layout->fragments.k);
}

int copies_bytes(const shaped_layout_t* layout) {
  return layout->threads / layout->fragments.lanes * layout->copy_bytes;
}

int shaped_local_bytes(const shaped_layout_t* layout) {
  enum { SLAB_BYTES = 16 };
  return layout->group_slabs * SLAB_BYTES + copies_bytes(layout);
}

static void lay_out_slabs(const recipe_t* recipe, const hardware_t* hardware, shaped_layout_t* layout) {
  /* A compute unit's share of DBCSR's longest stack. More would only take memory from the cache. */
  enum { UNIT_ENTRIES = 320, MOST_SLABS_PER_ENTRY = 4 };
  const shaped_params_t* params = shaped_params(recipe);
  layout->slab_steps = shaped_slab_steps(recipe, &layout->fragments, hardware);
  const int chunks = ceil_div(layout->slab_steps, params->depth);
  layout->round = 1;
  while (layout->round * chunks % params->batch) layout->round++;
  const int per_entry = min_int(slabs_per_entry(layout, recipe->dims.k), MOST_SLABS_PER_ENTRY);
  layout->group_slabs = max_int(2 * params->teams, ceil_div(UNIT_ENTRIES * per_entry, params->groups));
}

static void lay_out_update(const recipe_t* recipe, const hardware_t* hardware, shaped_layout_t* layout) {
  enum { LEAST_PREFETCHED = 256, BULK_ALIGNMENT = 16 };
  const shaped_params_t* params = shaped_params(recipe);
  const dims_t* dims = &recipe->dims;
  /* Not for the tuner to choose: it repeats one stack, and so finds C in the cache as real runs do not. */
  layout->prefetch_c = has_fixed_shape(recipe) && !recipe->portable &&
                       team_is_nvidia_warp(&layout->fragments, hardware) &&
                       dims->m * dims->n >= LEAST_PREFETCHED;
  if (params->update == UPDATE_DIRECT) return;
  /* With room to align it as it lies in C. */
  const int elements = dims->m * min_int(dims->n, params->tile_n * layout->fragments.n);
  layout->copy_bytes =
      (ceil_div(elements * (int)type_size(recipe->type), BULK_ALIGNMENT) + 2) * BULK_ALIGNMENT;
}

shaped_layout_t shaped_layout(const recipe_t* recipe, const hardware_t* hardware) {
  const int teams = shaped_params(recipe)->teams;
  shaped_layout_t layout = {.fragments = shaped_fragments(recipe, hardware), .side = teams};
  if (has_fixed_shape(recipe))
    layout.side = even_piece(shaped_tiles(recipe, &layout.fragments, recipe->dims), teams);
  layout.threads = teams / layout.side * layout.side * layout.fragments.lanes;
  lay_out_slabs(recipe, hardware, &layout);
  lay_out_update(recipe, hardware, &layout);
  return layout;
}
