/* What acc_tune needs of the library. */
#include "formats/stack.h"
#include "jit/build.h"
#include "jit/lean.h"
#include "model/settings.h"
#include "ops/multiply/multiply.h"
#include "ops/multiply/order.h"
#include "ops/regroup/regroup.h"
#include "sparse/context.h"
#include "sparse/product/costs.h"
#include "tuning/plan.h"
#include "tuning/timer.h"

#include <stdint.h>
#include <stdio.h>

typedef c_dbcsr_acc_target_t target_t;

/* Creates no context. */
static status_t describe_device(int index, const shape_t* shape, device_t* described) {
  REQUIRE_POINTER(shape);
  TRY(shape_check(shape));
  REQUIRE(shape->m && shape->n && shape->k, "empty blocks need no kernel");
  TRY(device_choose(index));
  TRY(device_describe(index, described));
  if (described->is_host)
    return fail(DBCSR_ACC_ERROR_UNAVAILABLE, "the %s backend has nothing to tune",
                described->hardware.backend);
  return hardware_supports(&described->hardware, shape->type);
}

/* ---- Targets ---- */

static bool lies_within(int offset, int rows, int columns, size_t elements) {
  enum { LARGEST_ELEMENT = 16 };
  return offset >= 1 && (size_t)offset - 1 + (size_t)rows * columns <= elements &&
         elements <= SIZE_MAX / LARGEST_ELEMENT;
}

static status_t check_entries(const c_dbcsr_acc_stack_t* stack) {
  REQUIRE(stack->entries && stack->size >= 1 && stack->size <= DBCSR_ACC_MAX_STACK_SIZE,
          "the stack needs 1 to %d entries", DBCSR_ACC_MAX_STACK_SIZE);
  const shape_t* shape = &stack->shape;
  for (int i = 0; i < stack->size; i++) {
    const entry_t* entry = (const entry_t*)stack->entries + i;
    const dims_t dims =
        stack->def_mnk ? (dims_t){shape->m, shape->n, shape->k} : (dims_t){entry->m, entry->n, entry->k};
    TRY(dims_check(dims));
    REQUIRE(lies_within(entry->a, dims.m, dims.k, stack->a_elements) &&
                lies_within(entry->b, dims.k, dims.n, stack->b_elements) &&
                lies_within(entry->c, dims.m, dims.n, stack->c_elements),
            "entry %d lies outside its operands", i);
  }
  return 0;
}

/* The order of the entries as a call would know it: it samples them only if the order matters. */
static entry_order_t order_seen(const batch_t* batch) {
  return !settings()->reproducible && order_matters(batch) ? order_on_host(batch) : ORDER_UNKNOWN;
}

static target_t target_for(const batch_t* batch, const shape_t* shape, entry_order_t order,
                           const hardware_t* hardware) {
  const recipe_t recipe = multiply_recipe(batch);
  const table_key_t key = table_key_for(&recipe, multiply_stack_kind(batch, order, hardware));
  target_t target = {
      .m = key.shape.m, .n = key.shape.n, .k = key.shape.k, .shape = *shape, .def_mnk = !batch->mixed};
  snprintf(target.kernel, sizeof target.kernel, "%s", table_kernel_names[key.kernel]);
  snprintf(target.stack, sizeof target.stack, "%s", table_stack_names[key.stack]);
  return target;
}

static status_t target_of(int index, const c_dbcsr_acc_stack_t* stack, target_t* target) {
  REQUIRE_POINTER(stack);
  REQUIRE_POINTER(target);
  device_t described;
  TRY(describe_device(index, &stack->shape, &described));
  TRY(check_entries(stack));
  const batch_t batch = batch_of_stack(stack);
  *target = target_for(&batch, &stack->shape, order_seen(&batch), &described.hardware);
  return 0;
}

int c_dbcsr_acc_target_of(int device, const c_dbcsr_acc_stack_t* stack, c_dbcsr_acc_target_t* target) {
  return REPORT(target_of(device, stack, target));
}

static recipe_t recipe_of(const target_t* target) {
  batch_t batch = batch_of_shape(&target->shape);
  batch.mixed = !target->def_mnk;
  return multiply_recipe(&batch);
}

/* ---- Candidates ---- */

typedef struct {
  const family_t* family;
  c_dbcsr_acc_params_visitor_t visit;
  void* context;
} listing_t;

static void list_candidate(void* context, params_t params) {
  const listing_t* listing = context;
  listing->visit(listing->context, params_format(listing->family, params).text);
}

/* Only OpenCL needs a context to compile, and a context for each compiling process would fill a GPU. */
static status_t device_to_compile_for(device_t* described, device_t** device) {
  *device = described;
  return described->hardware.dialect == DIALECT_OPENCL ? device_active(device) : 0;
}

/* The parameters that a call ends up with if there is no table. */
static status_t choose_heuristic(device_t* described, stack_kind_t kind, recipe_t* recipe) {
  recipe_choose(recipe, &described->hardware, kind);
  if (!recipe_minds_spills(recipe, &described->hardware)) return 0;
  device_t* device = NULL;
  TRY(device_to_compile_for(described, &device));
  return recipe_make_lean(device, recipe);
}

static status_t target_list(int index, const target_t* target, c_dbcsr_acc_params_visitor_t visit,
                            void* context) {
  REQUIRE_POINTER(target);
  REQUIRE_POINTER(visit);
  device_t described;
  TRY(describe_device(index, &target->shape, &described));
  const int stack = table_name_index(table_stack_names, TABLE_STACKS, target->stack);
  REQUIRE(stack >= 0, "the target's stack is '%.16s', which c_dbcsr_acc_target_of never gives",
          target->stack);
  const hardware_t* hardware = &described.hardware;
  recipe_t recipe = recipe_of(target);
  const plan_t plan = plan_make(&recipe, (stack_kind_t)stack, hardware);
  TRY(choose_heuristic(&described, (stack_kind_t)stack, &recipe));
  listing_t listing = {recipe.family, visit, context};
  list_candidate(&listing, recipe.params);
  list_candidate(&listing, plan.is_tuned ? plan.recipe.params : recipe.params);
  recipe.family->list_candidates(&recipe, hardware, list_candidate, &listing);
  return 0;
}

int c_dbcsr_acc_target_list(int device, const c_dbcsr_acc_target_t* target,
                            c_dbcsr_acc_params_visitor_t visit, void* context) {
  return REPORT(target_list(device, target, visit, context));
}

static status_t target_compile(int index, const target_t* target, const char* params) {
  REQUIRE_POINTER(target);
  device_t described;
  TRY(describe_device(index, &target->shape, &described));
  recipe_t recipe = recipe_of(target);
  TRY(recipe_parse(params, &described.hardware, &recipe));
  device_t* device = NULL;
  TRY(device_to_compile_for(&described, &device));
  return kernel_compile(device, &recipe, &(size_t){0});
}

int c_dbcsr_acc_target_compile(int device, const c_dbcsr_acc_target_t* target, const char* params) {
  return REPORT(target_compile(device, target, params));
}

/* ---- Timing ---- */

/* Calls skip the regrouping until its kernel is built, so early trials would be timed without it. */
static status_t await_regrouping(device_t* device, const batch_t* batch) {
  if (order_seen(batch) != ORDER_SCATTERED) return 0;
  const recipe_t wanted = regroup_recipe(false);
  const kernel_t* kernel = NULL;
  return choice_require(device, &wanted, &kernel);
}

static status_t open_timer(int index, const c_dbcsr_acc_stack_t* stack, stack_timer_t** timer) {
  REQUIRE_POINTER(timer);
  target_t target;
  TRY(target_of(index, stack, &target));
  device_t* device = NULL;
  TRY(device_active(&device));
  const batch_t batch = batch_of_stack(stack);
  TRY(await_regrouping(device, &batch));
  const recipe_t recipe = recipe_of(&target);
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

/* ---- The costs of the sparse product ---- */

int c_dbcsr_acc_get_costs(c_dbcsr_acc_costs_t* costs) {
  context_t* context = NULL;
  const status_t refused = context_enter_active(&context);
  return REPORT(refused ? refused : context_leave(context, costs_get(&context->engine, costs)));
}

int c_dbcsr_acc_set_costs(const c_dbcsr_acc_costs_t* costs) {
  context_t* context = NULL;
  const status_t refused = context_enter_active(&context);
  return REPORT(refused ? refused : context_leave(context, costs_set(&context->engine, costs)));
}
