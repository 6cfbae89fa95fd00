#include "ops/tile/fragments.h"

#include "util/numbers.h"

extern const char text_of_atomic[], text_of_bulk[], text_of_fragment[];

static int lanes_across(int extent, int most) {
  while (most >= 2 * extent) most /= 2;
  return most;
}

/* Without a matrix unit its lanes need not run in step, so a team may be several narrow waves. */
static int largest_team(const hardware_t* hardware) {
  enum { USUAL_LANES = 32 };
  return hardware->max_threads < USUAL_LANES ? hardware->lanes : max_int(hardware->lanes, USUAL_LANES);
}

fragments_t fragments_for(int steps, dims_t dims, const hardware_t* hardware) {
  enum { MOST_LANES_ACROSS = 8 };
  const matrix_unit_t unit = steps ? hardware->matrix_unit : MATRIX_NONE;
  if (unit == MATRIX_MFMA) return (fragments_t){unit, .lanes = 64, .m = 16, .n = 16, .k = 4};
  if (unit != MATRIX_NONE) return (fragments_t){unit, .lanes = 32, .m = 8, .n = 8, .k = 4};
  const int lanes = largest_team(hardware);
  const int down = lanes_across(dims.m, min_int(MOST_LANES_ACROSS, lanes));
  const int across = lanes_across(dims.n, min_int(MOST_LANES_ACROSS, lanes / down));
  return (fragments_t){unit, .lanes = down * across, .m = down, .n = across, .k = 1};
}

int most_steps(const hardware_t* hardware) {
  if (hardware->matrix_unit == MATRIX_NONE) return 0;
  return hardware->matrix_unit == MATRIX_MMA_16 ? 2 : 1;
}

int tile_values(type_t type, const fragments_t* fragments, int tile_m, int tile_n) {
  return type_parts(type) * tile_m * tile_n * fragments->m * fragments->n / fragments->lanes;
}

int registers_available(int resident_threads, const hardware_t* hardware) {
  const compute_unit_t* unit = &hardware->unit;
  const int share = unit->registers / ceil_div(resident_threads, wave_threads(hardware));
  return min_int(unit->thread_registers, share / unit->register_granule * unit->register_granule);
}

status_t groups_check(int groups, int threads, int local_bytes, const hardware_t* hardware) {
  const int unit_threads = hardware->unit.waves * wave_threads(hardware);
  REQUIRE(threads <= hardware->max_threads, "a group has %d threads, and the device allows %d", threads,
          hardware->max_threads);
  REQUIRE(local_bytes <= hardware->local_bytes, "a group needs %d bytes of local memory, and has %d",
          local_bytes, hardware->local_bytes);
  const int resident = groups * ceil_div(threads, hardware->lanes) * hardware->lanes;
  REQUIRE(resident <= unit_threads, "a compute unit would hold %d threads, above the limit of %d", resident,
          unit_threads);
  return 0;
}

void source_add_fragments(source_t* source, const fragments_t* fragments, int threads, int groups) {
  source_define(source, "MATRIX_UNIT", (int)fragments->matrix_unit);
  source_define(source, "LANES", fragments->lanes);
  source_define(source, "FRAGMENT_M", fragments->m);
  source_define(source, "FRAGMENT_N", fragments->n);
  source_define(source, "FRAGMENT_K", fragments->k);
  source_define(source, "TEAM_IS_WARP",
                !source->recipe->portable && team_is_nvidia_warp(fragments, source->hardware));
  source_add_prelude(source, threads, groups);
  source_add(source, text_of_atomic);
  source_add(source, text_of_bulk);
  source_add(source, text_of_fragment);
}
