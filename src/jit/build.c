#include "jit/build.h"

#include "jit/disk.h"
#include "jit/source.h"
#include "jit/trial.h"
#include "model/settings.h"
#include "observe/span.h"
#include "util/numbers.h"

#include <stdlib.h>

static status_t compile(const device_t* device, const char* source, binary_t* binary) {
  TRY(binary_compile(device, source, binary));
  disk_store(source, binary);
  return 0;
}

status_t kernel_compile(device_t* device, const recipe_t* recipe) {
  char* source = NULL;
  int threads = 0;
  TRY(source_assemble(recipe, &device->hardware, &source, &threads));
  binary_t binary = {0};
  const status_t status = disk_load(source, &binary) ? 0 : compile(device, source, &binary);
  free(binary.data);
  free(source);
  return status;
}

static void unload_binary(kernel_t* kernel) {
  if (kernel->handle) binary_unload(kernel->device, kernel->handle);
  kernel->handle = NULL;
}

/* Takes over the binary. */
static status_t load_and_check(kernel_t* kernel, binary_t binary) {
  status_t status = binary_load(kernel->device, &binary, kernel->name.text, &kernel->handle);
  free(binary.data);
  if (!status) status = trial_check(kernel);
  if (status) unload_binary(kernel);
  return status;
}

static status_t lay_out(kernel_t* kernel) {
  const family_t* family = kernel->recipe.family;
  if (!family->lay_out) return 0;
  if (!(kernel->layout = malloc(family->layout_size))) return fail_host_memory(family->layout_size);
  family->lay_out(&kernel->recipe, &kernel->device->hardware, kernel->layout);
  return 0;
}

static status_t build(kernel_t* kernel) {
  const double start = seconds_now();
  TRY(lay_out(kernel));
  char* source = NULL;
  TRY(source_assemble(&kernel->recipe, &kernel->device->hardware, &source, &kernel->threads));
  binary_t binary = {0};
  const bool from_disk = disk_load(source, &binary) && !load_and_check(kernel, binary);
  status_t status = from_disk ? 0 : compile(kernel->device, source, &binary);
  free(source);
  if (!from_disk && !status) status = load_and_check(kernel, binary);
  if (!status && settings()->verbose >= 2)
    say("%s %s and checked in %.0f ms", kernel->name.text, from_disk ? "read from the cache" : "compiled",
        1e3 * (seconds_now() - start));
  return status;
}

status_t kernel_build(device_t* device, const recipe_t* recipe, kernel_t* kernel) {
  *kernel = (kernel_t){.device = device,
                       .recipe = *recipe,
                       .name = recipe_name(recipe),
                       .params = params_format(recipe->family, recipe->params)};
  char span[sizeof kernel->name + sizeof "compile "];
  snprintf(span, sizeof span, "compile %s", kernel->name.text);
  span_begin(span);
  const status_t status = build(kernel);
  span_end("");
  if (status) kernel_unload(kernel);
  return status;
}

void kernel_unload(kernel_t* kernel) {
  unload_binary(kernel);
  free(kernel->layout);
  kernel->layout = NULL;
}
