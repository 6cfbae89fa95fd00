/* With DBCSR_ACC_REPRODUCIBLE=1, the same calls give the same bits. The values are inexact, so any change in
 * the order of summation shows. */
#include "problem.h"

#include <stdlib.h>

enum { NTHREADS = 3, CALLS = 2 };

/* Each run has its own operands and stream. */
static void* run(recipe_t recipe, size_t* bytes) {
  recipe.values = INEXACT;
  recipe.repeats = CALLS;
  problem_t* problem = problem_create(recipe);
  void* stream = new_stream();
  for (int call = 0; call < CALLS; call++) problem_submit(problem, stream);
  problem_verify(problem, CALLS, stream);
  void* c = fetch(problem->c.device, problem->c.bytes, stream);
  *bytes = problem->c.bytes;
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  problem_free(problem);
  return c;
}

typedef struct {
  recipe_t recipe;
  void* first;
} comparison_t;

static void run_again(int thread, void* shared) {
  const comparison_t* comparison = shared;
  size_t bytes = 0;
  void* c = run(comparison->recipe, &bytes);
  CHECK_THAT(!memcmp(c, comparison->first, bytes), "seed %d: thread %d got other bits",
             comparison->recipe.seed, thread);
  free(c);
}

/* The first run of a shape finds no kernel; the others find one, and compete for the device. */
static void check_same_bits(const recipe_t* recipes, int count) {
  start();
  for (int i = 0; i < count; i++) {
    comparison_t comparison = {recipes[i], NULL};
    comparison.recipe.seed = i;
    comparison.first = run(comparison.recipe, &(size_t){0});
    test_threads(NTHREADS, run_again, &comparison);
    free(comparison.first);
  }
}

static void short_stacks(void) {
  static const recipe_t recipes[] = {
      {F64, {13}, {5}, {7}, .size = 300, .run = 30, .order = SHUFFLED},
      {F64, {3, 18}, {11, 5}, {2, 150}, .mixed = true, .size = 40, .run = 8, .order = SHUFFLED},
  };
  check_same_bits(recipes, COUNT_OF(recipes));
}

/* These are longer than what the device regroups in one piece. */
static void long_stacks(void) {
  static const recipe_t recipes[] = {
      {F64, {5}, {4}, {3}, .size = 40000, .run = 50, .order = SORTED},
      {F64, {5}, {4}, {3}, .size = 70000, .run = 50, .order = SHUFFLED},
      {F64, {5}, {4}, {3}, .size = 33000, .run = 2, .order = BINNED, .route = HOST_ENTRIES},
      {F64, {2, 9}, {4, 3}, {3, 5}, .mixed = true, .size = 40000, .run = 50, .order = SORTED},
      {F64, {2, 9}, {4, 3}, {3, 5}, .mixed = true, .size = 70000, .run = 50, .order = SHUFFLED},
      {F64, {2, 9}, {4, 3}, {3, 5}, .mixed = true, .size = 33000, .order = SHUFFLED, .route = DEVICE_ENTRIES},
      {F64, {2, 9}, {4, 3}, {3, 5}, .mixed = true, .size = 33000, .order = SHUFFLED, .route = BOTH_ENTRIES},
  };
  check_same_bits(recipes, COUNT_OF(recipes));
}

static void large_blocks_and_other_types(void) {
  static const recipe_t recipes[] = {
      {F64, {70}, {90}, {300}, .size = 12, .run = 6, .order = SHUFFLED},
      {C32, {13}, {9}, {5}, .size = 3000, .run = 10, .order = SHUFFLED},
      {F64, {23}, {23}, {23}, .size = 5000, .run = 10, .order = SHUFFLED},
      {F64, {131}, {150}, {515}, .size = 4, .run = 4},
      {F32, {3, 45}, {11, 37}, {2, 13}, .mixed = true, .size = 3000, .run = 10, .order = SHUFFLED},
      {C64, {3, 45}, {11, 37}, {2, 130}, .mixed = true, .size = 300, .run = 10, .order = BINNED},
  };
  start();
  check_same_bits(recipes, compiles_slowly() ? 2 : COUNT_OF(recipes));
}

/* A new cycle loads its kernels from the disk, and has no memory of earlier calls. */
static void after_finalize(void) {
  start();
  comparison_t comparison = {{F64, {5}, {4}, {3}, .size = 5000, .run = 50, .order = SHUFFLED}, NULL};
  comparison.first = run(comparison.recipe, &(size_t){0});
  CHECK_OK(c_dbcsr_acc_finalize());
  run_again(0, &comparison);
  free(comparison.first);
}

static void overlapping_blocks_get_the_right_sums(void) {
  static const recipe_t recipes[] = {
      {F64, {13}, {5}, {7}, .size = 300, .run = 1, .order = SHUFFLED, .overlapping = true},
      {F64, {1, 2, 9}, {1, 3}, {3, 5}, .mixed = true, .size = 300, .order = SHUFFLED, .overlapping = true},
  };
  start();
  check_multiplies(recipes, COUNT_OF(recipes));
}

TEST_MAIN(CASE(short_stacks), CASE(long_stacks), CASE(large_blocks_and_other_types), CASE(after_finalize),
          CASE(overlapping_blocks_get_the_right_sums), CASE(finalizes))
