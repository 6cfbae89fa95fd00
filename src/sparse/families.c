#include "sparse/families.h"

#include "jit/source.h"
#include "model/settings.h"
#include "ops/ops.h"
#include "ops/tile/fragments.h"
#include "sparse/check.h"
#include "tuning/plan.h"
#include "util/numbers.h"

extern const char text_of_atomic[], text_of_layout[], text_of_wide[], text_of_lists[], text_of_pattern[],
    text_of_block_lists[], text_of_values[], text_of_squares[], text_of_filter[], text_of_pairs[],
    text_of_methods[], text_of_stacks[], text_of_direct[], text_of_dense[], text_of_dense_kernel[],
    text_of_combine[], text_of_reduce[], text_of_rows[], text_of_steps[];

static step_family_t family_of(const recipe_t* recipe) {
  return (step_family_t)(recipe->family - step_families);
}

/* Such as: #define EACH_WORD(X) X(0) X(1) */
static void define_list(source_t* source, const char* name, int count) {
  fprintf(source->file, "#define %s(X)", name);
  for (int i = 0; i < count; i++) fprintf(source->file, " X(%d)", i);
  source_add(source, "\n");
}

/* ---- The dense and the direct kernel ---- */

typedef struct {
  fragments_t fragments;
  int tile_m, tile_n, groups;
  dense_form_t form;
} dense_layout_t;

/* Each group on a compute unit has a team for each scheduler, and they hide each other's waits. */
enum { DENSE_THREADS = 128 };

static void lay_out_dense(const recipe_t* recipe, const hardware_t* hardware, void* result) {
  static const dims_t large = {64, 64, 64};
  const bool is_double = type_is_double(recipe->type), tests = family_of(recipe) == DIRECT_STEP;
  const fragments_t fragments =
      fragments_for(is_double && !recipe->portable ? most_steps(hardware) : 0, large, hardware);
  const bool has_matrix_unit = fragments.matrix_unit != MATRIX_NONE;
  const bool is_lean =
      !hardware->info.is_gpu || hardware_has_few_registers(hardware) || fragments.matrix_unit == MATRIX_MFMA;
  dense_layout_t* layout = result;
  if (is_lean)
    *layout = (dense_layout_t){fragments, .tile_m = 4, .tile_n = 2, .groups = 2};
  else if (has_matrix_unit)
    *layout = (dense_layout_t){fragments, .tile_m = 4, .tile_n = 4, .groups = tests ? 2 : 3};
  else
    *layout = (dense_layout_t){fragments, .tile_m = 8, .tile_n = is_double ? 4 : 8, .groups = 2};
  /* One test covers both depths of a lane, and for a matrix instruction a whole fragment of B. */
  const short depth = (short)(2 * fragments.k);
  const char depth_unit = tests ? 2 : 1, width_unit = (char)(tests && has_matrix_unit ? fragments.n : 1);
  layout->form = (dense_form_t){
      {{(short)(layout->tile_m * fragments.m), (short)fragments.m, depth, 1, depth_unit},
       {(short)(layout->tile_n * fragments.n), (short)fragments.n, depth, width_unit, depth_unit}},
      fragments.lanes};
}

static void add_dense_prelude(source_t* source) {
  dense_layout_t layout;
  lay_out_dense(source->recipe, source->hardware, &layout);
  source_define(source, "TILE_M", layout.tile_m);
  source_define(source, "TILE_N", layout.tile_n);
  source_define(source, "TESTS", family_of(source->recipe) == DIRECT_STEP);
  source_define(source, "SPREAD", 0);
  source_add_fragments(source, &layout.fragments, threads_for(DENSE_THREADS, source->hardware),
                       layout.groups);
}

/* ---- All families ---- */

/* Steps mostly wait for memory, so they give up registers to fill a compute unit as far as they can without
 * spilling. Small groups spread a few long items over the device. */
static void add_prelude_for_steps(source_t* source) {
  enum { THREADS = 128 };
  const hardware_t* hardware = source->hardware;
  const int threads = threads_for(THREADS, hardware),
            unit_threads = hardware->unit.waves * wave_threads(hardware);
  static const int eighths[STEP_FAMILIES] = {
      [INDEX_STEPS] = 6, [ELEMENT_STEPS] = 4, [PRODUCT_STEPS] = 6, [ALGEBRA_STEPS] = 3};
  source_add_prelude(source, threads,
                     max_int(1, unit_threads * eighths[family_of(source->recipe)] / 8 / threads));
}

static void write_source(source_t* source) {
  static const char* const texts[STEP_FAMILIES][9] = {
      [INDEX_STEPS] = {text_of_block_lists},
      [ELEMENT_STEPS] = {text_of_block_lists, text_of_values, text_of_squares, text_of_filter, text_of_pairs,
                         text_of_methods, text_of_dense},
      [PRODUCT_STEPS] = {text_of_filter, text_of_pairs, text_of_methods, text_of_stacks, text_of_direct},
      [ALGEBRA_STEPS] = {text_of_block_lists, text_of_values, text_of_combine, text_of_reduce, text_of_rows},
      [DENSE_STEP] = {text_of_filter, text_of_pairs, text_of_methods, text_of_dense, text_of_dense_kernel},
  };
  const step_family_t family =
      family_of(source->recipe) == DIRECT_STEP ? DENSE_STEP : family_of(source->recipe);
  source_define(source, "WORDS", MOST_STEP_WORDS);
  define_list(source, "EACH_WORD", MOST_STEP_WORDS);
  define_list(source, "EACH_BUFFER", MOST_STEP_BUFFERS);
  source_add(source, "#define EACH_STEP(X)");
  for (int i = 0; i < NSTEPS; i++)
    if (steps[i].family == family)
      fprintf(source->file, " X(%d, %s, %d)", i, steps[i].name, steps[i].nbuffers);
  source_add(source, "\n");

  if (family == DENSE_STEP)
    add_dense_prelude(source);
  else
    add_prelude_for_steps(source);
  source_add(source, text_of_layout);
  source_add(source, text_of_wide);
  source_add(source, text_of_lists);
  source_add(source, text_of_pattern);
  for (const char* const* text = texts[family]; *text; text++) source_add(source, *text);
  source_add(source, text_of_steps);
}

static status_t check(const kernel_t* kernel, trial_t* trial, int round) {
  const dense_layout_t* layout = kernel->layout;
  return sparse_check(kernel, family_of(&kernel->recipe), layout ? &layout->form : NULL, trial, round);
}

#define STEP_FAMILY                                                                                          \
  .write_source = write_source, .launch = step_launch, .starts_early = true, .check = check,                 \
  .check_rounds = SPARSE_CHECK_ROUNDS

#define DENSE_FAMILY                                                                                         \
  .is_optional = true, .layout_size = sizeof(dense_layout_t), .lay_out = lay_out_dense, STEP_FAMILY

const family_t step_families[STEP_FAMILIES] = {
    [INDEX_STEPS] = {.prefix = "sparse", .suffix = "index", STEP_FAMILY},
    [ELEMENT_STEPS] = {.prefix = "sparse", .suffix = "elements", STEP_FAMILY},
    [PRODUCT_STEPS] = {.prefix = "sparse", .suffix = "product", STEP_FAMILY},
    [ALGEBRA_STEPS] = {.prefix = "sparse", .suffix = "algebra", STEP_FAMILY},
    [DIRECT_STEP] = {.prefix = "sparse", .suffix = "direct", DENSE_FAMILY},
    [DENSE_STEP] = {.prefix = "sparse", .suffix = "dense", DENSE_FAMILY},
};

recipe_t steps_recipe(step_family_t family, type_t type) {
  const bool is_double = family != INDEX_STEPS && family != PRODUCT_STEPS && type_is_double(type);
  return (recipe_t){.family = &step_families[family],
                    .type = is_double ? dbcsr_type_real_8 : dbcsr_type_real_4};
}

status_t step_on_device(engine_t* engine, int step, double width, const void* args) {
  const recipe_t wanted = steps_recipe(family_of_call(step, args), engine->type);
  const kernel_t* kernel = NULL;
  TRY(choice_require(engine->stream->device, &wanted, &kernel));
  engine->is_busy = true;
  return step_launch(kernel, engine->stream, &(step_call_t){step, width, args});
}

bool step_is_offered(engine_t* engine, step_family_t family, double flops, dense_form_t* form) {
  if (engine_is_cpu(engine)) return false;
  const recipe_t wanted = steps_recipe(family, engine->type);
  const choice_t* choice = NULL;
  const kernel_t* kernel = NULL;
  if (choice_find(engine->stream->device, &wanted, LONG_STACK, &choice)) return false;
  /* Another method would sum in another order. */
  if (settings()->reproducible)
    slot_require(choice->slot, &kernel);
  else
    kernel = slot_offer(choice->slot, flops);
  if (kernel) *form = ((const dense_layout_t*)kernel->layout)->form;
  return kernel;
}

void steps_anticipate(device_t* device) {
  ops_ask_for(device, steps_recipe(PRODUCT_STEPS, dbcsr_type_real_8), MOST_URGENT);
  ops_ask_for(device, steps_recipe(ELEMENT_STEPS, dbcsr_type_real_8), MOST_URGENT);
}

status_t steps_prepare(device_t* device, type_t type) {
  for (step_family_t family = 0; family < STEP_FAMILIES && !device->is_host; family++) {
    const recipe_t wanted = steps_recipe(family, type);
    const kernel_t* kernel = NULL;
    TRY(choice_require(device, &wanted, &kernel));
  }
  return 0;
}
