#include "dispatch/dispatch.h"

#include "jit/cache.h"
#include "model/settings.h"
#include "observe/observe.h"
#include "plan/heuristic.h"
#include "plan/plan.h"
#include "util/registry.h"

/* What an entry costs beside its arithmetic, and a transposed element, in flops. */
enum { ENTRY_COST = 2000, ELEMENT_COST = 50 };

typedef struct {
  int device;
  shape_t shape;
  int short_stack;
} choice_key_t;

typedef struct {
  choice_key_t key;
  plan_t plan;
  kernel_t* kernel;
} choice_t;

static registry_t choices = {.key_size = sizeof(choice_key_t), .record_size = sizeof(choice_t)};

static status_t find_generic(device_t* device, kernel_kind_t kind, type_t type, kernel_t** kernel) {
  TRY(hardware_supports(&device->hardware, type));
  const recipe_t recipe = plan_generic(kind, type, &device->hardware);
  return kernel_find(device, &recipe, kernel);
}

static status_t require_generic(device_t* device, kernel_kind_t kind, type_t type,
                                const program_t** program) {
  kernel_t* kernel = NULL;
  TRY(find_generic(device, kind, type, &kernel));
  return kernel_require(kernel, program);
}

static status_t choose_multiply(device_t* device, const shape_t* shape, bool short_stack,
                                const choice_t** chosen) {
  const choice_key_t key = {device->index, *shape, short_stack};
  if ((*chosen = registry_find(&choices, &key))) return 0;
  TRY(hardware_supports(&device->hardware, shape->type));
  choice_t choice = {key, plan_multiply(shape, short_stack, &device->hardware), NULL};
  TRY(kernel_find(device, &choice.plan.recipe, &choice.kernel));
  return (*chosen = registry_add(&choices, &choice)) ? 0 : fail_host_memory(sizeof choice);
}

static status_t find_transpose(device_t* device, type_t type, int m, int n, kernel_t** kernel) {
  TRY(hardware_supports(&device->hardware, type));
  const recipe_t recipe = plan_transpose(type, m, n, &device->hardware);
  return kernel_find(device, &recipe, kernel);
}

/* NULL if the generic kernel has to stand in. */
static const program_t* shaped_if_available(kernel_t* kernel, double cost) {
  const program_t* program = kernel_if_ready(kernel);
  if (program) return program;
  if (settings()->wait_for_jit) return kernel_require(kernel, &program) ? NULL : program;
  kernel_missed(kernel, cost);
  return NULL;
}

static status_t multiply_uniform(stream_t* stream, const multiply_t* work, served_t* served) {
  device_t* device = stream->device;
  const shape_t* shape = &work->shape;
  const choice_t* choice = NULL;
  TRY(choose_multiply(device, shape, stack_is_short(shape, work->size, &device->hardware), &choice));
  const double cost = work->size * (ENTRY_COST + product_flops(shape->type, shape->m, shape->n, shape->k));
  served->program = shaped_if_available(choice->kernel, cost);
  if (!served->program)
    TRY(require_generic(device, KERNEL_GENERIC, shape->type, &served->program));
  else if (!served->program->recipe.portable)
    served->origin = choice->plan.origin;
  observe_launch();
  return launch_uniform(served->program, stream->native, work, device->hardware.info.compute_units);
}

static status_t upload_and_multiply(stream_t* stream, const multiply_t* work, const program_t* program) {
  char *slot = NULL, *records = NULL;
  mixed_stack_t stack;
  TRY(staging_next_slot(stream, (size_t)work->size * WIDE_BYTES, &slot));
  TRY(pack_entries(work->entries, work->size, slot, &stack));
  if (packed_size(&stack) == 0) return 0;
  observe_launch();
  TRY(staging_upload(stream, packed_size(&stack), &records));
  stack.records = records;
  return launch_mixed(program, stream->native, work, &stack);
}

status_t dispatch_multiply(stream_t* stream, const multiply_t* work, served_t* served) {
  device_t* device = stream->device;
  if (device->backend->host) {
    const shape_t* shape = &work->shape;
    for (int i = 0; work->entries && i < work->size; i++) TRY(entry_check(&work->entries[i], i));
    const batch_t batch = {shape->type,
                           {1, 0},
                           false,
                           shape->max_kernel_dim,
                           1,
                           work->entries != NULL,
                           {shape->m, shape->n, shape->k},
                           work->size,
                           work->entries ? 7 : 3,
                           work->entries ? (const int*)work->entries : work->dev_stack,
                           NULL,
                           work->a,
                           work->b,
                           work->c};
    return device->backend->host->multiply(stream->native, &batch);
  }
  served->origin = "heuristic";
  if (!work->entries) return multiply_uniform(stream, work, served);
  TRY(require_generic(device, KERNEL_GENERIC, work->shape.type, &served->program));
  pthread_mutex_lock(&stream->lock);
  const status_t status = upload_and_multiply(stream, work, served->program);
  pthread_mutex_unlock(&stream->lock);
  return status;
}

status_t dispatch_transpose(stream_t* stream, const transpose_t* work, served_t* served) {
  device_t* device = stream->device;
  if (device->backend->host) return device->backend->host->transpose(stream->native, work);
  kernel_t* kernel = NULL;
  TRY(find_transpose(device, work->type, work->m, work->n, &kernel));
  served->origin = "heuristic";
  served->program = shaped_if_available(kernel, (double)ELEMENT_COST * work->size * work->m * work->n);
  if (!served->program) TRY(require_generic(device, KERNEL_TRANSPOSE, work->type, &served->program));
  const size_t scratch_size = transpose_scratch_size(served->program, work);
  observe_launch();
  if (scratch_size == 0) return launch_transpose(served->program, stream->native, work, NULL);
  char* scratch = NULL;
  pthread_mutex_lock(&stream->lock);
  status_t status = staging_scratch(stream, scratch_size, &scratch);
  if (!status) status = launch_transpose(served->program, stream->native, work, scratch);
  pthread_mutex_unlock(&stream->lock);
  return status;
}

status_t dispatch_norms(stream_t* stream, const norms_t* work) {
  device_t* device = stream->device;
  if (device->backend->host) return device->backend->host->norms(stream->native, work);
  const program_t* program = NULL;
  TRY(require_generic(device, KERNEL_NORMS, dbcsr_type_real_8, &program));
  observe_launch();
  return launch_norms(program, stream->native, work);
}

static bool beyond_driver(const backend_t* backend, const void* memory, size_t size) {
  return memory && backend->is_beyond_driver && backend->is_beyond_driver(memory, size);
}

status_t dispatch_bytes(device_t* device, void* stream, const bytes_t* work) {
  const backend_t* backend = device->backend;
  if (beyond_driver(backend, work->source, work->size) || beyond_driver(backend, work->target, work->size)) {
    const program_t* program = NULL;
    TRY(require_generic(device, KERNEL_BYTES, dbcsr_type_real_4, &program));
    return launch_bytes(program, stream, work);
  }
  if (!work->source) return backend->zero(device->context, stream, work->target, work->size);
  return backend->copy(device->context, stream, DEVICE_TO_DEVICE, work->source, work->target, work->size);
}

void dispatch_anticipate(device_t* device) {
  static const double ABOVE_ANY_SHAPE = 1e30;
  if (device->backend->host || settings()->wait_for_jit) return;
  /* The multiply takes longer to compile. A caller who needs the transpose first builds that meanwhile. */
  kernel_t* kernel = NULL;
  if (!find_generic(device, KERNEL_GENERIC, dbcsr_type_real_8, &kernel))
    kernel_missed(kernel, 1e6 * ABOVE_ANY_SHAPE);
  if (!find_generic(device, KERNEL_TRANSPOSE, dbcsr_type_real_8, &kernel))
    kernel_missed(kernel, ABOVE_ANY_SHAPE);
}

status_t dispatch_prepare_multiply(device_t* device, const shape_t* shape) {
  for (int short_stack = 0; short_stack < 2 && !device->backend->host; short_stack++) {
    const choice_t* choice = NULL;
    const program_t* program = NULL;
    TRY(choose_multiply(device, shape, short_stack, &choice));
    TRY(kernel_require(choice->kernel, &program));
  }
  return 0;
}

status_t dispatch_prepare_transpose(device_t* device, type_t type, int m, int n) {
  if (device->backend->host) return 0;
  kernel_t* kernel = NULL;
  const program_t* program = NULL;
  TRY(find_transpose(device, type, m, n, &kernel));
  return kernel_require(kernel, &program);
}

status_t dispatch_prepare_generic(device_t* device, type_t type) {
  if (device->backend->host) return 0;
  const program_t* program = NULL;
  TRY(require_generic(device, KERNEL_GENERIC, type, &program));
  TRY(require_generic(device, KERNEL_TRANSPOSE, type, &program));
  return type == dbcsr_type_real_8 ? require_generic(device, KERNEL_NORMS, type, &program) : 0;
}

void dispatch_release(void) {
  kernels_release();
  registry_clear(&choices);
}
