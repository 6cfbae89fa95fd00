#include "sparse/product/costs.h"

#include "model/settings.h"
#include "tuning/table.h"

_Static_assert(sizeof(costs_t) == sizeof(c_dbcsr_acc_costs_t), "the two have the same fields");

/* They were measured on an H200. Only their ratios count. */
static const costs_t BUILT_IN = {
    .entry = 120000, .stack_flop = 28, .test = 8000, .dense_flop = 19, .dense_pair = 5, .direct_flop = 32};

static struct {
  c_dbcsr_acc_costs_t costs;
  bool are_set, has_named_row;
} devices[MOST_OPEN_DEVICES];

static const c_dbcsr_acc_costs_t* stored_costs(const device_t* device) {
  const char* place = NULL;
  const c_dbcsr_acc_costs_t* costs = table_costs_for(&device->hardware, &place);
  if (costs && settings()->verbose && !devices[device->index].has_named_row) {
    say("sparse products on device %d take their costs from %s", device->index, place);
    devices[device->index].has_named_row = true;
  }
  return costs;
}

costs_t costs_in_force(const engine_t* engine) {
  const device_t* device = engine->stream->device;
  const c_dbcsr_acc_costs_t* given =
      devices[device->index].are_set ? &devices[device->index].costs : stored_costs(device);
  costs_t costs = BUILT_IN;
  if (given) memcpy(&costs, given, sizeof costs);
  return costs;
}

static status_t check_backend(const engine_t* engine) {
  return engine_is_cpu(engine) ? fail(DBCSR_ACC_ERROR_UNAVAILABLE, "the cpu backend has no costs to refit")
                               : 0;
}

status_t costs_get(const engine_t* engine, c_dbcsr_acc_costs_t* costs) {
  REQUIRE_POINTER(costs);
  TRY(check_backend(engine));
  const costs_t in_force = costs_in_force(engine);
  memcpy(costs, &in_force, sizeof in_force);
  return 0;
}

static status_t check_costs(const c_dbcsr_acc_costs_t* costs) {
  int values[TABLE_COSTS];
  memcpy(values, costs, sizeof values);
  for (int i = 0; i < TABLE_COSTS; i++)
    REQUIRE(values[i] >= 1 && values[i] <= table_costs[i].most, "%s is %d, outside 1 to %d",
            table_costs[i].name, values[i], table_costs[i].most);
  return 0;
}

status_t costs_set(const engine_t* engine, const c_dbcsr_acc_costs_t* costs) {
  const int index = engine->stream->device->index;
  TRY(check_backend(engine));
  if (costs) {
    TRY(check_costs(costs));
    devices[index].costs = *costs;
  }
  devices[index].are_set = costs != NULL;
  return 0;
}
