/* Any order and any mix of entries, by every route, and results that are easy to get wrong. */
#include "problem.h"

#include <math.h>

static void check_on_all_routes(int index, const void* recipes) {
  recipe_t recipe = ((const recipe_t*)recipes)[index / NROUTES];
  recipe.route = index % NROUTES;
  recipe.seed = index;
  check_multiply(recipe);
}

static void check_all_routes(const recipe_t* recipes, int count) {
  start();
  run_jobs(count * NROUTES, check_on_all_routes, recipes);
}

static void regroups_scattered_entries(void) {
  start();
  for (int i = 0; i < NREGROUPED; i++) check_multiply_twice(regrouped_recipe(i));
}

/* Lengths are spread evenly over the powers of ten. */
static void check_random_mix(int index, const void* unused) {
  (void)unused;
  const double longest = backend_is_gpu() ? 300000 : 30000, flops = backend_is_gpu() ? 2e9 : 3e7;
  random_t random = random_from(index);
  const int most_entries = (int)pow(longest, random_between(&random, 0, 100) / 100.0);
  const int most = most_entries > longest / 10 ? 12 : 60;
  check_multiply_twice(on_random_route(random_recipe(index, true, most, most_entries, flops)));
}

static void serves_random_orders_mixes_and_lengths(void) {
  start();
  run_jobs(compiles_slowly() ? 20 : 60, check_random_mix, NULL);
}

static void serves_one_outlier_among_small_entries(void) {
  static const recipe_t recipes[] = {
      {F64, {2, 5, 1500}, {3, 4, 5}, {4, 5, 4}, .mixed = true, .size = 300, .run = 1, .outlier = true},
      {F64, {2, 5, 4}, {3, 4, 5}, {4, 5, 900}, .mixed = true, .size = 300, .order = BINNED, .outlier = true},
      {F64,
       {2, 150},
       {3, 130},
       {4, 140},
       .mixed = true,
       .size = 300,
       .run = 1,
       .order = SHUFFLED,
       .outlier = true},
  };
  check_all_routes(recipes, COUNT_OF(recipes));
}

/* A compact entry has 11 bits for m, and 10 each for n and k. */
static void serves_dimensions_around_the_compact_format(void) {
  static const recipe_t recipes[] = {
      {F64, {2, 2047}, {3}, {2}, .mixed = true, .size = 5},
      {F64, {2, 2048}, {3}, {2}, .mixed = true, .size = 5},
      {F64, {2}, {3, 1023}, {2}, .mixed = true, .size = 5},
      {F64, {2}, {3, 1024}, {2}, .mixed = true, .size = 5},
      {F64, {2}, {3}, {2, 1023}, .mixed = true, .size = 5},
      {F64, {2}, {3}, {2, 1024}, .mixed = true, .size = 5},
  };
  check_all_routes(recipes, COUNT_OF(recipes));
}

/* As a stack, these have B in both layouts. */
static void ignores_understated_maxima(void) {
  static const recipe_t recipes[] = {
      {F64, {3, 70}, {5, 81}, {13, 90}, .mixed = true, .size = 20, .order = SHUFFLED, .understated = true},
      {F64, {3, 7}, {5, 1030}, {2, 3}, .mixed = true, .size = 9, .understated = true},
  };
  check_all_routes(recipes, COUNT_OF(recipes));
}

static void adds_to_overlapping_blocks(void) {
  static const recipe_t recipes[] = {
      {F64, {3, 23}, {5, 14}, {2, 9}, .mixed = true, .size = 200, .run = 1, .overlapping = true},
      {F64, {1, 2}, {1, 2}, {3, 4}, .mixed = true, .size = 200, .overlapping = true},
      {F64, {23}, {23}, {5}, .size = 400, .order = BINNED, .overlapping = true},
  };
  check_all_routes(recipes, COUNT_OF(recipes));
}

static void adds_to_overlapping_blocks_when_regrouped(void) {
  start();
  for (int i = 0; i < NREGROUPED; i++) {
    recipe_t recipe = regrouped_recipe(i);
    recipe.overlapping = true;
    check_multiply_twice(recipe);
  }
}

static void check_subnormal(int index, const void* recipes) {
  recipe_t recipe = ((const recipe_t*)recipes)[index];
  for (recipe.values = SUBNORMAL; recipe.values <= SUBNORMAL_AND_0; recipe.values++) check_multiply(recipe);
}

/* Enough entries to fill the device, so that the stack does not get the kernel for short ones. */
static int long_stack_size(void) {
  enum { LEAST = 260, PER_UNIT = 20 };
  c_dbcsr_acc_device_info_t device;
  CHECK_OK(c_dbcsr_acc_device_info(c_dbcsr_acc_active_backend(), 0, &device));
  return LEAST + PER_UNIT * device.compute_units;
}

/* On Hopper, long stacks of these shapes update C directly, through a copy, and by the copy engine. */
static void check_subnormals(type_t type) {
  start();
  const int size = long_stack_size();
  const recipe_t recipes[] = {
      {type, {3, 23, 70}, {5, 14}, {2, 9}, .mixed = true, .size = 50, .margin = 1},
      {type, {8}, {5}, {3}, .size = size},
      {type, {13}, {5}, {3}, .size = size},
      {type, {23}, {13}, {3}, .size = size, .margin = 1},
  };
  run_jobs(compiles_slowly() ? 2 : COUNT_OF(recipes), check_subnormal, recipes);
}

static void keeps_subnormal_floats(void) { check_subnormals(F32); }

static void keeps_subnormal_complex_floats(void) { check_subnormals(C32); }

TEST_MAIN(CASE(regroups_scattered_entries), CASE(serves_random_orders_mixes_and_lengths),
          CASE(serves_one_outlier_among_small_entries), CASE(serves_dimensions_around_the_compact_format),
          CASE(ignores_understated_maxima), CASE(adds_to_overlapping_blocks),
          CASE(adds_to_overlapping_blocks_when_regrouped), CASE(keeps_subnormal_floats),
          CASE(keeps_subnormal_complex_floats), CASE(finalizes))
