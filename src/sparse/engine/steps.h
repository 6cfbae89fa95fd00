/* Running the steps of kernels/sparse. */
#pragma once

#include "jit/family.h"
#include "sparse/engine/engine.h"
#include "sparse/engine/kernels.h"

/* Queues a step with the given fields of its arguments. An item has about `width` parts that threads can
 * share.
 */
#define RUN(engine, name, width, ...)                                                                        \
  (engine)->run(engine, STEP_##name, width, &(const name##_t){__VA_ARGS__})

enum { MOST_STEP_BUFFERS = 21, MOST_STEP_WORDS = 8 };

typedef struct {
  const char* name;
  double flops;
  step_family_t family;
  int nbuffers; /* the pointers at the start of its arguments */
  size_t size;  /* of those */
} step_t;

extern const step_t steps[NSTEPS];

scalar_t scalar_of(type_t type, double value);

/* The dense and the direct kernel are the same step, without and with keys. */
step_family_t family_of_call(int step, const void* args);

/* An engine's `run` for the host's threads. */
status_t step_on_host(engine_t* engine, int step, double width, const void* args);

/* What a family of steps launches. */
typedef struct {
  int step;
  double width;
  const void* args;
} step_call_t;

status_t step_launch(const kernel_t* kernel, stream_t* stream, const void* step_call);
