#include "ops/shaped/candidates.h"

#include "ops/shaped/space.h"
#include "util/numbers.h"

/* Each test below judges one parameter, and may read those before it. */
typedef struct {
  recipe_t recipe;
  const hardware_t* hardware;
  fragments_t fragments;
  candidate_visitor_t visit;
  void* context;
} walk_t;

static int block_elements(const walk_t* walk) { return walk->recipe.dims.m * walk->recipe.dims.n; }

/* Beside a matrix unit, plain multiply-adds have a chance only where a fragment would be mostly padding. */
static bool steps_fit(const walk_t* walk, const shaped_params_t* params) {
  const matrix_unit_t unit = walk->hardware->matrix_unit;
  if (params->steps == 0) return unit == MATRIX_NONE || block_elements(walk) <= 20;
  return params->steps == 1 ? unit != MATRIX_NONE : unit == MATRIX_MMA_16;
}

static bool side_fits(int extent, int fragment, int piece) {
  enum { LONGEST_SIDE = 48 };
  return piece == even_piece(ceil_div(extent, fragment), piece) && piece * fragment <= LONGEST_SIDE;
}

static bool tile_m_fits(const walk_t* walk, const shaped_params_t* params) {
  return side_fits(walk->recipe.dims.m, walk->fragments.m, params->tile_m);
}

/* A tile much smaller than registers allow loads its operands too often. */
static bool tile_n_fits(const walk_t* walk, const shaped_params_t* params) {
  enum { AMPLE_AREA = 24 * 24 };
  const fragments_t* fragments = &walk->fragments;
  const int area = params->tile_m * fragments->m * params->tile_n * fragments->n;
  const int ample = min_int(AMPLE_AREA, block_elements(walk)) / type_parts(walk->recipe.type);
  return side_fits(walk->recipe.dims.n, fragments->n, params->tile_n) && 3 * area >= 2 * ample &&
         (params->steps < 2 || space_tile_has_pairs(params, fragments));
}

static int slab_steps(const walk_t* walk) {
  return shaped_slab_steps(&walk->recipe, &walk->fragments, walk->hardware);
}

static bool depth_fits(const walk_t* walk, const shaped_params_t* params) {
  const int depth = params->depth, whole = slab_steps(walk);
  if (depth > whole || depth < params->steps) return false;
  return depth == whole || depth <= 4;
}

static bool batch_fits(const walk_t* walk, const shaped_params_t* params) {
  const bool tiny = params->depth == slab_steps(walk) && params->depth * params->tile_m * params->tile_n <= 2;
  if (params->batch <= 2) return true;
  if (tiny) return params->batch == 4;
  return params->depth == 1 && params->batch == 3;
}

static bool any_fits(const walk_t* walk, const shaped_params_t* params) { return walk && params; }

/* Whole waves for each scheduler. */
static bool teams_fit(const walk_t* walk, const shaped_params_t* params) {
  const int quantum = min_int(wave_threads(walk->hardware), walk->hardware->max_threads);
  const int threads = params->teams * walk->fragments.lanes;
  return threads % quantum == 0 && threads <= walk->hardware->max_threads &&
         (walk->hardware->info.is_gpu || threads == quantum);
}

/* One or two large groups share operands in the cache; many small ones start sooner. */
static bool groups_fit(const walk_t* walk, const shaped_params_t* params) {
  const hardware_t* hardware = walk->hardware;
  const shaped_layout_t layout = shaped_layout(&walk->recipe, hardware);
  if (!hardware->info.is_gpu) return params->groups == 4;
  const int waves = ceil_div(layout.threads, wave_threads(hardware));
  const int resident = waves * params->groups;
  if ((params->groups > 2 && waves > 1) || resident < 2 || (resident > 6 && resident % 4)) return false;
  const int needed = space_registers_needed(&walk->recipe, &layout.fragments);
  const int available = registers_available(resident * wave_threads(hardware), hardware);
  return 15 * needed <= 16 * available && available <= 2 * needed;
}

static bool spread_fits(const walk_t* walk, const shaped_params_t* params) {
  const dims_t* dims = &walk->recipe.dims;
  const bool needs_partner = walk->recipe.type != dbcsr_type_complex_8;
  const bool rows_meet = needs_partner ? params->tile_m > 1 && dims->m % 8 != 4 : dims->m % 2;
  const bool columns_meet = needs_partner ? params->tile_n > 1 && dims->n % 8 != 4 : dims->n % 2;
  return !params->spread ||
         (space_can_spread(&walk->recipe, &walk->fragments) && (rows_meet || columns_meet));
}

static bool clamp_fits(const walk_t* walk, const shaped_params_t* params) {
  return !params->clamp || walk->recipe.dims.m % (params->tile_m * walk->fragments.m) ||
         walk->recipe.dims.n % (params->tile_n * walk->fragments.n);
}

/* Only a large group finds its A again, and only large blocks crowd it out. */
static bool evict_b_fits(const walk_t* walk, const shaped_params_t* params) {
  if (!params->evict_b) return true;
  return walk->hardware->has_cache_policies && params->groups <= 2 &&
         walk->recipe.dims.n * walk->recipe.dims.k >= 160;
}

static bool update_fits(const walk_t* walk, const shaped_params_t* params) {
  return params->update == UPDATE_DIRECT ||
         params->update == (int)space_update_for(&walk->recipe, &walk->fragments, walk->hardware);
}

static bool rotate_fits(const walk_t* walk, const shaped_params_t* params) {
  return !params->rotate || space_can_rotate(&walk->recipe, &walk->fragments, walk->hardware);
}

static bool (*const fits[])(const walk_t*, const shaped_params_t*) = {
    steps_fit,  tile_m_fits, tile_n_fits, depth_fits,   batch_fits,  any_fits,   teams_fit,
    groups_fit, spread_fits, clamp_fits,  evict_b_fits, update_fits, rotate_fits};
_Static_assert(COUNT_OF(fits) == NSHAPED_PARAMS,
               "every parameter needs a test, in the order of shaped_param_list");

/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are parameters. */
static void walk_from(walk_t walk, int index) {
  if (index == NSHAPED_PARAMS) {
    if (!space_check(&walk.recipe, walk.hardware)) walk.visit(walk.context, walk.recipe.params);
    return;
  }
  for (int value = shaped_param_list[index].least; value <= shaped_param_list[index].most; value++) {
    walk.recipe.params.values[index] = value;
    walk.fragments = shaped_fragments(&walk.recipe, walk.hardware);
    if (fits[index](&walk, shaped_params(&walk.recipe))) walk_from(walk, index + 1);
  }
}

void candidates_visit(const recipe_t* recipe, const hardware_t* hardware, candidate_visitor_t visit,
                      void* context) {
  walk_t walk = {.recipe = *recipe, .hardware = hardware, .visit = visit, .context = context};
  walk.recipe.params = params_fallback(recipe->family);
  walk_from(walk, 0);
}
