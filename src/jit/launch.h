/* The arguments and the grid of each kernel. */
#pragma once

#include "plan/pack.h"
#include "plan/recipe.h"
#include "runtime/device.h"

/* A kernel that is loaded on a device. */
typedef struct {
  device_t* device;
  recipe_t recipe;
  layout_t layout;
  void* native;
} program_t;

/* `stream` is the backend's handle. The work is spread over `units` compute units. */
status_t launch_uniform(const program_t* program, void* stream, const multiply_t* work, int units);
status_t launch_mixed(const program_t* program, void* stream, const multiply_t* work,
                      const mixed_stack_t* stack);
status_t launch_norms(const program_t* program, void* stream, const norms_t* work);
status_t launch_bytes(const program_t* program, void* stream, const bytes_t* work);

/* 0 for a shaped transpose. */
size_t transpose_scratch_size(const program_t* program, const transpose_t* work);
status_t launch_transpose(const program_t* program, void* stream, const transpose_t* work, void* scratch);
