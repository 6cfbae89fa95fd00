#include "plan/heuristic.h"

#include "plan/space.h"

static int teams_for(int threads, int lanes, const hardware_t* hardware) {
  /* A CPU runs a group on one core, and takes longer to compile a large one. */
  if (!hardware->info.is_gpu) threads = min_int(threads, 128);
  return max_int(1, min_int(threads, hardware->max_threads) / lanes);
}

static int first_steps(const recipe_t* recipe, const hardware_t* hardware) {
  return !recipe->portable && hardware->matrix_unit != MATRIX_NONE;
}

/* ---- The shaped kernel. The numbers are fitted to what the tuner finds on Hopper. ---- */

/* A shape that comes from the arguments is a large one. */
static int extent_of(int dimension) { return dimension ? dimension : 1024; }

/* In pairs of sums per lane, which on tensor cores are fragments. */
static int tile_area(const recipe_t* recipe, const layout_t* layout) {
  const int rows = recipe->params.tile_m * layout->fragment_m;
  return ceil_div(rows * recipe->params.tile_n * layout->fragment_n * type_parts(recipe->type),
                  2 * layout->lanes);
}

static void cut_into_tiles(recipe_t* recipe, const layout_t* layout, int most_rows, int most_columns) {
  const int down = ceil_div(extent_of(recipe->m), layout->fragment_m);
  const int across = ceil_div(extent_of(recipe->n), layout->fragment_n);
  recipe->params.tile_m = even_piece(down, most_rows / max_int(8, layout->fragment_m));
  recipe->params.tile_n = even_piece(across, max_int(1, most_columns / max_int(4, layout->fragment_n)));
}

/* The largest tile loads its operands least often, and a whole block's loads them once. */
static void choose_tile(recipe_t* recipe, const layout_t* layout) {
  enum { MOST_AREA = 36 };
  const bool tensor_cores = layout->fragment_m == 8 && layout->matrix_unit != MATRIX_NONE;
  if (tensor_cores && recipe->m && recipe->m <= 48) {
    cut_into_tiles(recipe, layout, 48, recipe->n <= 48 ? 48 : 32);
    if (tile_area(recipe, layout) * type_parts(recipe->type) <= MOST_AREA) return;
  }
  cut_into_tiles(recipe, layout, 32, (tensor_cores && recipe->m ? 40 : 32) / type_parts(recipe->type));
}

/* Waves per scheduler. Small tiles hide latency by their number, large ones by loading far ahead. */
static int choose_waves(const recipe_t* recipe, const layout_t* layout) {
  const int area = tile_area(recipe, layout);
  if (area >= 16) return 2;
  if (area > 4 || extent_of(recipe->k) > 48) return 3;
  return area == 1 ? 8 : area == 2 || recipe->k <= 12 ? 6 : 5;
}

/* The teams of one large group find each other's blocks of A in the cache. */
static void choose_groups(params_t* params, int waves, const layout_t* layout, const hardware_t* hardware) {
  const int wave = 4 * hardware->lanes;
  params->groups = ceil_div(waves * wave, min_int(hardware->max_threads, 640));
  params->teams = teams_for(max_int(1, waves / params->groups) * wave, layout->lanes, hardware);
  if (!hardware->info.is_gpu) params->groups = 4;
}

/* As deep a chunk as fits beside the tile, with a margin: a spill costs more than depth gains. */
static void choose_pipeline(recipe_t* recipe, int waves, const layout_t* layout, const hardware_t* hardware) {
  enum { OTHER_REGISTERS = 56 };
  params_t* params = &recipe->params;
  const int area = tile_area(recipe, layout), slab_steps = recipe_slab_steps(recipe, layout, hardware);
  const int spare =
      space_registers_available(waves * 4 * hardware->lanes, hardware) - 4 * area - OTHER_REGISTERS;
  const int room = spare / (3 * type_parts(recipe->type) * (params->tile_m + params->tile_n));
  const int most = !recipe->m || area > 16 || (area >= 12 && waves > 2) ? 2 : area >= 9 ? 3 : 12;
  params->depth =
      even_piece(slab_steps, clamp_int(room, params->steps ? 2 : 4, max_int(most, params->steps ? 2 : 4)));
  params->ahead = area == 1 || spare >= OTHER_REGISTERS;
  if (recipe->m && recipe->k <= 4 && area <= 4) params->batch = 2;
  if (params->depth >= 2 && space_tile_has_pairs(params, layout) && (area < 10 || area > 16))
    params->steps = 2;
}

static void choose_accesses(recipe_t* recipe, const layout_t* layout, const hardware_t* hardware) {
  params_t* params = &recipe->params;
  const int m = recipe->m, n = recipe->n;
  /* Spreading would fill the last fragment, whose one or two rows now take a single access. */
  const bool thin_edges = (m + 7) % 16 < 2 && (n + 7) % 16 < 2;
  params->spread = space_can_spread(recipe, layout) && !thin_edges;
  /* Among several tiles, the others want B too. */
  params->evict_b = space_can_evict(recipe, hardware) && recipe_tiles(recipe, layout, m, n) == 1 &&
                    n * recipe->k >= 280 && tile_area(recipe, layout) >= 4;
  /* Columns of whole sectors gain little from the copy, and meet in its banks. */
  if (m % 16 && m != 8) params->update = space_update_for(recipe, layout, hardware);
  if (space_check(recipe, hardware)) params->update = UPDATE_DIRECT;
}

/* A short stack takes as long as one team does, so tiles are small and all loads start at once. */
static void choose_for_latency(recipe_t* recipe, const layout_t* layout, const hardware_t* hardware) {
  params_t* params = &recipe->params;
  cut_into_tiles(recipe, layout, 16, 16);
  params->depth = even_piece(recipe_slab_steps(recipe, layout, hardware), 8 / type_parts(recipe->type));
  params->teams = teams_for(128, layout->lanes, hardware);
  params->groups = 4;
}

static params_t shaped_params(recipe_t recipe, const hardware_t* hardware, bool short_stack) {
  const int elements = extent_of(recipe.m) * extent_of(recipe.n);
  const bool mostly_padding = elements <= 16 && recipe.k <= 4;
  recipe.params = (params_t){.steps = mostly_padding ? 0 : first_steps(&recipe, hardware), .batch = 1};
  const layout_t layout = recipe_fragments(&recipe, hardware);
  if (short_stack && elements <= 48 * 48) {
    choose_for_latency(&recipe, &layout, hardware);
    return recipe.params;
  }
  choose_tile(&recipe, &layout);
  const int waves = choose_waves(&recipe, &layout);
  choose_groups(&recipe.params, waves, &layout, hardware);
  choose_pipeline(&recipe, waves, &layout, hardware);
  if (recipe.m && !recipe.portable) choose_accesses(&recipe, &layout, hardware);
  return recipe.params;
}

/* ---- The other kernels ---- */

static params_t generic_params(recipe_t recipe, const hardware_t* hardware) {
  recipe.params.steps = first_steps(&recipe, hardware);
  const layout_t layout = recipe_fragments(&recipe, hardware);
  return (params_t){.steps = recipe.params.steps,
                    .tile_m = max_int(1, min_int(4, 16 / layout.fragment_m)),
                    .tile_n = max_int(1, min_int(4, 16 / layout.fragment_n)),
                    .depth = 2,
                    .batch = 1,
                    .teams = teams_for(128, layout.lanes, hardware),
                    .groups = 4};
}

static params_t transpose_params(const recipe_t* recipe, const hardware_t* hardware) {
  enum { THREADS = 256, GROUP_BYTES = 8192 };
  const size_t bytes = (size_t)(recipe->m | 1) * recipe->n * type_size(recipe->type);
  const int batch =
      recipe->m ? clamp_int((double)min_int(GROUP_BYTES, hardware->local_bytes) / (double)bytes, 1, 64) : 1;
  return (params_t){.batch = batch, .teams = teams_for(THREADS, hardware->lanes, hardware), .groups = 1};
}

params_t heuristic_params(const recipe_t* recipe, const hardware_t* hardware, bool short_stack) {
  switch (recipe->kind) {
  case KERNEL_SHAPED: return shaped_params(*recipe, hardware, short_stack);
  case KERNEL_GENERIC: return generic_params(*recipe, hardware);
  case KERNEL_TRANSPOSE: return transpose_params(recipe, hardware);
  default: return (params_t){.teams = teams_for(64, hardware->lanes, hardware), .groups = 1};
  }
}

bool stack_is_short(const shape_t* shape, int size, const hardware_t* hardware) {
  enum { ALWAYS_SHORT = 256, PIECE = 32, TEAMS_PER_UNIT = 16 };
  const double pieces =
      (double)ceil_div(shape->m, PIECE) * ceil_div(shape->n, PIECE) * ceil_div(shape->k, PIECE);
  return size < ALWAYS_SHORT || size * pieces < (double)TEAMS_PER_UNIT * hardware->info.compute_units;
}
