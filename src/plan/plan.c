#include "plan/plan.h"

#include "plan/heuristic.h"
#include "plan/table.h"
#include "util/numbers.h"

static recipe_t with_heuristic(recipe_t recipe, const hardware_t* hardware, bool short_stack) {
  recipe.params = heuristic_params(&recipe, hardware, short_stack);
  return recipe;
}

recipe_t shaped_recipe(const shape_t* shape) {
  const int m = shape->m, n = shape->n, k = shape->k;
  if (max_int(m * n, max_int(m, n) * k) > MOST_SHAPED_ELEMENTS)
    return (recipe_t){.kind = KERNEL_SHAPED, .type = shape->type};
  return (recipe_t){.kind = KERNEL_SHAPED,
                    .type = shape->type,
                    .m = m,
                    .n = n,
                    .k = k,
                    .b_transposed = b_is_transposed(n, k, shape->max_kernel_dim)};
}

plan_t plan_multiply(const shape_t* shape, bool short_stack, const hardware_t* hardware) {
  plan_t plan = {with_heuristic(shaped_recipe(shape), hardware, short_stack), "heuristic"};
  if (!short_stack) table_apply(&plan, hardware);
  return plan;
}

recipe_t plan_transpose(type_t type, int m, int n, const hardware_t* hardware) {
  if ((size_t)(m | 1) * n * type_size(type) > (size_t)min_int(hardware->local_bytes, 48 << 10)) m = n = 0;
  return with_heuristic((recipe_t){.kind = KERNEL_TRANSPOSE, .type = type, .m = m, .n = n}, hardware, false);
}

recipe_t plan_generic(kernel_kind_t kind, type_t type, const hardware_t* hardware) {
  return with_heuristic((recipe_t){.kind = kind, .type = type}, hardware, false);
}

recipe_t plan_portable(const recipe_t* failed, const hardware_t* hardware) {
  recipe_t recipe = *failed;
  recipe.portable = true;
  return with_heuristic(recipe, hardware, false);
}
