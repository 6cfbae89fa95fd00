#include "jit/build.h"

#include "jit/check.h"
#include "jit/disk.h"
#include "jit/source.h"
#include "model/settings.h"
#include "observe/span.h"
#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>

/* The source goes to the compiler under a comment that names the rest, so the one text is also the cache's
 * key. */
static status_t keyed_source(const device_t* device, const recipe_t* recipe, char** key) {
  const hardware_t* hardware = &device->hardware;
  char* source = NULL;
  TRY(source_assemble(recipe, hardware, &source));
  const int length = asprintf(key, "%s// %s; %s; %s; %s\n", source, hardware->backend, hardware->info.arch,
                              hardware->options, hardware->toolchain);
  free(source);
  return length < 0 ? fail(DBCSR_ACC_ERROR_MEMORY, "out of host memory while assembling a kernel") : 0;
}

static status_t compile(const device_t* device, const char* source, binary_t* binary) {
  TRY(device->backend->compiler->compile(device->context, &device->hardware, source, binary));
  disk_store(source, binary);
  return 0;
}

status_t program_compile(device_t* device, const recipe_t* recipe) {
  char* source = NULL;
  TRY(keyed_source(device, recipe, &source));
  binary_t binary = {0};
  const status_t status = disk_load(source, &binary) ? 0 : compile(device, source, &binary);
  free(binary.data);
  free(source);
  return status;
}

/* Takes over the binary. */
static status_t load_and_check(program_t* program, binary_t binary) {
  const device_t* device = program->device;
  status_t status = device->backend->compiler->load(device->context, &binary,
                                                    recipe_name(&program->recipe).text, &program->native);
  free(binary.data);
  if (!status && (status = check_program(program))) program_unload(program);
  return status;
}

static status_t build(device_t* device, const recipe_t* recipe, program_t* program) {
  const double start = seconds_now();
  *program = (program_t){device, *recipe, recipe_layout(recipe, &device->hardware), NULL};
  char* source = NULL;
  TRY(keyed_source(device, recipe, &source));
  binary_t binary = {0};
  const bool from_disk = disk_load(source, &binary) && !load_and_check(program, binary);
  status_t status = from_disk ? 0 : compile(device, source, &binary);
  free(source);
  if (!from_disk && !status) status = load_and_check(program, binary);
  if (!status && settings()->verbose >= 2)
    say("%s %s and checked in %.0f ms", recipe_name(recipe).text,
        from_disk ? "read from the cache" : "compiled", 1e3 * (seconds_now() - start));
  return status;
}

status_t program_build(device_t* device, const recipe_t* recipe, program_t* program) {
  char name[sizeof(kernel_name_t) + 8];
  snprintf(name, sizeof name, "compile %s", recipe_name(recipe).text);
  span_begin(name);
  const status_t status = build(device, recipe, program);
  span_end("");
  return status;
}

void program_unload(program_t* program) {
  program->device->backend->compiler->unload(program->device->context, program->native);
  program->native = NULL;
}
