#include "jit/launch.h"

#include "util/numbers.h"

static int64_t ceil_div64(int64_t a, int64_t b) { return (a + b - 1) / b; }

typedef struct {
  int groups, local_bytes, nbuffers, nvalues;
  const void* buffers[4];
  int values[8];
} fixed_launch_t;

static status_t submit(const program_t* program, void* stream, const fixed_launch_t* fixed) {
  const device_t* device = program->device;
  argument_t arguments[12];
  int count = 0;
  for (int i = 0; i < fixed->nbuffers; i++) arguments[count++] = (argument_t){fixed->buffers[i], 8, {0}};
  for (int i = 0; i < fixed->nvalues; i++)
    arguments[count++] = (argument_t){NULL, 4, {.as_int = fixed->values[i]}};
  const launch_t launch = {fixed->groups, program->layout.threads, fixed->local_bytes, arguments, count};
  return device->backend->compiler->launch(device->context, stream, program->native, &launch);
}

static status_t launch_shaped(const program_t* program, void* stream, const multiply_t* work, int units) {
  const recipe_t* recipe = &program->recipe;
  const shape_t* shape = &work->shape;
  const int tile_sets =
      ceil_div(recipe_tiles(recipe, &program->layout, shape->m, shape->n), program->layout.side);
  const int entry_slabs = layout_slabs(&program->layout, shape->k);
  const int64_t slabs = (int64_t)work->size * entry_slabs;
  /* Whole waves of equal groups leave no compute unit idle at the end. If the tiles alone nearly fill a wave,
   * several waves make the ragged one matter less. */
  const int resident = units * recipe->params.groups;
  const int wave = max_int(1, (4 * tile_sets > resident ? 4 * resident : resident) / tile_sets);
  const int64_t ranges = wave * ceil_div64(ceil_div64(slabs, program->layout.group_slabs), wave);
  const int group_slabs = (int)ceil_div64(slabs, ranges);
  return submit(program, stream,
                &(fixed_launch_t){.groups = (int)ceil_div64(slabs, group_slabs) * tile_sets,
                                  .local_bytes = layout_copies_bytes(&program->layout),
                                  .nbuffers = 4,
                                  .buffers = {work->dev_stack, work->a, work->b, work->c},
                                  .nvalues = 6,
                                  .values = {work->size, group_slabs, shape->m, shape->n, shape->k,
                                             b_is_transposed(shape->n, shape->k, shape->max_kernel_dim)}});
}

/* With few entries, each is shared among as many teams as it has use for and the device has room for. */
static int teams_per_entry(const shape_t* shape, int size, int units) {
  enum { TEAMS_PER_UNIT = 128 };
  const int room = TEAMS_PER_UNIT * units / max_int(1, size);
  return max_int(1, min_int(room, generic_teams(shape->m, shape->n, shape->k)));
}

static status_t launch_generic(const program_t* program, void* stream, const multiply_t* work,
                               const mixed_stack_t* stack, int entry_teams) {
  const shape_t uniform = work->entries ? (shape_t){0} : work->shape;
  const int teams = stack->wide_teams + stack->nnarrow * entry_teams;
  return submit(program, stream,
                &(fixed_launch_t){.groups = ceil_div(teams, program->layout.threads / program->layout.lanes),
                                  .nbuffers = 4,
                                  .buffers = {stack->records, work->a, work->b, work->c},
                                  .nvalues = 8,
                                  .values = {stack->nnarrow, entry_teams, stack->nwide, stack->wide_teams,
                                             work->shape.max_kernel_dim, uniform.m, uniform.n, uniform.k}});
}

status_t launch_uniform(const program_t* program, void* stream, const multiply_t* work, int units) {
  if (program->recipe.kind == KERNEL_SHAPED) return launch_shaped(program, stream, work, units);
  return launch_generic(program, stream, work,
                        &(mixed_stack_t){.records = work->dev_stack, .nnarrow = work->size},
                        teams_per_entry(&work->shape, work->size, units));
}

status_t launch_mixed(const program_t* program, void* stream, const multiply_t* work,
                      const mixed_stack_t* stack) {
  const shape_t narrow = {
      .m = min_int(work->shape.m, NARROW_SIDE), .n = min_int(work->shape.n, NARROW_SIDE), .k = 1};
  return launch_generic(
      program, stream, work, stack,
      teams_per_entry(&narrow, stack->nnarrow, program->device->hardware.info.compute_units));
}

status_t launch_norms(const program_t* program, void* stream, const norms_t* work) {
  return submit(program, stream,
                &(fixed_launch_t){.groups = work->size,
                                  .nbuffers = 4,
                                  .buffers = {work->data, work->starts, work->lengths, work->norms}});
}

status_t launch_bytes(const program_t* program, void* stream, const bytes_t* work) {
  enum { MOST_BYTES = 1 << 30, BYTES_PER_THREAD = 64 };
  for (size_t done = 0; done < work->size; done += MOST_BYTES) {
    const int size = clamp_int((double)(work->size - done), 1, MOST_BYTES);
    const char* source = work->source ? work->source : work->target;
    TRY(submit(program, stream,
               &(fixed_launch_t){.groups = ceil_div(size, BYTES_PER_THREAD * program->layout.threads),
                                 .nbuffers = 2,
                                 .buffers = {source + done, work->target + done},
                                 .nvalues = 2,
                                 .values = {size, work->source != NULL}}));
  }
  return 0;
}

static size_t block_bytes(const transpose_t* work) {
  return (size_t)work->m * work->n * type_size(work->type);
}

static int transpose_groups(const program_t* program, const transpose_t* work) {
  enum { SCRATCH_BYTES = 16 << 20, GROUPS_PER_UNIT = 8, MOST_GROUPS = 1 << 20 };
  if (program->recipe.m) return min_int(ceil_div(work->size, program->recipe.params.batch), MOST_GROUPS);
  const int resident = GROUPS_PER_UNIT * program->device->hardware.info.compute_units;
  return clamp_int((double)SCRATCH_BYTES / (double)block_bytes(work), 1, min_int(work->size, resident));
}

size_t transpose_scratch_size(const program_t* program, const transpose_t* work) {
  return program->recipe.m ? 0 : transpose_groups(program, work) * block_bytes(work);
}

status_t launch_transpose(const program_t* program, void* stream, const transpose_t* work, void* scratch) {
  return submit(program, stream,
                &(fixed_launch_t){.groups = transpose_groups(program, work),
                                  .nbuffers = 3,
                                  .buffers = {work->starts, work->data, scratch ? scratch : work->data},
                                  .nvalues = 3,
                                  .values = {work->size, work->m, work->n}});
}
