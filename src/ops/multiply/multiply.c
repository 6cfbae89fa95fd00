#include "ops/multiply/multiply.h"

#include "model/settings.h"
#include "observe/observe.h"
#include "ops/mixed/mixed.h"
#include "ops/multiply/order.h"
#include "ops/multiply/stage.h"
#include "ops/regroup/regroup.h"
#include "ops/shaped/shaped.h"
#include "tuning/plan.h"
#include "util/numbers.h"

/* One call, as it goes along. */
typedef struct {
  stream_t* stream;
  workspace_t* workspace; /* NULL if the call needs none */
  const batch_t* batch;
  bool needs_upload, order_matters;
  entry_order_t order;
  upload_t upload;
  products_t products;
  const kernel_t *multiplier, *regrouper; /* the second is NULL if the entries keep their order */
  served_t* served;
} call_t;

/* ---- Choosing the kernels ---- */

recipe_t multiply_recipe(const batch_t* batch) {
  const bool reproducible = settings()->reproducible;
  return batch->mixed ? mixed_recipe(batch->type, variant_for(batch, reproducible))
                      : shaped_recipe(batch, reproducible);
}

stack_kind_t multiply_stack_kind(const batch_t* batch, entry_order_t order, const hardware_t* hardware) {
  if (batch->mixed)
    return mixed_blocks_are_large(batch->dims, mean_block_of_c(batch)) ? LARGE_BLOCKS : LONG_STACK;
  if (stack_is_short(batch->dims, batch->size, hardware)) return SHORT_STACK;
  return order == ORDER_SHORT_RUNS ? SHORT_RUNS : LONG_STACK;
}

/* In flops. */
static double cost_of(const call_t* call) {
  enum { ENTRY_COST = 2000 }; /* what an entry takes beside its arithmetic */
  const dims_t* dims = &call->products.dims;
  return call->batch->size * (ENTRY_COST + product_flops(call->batch->type, dims->m, dims->n, dims->k));
}

/* A stand-in would sum in another order, so the reproducible mode has none. */
static status_t take_if_possible(const call_t* call, const recipe_t* wanted, stack_kind_t kind,
                                 const choice_t** choice, const kernel_t** kernel) {
  TRY(choice_find(call->stream->device, wanted, kind, choice));
  if (settings()->reproducible) return slot_require((*choice)->slot, kernel);
  *kernel = slot_offer((*choice)->slot, cost_of(call));
  return 0;
}

static status_t choose_multiplier(call_t* call) {
  device_t* device = call->stream->device;
  batch_t as_found = *call->batch;
  as_found.dims = call->products.dims;
  const recipe_t wanted = multiply_recipe(&as_found);
  const stack_kind_t kind = multiply_stack_kind(&as_found, call->order, &device->hardware);
  const choice_t* choice = NULL;
  TRY(take_if_possible(call, &wanted, kind, &choice, &call->multiplier));
  if (!call->multiplier) {
    const recipe_t stand_in = generic_recipe(as_found.type, variant_for(&as_found, false));
    TRY(choice_require(device, &stand_in, &call->multiplier));
    choice = NULL;
  }
  *call->served = served_by(call->multiplier, choice);
  return 0;
}

static entry_order_t judge_order(const call_t* call) {
  if (settings()->reproducible) return ORDER_UNKNOWN; /* nothing may depend on earlier calls */
  if (call->batch->host_entries) return order_on_host(call->batch);
  return call->order_matters ? order_on_device(call->workspace, call->batch) : ORDER_UNKNOWN;
}

static status_t choose_regrouper(call_t* call) {
  call->order = judge_order(call);
  if (!settings()->reproducible && !(call->order_matters && call->order == ORDER_SCATTERED)) return 0;
  const recipe_t wanted = regroup_recipe(settings()->reproducible);
  const choice_t* choice = NULL;
  return take_if_possible(call, &wanted, LONG_STACK, &choice, &call->regrouper);
}

/* ---- Queuing the work ---- */

static status_t regroup(call_t* call, stream_t* stream, char* memory) {
  enum { SMALL_BLOCK = 16 }; /* of a mixed batch */
  products_t* products = &call->products;
  const regroup_t work = {.source = products->entries,
                          .size = products->size,
                          .ints = products->format,
                          .c_index = format_c_index(products->format),
                          .block_elements =
                              call->batch->mixed ? SMALL_BLOCK : products->dims.m * products->dims.n,
                          .memory = (int*)memory};
  TRY(regroup_family.launch(call->regrouper, stream, &work));
  products->entries = work.memory;
  if (settings()->reproducible) products->bucket_ends = regroup_bucket_ends(&work);
  return 0;
}

/* The entries come first in the upload's device memory, and the regrouped ones after them. */
static size_t room_for_entries(const batch_t* batch) {
  enum { ALIGNMENT = 16 }; /* of a compact entry */
  return (staged_bytes(batch) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static status_t stage(call_t* call) {
  products_t* products = &call->products;
  const size_t room = room_for_entries(call->batch);
  const size_t room_to_regroup = call->regrouper ? regroup_bytes(products->size, WIDE_FORMAT) : 0;
  TRY(workspace_begin_upload(call->workspace, room, room + room_to_regroup, &call->upload));
  dims_t largest;
  TRY(stage_entries(call->batch, (int*)call->upload.pinned, &products->format, &largest));
  /* A batch of empty entries is launched like any other. */
  products->dims = (dims_t){max_int(1, largest.m), max_int(1, largest.n), max_int(1, largest.k)};
  return 0;
}

static status_t upload_and_regroup(call_t* call) {
  products_t* products = &call->products;
  const upload_t* upload = &call->upload;
  const size_t bytes = (size_t)products->size * products->format * sizeof(int);
  TRY(stream_copy(upload->stream, HOST_TO_DEVICE, upload->pinned, upload->device, bytes));
  products->entries = (const int*)upload->device;
  if (call->regrouper) TRY(regroup(call, upload->stream, upload->device + room_for_entries(call->batch)));
  return workspace_end_upload(call->workspace);
}

static status_t regroup_in_scratch(call_t* call) {
  char* scratch = NULL;
  const size_t bytes = regroup_bytes(call->products.size, call->products.format);
  const status_t status = workspace_scratch(call->workspace, bytes, &scratch);
  if (!status) return regroup(call, call->stream, scratch);
  /* A full device is no reason to refuse a batch that can run in its own order. */
  call->regrouper = NULL;
  return status == DBCSR_ACC_ERROR_MEMORY && !settings()->reproducible ? 0 : status;
}

/* A block of C may occur in every segment of the regrouping, so reproducible sums take them one at a time. */
static status_t launch(const call_t* call) {
  const products_t* all = &call->products;
  const int segment = all->bucket_ends ? regroup_segment(call->regrouper) : all->size;
  for (int first = 0; first < all->size; first += segment) {
    products_t part = *all;
    part.size = min_int(segment, all->size - first);
    part.entries += (size_t)first * all->format;
    if (all->bucket_ends) part.bucket_ends += first;
    TRY(call->multiplier->recipe.family->launch(call->multiplier, call->stream, &part));
  }
  return 0;
}

static status_t queue(call_t* call) {
  TRY(choose_regrouper(call));
  if (call->needs_upload) TRY(stage(call));
  if (!call->multiplier) TRY(choose_multiplier(call));
  observe_launch();
  if (call->needs_upload)
    TRY(upload_and_regroup(call));
  else if (call->regrouper)
    TRY(regroup_in_scratch(call));
  call->products.has_runs = call->regrouper || call->order == ORDER_GROUPED || !call->batch->mixed;
  call->served->order = call->order;
  call->served->regrouped = call->regrouper;
  return launch(call);
}

/* ---- Whole calls ---- */

static status_t run_on_host(stream_t* stream, const batch_t* batch) {
  batch_t own = *batch;
  if (!own.host_entries) own.host_entries = own.device_entries;
  /* A uniform batch of tiny blocks would feel the pass, and no device checks such entries either. */
  if (batch->host_entries || batch->mixed) TRY(check_entries(&own, &own.dims));
  return host_multiply(stream, &own);
}

/* What to expect of entries that cannot be seen. */
static dims_t assumed_dims(const batch_t* batch) {
  enum { UNKNOWN_SIDE = 32 };
  const dims_t* given = &batch->dims;
  return (dims_t){given->m ? given->m : UNKNOWN_SIDE, given->n ? given->n : UNKNOWN_SIDE,
                  given->k ? given->k : UNKNOWN_SIDE};
}

static status_t run_on_device(call_t* call) {
  const batch_t* batch = call->batch;
  dims_t dims = assumed_dims(batch);
  call->needs_upload = !batch->device_entries;
  /* An upload checks them as it goes. */
  if (batch->host_entries && !call->needs_upload) TRY(check_entries(batch, &dims));
  if (!dims.m || !dims.n || !dims.k) return 0;
  call->products = (products_t){.batch = batch,
                                .entries = batch->device_entries,
                                .format = batch->mixed ? MIXED_FORMAT : UNIFORM_FORMAT,
                                .size = batch->size,
                                .dims = dims,
                                .mean_block = mean_block_of_c(batch),
                                .b_transposed = batch_b_transposed(batch, dims.n, dims.k),
                                .units = call->stream->device->hardware.info.compute_units};
  call->order_matters = order_matters(batch);
  if (!call->needs_upload && !call->order_matters && !settings()->reproducible) return queue(call);
  TRY(workspace_enter(call->stream, &call->workspace));
  const status_t status = queue(call);
  workspace_leave(call->workspace);
  return status;
}

status_t multiply_run(stream_t* stream, const batch_t* batch, served_t* served) {
  if (stream->device->is_host) return run_on_host(stream, batch);
  return run_on_device(&(call_t){.stream = stream, .batch = batch, .served = served});
}

status_t multiply_on_both(stream_t* inputs, stream_t* outputs, const batch_t* batch, served_t* served) {
  stream_t* joined = NULL;
  TRY(streams_join(inputs, outputs, &joined));
  TRY(multiply_run(joined, batch, served));
  streams_part(joined, outputs);
  return 0;
}

status_t multiply_by(const kernel_t* kernel, stream_t* stream, const batch_t* batch) {
  return run_on_device(
      &(call_t){.stream = stream, .batch = batch, .multiplier = kernel, .served = &(served_t){0}});
}

/* ---- Building ahead ---- */

static status_t prepare_regrouping(device_t* device) {
  const recipe_t wanted = regroup_recipe(settings()->reproducible);
  const kernel_t* kernel = NULL;
  return choice_require(device, &wanted, &kernel);
}

static status_t prepare_kind(device_t* device, const recipe_t* wanted, stack_kind_t kind) {
  const choice_t* choice = NULL;
  const kernel_t* kernel = NULL;
  TRY(choice_find(device, wanted, kind, &choice));
  return slot_require(choice->slot, &kernel);
}

status_t multiply_prepare(device_t* device, const batch_t* batch) {
  enum { USUAL_LENGTH = 30000 };
  if (device->is_host) return 0;
  const recipe_t wanted = multiply_recipe(batch);
  TRY(prepare_kind(device, &wanted, LONG_STACK));
  TRY(prepare_kind(device, &wanted, SHORT_STACK));
  TRY(prepare_kind(device, &wanted, SHORT_RUNS));
  batch_t usual = *batch;
  usual.size = USUAL_LENGTH;
  return settings()->reproducible || order_matters(&usual) ? prepare_regrouping(device) : 0;
}

status_t multiply_prepare_mixed(device_t* device, type_t type) {
  const kernel_t* kernel = NULL;
  const recipe_t generic = generic_recipe(type, 0);
  if (!settings()->reproducible) TRY(choice_require(device, &generic, &kernel));
  const recipe_t mixed = multiply_recipe(&(batch_t){.type = type, .mixed = true});
  TRY(prepare_kind(device, &mixed, LONG_STACK));
  TRY(prepare_kind(device, &mixed, LARGE_BLOCKS));
  return prepare_regrouping(device);
}
