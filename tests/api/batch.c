/* c_dbcsr_acc_multiply_batch on the library's own streams. */
#include "problem.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int multiply(c_dbcsr_acc_batch_t batch, void* stream) {
  return c_dbcsr_acc_multiply_batch(&batch, stream, DBCSR_ACC_STREAM_LIBRARY);
}

/* (1 + i) [1+i 2; 3 4i]^T [i; 1], which is also what shows that nothing is conjugated. */
static void multiplies_by_hand_without_init(void) {
  static const double a[] = {1, 1, 3, 0, 2, 0, 0, 4}, b[] = {0, 1, 1, 0}, c[] = {10, 20, 30, 40};
  static const double expected[] = {11, 23, 24, 46};
  require_backend();
  const c_dbcsr_acc_batch_t batch = {.type = C64,
                                     .size = 1,
                                     .mixed = true,
                                     .a_transposed = true,
                                     .alpha = {1, 1},
                                     .host_entries = (const int[]){2, 1, 2, 0, 0, 0},
                                     .dev_a = new_device_copy(a, sizeof a),
                                     .dev_b = new_device_copy(b, sizeof b),
                                     .dev_c = new_device_copy(c, sizeof c)};
  void* stream = new_stream();
  CHECK_OK(multiply(batch, stream));
  double* found = fetch(batch.dev_c, sizeof c, stream);
  for (int i = 0; i < COUNT_OF(expected); i++) CHECK_THAT(found[i] == expected[i], "%d is %g", i, found[i]);
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  free(found);
  const void* buffers[] = {batch.dev_a, batch.dev_b, batch.dev_c};
  for (int i = 0; i < COUNT_OF(buffers); i++) free_device((void*)buffers[i]);
}

/* The options are the bits of a number. Each of the first three gives a shape another kernel. */
enum { A_TRANSPOSED = 1, B_PLAIN = 2, SCALED = 4, ZERO_BASED = 8, NOPTIONS = 16 };

static void check_options(recipe_t recipe, int options) {
  recipe.size = 21;
  recipe.order = SHUFFLED;
  recipe.margin = options % 3;
  recipe.a_transposed = options & A_TRANSPOSED;
  recipe.max_kernel_dim = options & B_PLAIN ? NEVER_TRANSPOSED : ALWAYS_TRANSPOSED;
  recipe.zero_based = options & ZERO_BASED;
  if (options & SCALED) {
    /* A real part of 1 must not pass for an alpha of 1. */
    recipe.alpha[0] = parts_of(recipe.type) == 2 && recipe.zero_based ? 1 : -1.5;
    recipe.alpha[1] = parts_of(recipe.type) == 2 ? 2 : 0;
  }
  for (recipe.route = HOST_ENTRIES; recipe.route < NROUTES; recipe.route++) {
    recipe.seed = options + (int)recipe.route;
    check_multiply(recipe);
  }
}

static void check_mixed_options(int index, const void* unused) {
  (void)unused;
  check_options((recipe_t){TYPES[index % NTYPES], {3, 18}, {11, 5}, {2, 13}, .mixed = true}, index / NTYPES);
}

static void takes_every_option_in_a_mixed_batch(void) {
  start();
  run_jobs(NTYPES * NOPTIONS, check_mixed_options, NULL);
}

static void check_uniform_options(int index, const void* unused) {
  (void)unused;
  check_options((recipe_t){TYPES[index % NTYPES], {11}, {6}, {13}, .mixed = false}, index / NTYPES);
}

/* Each type once, and each option both ways. */
static void takes_some_options_in_a_uniform_batch(void) {
  static const int options[NTYPES] = {A_TRANSPOSED | SCALED, B_PLAIN | SCALED | ZERO_BASED, NOPTIONS - 1,
                                      A_TRANSPOSED | B_PLAIN};
  start();
  for (int t = 0; t < NTYPES; t++) check_uniform_options(options[t] * NTYPES + t, NULL);
}

static void takes_every_option_in_a_uniform_batch(void) {
  start();
  if (compiles_slowly()) test_skip("that takes this device 32 slow compiles");
  run_jobs(NTYPES * NOPTIONS, check_uniform_options, NULL);
}

static void check_shape_with_options(int index, const void* unused) {
  (void)unused;
  recipe_t recipe = random_recipe(index, false, index % 2 ? 200 : 40, 3000, backend_is_gpu() ? 1e9 : 1e7);
  for (recipe.route = AS_STACK; recipe.route == AS_STACK; recipe.seed++) recipe = on_random_route(recipe);
  check_multiply(recipe);
}

static void takes_options_with_random_shapes(void) {
  start();
  run_jobs(compiles_slowly() ? 2 : 30, check_shape_with_options, NULL);
}

/* Not even a NaN in A reaches C, and the -0 between its blocks stays. */
static void an_alpha_of_zero_touches_nothing(void) {
  start();
  void* stream = new_stream();
  problem_t* problem = problem_create((recipe_t){C64, {5}, {5}, {5}, .size = 9, .route = BOTH_ENTRIES});
  c_dbcsr_acc_batch_t batch = problem_batch(problem);
  batch.alpha[0] = 0;
  void* not_numbers = memset(new_zeroed(problem->a.bytes, 1), 0xff, problem->a.bytes);
  void* dev_not_numbers = new_device_copy(not_numbers, problem->a.bytes);
  batch.dev_a = dev_not_numbers;
  CHECK_OK(multiply(batch, stream));
  CHECK_OK(multiply((c_dbcsr_acc_batch_t){.type = F64, .size = 9, .mixed = true}, stream));
  CHECK_OK(multiply((c_dbcsr_acc_batch_t){.type = F64, .mixed = true, .alpha = {1}}, stream));
  problem_verify(problem, 0, stream);
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  problem_free(problem);
  free_device(dev_not_numbers);
  free(not_numbers);
}

static void skips_empty_entries(void) {
  enum { SIZE = 30, INTS = 6 };
  start();
  void* stream = new_stream();
  for (route_t route = HOST_ENTRIES; route < NROUTES; route++) {
    problem_t* problem = problem_create(
        (recipe_t){F64, {3, 18}, {11, 5}, {2, 13}, .mixed = true, .size = SIZE, .route = route});
    int entries[2 * SIZE][INTS];
    for (int i = 0; i < 2 * SIZE; i++) {
      memcpy(entries[i], problem->batch_entries + i / 2 * INTS, sizeof entries[i]);
      if (i % 2 == i / SIZE) entries[i][i % 3] = 0;
    }
    void* dev_entries = new_device_copy(entries, sizeof entries);
    c_dbcsr_acc_batch_t batch = problem_batch(problem);
    batch.size = 2 * SIZE;
    if (batch.host_entries) batch.host_entries = entries[0];
    if (batch.dev_entries) batch.dev_entries = dev_entries;
    CHECK_OK(multiply(batch, stream));
    problem_verify(problem, 1, stream);
    free_device(dev_entries);
    problem_free(problem);
  }
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
}

#define CHECK_REFUSED_WITH(field, value, cause)                                                              \
  do {                                                                                                       \
    c_dbcsr_acc_batch_t bad = good;                                                                          \
    bad.field = value;                                                                                       \
    CHECK_EQ(CHECK_REFUSED(multiply(bad, stream), cause), DBCSR_ACC_ERROR_ARGUMENT);                         \
  } while (0)

static void refuses_bad_arguments(void) {
  start();
  void* stream = new_stream();
  problem_t* problem = problem_create((recipe_t){F64, {5}, {5}, {5}, .size = 9, .route = HOST_ENTRIES});
  const c_dbcsr_acc_batch_t good = problem_batch(problem);
  CHECK_REFUSED(c_dbcsr_acc_multiply_batch(NULL, stream, DBCSR_ACC_STREAM_LIBRARY), "batch is NULL");
  CHECK_REFUSED(c_dbcsr_acc_multiply_batch(&good, stream, 3), "stream_kind is 3");
  CHECK_REFUSED(multiply(good, NULL), "stream is NULL");
  CHECK_REFUSED_WITH(type, 2, "type");
  CHECK_REFUSED_WITH(size, -1, "size is negative");
  CHECK_REFUSED_WITH(size, DBCSR_ACC_MAX_STACK_SIZE + 1, "above the limit");
  CHECK_REFUSED_WITH(k, -1, "k is negative");
  CHECK_REFUSED_WITH(m, DBCSR_ACC_MAX_DIM + 1, "m is 32769");
  CHECK_REFUSED_WITH(base, 2, "base is 2");
  CHECK_REFUSED_WITH(alpha[1], 1, "imaginary");
  CHECK_REFUSED_WITH(alpha[1], NAN, "imaginary");
  CHECK_REFUSED_WITH(host_entries, NULL, "both NULL");
  CHECK_REFUSED_WITH(dev_a, NULL, "dev_a is NULL");
  CHECK_REFUSED_WITH(dev_b, (const char*)good.dev_b + 4, "dev_b is not aligned");
  CHECK_REFUSED_WITH(dev_c, NULL, "dev_c is NULL");
  if (!backend_is("cuda"))
    CHECK_REFUSED(c_dbcsr_acc_multiply_batch(&good, NULL, DBCSR_ACC_STREAM_CUDA), "needs the cuda backend");
  if (!backend_is("hip"))
    CHECK_REFUSED(c_dbcsr_acc_multiply_batch(&good, NULL, DBCSR_ACC_STREAM_HIP), "needs the hip backend");
  problem_verify(problem, 0, stream);
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  problem_free(problem);
}

static void check_each_int_spoilt(recipe_t recipe, void* stream) {
  problem_t* problem = problem_create(recipe);
  const c_dbcsr_acc_batch_t batch = problem_batch(problem);
  const int ints = recipe.mixed ? 6 : 3;
  for (int i = 0; i < recipe.size * ints; i++) {
    const bool is_offset = i % ints >= ints - 3;
    const int kept = problem->batch_entries[i], bad_dimension = i / ints % 2 ? -1 : DBCSR_ACC_MAX_DIM + 1;
    problem->batch_entries[i] = is_offset ? batch.base - 1 : bad_dimension;
    char cause[32];
    snprintf(cause, sizeof cause, "entry %d:", i / ints);
    CHECK_REFUSED(multiply(batch, stream), cause);
    problem->batch_entries[i] = kept;
  }
  problem_verify(problem, 0, stream);
  problem_free(problem);
}

/* The lengths end before, at and after a whole number of vectors. */
static void refuses_a_bad_entry_in_any_place(void) {
  static const int sizes[] = {1, 8, 9, 16, 35};
  start();
  void* stream = new_stream();
  for (int i = 0; i < 4 * COUNT_OF(sizes); i++)
    check_each_int_spoilt((recipe_t){F64,
                                     {2},
                                     {3},
                                     {2},
                                     .mixed = i % 2,
                                     .size = sizes[i / 4],
                                     .route = i / 2 % 2 ? HOST_ENTRIES : BOTH_ENTRIES,
                                     .zero_based = i % 3},
                          stream);
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
}

TEST_MAIN(CASE(multiplies_by_hand_without_init), CASE(takes_every_option_in_a_mixed_batch),
          CASE(takes_some_options_in_a_uniform_batch), CASE(takes_every_option_in_a_uniform_batch),
          CASE(takes_options_with_random_shapes), CASE(an_alpha_of_zero_touches_nothing),
          CASE(skips_empty_entries), CASE(refuses_bad_arguments), CASE(refuses_a_bad_entry_in_any_place),
          CASE(finalizes))
