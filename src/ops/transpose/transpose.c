#include "ops/transpose/transpose.h"

#include "jit/source.h"
#include "jit/trial.h"
#include "model/reference.h"
#include "observe/observe.h"
#include "runtime/workspace.h"
#include "tuning/plan.h"
#include "util/numbers.h"

extern const char text_of_transpose[];

/* What both kernels take. */
typedef struct {
  transpose_t blocks;
  void* scratch; /* NULL for the shape's own kernel */
} job_t;

static bool is_generic(const recipe_t* recipe) { return recipe->family == &generic_transpose_family; }

/* An odd column length spreads a row over the banks of local memory. */
static size_t local_bytes_of_block(type_t type, int m, int n) {
  return (size_t)(m | 1) * n * type_size(type);
}

static int blocks_per_group(const recipe_t* recipe, const hardware_t* hardware) {
  enum { GROUP_BYTES = 8192, MOST_BLOCKS = 64 };
  if (is_generic(recipe)) return 1;
  const size_t block_bytes = local_bytes_of_block(recipe->type, recipe->dims.m, recipe->dims.n);
  return clamp_int((double)min_int(GROUP_BYTES, hardware->local_bytes) / (double)block_bytes, 1, MOST_BLOCKS);
}

static void write_source(source_t* source) {
  enum { THREADS = 256 };
  const recipe_t* recipe = source->recipe;
  source_define(source, "FIXED_SHAPE", !is_generic(recipe));
  source_define(source, "M", recipe->dims.m);
  source_define(source, "N", recipe->dims.n);
  source_define(source, "BATCH", blocks_per_group(recipe, source->hardware));
  source_add_prelude(source, threads_for(THREADS, source->hardware), 1);
  source_add(source, text_of_transpose);
}

static size_t block_bytes(const transpose_t* work) {
  return (size_t)work->m * work->n * type_size(work->type);
}

static int count_groups(const kernel_t* kernel, const transpose_t* work) {
  enum { SCRATCH_BYTES = 16 << 20, GROUPS_PER_UNIT = 8, MOST_GROUPS = 1 << 20 };
  const hardware_t* hardware = &kernel->device->hardware;
  if (!is_generic(&kernel->recipe))
    return min_int(ceil_div(work->size, blocks_per_group(&kernel->recipe, hardware)), MOST_GROUPS);
  const int resident = GROUPS_PER_UNIT * hardware->info.compute_units;
  return clamp_int((double)SCRATCH_BYTES / (double)block_bytes(work), 1, min_int(work->size, resident));
}

static status_t launch(const kernel_t* kernel, stream_t* stream, const void* work) {
  const job_t* job = work;
  const transpose_t* blocks = &job->blocks;
  const argument_t arguments[] = {buffer_argument(blocks->starts, 0),
                                  buffer_argument(blocks->data, 0),
                                  buffer_argument(job->scratch ? job->scratch : blocks->data, 0),
                                  int_argument(blocks->size),
                                  int_argument(blocks->m),
                                  int_argument(blocks->n)};
  return kernel_launch(kernel, stream, count_groups(kernel, blocks), 0, arguments, COUNT_OF(arguments));
}

static status_t check(const kernel_t* kernel, trial_t* trial, int round) {
  static const dims_t generic_dims[] = {{23, 37, 0}, {3, 37, 0}};
  const dims_t dims = is_generic(&kernel->recipe) ? generic_dims[round] : kernel->recipe.dims;
  const size_t m = dims.m, n = dims.n, parts = trial->parts;
  const int count = 2 * blocks_per_group(&kernel->recipe, &kernel->device->hardware) + 1;
  trial_add_ints(trial, count);
  for (int block = count - 1; block >= 0; block--) {
    const size_t start = trial->ints[block] = trial_add_block(trial, dims.m * dims.n);
    for (size_t j = 0; j < n; j++)
      for (size_t i = 0; i < m; i++)
        for (size_t part = 0; part < parts; part++)
          trial->expected[(start + j + i * n) * parts + part] =
              scalar_read(trial->type, trial->data, (start + i + j * m) * parts + part);
  }
  const job_t job = {{trial->type, dims.m, dims.n, count, trial->device_ints, trial->device_data},
                     trial->device_scratch};
  return trial_run(trial, kernel, &job);
}

const family_t transpose_family = {
    .prefix = "transpose",
    .is_optional = true,
    .write_source = write_source,
    .launch = launch,
    .check = check,
    .check_rounds = 1,
};

const family_t generic_transpose_family = {
    .prefix = "transpose",
    .suffix = "generic",
    .write_source = write_source,
    .launch = launch,
    .check = check,
    .check_rounds = 2,
};

recipe_t generic_transpose_recipe(type_t type) {
  return (recipe_t){.family = &generic_transpose_family, .type = type};
}

recipe_t transpose_recipe(type_t type, int m, int n, const hardware_t* hardware) {
  enum { MOST_STATIC_LOCAL_BYTES = 48 << 10 };
  if (local_bytes_of_block(type, m, n) > (size_t)min_int(hardware->local_bytes, MOST_STATIC_LOCAL_BYTES))
    return generic_transpose_recipe(type);
  return (recipe_t){.family = &transpose_family, .type = type, .dims = {m, n, 0}};
}

status_t transpose_prepare(device_t* device, type_t type, int m, int n) {
  if (device->is_host) return 0;
  const recipe_t wanted = transpose_recipe(type, m, n, &device->hardware);
  const kernel_t* kernel = NULL;
  return choice_require(device, &wanted, &kernel);
}

static status_t choose_kernel(device_t* device, const transpose_t* work, const kernel_t** kernel) {
  enum { FLOPS_PER_ELEMENT = 50 }; /* that would take as long */
  const recipe_t own = transpose_recipe(work->type, work->m, work->n, &device->hardware);
  const choice_t* choice = NULL;
  TRY(choice_find(device, &own, LONG_STACK, &choice));
  *kernel = slot_offer(choice->slot, (double)FLOPS_PER_ELEMENT * work->size * work->m * work->n);
  if (*kernel) return 0;
  const recipe_t generic = generic_transpose_recipe(work->type);
  return choice_require(device, &generic, kernel);
}

status_t transpose_run(stream_t* stream, const transpose_t* work, served_t* served) {
  if (stream->device->is_host) return host_transpose(stream, work);
  const kernel_t* kernel = NULL;
  TRY(choose_kernel(stream->device, work, &kernel));
  *served = served_by(kernel, NULL);
  observe_launch();
  if (!is_generic(&kernel->recipe)) return launch(kernel, stream, &(job_t){*work, NULL});

  workspace_t* workspace = NULL;
  char* scratch = NULL;
  TRY(workspace_enter(stream, &workspace));
  status_t status = workspace_scratch(workspace, count_groups(kernel, work) * block_bytes(work), &scratch);
  if (!status) status = launch(kernel, stream, &(job_t){*work, scratch});
  workspace_leave(workspace);
  return status;
}
