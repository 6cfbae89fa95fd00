/* What acc_tune needs of the library. */
#include "formats/stack.h"
#include "jit/build.h"
#include "ops/multiply/multiply.h"
#include "tuning/plan.h"
#include "tuning/timer.h"

#include <stdint.h>

/* Only OpenCL needs a context to compile, and a context for each compiling process would fill a GPU. */
static status_t compiling_device(int index, const shape_t* shape, device_t* described, device_t** device) {
  REQUIRE_POINTER(shape);
  TRY(shape_check(shape));
  REQUIRE(shape->m && shape->n && shape->k, "empty blocks need no kernel");
  TRY(device_activate(index));
  TRY(device_describe(index, described));
  if (described->is_host)
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "the %s backend has nothing to tune",
                described->hardware.backend);
  const hardware_t* hardware = &described->hardware;
  TRY(hardware_supports(hardware, shape->type));
  *device = described;
  return hardware->dialect == DIALECT_OPENCL ? device_active(device) : 0;
}

static status_t recipe_to_tune(const shape_t* shape, recipe_t* recipe) {
  const batch_t batch = batch_of_shape(shape);
  *recipe = multiply_recipe(&batch);
  REQUIRE(!recipe->family->suffix, "blocks this large share one kernel, whose parameters are fixed");
  return 0;
}

typedef struct {
  const family_t* family;
  c_dbcsr_acc_params_visitor_t visit;
  void* context;
} listing_t;

static void list_candidate(void* context, params_t params) {
  const listing_t* listing = context;
  listing->visit(listing->context, params_format(listing->family, params).text);
}

static status_t tune_list(int index, const shape_t* shape, int stack_size, c_dbcsr_acc_params_visitor_t visit,
                          void* context) {
  device_t described, *device = NULL;
  REQUIRE_POINTER(visit);
  TRY(compiling_device(index, shape, &described, &device));
  const hardware_t* hardware = &device->hardware;
  recipe_t recipe;
  TRY(recipe_to_tune(shape, &recipe));
  batch_t batch = batch_of_shape(shape);
  batch.size = stack_size;
  const stack_kind_t kind = multiply_stack_kind(&batch, ORDER_UNKNOWN, hardware);
  REQUIRE(kind != SHORT_STACK,
          "a stack of %d entries is short on this device, and tables serve only long ones", stack_size);
  listing_t listing = {recipe.family, visit, context};
  list_candidate(&listing, recipe.family->choose_params(&recipe, hardware, kind));
  list_candidate(&listing, plan_make(&recipe, kind, hardware).recipe.params);
  recipe.family->list_candidates(&recipe, hardware, list_candidate, &listing);
  return 0;
}

int c_dbcsr_acc_tune_list(int device, const c_dbcsr_acc_shape_t* shape, int stack_size,
                          c_dbcsr_acc_params_visitor_t visit, void* context) {
  return REPORT(tune_list(device, shape, stack_size, visit, context));
}

static status_t tune_compile(int index, const shape_t* shape, const char* params) {
  device_t described, *device = NULL;
  TRY(compiling_device(index, shape, &described, &device));
  recipe_t recipe;
  TRY(recipe_to_tune(shape, &recipe));
  TRY(recipe_parse(params, &device->hardware, &recipe));
  return kernel_compile(device, &recipe);
}

int c_dbcsr_acc_tune_compile(int device, const c_dbcsr_acc_shape_t* shape, const char* params) {
  return REPORT(tune_compile(device, shape, params));
}

static bool lies_within(int offset, int rows, int columns, size_t elements) {
  return offset >= 1 && (size_t)offset - 1 + (size_t)rows * columns <= elements && elements <= SIZE_MAX / 16;
}

static status_t open_timer(int index, const c_dbcsr_acc_stack_t* stack, stack_timer_t** timer) {
  REQUIRE_POINTER(stack);
  REQUIRE_POINTER(timer);
  const shape_t* shape = &stack->shape;
  device_t described, *device = NULL;
  TRY(compiling_device(index, shape, &described, &device));
  REQUIRE(stack->def_mnk, "a mixed stack has no kernel of its own to tune");
  REQUIRE(stack->entries && stack->size >= 1 && stack->size <= DBCSR_ACC_MAX_STACK_SIZE,
          "the stack needs 1 to %d entries", DBCSR_ACC_MAX_STACK_SIZE);
  for (int i = 0; i < stack->size; i++) {
    const entry_t* entry = (const entry_t*)stack->entries + i;
    REQUIRE(lies_within(entry->a, shape->m, shape->k, stack->a_elements) &&
                lies_within(entry->b, shape->k, shape->n, stack->b_elements) &&
                lies_within(entry->c, shape->m, shape->n, stack->c_elements),
            "entry %d lies outside its operands", i);
  }
  TRY(device_active(&device));
  recipe_t recipe;
  TRY(recipe_to_tune(shape, &recipe));
  return timer_open(device, stack, &recipe, multiply_by, timer);
}

int c_dbcsr_acc_timer_open(int device, const c_dbcsr_acc_stack_t* stack, c_dbcsr_acc_timer_t** timer) {
  return REPORT(open_timer(device, stack, timer));
}

static status_t compare(stack_timer_t* timer, const char* const* params, int count, int rounds,
                        double* seconds) {
  REQUIRE_POINTER(timer);
  REQUIRE_POINTER(params);
  REQUIRE_POINTER(seconds);
  REQUIRE(count >= 1 && rounds >= 1, "count and rounds are %d and %d, but must be at least 1", count, rounds);
  return timer_compare(timer, params, count, rounds, seconds);
}

int c_dbcsr_acc_timer_compare(c_dbcsr_acc_timer_t* timer, const char* const* params, int count, int rounds,
                              double* seconds) {
  return REPORT(compare(timer, params, count, rounds, seconds));
}

void c_dbcsr_acc_timer_close(c_dbcsr_acc_timer_t* timer) {
  if (timer) timer_close(timer);
}
