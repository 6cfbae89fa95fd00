/* Submits problems and judges the results. */
#include "problem.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char* describe(const problem_t* problem) {
  static _Thread_local char text[384];
  static const char* const orders[NORDERS] = {"sorted", "binned", "shuffled"};
  static const char* const routes[NROUTES] = {"a stack", "host entries", "device entries", "both entries"};
  const recipe_t* recipe = &problem->recipe;
  const c_dbcsr_acc_shape_t* shape = &problem->shape;
  const int used = snprintf(
      text, sizeof text, "%s %s%dx%dx%d, %d entries %s in runs of %d, max_kernel_dim %d, margin %d, seed %d",
      name_of(shape->type), recipe->mixed ? "mixed up to " : "", shape->m, shape->n, shape->k, recipe->size,
      orders[recipe->order], recipe->run, shape->max_kernel_dim, recipe->margin, recipe->seed);
  snprintf(text + used, sizeof text - used, ", as %s, alpha %g%+gi%s%s", routes[recipe->route],
           recipe->alpha[0], recipe->alpha[1], recipe->a_transposed ? ", A transposed" : "",
           recipe->zero_based ? ", 0-based" : "");
  return text;
}

/* The bounds of a mixed stack may be loose, or wrong. */
static c_dbcsr_acc_shape_t claimed_shape(const problem_t* problem) {
  enum { EXCESS = 100 };
  c_dbcsr_acc_shape_t shape = problem->shape;
  if (!problem->recipe.mixed) return shape;
  if (problem->recipe.understated) {
    shape.m = shape.n = shape.k = 1;
  } else if (problem->recipe.seed % 3 == 1 && shape.m + shape.n + shape.k < 10000) {
    shape.m += EXCESS;
    shape.n += EXCESS;
    shape.k += EXCESS;
  }
  return shape;
}

/* The host stack is the caller's again on return. */
static int try_mixed(const problem_t* problem, int first, int count, void* stack_stream, void* c_stream) {
  const c_dbcsr_acc_shape_t shape = claimed_shape(problem);
  entry_t* host_stack = new_zeroed(count, sizeof(entry_t));
  memcpy(host_stack, problem->entries + first, count * sizeof(entry_t));
  const int code =
      libsmm_acc_process((const int*)host_stack, problem->recipe.seed % 2 ? NULL : problem->dev_triples,
                         count, shape.type, problem->a.argument, problem->b.argument, problem->c.argument,
                         shape.m, shape.n, shape.k, shape.max_kernel_dim, 0, stack_stream, c_stream);
  explicit_bzero(host_stack, count * sizeof(entry_t));
  free(host_stack);
  return code;
}

int problem_try(const problem_t* problem, int first, int count, const void* dev_stack, void* stack_stream,
                void* c_stream) {
  if (problem->recipe.mixed) return try_mixed(problem, first, count, stack_stream, c_stream);
  const c_dbcsr_acc_shape_t* shape = &problem->shape;
  const int* unreadable = (const int*)sizeof(int);
  if (!dev_stack && count) dev_stack = view_of(problem->dev_triples, (size_t)first * 3 * sizeof(int));
  return libsmm_acc_process(problem->recipe.seed % 2 ? NULL : unreadable, dev_stack, count, shape->type,
                            problem->a.argument, problem->b.argument, problem->c.argument, shape->m, shape->n,
                            shape->k, shape->max_kernel_dim, 1, stack_stream, c_stream);
}

c_dbcsr_acc_batch_t problem_batch(const problem_t* problem) {
  const recipe_t* recipe = &problem->recipe;
  c_dbcsr_acc_shape_t shape = claimed_shape(problem);
  if (recipe->mixed && !recipe->understated && recipe->seed % 3 == 2) shape.m = shape.n = shape.k = 0;
  return (c_dbcsr_acc_batch_t){
      .type = shape.type,
      .size = recipe->size,
      .mixed = recipe->mixed,
      .m = shape.m,
      .n = shape.n,
      .k = shape.k,
      .a_transposed = recipe->a_transposed,
      .b_transposed = shape.max_kernel_dim > 0,
      .base = !recipe->zero_based,
      .alpha = {recipe->alpha[0], recipe->alpha[1]},
      .host_entries = recipe->route == DEVICE_ENTRIES ? NULL : problem->batch_entries,
      .dev_entries = recipe->route == HOST_ENTRIES ? NULL : problem->dev_batch_entries,
      .dev_a = problem->a.argument,
      .dev_b = problem->b.argument,
      .dev_c = problem->c.argument};
}

/* The host's entries are the caller's again on return. */
static int try_batch(const problem_t* problem, void* stream) {
  c_dbcsr_acc_batch_t batch = problem_batch(problem);
  const size_t bytes = (size_t)batch.size * (batch.mixed ? 6 : 3) * sizeof(int);
  void* copy = memcpy(new_zeroed(bytes, 1), problem->batch_entries, bytes);
  if (batch.host_entries) batch.host_entries = copy;
  const int code = c_dbcsr_acc_multiply_batch(&batch, stream, DBCSR_ACC_STREAM_LIBRARY);
  explicit_bzero(copy, bytes);
  free(copy);
  return code;
}

void problem_submit(const problem_t* problem, void* stream) {
  const int code = problem->recipe.route == AS_STACK
                       ? problem_try(problem, 0, problem->recipe.size, NULL, stream, stream)
                       : try_batch(problem, stream);
  CHECK_THAT(code == 0, "%s: the call gave %d", describe(problem), code);
}

static _Noreturn void report_wrong(const problem_t* problem, size_t scalar, double found, double expected,
                                   size_t nwrong) {
  const size_t offset = scalar / parts_of(problem->shape.type) + problem->c.origin;
  char place[128] = "a guard outside the blocks";
  for (int i = problem->recipe.size; i-- > 0;) {
    const entry_t* entry = &problem->entries[i];
    const size_t within = offset - entry->c;
    if (within < (size_t)entry->m * entry->n)
      snprintf(place, sizeof place, "C(%zu, %zu) of entry %d (%dx%dx%d)", within % entry->m,
               within / entry->m, i, entry->m, entry->n, entry->k);
  }
  test_fail(__FILE__, __LINE__, "%s:\n%zu values are wrong; the first is %.17g, not %.17g, in %s",
            describe(problem), nwrong, found, expected, place);
}

static double expected_at(const problem_t* problem, int passes, size_t scalar) {
  const double before = load(problem->shape.type, problem->c.host, scalar);
  return before == 0 ? before : before + passes * problem->increase[scalar];
}

static void check_intact(const problem_t* problem, const operand_t* operand, const char* name) {
  void* found = fetch(operand->device, operand->bytes, NULL);
  CHECK_THAT(!memcmp(found, operand->host, operand->bytes), "%s: %s has changed", describe(problem), name);
  free(found);
}

void problem_verify(const problem_t* problem, int passes, void* stream) {
  const type_t type = problem->shape.type;
  CHECK(passes <= problem->recipe.repeats);
  void* c = fetch(problem->c.device, problem->c.bytes, stream);
  size_t nwrong = 0, first = 0;
  for (size_t i = problem->c.elements * parts_of(type); i-- > 0;) {
    const double found = load(type, c, i), expected = expected_at(problem, passes, i);
    if (problem->tolerance > 0 && expected != 0 && fabs(found - expected) <= passes * problem->tolerance)
      continue;
    if (found != expected || !signbit(found) != !signbit(expected)) nwrong++, first = i;
  }
  if (nwrong) report_wrong(problem, first, load(type, c, first), expected_at(problem, passes, first), nwrong);
  free(c);
  check_intact(problem, &problem->a, "A");
  check_intact(problem, &problem->b, "B");
}

static void check_passes(recipe_t recipe, int passes) {
  if (recipe.repeats < passes) recipe.repeats = passes;
  problem_t* problem = problem_create(recipe);
  void* stream = new_stream();
  for (int pass = 1; pass <= passes; pass++) {
    problem_submit(problem, stream);
    problem_verify(problem, pass, stream);
  }
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  problem_free(problem);
}

void check_multiply(recipe_t recipe) { check_passes(recipe, 1); }

void check_multiply_twice(recipe_t recipe) { check_passes(recipe, 2); }

static void check_listed(int index, const void* recipes) {
  recipe_t recipe = ((const recipe_t*)recipes)[index];
  recipe.seed += index;
  check_multiply(recipe);
}

void check_multiplies(const recipe_t* recipes, int count) { run_jobs(count, check_listed, recipes); }

static double random_sizes(random_t* random, int kinds, int most, int sizes[MAX_KINDS]) {
  double sum = 0;
  for (int i = 0; i < kinds; i++) sum += sizes[i] = random_dimension(random, most);
  return sum / kinds;
}

recipe_t random_recipe(int seed, bool mixed, int most, int most_entries, double flops) {
  static const int runs[] = {1, 2, 3, 5, 16, 70},
                   limits[] = {80, 80, 80, 80, NEVER_TRANSPOSED, 16, 128, 1000};
  enum { MOST_C_SCALARS = 2 << 20 };
  random_t random = random_from(~(uint64_t)seed);
  recipe_t recipe = {.type = TYPES[seed % (NTYPES + 1) % NTYPES], .mixed = mixed, .seed = seed};
  recipe.run = runs[random_between(&random, 0, COUNT_OF(runs) - 1)];
  recipe.order = random_between(&random, 0, NORDERS - 1);
  recipe.max_kernel_dim = limits[random_between(&random, 0, COUNT_OF(limits) - 1)];
  recipe.margin = random_between(&random, 0, 1) ? random_between(&random, 1, 40) : 0;
  const int kinds = mixed ? random_between(&random, 2, MAX_KINDS) : 1, parts = parts_of(recipe.type);
  double c_scalars = parts * random_sizes(&random, kinds, most, recipe.m);
  c_scalars *= random_sizes(&random, kinds, most, recipe.n);
  const double entry_flops = 2 * parts * c_scalars * random_sizes(&random, kinds, most, recipe.k);
  const double fitting = fmin(flops / entry_flops, MOST_C_SCALARS / c_scalars * fmin(recipe.run, 8));
  recipe.size = random_dimension(&random, (int)fmin(fitting + 1, most_entries));
  return recipe;
}

recipe_t on_random_route(recipe_t recipe) {
  static const double alphas[][2] = {{1, 0}, {-2, 0}, {0.5, 0}, {0, 1}, {1, -1.5}};
  enum { REAL_ALPHAS = 3 };
  random_t random = random_from(3 * (uint64_t)recipe.seed + 1);
  recipe.route = random_between(&random, 0, NROUTES - 1);
  if (recipe.route == AS_STACK) return recipe;
  recipe.a_transposed = random_between(&random, 0, 1);
  recipe.zero_based = random_between(&random, 0, 1);
  recipe.max_kernel_dim = random_between(&random, 0, 1) ? ALWAYS_TRANSPOSED : NEVER_TRANSPOSED;
  const int count = parts_of(recipe.type) == 2 ? COUNT_OF(alphas) : REAL_ALPHAS;
  memcpy(recipe.alpha, alphas[random_between(&random, 0, count - 1)], sizeof recipe.alpha);
  return recipe;
}

recipe_t regrouped_recipe(int index) {
  static const recipe_t recipes[NREGROUPED] = {
      {F64, {39}, {40}, {2}, .route = AS_STACK},
      {F64, {39}, {40}, {2}, .route = HOST_ENTRIES, .zero_based = true},
      {F64, {39}, {40}, {2}, .route = BOTH_ENTRIES},
      {F64, {39, 45}, {40, 43}, {2, 3}, .mixed = true, .route = AS_STACK},
  };
  recipe_t recipe = recipes[index];
  recipe.size = recipe.mixed ? 7600 : 2100; /* just enough traffic to C */
  recipe.run = 8;
  recipe.order = SHUFFLED;
  recipe.seed = index;
  return recipe;
}
