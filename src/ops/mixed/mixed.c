#include "ops/mixed/mixed.h"

#include "ops/mixed/forms.h"
#include "ops/tile/products_trial.h"
#include "util/numbers.h"

#include <math.h>

extern const char text_of_tile[], text_of_forms[], text_of_form[], text_of_mixed[];

/* Teams that share a tile along k take at least this much of it each. */
enum { LEAST_SLICE = 64 };
/* A stretch of entries with runs is so many times as long as one without. */
enum { LONGER_FOR_RUNS = 2 };

static const param_t param_list[] = {
    {"steps", .most = 2},
    {"tile_m", .least = 1, .most = 8, .fallback = 4},
    {"tile_n", .least = 1, .most = 8, .fallback = 4},
    {"area", .least = 1, .most = 32, .fallback = 8},
    {"depth", .least = 2, .most = 48, .fallback = 12},
    {"batch", .least = 1, .most = 64, .fallback = 2},
    {"teams", .least = 1, .most = 32, .fallback = 4},
    {"groups", .least = 1, .most = 16, .fallback = 4},
    {"update", .most = 8},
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

static params_t choose_params(const recipe_t* wanted, const hardware_t* hardware, stack_kind_t kind) {
  (void)kind;
  enum { THREADS = 128, GENERIC_SIDE = 16, MOST_SIDE = 4, TILE_VALUES = 16, OPERANDS = 12 };
  recipe_t recipe = *wanted;
  recipe.params = (params_t){{0}};
  mixed_params_t* params = mixed_params(&recipe);
  const int parts = type_parts(recipe.type);
  params->steps = !recipe.portable && most_steps(hardware) > 0;
  const fragments_t fragments = fragments_for(params->steps, (dims_t){THREADS, THREADS, 1}, hardware);
  params->tile_m = params->tile_n = MOST_SIDE;
  params->area = max_int(1, TILE_VALUES / tile_values(recipe.type, &fragments, 1, 1));
  params->depth = OPERANDS / parts;
  params->batch = 2;
  params->teams = max_int(1, threads_for(THREADS, hardware) / fragments.lanes);
  params->groups = 5;
  params->update = !recipe.portable && team_is_nvidia_warp(&fragments, hardware);
  if (recipe.family == &generic_family || !hardware->info.is_gpu) {
    params->tile_m = clamp_int((double)GENERIC_SIDE / fragments.m, 1, MOST_SIDE);
    params->tile_n = clamp_int((double)GENERIC_SIDE / fragments.n, 1, MOST_SIDE);
    params->depth = 2 * (params->tile_m + params->tile_n);
    params->groups = 4;
    params->update = false;
  }
  return recipe.params;
}

static status_t check_params(const recipe_t* recipe, const hardware_t* hardware) {
  enum { MOST_TILE_VALUES = 64, OTHER_REGISTERS = 32, REGISTER_BYTES = 4 };
  const mixed_params_t* params = mixed_params(recipe);
  const mixed_layout_t layout = layout_of(recipe, hardware);
  REQUIRE(params->steps <= most_steps(hardware), "steps is too high for this device");
  REQUIRE(!params->update || team_is_nvidia_warp(&layout.fragments, hardware),
          "update is too high for this device");
  TRY(groups_check(params->groups, layout.threads, local_bytes(&layout), hardware));
  const int values = tile_values(recipe->type, &layout.fragments, params->area, 1);
  REQUIRE(values <= MOST_TILE_VALUES, "a thread would hold %d values of C, above the limit of %d", values,
          MOST_TILE_VALUES);
  const int least = OTHER_REGISTERS + values + params->depth * (int)type_size(recipe->type) / REGISTER_BYTES;
  const int available = registers_available(params->groups * layout.threads, hardware);
  REQUIRE(least <= available, "a thread needs at least %d registers, and has %d", least, available);
  return 0;
}

/* Every combination of a few values around the heuristic's. */
static void list_candidates(const recipe_t* wanted, const hardware_t* hardware, candidate_visitor_t visit,
                            void* context) {
  recipe_t recipe = *wanted;
  recipe.params = choose_params(wanted, hardware, LONG_STACK);
  mixed_params_t* params = mixed_params(&recipe);
  const mixed_params_t usual = *params;
  enum { MOST_VALUES = 3 };
  const struct {
    int* param;
    int count, values[MOST_VALUES];
  } axes[] = {
      {&params->area, 2, {usual.area, 2 * usual.area}},
      {&params->depth, 3, {usual.depth, 3 * usual.depth / 2, 2 * usual.depth}},
      {&params->batch, 3, {1, 2, 4}},
      {&params->groups, 3, {usual.groups - 1, usual.groups, usual.groups + 1}},
      {&params->update, 2, {0, 1}},
  };
  int combinations = 1;
  for (int axis = 0; axis < COUNT_OF(axes); axis++) combinations *= axes[axis].count;
  for (int combination = 0; combination < combinations; combination++) {
    for (int axis = 0, rest = combination; axis < COUNT_OF(axes); rest /= axes[axis++].count)
      *axes[axis].param = axes[axis].values[rest % axes[axis].count];
    if (!recipe_check(&recipe, hardware)) visit(context, recipe.params);
  }
}

/* ---- Source ---- */

/* Several forms of the catalogue may have become the same tile, whose code then stands once. */
static bool has_new_tile(const mixed_layout_t* layout, const form_t* form) {
  for (const form_t* earlier = layout->forms; earlier < form; earlier++)
    if (earlier->tile_m == form->tile_m && earlier->tile_n == form->tile_n) return false;
  return true;
}

static void add_tiles(source_t* source, const mixed_layout_t* layout) {
  const form_t* end = layout->forms + layout->nforms;
  for (const form_t* form = layout->forms; form < end; form++) {
    if (!has_new_tile(layout, form)) continue;
    source_define(source, "TILE_M", form->tile_m);
    source_define(source, "TILE_N", form->tile_n);
    source_define(source, "DEPTH", form->depth);
    const int least_copied = mixed_params(source->recipe)->update;
    source_define(source, "BY_COPY", least_copied && form->tile_m >= least_copied);
    source_add(source, text_of_tile);
    source_add(source, text_of_form);
  }
}

static void add_lists(source_t* source, const mixed_layout_t* layout) {
  const form_t* end = layout->forms + layout->nforms;
  source_add(source, "#define EACH_TILE(X)");
  for (const form_t* form = layout->forms; form < end; form++)
    if (has_new_tile(layout, form)) fprintf(source->file, " X(%d, %d)", form->tile_m, form->tile_n);
  source_add(source, "\n#define EACH_FORM(X)");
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
      {"LEAST_SLICE", LEAST_SLICE},
      {"COPY_BYTES", layout.copy_bytes},
      {"COPY_PADDING", COPY_PADDING},
      {"STEPS", max_int(1, params->steps)},
      {"MOST_DEPTH", DBCSR_ACC_MAX_DIM},
      {"LONGEST_STRETCH", LONGER_FOR_RUNS * params->batch},
  };
  /* What only a known shape has use for. */
  static const char* const unused[] = {"M", "N", "K", "B_TRANSPOSED", "SPREAD"};
  for (int i = 0; i < COUNT_OF(macros); i++) source_define(source, macros[i].name, macros[i].value);
  for (int i = 0; i < COUNT_OF(unused); i++) source_define(source, unused[i], 0);
  source_add_fragments(source, &layout.fragments, layout.threads, params->groups);
  add_lists(source, &layout);
  source_add(source, text_of_forms);
  add_tiles(source, &layout);
  source_add(source, text_of_mixed);
}

/* ---- Launching ---- */

/* Among how many teams the tiles of each stretch are shared. */
static int count_shares(const kernel_t* kernel, const products_t* work, int stretches, int resident_teams) {
  /* Looking at so many entries in vain takes a device as long as one slice of a tile takes a team. */
  enum { ENTRIES_PER_SLICE = 30000, MOST_TEAMS = 1 << 24 };
  static const double UPDATE_SLICES = 0.3;
  const mixed_layout_t* layout = kernel->layout;
  const form_t* form = &layout->forms[layout->nforms - 1];
  const dims_t* dims = &work->dims;
  const double tiles = (double)ceil_div(dims->m, form->tile_m * layout->fragments.m) *
                       ceil_div(dims->n, form->tile_n * layout->fragments.n);
  const int slices = kernel->recipe.variant & REPRODUCIBLE ? 1 : ceil_div(dims->k, LEAST_SLICE);
  const double to_fill_device = (double)resident_teams / stretches;
  /* One large entry among many small ones must not be left to a single team. More shares shorten it, but each
   * has to look at every entry. */
  const double largest_entry = tiles * (UPDATE_SLICES + (double)dims->k / LEAST_SLICE);
  const double for_largest_entry = sqrt(largest_entry * ENTRIES_PER_SLICE / work->size);
  return clamp_int(fmin(fmax(to_fill_device, for_largest_entry), tiles * slices), 1,
                   max_int(1, MOST_TEAMS / stretches));
}

static status_t launch(const kernel_t* kernel, stream_t* stream, const void* products) {
  const products_t* work = products;
  const batch_t* batch = work->batch;
  const mixed_layout_t* layout = kernel->layout;
  const mixed_params_t* params = mixed_params(&kernel->recipe);
  const int resident_teams = work->units * params->groups * params->teams;
  const int longest_stretch = work->has_runs ? LONGER_FOR_RUNS * params->batch : params->batch;
  const int stretch = min_int(ceil_div(work->size, resident_teams), longest_stretch);
  const int stretches = ceil_div(work->size, stretch);
  const int shares = count_shares(kernel, work, stretches, resident_teams);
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
      int_argument(shares),
  };
  return kernel_launch(kernel, stream, ceil_div(stretches * shares, params->teams), local_bytes(layout),
                       arguments, COUNT_OF(arguments));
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
  default:
    return trial_of_products(kernel, trial, UNIFORM_FORMAT, variant | B_TRANSPOSED, &(dims_t){35, 19, 143},
                             1);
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
    .layout_size = sizeof(mixed_layout_t),
    .lay_out = lay_out,
    .write_source = write_source,
    .launch = launch,
    .check = check,
    .check_rounds = 4,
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
    .check = check,
    .check_rounds = 4,
};

recipe_t mixed_recipe(type_t type, int variant) {
  return (recipe_t){.family = &mixed_family, .type = type, .variant = variant};
}

recipe_t generic_recipe(type_t type, int variant) {
  return (recipe_t){.family = &generic_family, .type = type, .variant = variant};
}
