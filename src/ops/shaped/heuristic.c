/* The numbers here are fitted to what the tuner finds on Hopper. */
#include "ops/shaped/heuristic.h"

#include "ops/shaped/space.h"
#include "util/numbers.h"

enum { SCHEDULERS = 4 }; /* of a compute unit; a wave is a warp or wavefront on each */

/* Areas of a tile, in pairs of sums per lane. On tensor cores such a pair is a fragment. */
enum { SMALL_AREA = 4, MEDIUM_AREA = 9, AMPLE_AREA = 12, LARGE_AREA = 16, MOST_AREA = 36 };

/* A recipe whose parameters are being chosen. */
typedef struct {
  recipe_t recipe;
  shaped_params_t* params;
  fragments_t fragments;
  const hardware_t* hardware;
} draft_t;

static int tile_area(const draft_t* draft) {
  const shaped_params_t* params = draft->params;
  return ceil_div(tile_values(draft->recipe.type, &draft->fragments, params->tile_m, params->tile_n), 2);
}

static int teams_for(int threads, const draft_t* draft) {
  return max_int(1, threads_for(threads, draft->hardware) / draft->fragments.lanes);
}

static void cut_into_tiles(draft_t* draft, int most_rows, int most_columns) {
  enum {
    USUAL_FRAGMENT_ROWS = 8,
    USUAL_FRAGMENT_COLUMNS = 4
  }; /* a smaller fragment earns no more registers */
  const fragments_t* fragments = &draft->fragments;
  const int down = ceil_div(draft->recipe.dims.m, fragments->m);
  const int across = ceil_div(draft->recipe.dims.n, fragments->n);
  const int most_down = most_rows / max_int(USUAL_FRAGMENT_ROWS, fragments->m);
  const int most_across = most_columns / max_int(USUAL_FRAGMENT_COLUMNS, fragments->n);
  draft->params->tile_m = even_piece(down, most_down);
  draft->params->tile_n = even_piece(across, max_int(1, most_across));
}

/* The largest tile loads its operands least often, and a whole block's loads them once. */
static void choose_tile(draft_t* draft) {
  enum { USUAL_SIDE = 32, WIDE_SIDE = 40, LONGEST_WHOLE_SIDE = 48 };
  const dims_t* dims = &draft->recipe.dims;
  const int parts = type_parts(draft->recipe.type);
  const matrix_unit_t unit = draft->fragments.matrix_unit;
  const bool on_tensor_cores = unit == MATRIX_MMA_8 || unit == MATRIX_MMA_16;
  if (on_tensor_cores && dims->m <= LONGEST_WHOLE_SIDE) {
    cut_into_tiles(draft, LONGEST_WHOLE_SIDE,
                   dims->n <= LONGEST_WHOLE_SIDE ? LONGEST_WHOLE_SIDE : USUAL_SIDE);
    if (tile_area(draft) * parts <= MOST_AREA) return;
  }
  const int columns = on_tensor_cores && has_fixed_shape(&draft->recipe) ? WIDE_SIDE : USUAL_SIDE;
  cut_into_tiles(draft, USUAL_SIDE, columns / parts);
}

/* Waves on a compute unit. Small tiles hide latency by their number, large ones by loading far ahead. */
static int choose_waves(const draft_t* draft) {
  enum { SHALLOW = 12, DEEP = 48 };
  const int area = tile_area(draft);
  const int k = draft->recipe.dims.k;
  if (area >= LARGE_AREA) return 2;
  if (area > SMALL_AREA || k > DEEP) return 3;
  if (area == 1) return 8;
  if (area == 2 || k <= SHALLOW) return 6;
  return 5;
}

/* The teams of one large group find each other's blocks of A in the cache. */
static void choose_groups(draft_t* draft, int waves) {
  enum { LARGEST_GROUP = 640, GROUPS_ON_A_CPU = 4 };
  const hardware_t* hardware = draft->hardware;
  const int wave_threads = SCHEDULERS * hardware->lanes;
  const int groups = ceil_div(waves * wave_threads, min_int(hardware->max_threads, LARGEST_GROUP));
  draft->params->teams = teams_for(max_int(1, waves / groups) * wave_threads, draft);
  draft->params->groups = hardware->info.is_gpu ? groups : GROUPS_ON_A_CPU;
}

/* A large tile has work enough for a shallow chunk. */
static int deepest_useful_chunk(const draft_t* draft, int waves) {
  const int area = tile_area(draft);
  if (!has_fixed_shape(&draft->recipe) || area > LARGE_AREA) return 2;
  if (area >= AMPLE_AREA && waves > 2) return 2;
  return area >= MEDIUM_AREA ? 3 : 12;
}

/* As deep a chunk as fits beside the tile, with a margin: a spill costs more than depth gains. */
static void choose_pipeline(draft_t* draft, int waves) {
  enum { OTHER_REGISTERS = 56, REGISTERS_PER_AREA = 4, REGISTERS_PER_OPERAND = 3, ONE_FRAGMENT_DEEP = 4 };
  const hardware_t* hardware = draft->hardware;
  shaped_params_t* params = draft->params;
  const int area = tile_area(draft);
  const int available = registers_available(waves * SCHEDULERS * hardware->lanes, hardware);
  const int spare = available - REGISTERS_PER_AREA * area - OTHER_REGISTERS;
  const int operands_per_step = type_parts(draft->recipe.type) * (params->tile_m + params->tile_n);
  const int affordable = spare / (REGISTERS_PER_OPERAND * operands_per_step);
  const int shallowest = params->steps ? 2 : 4;
  const int deepest = max_int(deepest_useful_chunk(draft, waves), shallowest);
  const int slab_steps = shaped_slab_steps(&draft->recipe, &draft->fragments, hardware);
  params->depth = even_piece(slab_steps, clamp_int(affordable, shallowest, deepest));
  params->ahead = area == 1 || spare >= OTHER_REGISTERS;
  if (draft->recipe.dims.k <= ONE_FRAGMENT_DEEP && area <= SMALL_AREA) params->batch = 2;
  const bool deeper_instruction_pays = area <= MEDIUM_AREA || area > LARGE_AREA;
  if (params->depth >= 2 && space_tile_has_pairs(params, &draft->fragments) && deeper_instruction_pays)
    params->steps = 2;
}

/* Whether the last pair of fragments has one or two rows in its second. */
static bool has_thin_edge(int rows) { return rows % 16 == 9 || rows % 16 == 10; }

static void choose_accesses(draft_t* draft) {
  enum { LEAST_EVICTED = 280 }; /* elements of B that crowd A out */
  const recipe_t* recipe = &draft->recipe;
  const dims_t dims = recipe->dims;
  shaped_params_t* params = draft->params;
  /* Spreading would fill a thin edge, which now takes a single access. */
  params->spread =
      space_can_spread(recipe, &draft->fragments) && !(has_thin_edge(dims.m) && has_thin_edge(dims.n));
  /* Among several tiles, the others want B too. */
  params->evict_b = space_can_evict(recipe, draft->hardware) &&
                    shaped_tiles(recipe, &draft->fragments, dims) == 1 && dims.n * dims.k >= LEAST_EVICTED &&
                    tile_area(draft) >= SMALL_AREA;
  /* Columns of whole sectors gain little from the copy, and meet in its banks. */
  const bool columns_are_whole_sectors = dims.m % 16 == 0 || dims.m == 8;
  if (!columns_are_whole_sectors)
    params->update = space_update_for(recipe, &draft->fragments, draft->hardware);
  if (recipe_check(recipe, draft->hardware)) params->update = UPDATE_DIRECT;
}

/* A short stack takes as long as one team does, so tiles are small and all loads start at once. */
static void choose_for_latency(draft_t* draft) {
  enum { SIDE = 16, DEEPEST = 8, THREADS = 128, GROUPS = 4 };
  cut_into_tiles(draft, SIDE, SIDE);
  const int slab_steps = shaped_slab_steps(&draft->recipe, &draft->fragments, draft->hardware);
  draft->params->depth = even_piece(slab_steps, DEEPEST / type_parts(draft->recipe.type));
  draft->params->teams = teams_for(THREADS, draft);
  draft->params->groups = GROUPS;
}

params_t heuristic_params(const recipe_t* recipe, const hardware_t* hardware, stack_kind_t kind) {
  enum { TINY_BLOCK = 16, TINY_DEPTH = 4, LARGEST_FOR_LATENCY = 48 * 48 };
  draft_t draft = {.recipe = *recipe, .hardware = hardware};
  draft.recipe.params = (params_t){{0}};
  draft.params = shaped_params(&draft.recipe);
  const int elements = recipe->dims.m * recipe->dims.n;
  const bool fragment_would_be_padding = elements <= TINY_BLOCK && recipe->dims.k <= TINY_DEPTH;
  draft.params->steps = !recipe->portable && most_steps(hardware) > 0 && !fragment_would_be_padding;
  draft.params->batch = 1;
  draft.fragments = shaped_fragments(&draft.recipe, hardware);
  if (kind == SHORT_STACK && elements <= LARGEST_FOR_LATENCY) {
    choose_for_latency(&draft);
    return draft.recipe.params;
  }
  choose_tile(&draft);
  const int waves = choose_waves(&draft);
  choose_groups(&draft, waves);
  choose_pipeline(&draft, waves);
  if (has_fixed_shape(recipe) && !recipe->portable) choose_accesses(&draft);
  return draft.recipe.params;
}
