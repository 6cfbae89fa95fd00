#include "jit/lean.h"

#include "jit/build.h"
#include "model/settings.h"

#include <string.h>

/* One spilled double does not show. On Hopper, three have cost a fifth of the speed. */
enum { TOLERATED_BYTES = 8 };

static bool same_params(const params_t* left, const params_t* right) {
  return memcmp(left, right, sizeof *left) == 0;
}

static bool is_among(const params_t* params, const params_t* list, int count) {
  for (int i = 0; i < count; i++)
    if (same_params(params, &list[i])) return true;
  return false;
}

/* Takes the first candidate that spills no more than is tolerated. Until one does, a later and so slower one
 * has to halve the spill. */
static status_t search(device_t* device, size_t spilled, recipe_t* recipe) {
  if (spilled <= TOLERATED_BYTES) return 0;
  params_t list[1 + MOST_LEANER] = {recipe->params};
  const int count = 1 + recipe->family->list_leaner(recipe, &device->hardware, spilled, list + 1);
  recipe_t candidate = *recipe;
  for (int i = 1; i < count && spilled > TOLERATED_BYTES; i++) {
    candidate.params = list[i];
    if (is_among(&list[i], list, i) || recipe_check(&candidate, &device->hardware)) continue;
    size_t bytes = 0;
    const status_t status = kernel_compile(device, &candidate, &bytes);
    if (is_kernels_fault(status)) continue;
    TRY(status);
    if (bytes > TOLERATED_BYTES && bytes > spilled / 2) continue;
    recipe->params = list[i];
    spilled = bytes;
  }
  return 0;
}

status_t recipe_make_lean(device_t* device, recipe_t* recipe) {
  if (!recipe_minds_spills(recipe, &device->hardware)) return 0;
  size_t spilled = 0;
  const status_t status = kernel_compile(device, recipe, &spilled);
  if (status) return is_kernels_fault(status) ? 0 : status;
  return search(device, spilled, recipe);
}

/* A leaner kernel that fails its check leaves the first in place. */
static status_t replace(kernel_t* kernel, const recipe_t* leaner) {
  kernel_t better;
  const status_t status = kernel_build(kernel->device, leaner, &better);
  if (is_kernels_fault(status)) {
    say("%s keeps the parameters that spill: %s", kernel->name.text, failure_cause());
    return 0;
  }
  TRY(status);
  if (settings()->verbose >= 2)
    say("%s spills %zu bytes a thread, and gives way to %s, which spills %zu", kernel->name.text,
        kernel->spilled_bytes, better.params.text, better.spilled_bytes);
  kernel_unload(kernel);
  *kernel = better;
  return 0;
}

status_t kernel_build_lean(device_t* device, const recipe_t* recipe, kernel_t* kernel) {
  TRY(kernel_build(device, recipe, kernel));
  recipe_t leaner = *recipe;
  status_t status = search(device, kernel->spilled_bytes, &leaner);
  if (!status && !same_params(&leaner.params, &recipe->params)) status = replace(kernel, &leaner);
  if (status) kernel_unload(kernel);
  return status;
}
