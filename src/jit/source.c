#include "jit/source.h"

#include "util/numbers.h"

#include <stdlib.h>

extern const char text_of_prelude_cuda[], text_of_prelude_amd[], text_of_prelude_opencl[],
    text_of_prelude_ptx[], text_of_common[];

void source_define(source_t* source, const char* name, int value) {
  fprintf(source->file, "#undef %s\n#define %s %d\n", name, name, value);
}

void source_add(source_t* source, const char* text) { fputs(text, source->file); }

void source_add_prelude(source_t* source, int threads, int groups) {
  enum { OLDEST_NVIDIA = 60 };
  const recipe_t* recipe = source->recipe;
  const hardware_t* hardware = source->hardware;
  const bool is_hip = hardware->dialect == DIALECT_HIP;
  const bool is_nvidia = !recipe->portable && hardware->nvidia_capability >= OLDEST_NVIDIA;
  /* HIP reads the bound on groups as waves per SIMD. */
  const int waves_per_simd = max_int(1, groups * threads / hardware->lanes / hardware->unit.schedulers);
  source->threads = threads;

  fprintf(source->file, "#define NAME %s\n#define REAL %s\n", recipe_name(recipe).text,
          type_is_double(recipe->type) ? "double" : "float");
  source_define(source, "REAL_BYTES", type_is_double(recipe->type) ? 8 : 4);
  source_define(source, "PARTS", type_parts(recipe->type));
  source_define(source, "THREADS", threads);
  source_define(source, "RESIDENT_GROUPS", is_hip ? waves_per_simd : groups);
  source_define(source, "PORTABLE", recipe->portable);
  source_define(source, "NVIDIA", is_nvidia ? hardware->nvidia_capability : 0);
  source_define(source, "STARTS_EARLY", recipe_starts_early(recipe, hardware));
  source_define(source, "AMD_ATOMICS", !recipe->portable && hardware->has_amd_atomics);
  source_define(source, "INTEL_SUB_GROUP", hardware->vendor == VENDOR_INTEL ? hardware->lanes : 0);
  source_define(source, "MATRIX_NONE", MATRIX_NONE);
  source_define(source, "MATRIX_MMA_8", MATRIX_MMA_8);
  source_define(source, "MATRIX_MMA_16", MATRIX_MMA_16);
  source_define(source, "MATRIX_MFMA", MATRIX_MFMA);
  source_add(source, hardware->dialect == DIALECT_OPENCL ? text_of_prelude_opencl : text_of_prelude_cuda);
  source_add(source, hardware->vendor == VENDOR_AMD ? text_of_prelude_amd : text_of_prelude_ptx);
  source_add(source, text_of_common);
}

status_t source_assemble(const recipe_t* recipe, const hardware_t* hardware, char** text, int* threads) {
  size_t size = 0;
  *text = NULL;
  source_t source = {recipe, hardware, open_memstream(text, &size), 0};
  if (source.file) {
    recipe->family->write_source(&source);
    /* A comment names the compiler and its options, so that the source alone can be the key of the disk
     * cache. */
    fprintf(source.file, "// %s; %s; %s; %s\n", hardware->backend, hardware->info.arch, hardware->options,
            hardware->toolchain);
    *threads = source.threads;
    const bool complete = !ferror(source.file);
    if (fclose(source.file) == 0 && complete && *text) return 0;
  }
  free(*text);
  *text = NULL;
  return fail(DBCSR_ACC_ERROR_MEMORY, "out of host memory while assembling a kernel");
}
