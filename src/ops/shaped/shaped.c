#include "ops/shaped/shaped.h"

#include "ops/shaped/candidates.h"
#include "ops/shaped/heuristic.h"
#include "ops/shaped/space.h"
#include "ops/tile/products_trial.h"
#include "util/numbers.h"

extern const char text_of_tile[], text_of_shaped_slabs[], text_of_shaped_load[], text_of_shaped_update[],
    text_of_shaped[];

static void lay_out(const recipe_t* recipe, const hardware_t* hardware, void* layout) {
  *(shaped_layout_t*)layout = shaped_layout(recipe, hardware);
}

static void write_source(source_t* source) {
  const recipe_t* recipe = source->recipe;
  const shaped_params_t* params = shaped_params(recipe);
  const shaped_layout_t layout = shaped_layout(recipe, source->hardware);
  const bool reproducible = recipe->variant & REPRODUCIBLE;
  const struct {
    const char* name;
    int value;
  } macros[] = {
      {"FIXED_SHAPE", has_fixed_shape(recipe)},
      {"M", recipe->dims.m},
      {"N", recipe->dims.n},
      {"K", recipe->dims.k},
      {"A_TRANSPOSED", (recipe->variant & A_TRANSPOSED) != 0},
      {"B_TRANSPOSED", (recipe->variant & B_TRANSPOSED) != 0},
      {"SCALED", (recipe->variant & SCALED) != 0},
      {"REPRODUCIBLE", reproducible},
      {"SIDE", layout.side},
      {"SLAB_STEPS", layout.slab_steps},
      {"ROUND", layout.round},
      {"GROUP_SLABS", layout.group_slabs},
      {"COPY_BYTES", layout.copy_bytes},
      {"PREFETCH_C", layout.prefetch_c},
      {"TILE_M", params->tile_m},
      {"TILE_N", params->tile_n},
      {"DEPTH", params->depth},
      {"STEPS", max_int(1, params->steps)},
      {"BATCH", params->batch},
      {"AHEAD", params->ahead},
      {"SPREAD", params->spread},
      {"CLAMP", params->clamp},
      {"ROTATE", params->rotate},
      /* A table's row also serves a compiler that is too old for these two. */
      {"EVICT_B", params->evict_b && source->hardware->has_cache_policies},
      /* The copy engine keeps no order among its additions. */
      {"BULK_UPDATE", params->update == UPDATE_BULK && source->hardware->has_bulk_add && !reproducible},
  };
  for (int i = 0; i < COUNT_OF(macros); i++) source_define(source, macros[i].name, macros[i].value);
  source_add_fragments(source, &layout.fragments, layout.threads, params->groups);
  source_add(source, text_of_tile);
  source_add(source, text_of_shaped_slabs);
  source_add(source, text_of_shaped_load);
  source_add(source, text_of_shaped_update);
  source_add(source, text_of_shaped);
}

static int64_t ceil_div64(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* Whole waves of equal groups leave no compute unit idle at the end. If the tiles alone nearly fill a wave,
 * several waves make the ragged one matter less. */
static int slabs_per_group(const kernel_t* kernel, int64_t slabs, int tile_sets, int units) {
  enum { SEVERAL = 4 };
  const shaped_layout_t* layout = kernel->layout;
  const int resident = units * shaped_params(&kernel->recipe)->groups;
  const int waves = SEVERAL * tile_sets > resident ? SEVERAL : 1;
  const int ranges_at_once = max_int(1, waves * resident / tile_sets);
  const int64_t ranges = ranges_at_once * ceil_div64(ceil_div64(slabs, layout->group_slabs), ranges_at_once);
  return (int)ceil_div64(slabs, ranges);
}

static status_t launch(const kernel_t* kernel, stream_t* stream, const void* products) {
  enum { MOST_ARGUMENTS = 14 };
  const products_t* work = products;
  const batch_t* batch = work->batch;
  const recipe_t* recipe = &kernel->recipe;
  const shaped_layout_t* layout = kernel->layout;
  const int tile_sets = ceil_div(shaped_tiles(recipe, &layout->fragments, work->dims), layout->side);
  const int64_t slabs = (int64_t)work->size * slabs_per_entry(layout, work->dims.k);
  const int group_slabs = slabs_per_group(kernel, slabs, tile_sets, work->units);

  argument_t arguments[MOST_ARGUMENTS];
  int count = 0;
  arguments[count++] = buffer_argument(work->entries, 0);
  arguments[count++] = operand_argument(batch, batch->a);
  arguments[count++] = operand_argument(batch, batch->b);
  arguments[count++] = operand_argument(batch, batch->c);
  arguments[count++] = int_argument(work->size);
  arguments[count++] = int_argument(group_slabs);
  if (!has_fixed_shape(recipe)) {
    const int values[] = {work->dims.m, work->dims.n, work->dims.k, work->b_transposed};
    for (int i = 0; i < COUNT_OF(values); i++) arguments[count++] = int_argument(values[i]);
  }
  if (recipe->variant & SCALED) {
    arguments[count++] = real_argument(recipe->type, batch->alpha[0]);
    arguments[count++] = real_argument(recipe->type, batch->alpha[1]);
  }
  if (recipe->variant & REPRODUCIBLE) arguments[count++] = buffer_argument(work->bucket_ends, 0);
  const int groups = (int)ceil_div64(slabs, group_slabs) * tile_sets;
  return kernel_launch(kernel, stream, groups, copies_bytes(layout), arguments, count);
}

static status_t check_shaped(const kernel_t* kernel, trial_t* trial, int round) {
  (void)round;
  return trial_of_products(kernel, trial, UNIFORM_FORMAT, kernel->recipe.variant, &kernel->recipe.dims, 1);
}

static status_t check_large(const kernel_t* kernel, trial_t* trial, int round) {
  const int layouts = round == 0 ? B_TRANSPOSED : 0;
  return trial_of_products(kernel, trial, UNIFORM_FORMAT, kernel->recipe.variant | layouts,
                           &(dims_t){67, 35, 43}, 1);
}

const family_t shaped_family = {
    .prefix = "smm",
    .is_optional = true,
    .params = shaped_param_list,
    .nparams = NSHAPED_PARAMS,
    .choose_params = heuristic_params,
    .table_name = "shaped",
    .check_params = space_check,
    .list_candidates = candidates_visit,
    .list_leaner = heuristic_leaner,
    .layout_size = sizeof(shaped_layout_t),
    .lay_out = lay_out,
    .write_source = write_source,
    .launch = launch,
    .starts_early = true,
    .check = check_shaped,
    .check_rounds = 1,
};

const family_t large_family = {
    .prefix = "smm",
    .suffix = "large",
    .is_optional = true,
    .params = shaped_param_list,
    .nparams = NSHAPED_PARAMS,
    .choose_params = heuristic_params,
    .table_name = "large",
    .check_params = space_check,
    .list_candidates = candidates_visit,
    .list_leaner = heuristic_leaner,
    .layout_size = sizeof(shaped_layout_t),
    .lay_out = lay_out,
    .write_source = write_source,
    .launch = launch,
    .starts_early = true,
    .check = check_large,
    .check_rounds = 2,
};

recipe_t shaped_recipe(const batch_t* batch, bool reproducible) {
  const dims_t dims = batch->dims;
  recipe_t recipe = {.family = &shaped_family, .type = batch->type, .dims = dims};
  recipe.variant = variant_for(batch, reproducible);
  if (batch_is_scaled(batch)) recipe.variant |= SCALED;
  if (max_int(dims.m * dims.n, max_int(dims.m, dims.n) * dims.k) > TRIAL_LARGEST_BLOCK) {
    recipe.family = &large_family;
    recipe.dims = (dims_t){TYPICAL_LARGE_SIDE, TYPICAL_LARGE_SIDE, TYPICAL_LARGE_SIDE};
    return recipe;
  }
  if (batch_b_transposed(batch, dims.n, dims.k)) recipe.variant |= B_TRANSPOSED;
  return recipe;
}

bool stack_is_short(dims_t dims, int size, const hardware_t* hardware) {
  enum { ALWAYS_SHORT = 256, PIECE = 32, FEW_ROWS = 16, PIECES_PER_UNIT = 20 };
  const double pieces = (double)ceil_div(dims.m, PIECE) * ceil_div(dims.n, PIECE) * ceil_div(dims.k, PIECE);
  /* The kernel for short stacks has twice the teams for such blocks, and keeps up for twice as long. */
  const double weight = pieces == 1 && dims.m <= FEW_ROWS ? 0.5 : pieces;
  return size < ALWAYS_SHORT || size * weight < (double)PIECES_PER_UNIT * hardware->info.compute_units;
}
