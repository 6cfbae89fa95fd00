#include "plan/space.h"

#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MEMBER(name) #name, offsetof(params_t, name)

const param_t space_params[] = {
    {MEMBER(steps), .most = 2},
    {MEMBER(tile_m), .least = 1, .most = 8, .fallback = 1},
    {MEMBER(tile_n), .least = 1, .most = 8, .fallback = 1},
    {MEMBER(depth), .least = 1, .most = 16, .fallback = 2},
    {MEMBER(batch), .least = 1, .most = 8, .fallback = 1},
    {MEMBER(ahead), .most = 1},
    {MEMBER(teams), .least = 1, .most = 256, .fallback = 4},
    {MEMBER(groups), .least = 1, .most = 16, .fallback = 4},
    {MEMBER(spread), .most = 1},
    {MEMBER(clamp), .most = 1},
    {MEMBER(evict_b), .most = 1},
    {MEMBER(update), .most = UPDATE_BULK},
};
_Static_assert(COUNT_OF(space_params) == NPARAMS, "every member of params_t needs a line above");

/* ---- What is legal ---- */

/* The values that a thread holds of its tile of C. */
static int tile_values(const recipe_t* recipe, const layout_t* layout) {
  return type_parts(recipe->type) * recipe->params.tile_m * recipe->params.tile_n * layout->fragment_m *
         layout->fragment_n / layout->lanes;
}

/* The tile, the ring of chunks, and addresses. */
int space_registers_needed(const recipe_t* recipe, const layout_t* fragments) {
  enum { ADDRESSES = 28 };
  const params_t* params = &recipe->params;
  const int sum_words = type_is_double(recipe->type) || fragments->matrix_unit != MATRIX_NONE ? 2 : 1;
  const int operands = params->batch * params->depth * (params->tile_m + params->tile_n);
  return ADDRESSES + sum_words * tile_values(recipe, fragments) + operands * (int)type_size(recipe->type) / 4;
}

int space_registers_available(int resident_threads, const hardware_t* hardware) {
  enum { SCHEDULERS = 4, SCHEDULER_REGISTERS = 512, THREAD_REGISTERS = 255 };
  const int waves = ceil_div(resident_threads, SCHEDULERS * max_int(32, hardware->lanes));
  return min_int(THREAD_REGISTERS, SCHEDULER_REGISTERS / waves / 8 * 8);
}

bool space_tile_has_pairs(const params_t* params, const layout_t* fragments) {
  return fragments->matrix_unit == MATRIX_MMA_16 && params->tile_m * params->tile_n > 1;
}

bool space_can_spread(const recipe_t* recipe, const layout_t* fragments) {
  return fragments->fragment_m == 8 && fragments->fragment_k == 4 && type_size(recipe->type) == 8;
}

bool space_can_evict(const recipe_t* recipe, const hardware_t* hardware) {
  return hardware->nvidia_capability >= 80 && recipe->type == dbcsr_type_real_8;
}

static update_t best_update(const recipe_t* recipe, const layout_t* fragments, const hardware_t* hardware) {
  if (!team_is_nvidia_warp(fragments, hardware) || recipe->params.tile_m * fragments->fragment_m < recipe->m)
    return UPDATE_DIRECT;
  return hardware->nvidia_capability >= 90 ? UPDATE_BULK : UPDATE_BY_COPY;
}

update_t space_update_for(const recipe_t* recipe, const layout_t* fragments, const hardware_t* hardware) {
  enum { LEAST_BULK = 200 }; /* elements that are worth starting the copy engine */
  const update_t best = best_update(recipe, fragments, hardware);
  return best == UPDATE_BULK && recipe->m * recipe->n < LEAST_BULK ? UPDATE_BY_COPY : best;
}

static status_t check_ranges(params_t params) {
  for (int i = 0; i < NPARAMS; i++) {
    const param_t* param = &space_params[i];
    const int value = *param_in(&params, i);
    REQUIRE(value >= param->least && value <= param->most, "%s is %d, outside %d to %d", param->name, value,
            param->least, param->most);
  }
  return 0;
}

static status_t check_features(const recipe_t* recipe, const layout_t* layout, const hardware_t* hardware) {
  const params_t* params = &recipe->params;
  const int most_steps = layout->matrix_unit == MATRIX_MMA_16 ? 2 : layout->matrix_unit != MATRIX_NONE;
  const char* const unfit = params->steps > most_steps                                    ? "steps"
                            : params->spread && !space_can_spread(recipe, layout)         ? "spread"
                            : params->evict_b && !space_can_evict(recipe, hardware)       ? "evict_b"
                            : params->update > (int)best_update(recipe, layout, hardware) ? "update"
                                                                                          : NULL;
  REQUIRE(!unfit, "%s is too high for this device, type and tile", unfit);
  return 0;
}

static status_t check_resources(const recipe_t* recipe, const layout_t* layout, const hardware_t* hardware) {
  enum { UNIT_THREADS = 2048, PAIR_REGISTERS = 56 };
  const params_t* params = &recipe->params;
  REQUIRE(layout->threads <= hardware->max_threads, "a group has %d threads, and the device allows %d",
          layout->threads, hardware->max_threads);
  const int local_bytes = layout_local_bytes(layout);
  REQUIRE(local_bytes <= hardware->local_bytes, "a group needs %d bytes of local memory, and has %d",
          local_bytes, hardware->local_bytes);
  const int resident = params->groups * ceil_div(layout->threads, hardware->lanes) * hardware->lanes;
  REQUIRE(resident <= UNIT_THREADS, "a compute unit would hold %d threads, above the limit of %d", resident,
          UNIT_THREADS);
  /* Spilling some is only slow, but the assembler refuses the wide instructions in too few. */
  const int needed = space_registers_needed(recipe, layout);
  const int available = space_registers_available(resident, hardware);
  const int least = max_int(needed / 2, space_tile_has_pairs(params, layout) ? PAIR_REGISTERS : 0);
  REQUIRE(least <= available, "a thread needs at least %d registers, and has %d", least, available);
  return 0;
}

/* These bound the unrolled code and the grid. */
static status_t check_sizes(const recipe_t* recipe, const layout_t* layout) {
  enum { MOST_UPDATES = 256, MOST_TILES = 1024 };
  const int updates = layout->round * tile_values(recipe, layout);
  REQUIRE(updates <= MOST_UPDATES, "the kernel would unroll %d updates of C, above the limit of %d", updates,
          MOST_UPDATES);
  const int tiles = recipe_tiles(recipe, layout, recipe->m, recipe->n);
  REQUIRE(tiles <= MOST_TILES, "a block has %d tiles, above the limit of %d", tiles, MOST_TILES);
  return 0;
}

status_t space_check(const recipe_t* recipe, const hardware_t* hardware) {
  REQUIRE(recipe->m, "blocks this large share one kernel, whose parameters are fixed");
  TRY(check_ranges(recipe->params));
  const layout_t layout = recipe_layout(recipe, hardware);
  TRY(check_features(recipe, &layout, hardware));
  TRY(check_resources(recipe, &layout, hardware));
  return check_sizes(recipe, &layout);
}

/* ---- As text ---- */

int param_index(const char* name, size_t length) {
  for (int i = 0; i < NPARAMS; i++)
    if (strlen(space_params[i].name) == length && !strncasecmp(name, space_params[i].name, length)) return i;
  return -1;
}

params_t params_fallback(void) {
  params_t params = {0};
  for (int i = 0; i < NPARAMS; i++) *param_in(&params, i) = space_params[i].fallback;
  return params;
}

params_text_t params_format(params_t params) {
  params_text_t words;
  char* end = words.text;
  for (int i = 0; i < NPARAMS; i++)
    end += sprintf(end, "%s%.18s=%d", i ? " " : "", space_params[i].name, *param_in(&params, i));
  return words;
}

status_t params_parse(const char* text, params_t* params) {
  while (*(text += strspn(text, " "))) {
    const int name_length = (int)strcspn(text, "= "), index = param_index(text, name_length);
    REQUIRE(index >= 0, "there is no parameter '%.*s'", min_int(name_length, 40), text);
    const char* digits = text + name_length + (text[name_length] == '=');
    const size_t ndigits = strspn(digits, "0123456789");
    REQUIRE(ndigits >= 1 && ndigits <= 9 && strchr(" ", digits[ndigits]), "%s needs a whole number after '='",
            space_params[index].name);
    *param_in(params, index) = (int)strtol(digits, NULL, 10);
    text = digits + ndigits;
  }
  return 0;
}
