#include "sparse/engine/steps.h"

#include "runtime/parallel.h"
#include "sparse/engine/host_steps.h"
#include "util/numbers.h"

#include <stddef.h>

#define CHECK_FIT(name, family, flops)                                                                       \
  _Static_assert(offsetof(name##_t, items) <= MOST_STEP_BUFFERS * sizeof(void*) &&                           \
                     sizeof(name##_t) - offsetof(name##_t, items) <= MOST_STEP_WORDS * sizeof(int64),        \
                 #name " has too many arguments");
EACH_STEP(CHECK_FIT)

#define DESCRIBE(name, family, flops)                                                                        \
  {#name, flops, family, offsetof(name##_t, items) / sizeof(void*), sizeof(name##_t)},
const step_t steps[NSTEPS] = {EACH_STEP(DESCRIBE)};

scalar_t scalar_of(type_t type, double value) {
  scalar_t scalar = {.value = value};
  const float single = (float)value;
  if (!type_is_double(type)) memcpy(&scalar, &single, sizeof single);
  return scalar;
}

step_family_t family_of_call(int step, const void* args) {
  return step == STEP_multiply_dense && ((const multiply_dense_t*)args)->a_keys ? DIRECT_STEP
                                                                                : steps[step].family;
}

static int items_of(int step, const void* args) {
  return *(const int*)((const char*)args + steps[step].nbuffers * sizeof(void*));
}

status_t step_on_host(engine_t* engine, int step, double width, const void* args) {
  const int items = items_of(step, args);
  if (items > 0)
    parallel_for(items, items * (1 + width) * steps[step].flops,
                 type_is_double(engine->type) ? host_steps_double : host_steps_float,
                 &(host_call_t){step, args});
  return 0;
}

/* OpenCL has no empty argument for a buffer, so one that is given stands in for the others. */
static int add_buffers(const step_t* step, const void* args, argument_t* arguments) {
  const void *buffers[MOST_STEP_BUFFERS] = {0}, *stand_in = NULL;
  memcpy((void*)buffers, args, step->nbuffers * sizeof(void*));
  int given = 0;
  for (int i = 0; i < step->nbuffers; i++) {
    if (buffers[i]) stand_in = buffers[i];
    given |= (buffers[i] != NULL) << i;
  }
  for (int i = 0; i < MOST_STEP_BUFFERS; i++)
    arguments[i] = buffer_argument(buffers[i] ? buffers[i] : stand_in, 0);
  return given;
}

status_t step_launch(const kernel_t* kernel, stream_t* stream, const void* step_call) {
  enum { MOST_LANE_BITS = 14, LAST_ARGUMENTS = 3 };
  const step_call_t* call = step_call;
  const step_t* step = &steps[call->step];
  const int items = items_of(call->step, call->args);
  if (items == 0) return 0;
  int lane_bits = 0;
  while (lane_bits < MOST_LANE_BITS && 2 << lane_bits <= call->width) lane_bits++;

  argument_t arguments[MOST_STEP_BUFFERS + MOST_STEP_WORDS + LAST_ARGUMENTS];
  const int given = add_buffers(step, call->args, arguments);
  int64 words[MOST_STEP_WORDS] = {0};
  const size_t buffer_bytes = step->nbuffers * sizeof(void*);
  memcpy(words, (const char*)call->args + buffer_bytes, step->size - buffer_bytes);
  int count = MOST_STEP_BUFFERS;
  for (int i = 0; i < MOST_STEP_WORDS; i++)
    arguments[count++] = (argument_t){NULL, sizeof words[i], {words[i]}};
  arguments[count++] = int_argument(given);
  arguments[count++] = int_argument(call->step);
  arguments[count++] = int_argument(lane_bits);
  const int64 threads = (int64)items << lane_bits;
  return kernel_launch(kernel, stream, (int)((threads + kernel->threads - 1) / kernel->threads), 0, arguments,
                       count);
}
