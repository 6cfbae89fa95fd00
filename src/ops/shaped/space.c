#include "ops/shaped/space.h"

#include "util/numbers.h"

static int own_tile_values(const recipe_t* recipe, const fragments_t* fragments) {
  return tile_values(recipe->type, fragments, shaped_params(recipe)->tile_m, shaped_params(recipe)->tile_n);
}

/* The tile, the ring of chunks, and addresses. */
int space_registers_needed(const recipe_t* recipe, const fragments_t* fragments) {
  enum { ADDRESSES = 28, REGISTER_BYTES = 4 };
  const shaped_params_t* params = shaped_params(recipe);
  const bool sums_are_double = type_is_double(recipe->type) || fragments->matrix_unit != MATRIX_NONE;
  const int sums = (sums_are_double ? 2 : 1) * own_tile_values(recipe, fragments);
  const int operands = params->batch * params->depth * (params->tile_m + params->tile_n);
  return ADDRESSES + sums + operands * (int)type_size(recipe->type) / REGISTER_BYTES;
}

bool space_tile_has_pairs(const shaped_params_t* params, const fragments_t* fragments) {
  return fragments->matrix_unit == MATRIX_MMA_16 && params->tile_m * params->tile_n > 1;
}

bool space_can_spread(const recipe_t* recipe, const fragments_t* fragments) {
  return has_fixed_shape(recipe) && fragments->m == 8 && fragments->k == 4 && type_size(recipe->type) >= 8;
}

bool space_can_evict(const recipe_t* recipe, const hardware_t* hardware) {
  return hardware->nvidia_capability >= 80 && recipe->type == dbcsr_type_real_8;
}

/* One team must own its stretch, and its lanes must be able to vote. */
bool space_can_rotate(const recipe_t* recipe, const fragments_t* fragments, const hardware_t* hardware) {
  return team_is_nvidia_warp(fragments, hardware) && shaped_tiles(recipe, fragments, recipe->dims) == 1;
}

static update_t best_update(const recipe_t* recipe, const fragments_t* fragments,
                            const hardware_t* hardware) {
  const bool tile_is_whole_columns = shaped_params(recipe)->tile_m * fragments->m >= recipe->dims.m;
  if (!team_is_nvidia_warp(fragments, hardware) || !tile_is_whole_columns) return UPDATE_DIRECT;
  return hardware->nvidia_capability >= 90 ? UPDATE_BULK : UPDATE_BY_COPY;
}

update_t space_update_for(const recipe_t* recipe, const fragments_t* fragments, const hardware_t* hardware) {
  enum { LEAST_BULK = 200 }; /* elements that are worth starting the copy engine */
  const update_t best = best_update(recipe, fragments, hardware);
  const bool bulk_pays = hardware->has_bulk_add && recipe->dims.m * recipe->dims.n >= LEAST_BULK;
  return best == UPDATE_BULK && !bulk_pays ? UPDATE_BY_COPY : best;
}

static status_t too_high(const char* param) {
  return fail(DBCSR_ACC_ERROR_ARGUMENT, "%s is too high for this device, type and tile", param);
}

static status_t check_features(const recipe_t* recipe, const fragments_t* fragments,
                               const hardware_t* hardware) {
  const shaped_params_t* params = shaped_params(recipe);
  if (params->steps > most_steps(hardware)) return too_high("steps");
  if (params->spread && !space_can_spread(recipe, fragments)) return too_high("spread");
  if (params->evict_b && !space_can_evict(recipe, hardware)) return too_high("evict_b");
  if (params->update > (int)best_update(recipe, fragments, hardware)) return too_high("update");
  if (params->rotate && !space_can_rotate(recipe, fragments, hardware)) return too_high("rotate");
  return 0;
}

static status_t check_resources(const recipe_t* recipe, const shaped_layout_t* layout,
                                const hardware_t* hardware) {
  enum { PAIR_REGISTERS = 56 };
  const shaped_params_t* params = shaped_params(recipe);
  TRY(groups_check(params->groups, layout->threads, shaped_local_bytes(layout), hardware));
  /* Spilling some is only slow, but the assembler refuses the wide instructions in too few. */
  const int resident = params->groups * ceil_div(layout->threads, hardware->lanes) * hardware->lanes;
  const int available = registers_available(resident, hardware);
  int least = space_registers_needed(recipe, &layout->fragments) / 2;
  if (space_tile_has_pairs(params, &layout->fragments)) least = max_int(least, PAIR_REGISTERS);
  REQUIRE(least <= available, "a thread needs at least %d registers, and has %d", least, available);
  return 0;
}

/* These bound the unrolled code and the grid. */
static status_t check_sizes(const recipe_t* recipe, const shaped_layout_t* layout) {
  enum { MOST_UPDATES = 256, MOST_TILES = 1024 };
  const shaped_params_t* params = shaped_params(recipe);
  const fragments_t* fragments = &layout->fragments;
  const int updates = layout->round * own_tile_values(recipe, fragments);
  REQUIRE(updates <= MOST_UPDATES, "the kernel would unroll %d updates of C, above the limit of %d", updates,
          MOST_UPDATES);
  if (has_fixed_shape(recipe)) {
    const int tiles = shaped_tiles(recipe, fragments, recipe->dims);
    REQUIRE(tiles <= MOST_TILES, "a block has %d tiles, above the limit of %d", tiles, MOST_TILES);
    return 0;
  }
  const int side = min_int(params->tile_m * fragments->m, params->tile_n * fragments->n);
  REQUIRE(side >= LEAST_LARGE_TILE && params->teams > 1,
          "large blocks need two teams, and tiles of at least %d rows and columns", LEAST_LARGE_TILE);
  return 0;
}

status_t space_check(const recipe_t* recipe, const hardware_t* hardware) {
  const shaped_layout_t layout = shaped_layout(recipe, hardware);
  TRY(check_features(recipe, &layout.fragments, hardware));
  TRY(check_resources(recipe, &layout, hardware));
  return check_sizes(recipe, &layout);
}
