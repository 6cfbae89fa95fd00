#include "ops/mixed/mixed.h"

#include "ops/mixed/forms.h"
#include "ops/tile/products_trial.h"
#include "util/numbers.h"

#include <limits.h>
#include <math.h>

extern const char text_of_tile[], text_of_forms[], text_of_form[], text_of_mixed[];

/* Teams that share a tile along k take at least this much of it each. */
enum { LEAST_SLICE = 64 };
/* Fewer elements of C are not worth starting the copy engine. */
enum { LEAST_COPIED = 128 };

static const param_t param_list[] = {
    {"steps", .most = 2},
    {"tile_m", .least = 1, .most = 8, .fallback = 4},
    {"tile_n", .least = 1, .most = 8, .fallback = 4},
    {"area", .least = 1, .most = 32, .fallback = 8},
    {"depth", .least = 2, .most = 48, .fallback = 12},
    {"batch", .least = 1, .most = 64, .fallback = 2},
    {"teams", .least = 1, .most = 32, .fallback = 4},
    {"groups", .least = 1, .most = 16, .fallback = 4},
    {"update", .most = 16},
};
_Static_assert(sizeof(mixed_params_t) == COUNT_OF(param_list) * sizeof(int),
               "every parameter needs a line above");

static mixed_layout_t layout_of(const recipe_t* recipe, const hardware_t* hardware) {
  return mixed_layout(recipe, hardware, recipe->family == &generic_family);
}

static void lay_out(const recipe_t* recipe, const hardware_t* hardware, void* layout) {
  *(mixed_layout_t*)layout = layout_of(recipe, hardware);
}

static int local_bytes(const mixed_layout_t* layout) {
  return layout->threads / layout->fragments.lanes * layout->copy_bytes;
}

/* ---- Parameters ---- */

static bool has_copy_engine(const fragments_t* fragments, const hardware_t* hardware) {
  return team_is_nvidia_warp(fragments, hardware) && hardware->nvidia_capability >= 90;
}

/* For double precision. A wider type gets less of each, and a narrower one the same. */
typedef struct {
  int rows, columns; /* the most of a tile */
  int tile_values;   /* of a thread */
  int operands;      /* fragments in a chunk */
  int groups;        /* of 128 threads */
  int copied;        /* elements */
  int stretch;
} budget_t;

/* Small blocks hide latency by their number, which leaves 64 registers. Large ones want to reuse what they
 * load. */
static const budget_t for_small_blocks = {32, 16, 8, 10, 8, 768, 1};
static const budget_t for_large_blocks = {32, 32, 16, 12, 6, 1024, 4};
static const budget_t for_one_form = {16, 16, 8, 8, 6, 0, 8};

/* Each group is a wave on every scheduler. Without tensor cores, the same tiles need more registers. */
static void fit_groups(mixed_params_t* params, const fragments_t* fragments, const hardware_t* hardware) {
  enum { HOPPER_REGISTERS = 512 };
  const compute_unit_t* unit = &hardware->unit;
  const int registers = min_int(3 * HOPPER_REGISTERS / params->groups / 2, unit->thread_registers);
  params->groups = clamp_int((double)unit->registers / registers, 1, unit->waves);
  params->teams = max_int(1, threads_for(wave_threads(hardware), hardware) / fragments->lanes);
}

static params_t choose_params(const recipe_t* wanted, const hardware_t* hardware, stack_kind_t kind) {
  enum { THREADS = 128, MOST_SIDE = 4 };
  recipe_t recipe = *wanted;
  recipe.params = (params_t){{0}};
  mixed_params_t* params = mixed_params(&recipe);
  budget_t budget = kind == LARGE_BLOCKS ? for_large_blocks : for_small_blocks;
  if (recipe.family == &generic_family || !hardware->info.is_gpu) budget = for_one_form;
  if (hardware_has_few_registers(hardware)) {
    budget.tile_values = min_int(budget.tile_values, for_one_form.tile_values);
    budget.operands = min_int(budget.operands, for_one_form.operands);
  }
  const int parts = type_parts(recipe.type);
  params->steps = !recipe.portable && most_steps(hardware) > 0;
  const fragments_t fragments =
      fragments_for(params->steps, (dims_t){budget.rows, budget.columns, 1}, hardware);
  params->tile_m = clamp_int((double)budget.rows / fragments.m, 1, MOST_SIDE);
  params->tile_n = clamp_int((double)budget.columns / fragments.n, 1, MOST_SIDE);
  /* A complex tile keeps its form, at the price of fewer groups. */
  params->area = max_int(1, budget.tile_values / tile_values(dbcsr_type_real_8, &fragments, 1, 1));
  params->groups = parts == 1 ? budget.groups : 2 * budget.groups / 3;
  params->depth = budget.operands / parts;
  params->batch = budget.stretch;
  params->teams = max_int(1, threads_for(THREADS, hardware) / fragments.lanes);
  if (hardware_is_unfitted(hardware)) fit_groups(params, &fragments, hardware);
  if (!recipe.portable && hardware->has_bulk_add && has_copy_engine(&fragments, hardware))
    params->update = budget.copied / parts / COPY_UNIT;
  return recipe.params;
}

static status_t check_params(const recipe_t* recipe, const hardware_t* hardware) {
  enum { MOST_TILE_VALUES = 64, OTHER_REGISTERS = 24, FOR_16_ROWS = 64, REGISTER_BYTES = 4 };
  const mixed_params_t* params = mixed_params(recipe);
  const mixed_layout_t layout = layout_of(recipe, hardware);
  REQUIRE(params->steps <= most_steps(hardware), "steps is too high for this device");
  REQUIRE(!params->update || has_copy_engine(&layout.fragments, hardware),
          "update is too high for this device");
  TRY(groups_check(params->groups, layout.threads, local_bytes(&layout), hardware));
  const int values = tile_values(recipe->type, &layout.fragments, params->area, 1);
  REQUIRE(values <= MOST_TILE_VALUES, "a thread would hold %d values of C, above the limit of %d", values,
          MOST_TILE_VALUES);
  int least = OTHER_REGISTERS + values + params->depth * (int)type_size(recipe->type) / REGISTER_BYTES;
  if (layout.fragments.matrix_unit == MATRIX_MMA_16) least = max_int(least, FOR_16_ROWS);
  const int available = registers_available(params->groups * layout.threads, hardware);
  REQUIRE(least <= available, "a thread needs at least %d registers, and has %d", least, available);
  return 0;
}

/* On NVIDIA's tensor cores, the budgets were measured with whatever they spill. */
static int list_leaner(const recipe_t* wanted, const hardware_t* hardware, size_t spilled_bytes,
                       params_t* leaner) {
  (void)spilled_bytes;
  if (!hardware_is_unfitted(hardware)) return 0;
  recipe_t recipe = *wanted;
  mixed_params_t* params = mixed_params(&recipe);
  int count = 0;
  params->depth /= 2;
  leaner[count++] = recipe.params;
  params->area = ceil_div(params->area, 2);
  leaner[count++] = recipe.params;
  params->groups = ceil_div(params->groups, 2);
  leaner[count++] = recipe.params;
  return count;
}

/* Every combination of a few values around the heuristic's. */
static void list_around(stack_kind_t kind, const recipe_t* wanted, const hardware_t* hardware,
                        candidate_visitor_t visit, void* context) {
  recipe_t recipe = *wanted;
  recipe.params = choose_params(wanted, hardware, kind);
  mixed_params_t* params = mixed_params(&recipe);
  const mixed_params_t usual = *params;
  enum { MOST_VALUES = 3 };
  const struct {
    int* param;
    int count, values[MOST_VALUES];
  } axes[] = {
      {&params->tile_n, 2, {usual.tile_n, 2 * usual.tile_n}},
      {&params->area, 2, {usual.area, 2 * usual.area}},
      {&params->depth, 3, {usual.depth - 2, usual.depth, usual.depth + 2}},
      {&params->groups, 3, {usual.groups - 2, usual.groups - 1, usual.groups}},
      {&params->update, 3, {0, 6, 8}},
  };
  int combinations = 1;
  for (int axis = 0; axis < COUNT_OF(axes); axis++) combinations *= axes[axis].count;
  for (int combination = 0; combination < combinations; combination++) {
    for (int axis = 0, rest = combination; axis < COUNT_OF(axes); rest /= axes[axis++].count)
      *axes[axis].param = axes[axis].values[rest % axes[axis].count];
    if (!recipe_check(&recipe, hardware)) visit(context, recipe.params);
  }
}

static void list_candidates(const recipe_t* wanted, const hardware_t* hardware, candidate_visitor_t visit,
                            void* context) {
  list_around(LONG_STACK, wanted, hardware, visit, context);
  if (hardware->info.is_gpu) list_around(LARGE_BLOCKS, wanted, hardware, visit, context);
}

/* ---- Source ---- */

static void add_forms(source_t* source, const mixed_layout_t* layout) {
  const form_t* end = layout->forms + layout->nforms;
  for (const form_t* form = layout->forms; form < end; form++) {
    source_define(source, "TILE_M", form->tile_m);
    source_define(source, "TILE_N", form->tile_n);
    source_define(source, "DEPTH", form->depth);
    source_add(source, text_of_tile);
    source_add(source, text_of_form);
  }
  source_add(source, "#define EACH_FORM(X)");
  for (const form_t* form = layout->forms; form < end; form++)
    fprintf(source->file, " X(%d, %d, %d, %d)", form->tile_m, form->tile_n, form->most_m, form->most_n);
  source_add(source, "\n");
}

static void write_source(source_t* source) {
  const mixed_params_t* params = mixed_params(source->recipe);
  const mixed_layout_t layout = layout_of(source->recipe, source->hardware);
  const struct {
    const char* name;
    int value;
  } macros[] = {
      {"UNIFORM_FORMAT", UNIFORM_FORMAT},
      {"COMPACT_FORMAT", COMPACT_FORMAT},
      {"WIDE_FORMAT", WIDE_FORMAT},
      {"M_BITS", M_BITS},
      {"N_BITS", N_BITS},
      {"K_BITS", K_BITS},
      {"REPRODUCIBLE", (source->recipe->variant & REPRODUCIBLE) != 0},
      {"A_TRANSPOSED", (source->recipe->variant & A_TRANSPOSED) != 0},
      {"ONE_ENTRY", layout.one_entry},
      {"LEAST_COPIED", LEAST_COPIED},
      {"COPY_BYTES", layout.copy_bytes},
      {"BULK_UPDATE", layout.copy_bytes > 0},
      {"STEPS", max_int(1, params->steps)},
      {"MOST_DEPTH", INT_MAX},
  };
  /* What only a known shape has use for. */
  static const char* const unused[] = {"M", "N", "K", "B_TRANSPOSED", "SPREAD"};
  for (int i = 0; i < COUNT_OF(macros); i++) source_define(source, macros[i].name, macros[i].value);
  for (int i = 0; i < COUNT_OF(unused); i++) source_define(source, unused[i], 0);
  source_add_fragments(source, &layout.fragments, layout.threads, params->groups);
  source_add(source, text_of_forms);
  add_forms(source, &layout);
  source_add(source, text_of_mixed);
}

/* ---- Launching ---- */

/* How the teams that take the same stretch divide it. */
typedef struct {
  int shares; /* of the tiles */
  int slices; /* along k */
} division_t;

/* How long a team takes for an entry of these dimensions, in slices of a usual tile. */
static double entry_cost(dims_t dims) {
  enum { USUAL_ROWS = 32, USUAL_COLUMNS = 16 };
  static const double SLICES_PER_UPDATE = 0.3;
  const double tiles = (double)ceil_div(dims.m, USUAL_ROWS) * ceil_div(dims.n, USUAL_COLUMNS);
  return tiles * (SLICES_PER_UPDATE + (double)dims.k / LEAST_SLICE);
}

bool mixed_blocks_are_large(dims_t largest, double mean_block) {
  enum { SMALL_SIDE = 16, SMALL_BLOCK = 200, MOST_FOR_ONE_TEAM = 3 };
  const bool many_are_wide = min_int(largest.m, largest.n) > SMALL_SIDE && mean_block > SMALL_BLOCK;
  return many_are_wide || entry_cost(largest) > MOST_FOR_ONE_TEAM;
}

static division_t divide(const kernel_t* kernel, const products_t* work, int stretches, int resident_teams) {
  /* Looking at so many entries in vain takes a device as long as one slice takes a team. */
  enum { ENTRIES_PER_SLICE = 15000, MOST_TEAMS = 1 << 24 };
  const dims_t* dims = &work->dims;
  const double to_fill_device = (double)resident_teams / stretches;
  /* One large entry among many small ones must not be left to a single team. More teams shorten it, but each
   * has to look at every entry. */
  const double for_largest_entry = sqrt(entry_cost(*dims) * ENTRIES_PER_SLICE / work->size);
  const int teams = clamp_int(fmax(to_fill_device, for_largest_entry), 1, max_int(1, MOST_TEAMS / stretches));

  const mixed_layout_t* layout = kernel->layout;
  const form_t* form = &layout->forms[layout->nforms - 1];
  const int tiles = ceil_div(dims->m, form->tile_m * layout->fragments.m) *
                    ceil_div(dims->n, form->tile_n * layout->fragments.n);
  const int shares = min_int(teams, tiles);
  const int most_slices = kernel->recipe.variant & REPRODUCIBLE ? 1 : ceil_div(dims->k, LEAST_SLICE);
  return (division_t){shares, min_int(teams / shares, most_slices)};
}

static status_t launch(const kernel_t* kernel, stream_t* stream, const void* products) {
  const products_t* work = products;
  const batch_t* batch = work->batch;
  const mixed_layout_t* layout = kernel->layout;
  const mixed_params_t* params = mixed_params(&kernel->recipe);
  const int resident_teams = work->units * params->groups * params->teams;
  /* Entries differ in cost, so the device balances short stretches best. */
  const int stretch = work->has_runs ? min_int(ceil_div(work->size, resident_teams), params->batch) : 1;
  const int stretches = ceil_div(work->size, stretch);
  const division_t division =
      layout->one_entry ? (division_t){1, 1} : divide(kernel, work, stretches, resident_teams);
  const int stretch_teams = division.shares * division.slices;
  /* A copy needs a whole block, and its memory is taken from the cache. */
  const bool copies = layout->copy_bytes && stretch_teams == 1 && work->mean_block >= LEAST_COPIED;
  const argument_t arguments[] = {
      buffer_argument(work->entries, 0),
      operand_argument(batch, batch->a),
      operand_argument(batch, batch->b),
      operand_argument(batch, batch->c),
      buffer_argument(work->bucket_ends ? work->bucket_ends : work->entries, 0),
      real_argument(batch->type, batch->alpha[0]),
      real_argument(batch->type, batch->alpha[1]),
      int_argument(work->size),
      int_argument((int)work->format),
      int_argument(work->dims.m),
      int_argument(work->dims.n),
      int_argument(work->dims.k),
      int_argument(work->b_transposed),
      int_argument(stretch),
      int_argument(division.shares),
      int_argument(division.slices),
      int_argument(copies ? params->update * COPY_UNIT : 0),
  };
  return kernel_launch(kernel, stream, ceil_div(stretches * stretch_teams, params->teams),
                       copies ? local_bytes(layout) : 0, arguments, COUNT_OF(arguments));
}

/* Each round takes another format, and the mixed ones reach every form of tile. */
static status_t check(const kernel_t* kernel, trial_t* trial, int round) {
  static const dims_t shapes[] = {{1, 1, 1},   {13, 7, 45}, {24, 5, 9},  {67, 5, 6},   {7, 11, 3},
                                  {9, 14, 22}, {5, 37, 13}, {33, 9, 21}, {35, 34, 10}, {3, 4, 130}};
  enum { FEW_SHAPES = 2 };
  const int variant = kernel->recipe.variant;
  switch (round) {
  case 0: return trial_of_products(kernel, trial, COMPACT_FORMAT, variant, shapes, COUNT_OF(shapes));
  case 1: return trial_of_products(kernel, trial, MIXED_FORMAT, variant | SCALED, shapes, COUNT_OF(shapes));
  case 2: return trial_of_products(kernel, trial, WIDE_FORMAT, variant, shapes + 1, FEW_SHAPES);
  case 3:
    return trial_of_products(kernel, trial, UNIFORM_FORMAT, variant | B_TRANSPOSED, &(dims_t){35, 19, 143},
                             1);
  default:
    return trial_of_products(kernel, trial, MIXED_FORMAT, variant | B_TRANSPOSED, &(dims_t){23, 11, 5}, 1);
  }
}

const family_t mixed_family = {
    .prefix = "smm",
    .suffix = "mixed",
    .is_optional = true,
    .params = param_list,
    .nparams = COUNT_OF(param_list),
    .choose_params = choose_params,
    .table_name = "mixed",
    .check_params = check_params,
    .list_candidates = list_candidates,
    .list_leaner = list_leaner,
    .layout_size = sizeof(mixed_layout_t),
    .lay_out = lay_out,
    .write_source = write_source,
    .launch = launch,
    .starts_early = true,
    .check = check,
    .check_rounds = 5,
};

const family_t generic_family = {
    .prefix = "smm",
    .suffix = "generic",
    .params = param_list,
    .nparams = COUNT_OF(param_list),
    .choose_params = choose_params,
    .layout_size = sizeof(mixed_layout_t),
    .lay_out = lay_out,
    .write_source = write_source,
    .launch = launch,
    .starts_early = true,
    .check = check,
    .check_rounds = 5,
};

recipe_t mixed_recipe(type_t type, int variant) {
  return (recipe_t){.family = &mixed_family, .type = type, .variant = variant};
}

recipe_t generic_recipe(type_t type, int variant) {
  return (recipe_t){.family = &generic_family, .type = type, .variant = variant};
}
