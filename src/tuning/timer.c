#include "tuning/timer.h"

#include "formats/stack.h"
#include "jit/build.h"
#include "model/reference.h"
#include "runtime/memory.h"
#include "runtime/workspace.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Uploading the pattern takes a GPU longer than the host takes to queue MOST_LAUNCHES. */
enum { PATTERN_BYTES = 16 << 20, MOST_LAUNCHES = 64 };
static const double ROUND_SECONDS = 5e-4;

enum { A, B, C, STACK, SPARE, NBUFFERS };

struct c_dbcsr_acc_timer_t {
  device_t* device;
  recipe_t wanted;
  multiply_by_t* multiply;
  batch_t batch;
  stream_t* stream;
  event_t *start, *stop;
  void* pattern; /* pinned random numbers */
  int* mixed_entries;
  void* buffers[NBUFFERS];
};

static status_t upload(const stack_timer_t* timer, const void* source, void* target, size_t size) {
  return stream_copy(timer->stream, HOST_TO_DEVICE, source, target, size);
}

static status_t upload_stack(stack_timer_t* timer, const c_dbcsr_acc_stack_t* stack) {
  const size_t size = (size_t)stack->size * 3 * sizeof(int);
  TRY(memory_allocate(timer->device, DEVICE_MEMORY, size, &timer->buffers[STACK]));
  timer->batch = batch_of_shape(&stack->shape);
  timer->batch.size = stack->size;
  timer->batch.device_entries = timer->buffers[STACK];
  int* offsets = malloc(size);
  if (!offsets) return fail_host_memory(size);
  for (size_t i = 0; i < (size_t)stack->size; i++)
    memcpy(offsets + 3 * i, &((const entry_t*)stack->entries)[i].a, 3 * sizeof(int));
  const status_t queued = upload(timer, offsets, timer->buffers[STACK], size),
                 finished = stream_sync(timer->stream);
  free(offsets);
  return queued ? queued : finished;
}

/* As from DBCSR, the entries of a mixed stack come from the host in each call. */
static status_t keep_entries(stack_timer_t* timer, const c_dbcsr_acc_stack_t* stack) {
  const size_t size = stack->size * sizeof(entry_t);
  timer->mixed_entries = malloc(size);
  if (!timer->mixed_entries) return fail_host_memory(size);
  timer->batch = batch_of_stack(stack);
  timer->batch.host_entries = memcpy(timer->mixed_entries, stack->entries, size);
  return 0;
}

/* Zeros would draw less power than real data, and so run at a higher clock. */
static status_t make_pattern(stack_timer_t* timer, type_t type) {
  TRY(memory_allocate(timer->device, PINNED_MEMORY, PATTERN_BYTES, &timer->pattern));
  const size_t scalars = PATTERN_BYTES / (type_size(type) / type_parts(type));
  const uint32_t multiplier = 1664525, increment = 1013904223; /* of a common congruential generator */
  uint32_t random = 0;
  for (size_t i = 0; i < scalars; i++) {
    random = random * multiplier + increment;
    scalar_write(type, timer->pattern, i, 2.0 * random / UINT32_MAX - 1);
  }
  return 0;
}

static status_t make_operand(stack_timer_t* timer, int buffer, size_t size) {
  TRY(memory_allocate(timer->device, DEVICE_MEMORY, size, &timer->buffers[buffer]));
  for (size_t done = 0; done < size; done += PATTERN_BYTES)
    TRY(upload(timer, timer->pattern, (char*)timer->buffers[buffer] + done,
               size - done < PATTERN_BYTES ? size - done : PATTERN_BYTES));
  return 0;
}

static status_t fill(stack_timer_t* timer, const c_dbcsr_acc_stack_t* stack) {
  TRY(stream_open(timer->device, true, &timer->stream));
  TRY(event_open(timer->device, true, &timer->start));
  TRY(event_open(timer->device, true, &timer->stop));
  TRY(make_pattern(timer, stack->shape.type));
  const size_t elements[] = {[A] = stack->a_elements, [B] = stack->b_elements, [C] = stack->c_elements};
  for (int i = A; i <= C; i++) TRY(make_operand(timer, i, elements[i] * type_size(stack->shape.type)));
  TRY(make_operand(timer, SPARE, PATTERN_BYTES));
  TRY(stack->def_mnk ? upload_stack(timer, stack) : keep_entries(timer, stack));
  timer->batch.a = timer->buffers[A];
  timer->batch.b = timer->buffers[B];
  timer->batch.c = timer->buffers[C];
  return 0;
}

status_t timer_open(device_t* device, const c_dbcsr_acc_stack_t* stack, const recipe_t* wanted,
                    multiply_by_t* multiply, stack_timer_t** opened) {
  stack_timer_t* timer = calloc(1, sizeof *timer);
  if (!timer) return fail_host_memory(sizeof *timer);
  timer->device = device;
  timer->wanted = *wanted;
  timer->multiply = multiply;
  const status_t status = fill(timer, stack);
  if (status)
    timer_close(timer);
  else
    *opened = timer;
  return status;
}

void timer_close(stack_timer_t* timer) {
  if (timer->stream) {
    stream_sync(timer->stream);
    workspace_drop(timer->stream);
  }
  event_close(timer->start);
  event_close(timer->stop);
  stream_close(timer->stream);
  if (timer->pattern) memory_deallocate(PINNED_MEMORY, timer->pattern);
  for (int i = 0; i < NBUFFERS; i++)
    if (timer->buffers[i]) memory_deallocate(DEVICE_MEMORY, timer->buffers[i]);
  free(timer->mixed_entries);
  free(timer);
}

/* A GPU first gets an upload to do. Meanwhile the host queues all launches, so the time is the device's own
 * even for a kernel that is as short as its launch, on a host whose cores are busy compiling. */
static status_t time_round(const stack_timer_t* timer, const kernel_t* kernel, int launches,
                           double* seconds) {
  if (timer->device->hardware.info.is_gpu) {
    TRY(upload(timer, timer->pattern, timer->buffers[SPARE], PATTERN_BYTES));
    TRY(timer->multiply(kernel, timer->stream, &timer->batch)); /* refills the caches */
  }
  TRY(event_record(timer->start, timer->stream));
  for (int i = 0; i < launches; i++) TRY(timer->multiply(kernel, timer->stream, &timer->batch));
  TRY(event_record(timer->stop, timer->stream));
  TRY(stream_sync(timer->stream));
  TRY(event_elapsed(timer->start, timer->stop, seconds));
  *seconds /= launches;
  return *seconds > 0 ? 0
                      : fail(DBCSR_ACC_ERROR_DEVICE, "the device's clock did not advance during a kernel");
}

/* All kernels get the same number of launches, since a round also has a fixed cost. */
static status_t time_in_turn(const stack_timer_t* timer, const kernel_t* kernels, int count, int rounds,
                             double* seconds) {
  double once = 0;
  for (int i = 0; i < count; i++) TRY(time_round(timer, &kernels[i], 1, &once));
  /* With more uploads than can be queued, a round would time the host. One of them refills the caches. */
  const int most = timer->batch.host_entries ? MOST_UPLOADS - 1 : MOST_LAUNCHES;
  const int launches = clamp_int(ROUND_SECONDS / once + 1, 1, most);
  for (int round = 0; round < rounds; round++)
    for (int turn = 0; turn < count; turn++) {
      const int i = (round + turn) % count;
      TRY(time_round(timer, &kernels[i], launches, &seconds[(size_t)i * rounds + round]));
    }
  return 0;
}

status_t recipe_parse(const char* params, const hardware_t* hardware, recipe_t* recipe) {
  REQUIRE_POINTER(params);
  recipe->params = params_fallback(recipe->family);
  TRY(params_parse(recipe->family, params, &recipe->params));
  return recipe_check(recipe, hardware);
}

status_t timer_compare(stack_timer_t* timer, const char* const* params, int count, int rounds,
                       double* seconds) {
  kernel_t* kernels = calloc(count, sizeof *kernels);
  if (!kernels) return fail_host_memory(count * sizeof *kernels);
  status_t status = 0;
  for (int i = 0; i < count && !status; i++) {
    recipe_t recipe = timer->wanted;
    status = recipe_parse(params[i], &timer->device->hardware, &recipe);
    if (!status) status = kernel_build(timer->device, &recipe, &kernels[i]);
  }
  if (!status) status = time_in_turn(timer, kernels, count, rounds, seconds);
  if (status) stream_sync(timer->stream);
  for (int i = 0; i < count; i++) kernel_unload(&kernels[i]);
  free(kernels);
  return status;
}
