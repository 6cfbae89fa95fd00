/* Each kind of kernel once, on little data: for checkers that run a thousand times slower. No operand has a
 * margin, so that any access beyond a block at either end leaves the allocation. */
#include "blockwise.h"
#include "problem.h"

static void multiplies_uniform_stacks(void) {
  static const recipe_t recipes[] = {{F64, {5}, {5}, {5}, .size = 70, .order = BINNED},
                                     {F64, {13}, {23}, {9}, .size = 9, .order = SHUFFLED},
                                     {F32, {9}, {6}, {7}, .size = 9, .order = SHUFFLED},
                                     {C64, {3}, {9}, {5}, .size = 9, .order = SHUFFLED},
                                     {C32, {9}, {2}, {3}, .size = 9, .order = SHUFFLED},
                                     {F64, {3}, {5}, {85}, .size = 3},
                                     {F64, {35}, {33}, {2}, .size = 2, .run = 2}};
  start();
  for (int i = 0; i < COUNT_OF(recipes); i++) check_multiply(recipes[i]);
}

static void check_mixed(type_t type) {
  check_multiply(
      (recipe_t){type, {1, 9, 17}, {7, 2, 9}, {3, 9}, .mixed = true, .size = 12, .order = SHUFFLED});
}

static void multiplies_mixed_stacks(void) {
  start();
  check_mixed(F64);
  check_multiply((recipe_t){F64, {2, 83}, {3, 81}, {85, 3}, .mixed = true, .size = 4, .run = 2});
}

static void multiplies_batches(void) {
  start();
  for (route_t route = HOST_ENTRIES; route < NROUTES; route++)
    check_multiply((recipe_t){F64,
                              {1, 9, 17},
                              {7, 2, 9},
                              {3, 9},
                              .mixed = true,
                              .size = 12,
                              .route = route,
                              .a_transposed = route == DEVICE_ENTRIES,
                              .zero_based = true,
                              .alpha = {-2}});
}

/* Only a batch that is too long for an emulated device gets regrouped, but preparing checks the kernel. */
static void checks_the_regrouping(void) {
  start();
  CHECK_OK(c_dbcsr_acc_prepare_generic(F64));
}

/* For DBCSR_ACC_REPRODUCIBLE=1, which regroups every stack. */
static void multiplies_in_few_ways(void) {
  start();
  check_multiply((recipe_t){F64, {5}, {5}, {5}, .size = 70, .order = SHUFFLED});
  check_mixed(F64);
}

/* An emulated device is too slow for these variants of the kernels, or for their first-use checks. */
static void multiplies_in_all_other_ways(void) {
  static const recipe_t recipes[] = {{F64, {5}, {5}, {5}, .size = 30000, .order = BINNED},
                                     {F64, {23}, {23}, {23}, .size = 10000},
                                     {F64, {45}, {67}, {49}, .size = 500},
                                     {F32, {23}, {23}, {23}, .size = 3000},
                                     {C64, {23}, {23}, {23}, .size = 3000},
                                     {F64, {131}, {150}, {133}, .size = 3},
                                     {C32, {131}, {150}, {133}, .size = 2},
                                     {F64, {2, 13, 23}, {4, 9, 26}, {5, 22}, .mixed = true, .size = 10000},
                                     {F64, {5, 131}, {4, 150}, {13, 515}, .mixed = true, .size = 10}};
  start();
  for (int i = 0; i < COUNT_OF(recipes); i++) check_multiply(recipes[i]);
  for (int t = 1; t < NTYPES; t++) check_mixed(TYPES[t]);
  for (int i = 0; i < NREGROUPED; i++) check_multiply_twice(regrouped_recipe(i));
}

static void transposes(void) {
  start();
  for (int t = 0; t < NTYPES; t++)
    check_transpose((transposition_t){TYPES[t], 5, 13, .size = 9, .offset = t});
  check_transpose((transposition_t){F64, 80, 79, .size = 2});
  check_transpose((transposition_t){F64, 90, 101, .size = 2, .max_kernel_dim = 101});
}

static void sums_squares(void) {
  start();
  check_norms(11, 300, NULL, 0);
}

TEST_MAIN(CASE(multiplies_uniform_stacks), CASE(multiplies_mixed_stacks), CASE(multiplies_batches),
          CASE(checks_the_regrouping), CASE(multiplies_in_few_ways), CASE(multiplies_in_all_other_ways),
          CASE(transposes), CASE(sums_squares), CASE(finalizes))
