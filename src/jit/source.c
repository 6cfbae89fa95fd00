#include "jit/source.h"

#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>

extern const char text_of_prelude_cuda[], text_of_prelude_hip[], text_of_prelude_opencl[],
    text_of_prelude_ptx[], text_of_common[], text_of_fragment[], text_of_tile[], text_of_update[],
    text_of_shaped[], text_of_generic[], text_of_transpose[], text_of_norms[], text_of_bytes[];

static void write_macros(char* text, size_t size, const recipe_t* recipe, const hardware_t* hardware) {
  const layout_t layout = recipe_layout(recipe, hardware);
  const params_t* params = &recipe->params;
  /* HIP reads this bound as waves per SIMD, of which a compute unit has four. */
  const int resident = hardware->dialect == DIALECT_HIP
                           ? max_int(1, params->groups * layout.threads / hardware->lanes / 4)
                           : params->groups;
  const struct {
    const char* name;
    int value;
  } macros[] = {
      {"MATRIX_NONE", MATRIX_NONE},
      {"MATRIX_MMA_8", MATRIX_MMA_8},
      {"MATRIX_MMA_16", MATRIX_MMA_16},
      {"MATRIX_MFMA", MATRIX_MFMA},
      {"MATRIX_UNIT", (int)layout.matrix_unit},
      {"NVIDIA", recipe->portable || hardware->nvidia_capability < 60 ? 0 : hardware->nvidia_capability},
      {"PORTABLE", recipe->portable},
      {"REAL_BYTES", type_is_double(recipe->type) ? 8 : 4},
      {"PARTS", type_parts(recipe->type)},
      {"M", recipe->m},
      {"N", recipe->n},
      {"K", recipe->k},
      {"B_TRANSPOSED", recipe->b_transposed},
      {"LANES", layout.lanes},
      {"FRAGMENT_M", layout.fragment_m},
      {"FRAGMENT_N", layout.fragment_n},
      {"FRAGMENT_K", layout.fragment_k},
      {"SIDE", layout.side},
      {"THREADS", layout.threads},
      {"RESIDENT_GROUPS", resident},
      {"SLAB_STEPS", layout.slab_steps},
      {"ROUND", layout.round},
      {"GROUP_SLABS", layout.group_slabs},
      {"COPY_BYTES", layout.copy_bytes},
      {"TILE_M", params->tile_m},
      {"TILE_N", params->tile_n},
      {"DEPTH", params->depth},
      {"STEPS", max_int(1, params->steps)},
      {"BATCH", params->batch},
      {"AHEAD", params->ahead},
      {"SPREAD", params->spread},
      {"CLAMP", params->clamp},
      {"EVICT_B", params->evict_b},
      {"PREFETCH_C", layout.prefetch_c},
      {"UPDATE_DIRECT", UPDATE_DIRECT},
      {"UPDATE_BULK", UPDATE_BULK},
      {"UPDATE", params->update},
  };
  int length = snprintf(text, size, "#define NAME %s\n#define REAL %s\n", recipe_name(recipe).text,
                        type_is_double(recipe->type) ? "double" : "float");
  for (int i = 0; i < COUNT_OF(macros); i++)
    length += snprintf(text + length, size - length, "#define %s %d\n", macros[i].name, macros[i].value);
}

status_t source_assemble(const recipe_t* recipe, const hardware_t* hardware, char** source) {
  static const char* const bodies[] = {[KERNEL_SHAPED] = text_of_shaped,
                                       [KERNEL_GENERIC] = text_of_generic,
                                       [KERNEL_TRANSPOSE] = text_of_transpose,
                                       [KERNEL_NORMS] = text_of_norms,
                                       [KERNEL_BYTES] = text_of_bytes};
  char macros[2048];
  write_macros(macros, sizeof macros, recipe, hardware);
  const bool multiplies = recipe_multiplies(recipe);
  const char* prelude = hardware->dialect == DIALECT_OPENCL ? text_of_prelude_opencl : text_of_prelude_cuda;
  const char* vendor = hardware->dialect == DIALECT_HIP ? text_of_prelude_hip : text_of_prelude_ptx;
  if (asprintf(source, "%s%s%s%s%s%s%s%s", macros, prelude, vendor, text_of_common,
               multiplies ? text_of_fragment : "", multiplies ? text_of_tile : "",
               multiplies ? text_of_update : "", bodies[recipe->kind]) >= 0)
    return 0;
  return fail(DBCSR_ACC_ERROR_MEMORY, "out of host memory while assembling a kernel");
}
