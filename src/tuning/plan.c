#include "tuning/plan.h"

#include "util/registry.h"

typedef struct {
  const family_t* family;
  type_t type;
  dims_t dims;
  int variant;
  short device, kind;
} choice_key_t;

typedef struct {
  choice_key_t key;
  choice_t choice;
} record_t;

static registry_t records = {.key_size = sizeof(choice_key_t), .record_size = sizeof(record_t)};

plan_t plan_make(const recipe_t* wanted, stack_kind_t kind, const hardware_t* hardware) {
  plan_t plan = {.recipe = *wanted, .origin = "heuristic"};
  recipe_choose(&plan.recipe, hardware, kind);
  if (wanted->family->table_name) table_apply(&plan, kind, hardware);
  return plan;
}

static status_t add_record(device_t* device, const recipe_t* wanted, choice_key_t key,
                           const record_t** added) {
  TRY(hardware_supports(&device->hardware, wanted->type));
  record_t record = {key, {plan_make(wanted, key.kind, &device->hardware), NULL}};
  const plan_t* plan = &record.choice.plan;
  TRY(slot_find(device, &plan->recipe, !plan->is_tuned, &record.choice.slot));
  *added = registry_add(&records, &record);
  return *added ? 0 : fail_host_memory(sizeof record);
}

status_t choice_find(device_t* device, const recipe_t* wanted, stack_kind_t kind, const choice_t** choice) {
  const choice_key_t key = {wanted->family,  wanted->type,         wanted->dims,
                            wanted->variant, (short)device->index, (short)kind};
  const record_t* record = registry_find(&records, &key);
  if (!record) TRY(add_record(device, wanted, key, &record));
  *choice = &record->choice;
  return 0;
}

status_t choice_require(device_t* device, const recipe_t* wanted, const kernel_t** kernel) {
  const choice_t* choice = NULL;
  TRY(choice_find(device, wanted, LONG_STACK, &choice));
  return slot_require(choice->slot, kernel);
}

served_t served_by(const kernel_t* kernel, const choice_t* choice) {
  const bool as_planned = choice && !kernel->recipe.portable;
  return (served_t){.kernel = kernel->name.text,
                    .params = kernel->params.text,
                    .origin = as_planned ? choice->plan.origin : "heuristic"};
}

void choices_release(void) {
  slots_release();
  registry_clear(&records);
}
