/* For NVIDIA's tensor cores, the numbers here are fitted to what the tuner finds on Hopper. Other GPUs get
 * what their registers allow. */
#include "ops/shaped/heuristic.h"

#include "ops/shaped/space.h"
#include "util/numbers.h"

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

/* Waves on a scheduler. Small tiles hide latency by their number, large ones by loading far ahead. */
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
  const int groups = ceil_div(waves * wave_threads(hardware), min_int(hardware->max_threads, LARGEST_GROUP));
  draft->params->teams = teams_for(max_int(1, waves / groups) * wave_threads(hardware), draft);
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
  const int available = registers_available(waves * wave_threads(hardware), hardware);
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

/* Spreading would fill a thin edge, which now takes a single access. */
static bool spreading_pays(const draft_t* draft) {
  const dims_t* dims = &draft->recipe.dims;
  return space_can_spread(&draft->recipe, &draft->fragments) &&
         !(has_thin_edge(dims->m) && has_thin_edge(dims->n) && draft->recipe.type != dbcsr_type_complex_8);
}

/* NVIDIA's OpenCL grants a group little local memory. The copies of C are worth more than a third wave. */
static void make_room_for_copies(draft_t* draft) {
  enum { FEWEST_WAVES = 2 };
  if (!recipe_check(&draft->recipe, draft->hardware)) return;
  const shaped_params_t with_all_waves = *draft->params;
  choose_groups(draft, FEWEST_WAVES);
  choose_pipeline(draft, FEWEST_WAVES);
  if (!recipe_check(&draft->recipe, draft->hardware)) return;
  *draft->params = with_all_waves;
  draft->params->update = UPDATE_DIRECT;
}

static void choose_accesses(draft_t* draft) {
  enum { LEAST_EVICTED = 280 };  /* elements of B that crowd A out */
  enum { LEAST_ROTATED = 1024 }; /* bytes of A that repay the work of rotating */
  const recipe_t* recipe = &draft->recipe;
  const dims_t dims = recipe->dims;
  shaped_params_t* params = draft->params;
  params->spread = spreading_pays(draft);
  params->rotate = space_can_rotate(recipe, &draft->fragments, draft->hardware) &&
                   dims.m * dims.k * type_size(recipe->type) >= LEAST_ROTATED;
  /* Among several tiles, the others want B too. */
  params->evict_b = draft->hardware->has_cache_policies && space_can_evict(recipe, draft->hardware) &&
                    shaped_tiles(recipe, &draft->fragments, dims) == 1 && dims.n * dims.k >= LEAST_EVICTED &&
                    tile_area(draft) >= SMALL_AREA;
  /* Columns of whole sectors gain little from the copy, and meet in its banks. */
  const bool columns_are_whole_sectors = dims.m % 16 == 0 || dims.m == 8;
  if (!columns_are_whole_sectors)
    params->update = space_update_for(recipe, &draft->fragments, draft->hardware);
  make_room_for_copies(draft);
}

/* ---- GPUs that nothing was fitted on ---- */

static int registers_wanted(const draft_t* draft) {
  enum { ONE_SPARE_IN = 8 };
  const int needed = space_registers_needed(&draft->recipe, &draft->fragments);
  return needed + needed / ONE_SPARE_IN;
}

static bool fits_a_thread(const draft_t* draft) {
  return registers_wanted(draft) <= draft->hardware->unit.thread_registers;
}

/* Cuts the block into more tiles, along the side on which a tile has more fragments. */
static bool shrink_tile(draft_t* draft) {
  shaped_params_t* params = draft->params;
  const dims_t* dims = &draft->recipe.dims;
  const fragments_t* fragments = &draft->fragments;
  const int least_side = has_fixed_shape(&draft->recipe) ? 1 : LEAST_LARGE_TILE;
  const bool can_shorten = (params->tile_m - 1) * fragments->m >= least_side;
  const bool can_narrow = (params->tile_n - 1) * fragments->n >= least_side;
  if (can_shorten && (params->tile_m > params->tile_n || !can_narrow))
    params->tile_m = even_piece(ceil_div(dims->m, fragments->m), params->tile_m - 1);
  else if (can_narrow)
    params->tile_n = even_piece(ceil_div(dims->n, fragments->n), params->tile_n - 1);
  return can_shorten || can_narrow;
}

/* The largest tile that fits, then the deepest chunk, then as many waves as there are registers for. */
static void choose_by_registers(draft_t* draft) {
  enum { SHALLOWEST = 2, DEEPEST = 4 };
  const compute_unit_t* unit = &draft->hardware->unit;
  shaped_params_t* params = draft->params;
  const int slab_steps = shaped_slab_steps(&draft->recipe, &draft->fragments, draft->hardware);
  const bool has_registers_to_spare = !hardware_has_few_registers(draft->hardware);
  params->ahead = has_registers_to_spare;
  params->depth = even_piece(slab_steps, SHALLOWEST);
  while (!fits_a_thread(draft) && shrink_tile(draft)) continue;
  for (int most = has_registers_to_spare ? DEEPEST : SHALLOWEST; most >= 1; most--) {
    params->depth = even_piece(slab_steps, most);
    if (fits_a_thread(draft)) break;
  }
  const int granted = ceil_div(registers_wanted(draft), unit->register_granule) * unit->register_granule;
  params->teams = teams_for(wave_threads(draft->hardware), draft);
  params->groups = clamp_int((double)unit->registers / granted, 1, unit->waves);
}

/* ---- Any device ---- */

/* A short stack takes as long as one team does, so tiles are small and all loads start at once. But every
 * team ends with an update of C. Where a tile of whole columns makes that cheap, it is taken, with fewer
 * teams. */
static void choose_for_latency(draft_t* draft) {
  enum { SIDE = 16, TALL_SIDE = 32, DEEPEST = 8, THREADS = 128, GROUPS = 4 };
  const recipe_t* recipe = &draft->recipe;
  shaped_params_t* params = draft->params;
  const int parts = type_parts(recipe->type);
  const bool is_fitted = params->steps && team_is_nvidia_warp(&draft->fragments, draft->hardware);
  const bool is_tall = is_fitted && parts == 1 && recipe->dims.m > SIDE && recipe->dims.m <= TALL_SIDE;
  cut_into_tiles(draft, is_tall ? TALL_SIDE : SIDE, SIDE);
  params->depth = even_piece(shaped_slab_steps(recipe, &draft->fragments, draft->hardware), DEEPEST / parts);
  params->teams = teams_for(THREADS, draft);
  params->groups = is_tall ? GROUPS / 2 : GROUPS;
  if (!is_fitted) return;
  params->spread = spreading_pays(draft);
  params->update = min_int(UPDATE_BY_COPY, space_update_for(recipe, &draft->fragments, draft->hardware));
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
  /* Elsewhere a load that only some lanes make costs a branch, and registers to get around it. */
  draft.params->clamp = hardware->info.is_gpu && hardware->vendor != VENDOR_NVIDIA;
  if (kind == SHORT_STACK && elements <= LARGEST_FOR_LATENCY) {
    choose_for_latency(&draft);
    return draft.recipe.params;
  }
  choose_tile(&draft);
  if (hardware_is_unfitted(hardware)) {
    choose_by_registers(&draft);
  } else {
    const int waves = choose_waves(&draft);
    choose_groups(&draft, waves);
    choose_pipeline(&draft, waves);
  }
  if (has_fixed_shape(recipe) && !recipe->portable) choose_accesses(&draft);
  return draft.recipe.params;
}

/* ---- Leaner parameters ---- */

static int waves_of_a_group(const draft_t* draft) {
  return ceil_div(draft->params->teams * draft->fragments.lanes, wave_threads(draft->hardware));
}

static int resident_waves(const draft_t* draft) { return waves_of_a_group(draft) * draft->params->groups; }

/* Fails if a thread would gain no registers by it. */
static bool drop_a_wave(draft_t* draft) {
  const hardware_t* hardware = draft->hardware;
  const int waves = resident_waves(draft);
  const int threads = wave_threads(hardware);
  if (waves == 1 ||
      registers_available((waves - 1) * threads, hardware) == registers_available(waves * threads, hardware))
    return false;
  if (waves_of_a_group(draft) == 1)
    draft->params->groups--;
  else
    choose_groups(draft, waves - 1);
  return true;
}

/* The parameters with the pipeline that the registers of a changed tile or group allow. */
static params_t with_new_pipeline(const draft_t* draft) {
  draft_t copy = *draft;
  copy.params = shaped_params(&copy.recipe);
  if (!hardware_is_unfitted(copy.hardware)) choose_pipeline(&copy, resident_waves(&copy));
  return copy.recipe.params;
}

/* A compiler loads as early as it dares, and sometimes dares a little too much. So the steps that change its
 * schedule come before those that cost occupancy, loading ahead or reuse. */
int heuristic_leaner(const recipe_t* recipe, const hardware_t* hardware, size_t spilled_bytes,
                     params_t* leaner) {
  enum { MOST_SMALLER_TILES = 2, BYTES_WORTH_A_SMALLER_TILE = 48 };
  draft_t draft = {.recipe = *recipe, .fragments = shaped_fragments(recipe, hardware), .hardware = hardware};
  shaped_params_t* params = draft.params = shaped_params(&draft.recipe);
  params_t* current = &draft.recipe.params;
  int count = 0;

  params->steps = min_int(params->steps, 1);
  leaner[count++] = *current;
  if (params->depth > 2) params->depth = ceil_div(params->depth, 2);
  leaner[count++] = *current;
  if (drop_a_wave(&draft)) {
    leaner[count++] = with_new_pipeline(&draft);
    leaner[count++] = *current;
  }
  const params_t so_far = *current;

  params->clamp = true;
  leaner[count++] = *current;

  *current = so_far;
  params->depth = 1;
  params->batch = 2;
  leaner[count++] = *current;

  *current = so_far;
  params->ahead = false;
  leaner[count++] = *current;
  params->clamp = true;
  leaner[count++] = *current;

  const int smaller_tiles =
      clamp_int((double)spilled_bytes / BYTES_WORTH_A_SMALLER_TILE, 0, MOST_SMALLER_TILES);
  if (!smaller_tiles) return count;
  *current = so_far;
  params->evict_b = false; /* the other tiles want B too */
  params->rotate = false;
  for (int i = 0; i < smaller_tiles && shrink_tile(&draft); i++) {
    if (recipe_check(&draft.recipe, hardware)) params->update = UPDATE_DIRECT;
    leaner[count++] = with_new_pipeline(&draft);
  }
  params->ahead = false;
  params->clamp = true;
  leaner[count++] = *current;
  return count;
}
