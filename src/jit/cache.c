#include "jit/cache.h"

#include "jit/build.h"
#include "jit/check.h"
#include "plan/plan.h"
#include "util/registry.h"
#include "util/worker.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Less work than this is not worth a compilation. */
static const double WORTH_BUILDING = 2e7;

typedef enum { UNBUILT, BUILDING, READY, FAILED } state_t;

typedef struct {
  int device;
  recipe_t recipe;
} kernel_key_t;

struct kernel {
  kernel_key_t key;
  _Atomic state_t state;
  _Atomic double missed;
  program_t program;
  char failure[512];
};

static registry_t kernels = {.key_size = sizeof(kernel_key_t), .record_size = sizeof(kernel_t)};

/* Only for waiting; never held while building. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t built = PTHREAD_COND_INITIALIZER;

status_t kernel_find(device_t* device, const recipe_t* recipe, kernel_t** kernel) {
  const kernel_key_t key = {device->index, *recipe};
  if ((*kernel = registry_find(&kernels, &key)) ||
      (*kernel = registry_add(&kernels, &(kernel_t){.key = key})))
    return 0;
  return fail_host_memory(sizeof **kernel);
}

const program_t* kernel_if_ready(const kernel_t* kernel) {
  return kernel->state == READY ? &kernel->program : NULL;
}

static status_t build_either_form(kernel_t* kernel) {
  device_t* device = device_if_open(kernel->key.device);
  const recipe_t* recipe = &kernel->key.recipe;
  status_t status = program_build(device, recipe, &kernel->program);
  if (!status || status == DBCSR_ACC_ERROR_MEMORY) return status;
  say("%s is replaced by its portable form: %s", recipe_name(recipe).text, failure_cause());
  const recipe_t portable = plan_portable(recipe, &device->hardware);
  if ((status = program_build(device, &portable, &kernel->program)))
    set_failure_cause("%s is unusable: %s", recipe_name(&portable).text, failure_cause());
  return status;
}

static bool claim(kernel_t* kernel) {
  return atomic_compare_exchange_strong(&kernel->state, &(state_t){UNBUILT}, BUILDING);
}

static status_t build_claimed(kernel_t* kernel) {
  const status_t status = build_either_form(kernel);
  /* Memory may be there next time. */
  const state_t state = !status ? READY : status == DBCSR_ACC_ERROR_MEMORY ? UNBUILT : FAILED;
  if (state == FAILED) snprintf(kernel->failure, sizeof kernel->failure, "%s", failure_cause());
  /* The failure of a generic kernel reaches the caller. A shaped one is just done without. */
  if (state == FAILED && (kernel->key.recipe.m || kernel->key.recipe.kind == KERNEL_SHAPED))
    say("%s", kernel->failure);
  kernel->missed = 0;
  pthread_mutex_lock(&lock);
  kernel->state = state;
  pthread_cond_broadcast(&built);
  pthread_mutex_unlock(&lock);
  return status;
}

status_t kernel_require(kernel_t* kernel, const program_t** program) {
  while (!(*program = kernel_if_ready(kernel))) {
    if (kernel->state == FAILED) return fail(DBCSR_ACC_ERROR_KERNEL, "%s", kernel->failure);
    if (claim(kernel)) {
      TRY(build_claimed(kernel));
      continue;
    }
    pthread_mutex_lock(&lock);
    while (kernel->state == BUILDING) pthread_cond_wait(&built, &lock);
    pthread_mutex_unlock(&lock);
  }
  return 0;
}

static bool build_most_missed(void) {
  kernel_t* most = NULL;
  for (kernel_t* kernel = NULL; (kernel = registry_next(&kernels, kernel));)
    if (kernel->state == UNBUILT && kernel->missed >= WORTH_BUILDING &&
        (!most || kernel->missed > most->missed))
      most = kernel;
  if (most && claim(most)) build_claimed(most);
  return most;
}

void kernel_missed(kernel_t* kernel, double cost) {
  worker_guard_exit();
  if (kernel->state != UNBUILT) return;
  double before = kernel->missed;
  while (!atomic_compare_exchange_weak(&kernel->missed, &before, before + cost)) continue;
  /* Again at each doubling: the worker may have failed to start, or looked before the kernel was listed. */
  const double worth = (before + cost) / WORTH_BUILDING;
  if (worth >= 1 && ilogb(worth) > ilogb(fmax(0.5, before / WORTH_BUILDING))) worker_wake(build_most_missed);
}

void kernels_release(void) {
  worker_stop();
  for (kernel_t* kernel = NULL; (kernel = registry_next(&kernels, kernel));)
    if (kernel->state == READY) program_unload(&kernel->program);
  registry_clear(&kernels);
  for (int i = 0; i < MOST_OPEN_DEVICES; i++)
    if (device_if_open(i)) check_release(device_if_open(i));
}
