/* The long sweeps. */
#include "blockwise.h"
#include "problem.h"

#include <stdlib.h>

enum { FIRST_SEED = 1000 };

/* OpenCL drivers compile slowly, and one kernel at a time. */
static int sweep_length(int usual) { return backend_is("opencl") ? usual / 10 : usual; }

static void check_random(int index, const void* mixed) {
  const double flops = backend_is_gpu() ? 2e10 : 1e8;
  check_multiply(random_recipe(FIRST_SEED + index, *(const bool*)mixed, index % 2 ? 200 : 50, 30000, flops));
}

static void serves_random_shapes(void) {
  start();
  run_jobs(sweep_length(1000), check_random, &(bool){false});
}

static void serves_random_mixed_stacks(void) {
  start();
  run_jobs(sweep_length(400), check_random, &(bool){true});
}

static void check_cube(int index, const void* unused) {
  (void)unused;
  const int dim = 1 + index;
  check_multiply((recipe_t){F64,
                            {dim},
                            {dim},
                            {dim},
                            .size = 1 + (backend_is_gpu() ? 200000 : 2000) / dim / 4,
                            .run = 5,
                            .transpose_on_device = true,
                            .seed = dim});
}

static void serves_every_cube(void) {
  start();
  run_jobs(USUAL_MAX_KERNEL_DIM + 1, check_cube, NULL);
}

static void serves_large_blocks_of_all_types(void) {
  start();
  recipe_t recipes[2 * NTYPES];
  for (int t = 0; t < NTYPES; t++) {
    recipes[t] = (recipe_t){TYPES[t], {320}, {544}, {515}, .size = 10, .order = SHUFFLED};
    recipes[NTYPES + t] = (recipe_t){TYPES[t], {5, 291}, {4, 515}, {180, 3044}, .mixed = true, .size = 10};
  }
  check_multiplies(recipes, COUNT_OF(recipes));
}

static void serves_the_longest_stack(void) {
  start();
  for (int mixed = 0; mixed < 2; mixed++)
    check_multiply(
        (recipe_t){F64, {1}, {2}, {1}, .mixed = mixed, .size = DBCSR_ACC_MAX_STACK_SIZE, .run = 16});
}

/* Lengths around the segments of the regrouping, and far beyond. The blocks are just heavy enough for it. */
static void check_long(int index, const void* unused) {
  static const int sizes[] = {32767, 32768, 32769, 65537, 100000, 300000};
  (void)unused;
  recipe_t recipe = {F64,          {11}, {9}, {3}, .size = sizes[index % COUNT_OF(sizes)], .run = 2 + index,
                     .seed = index};
  recipe.order = index % 5 ? SHUFFLED : BINNED;
  recipe.mixed = index / COUNT_OF(sizes) % 2;
  if (recipe.mixed) recipe.m[1] = recipe.n[1] = recipe.k[1] = 13;
  check_multiply_twice(on_random_route(recipe));
}

static void serves_long_batches_in_any_order(void) {
  start();
  run_jobs(compiles_slowly() ? 12 : 24, check_long, NULL);
}

TEST_MAIN(CASE(serves_long_batches_in_any_order), CASE(serves_random_shapes),
          CASE(serves_random_mixed_stacks), CASE(serves_every_cube), CASE(serves_large_blocks_of_all_types),
          CASE(serves_the_longest_stack), CASE(finalizes))
