/* Compiles the steps as loops. The includer defines REAL, REAL_BYTES and HOST_STEPS. */
#if defined(__GNUC__) && !defined(__clang__)
#  pragma GCC optimize("fp-contract=fast") /* which ISO C mode turns off */
#endif

#include "sparse/engine/host_steps.h"
#include "sparse/engine/kernels.h"
#include "util/unrolled.h"

#include <stdbool.h>

/* The baseline of x86-64 lacks the instructions that the steps use most. */
#ifdef __x86_64__
#  define FAST_TARGET __attribute__((target("popcnt,bmi,avx2,fma")))
#  define has_fast_target()                                                                                  \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi"))
#else
#  define FAST_TARGET
#  define has_fast_target() true
#endif

#include "sparse/engine/host_products_template.h"

/* A copy of the arguments is known not to change when a step writes. */
#define RUN_STEP(name, family, flops)                                                                        \
  case STEP_##name: {                                                                                        \
    const name##_t args = *(const name##_t*)call->args;                                                      \
    for (int item = first; item < end; item++) name(&args, (thread_t){item, 0, 1});                          \
    break;                                                                                                   \
  }

FUNCTION void run_steps(const host_call_t* call, int first, int end) {
  switch (call->step) {
    EACH_STEP(RUN_STEP)
  default: break;
  }
}

FAST_TARGET static void run_steps_fast(const host_call_t* call, int first, int end) {
  run_steps(call, first, end);
}

void HOST_STEPS(const void* shared, int first, int end) {
  if (has_fast_target())
    run_steps_fast(shared, first, end);
  else
    run_steps(shared, first, end);
}
