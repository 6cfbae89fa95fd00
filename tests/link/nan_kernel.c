/* A kernel that gives NaN is caught, also in a build whose flags say that there is no NaN. */
#include "mock.h"
#include "problem.h"

#include <fenv.h>
#include <stdlib.h>

static const char* add_nan(const char* kernel) {
  if (!strstr(kernel, "13x9x11") || strstr(kernel, "portable")) return "";
  return "#define atomicAdd(target, value) (*(target) = __builtin_nan(\"\"))";
}

static void check_replaced(int traps) {
  setenv("DBCSR_ACC_JIT", "wait", 1);
  the_mock.on_compile = add_nan;
  feenableexcept(traps);
  start();
  capture_stderr();
  check_multiply((recipe_t){F32, {13}, {9}, {11}, .size = 20});
  const char* message = captured_stderr();
  CHECK_CONTAINS(message, "replaced");
  CHECK_CONTAINS(message, "nan");
}

static void is_replaced_before_its_first_use(void) { check_replaced(0); }

static void also_in_a_host_that_traps(void) { check_replaced(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); }

TEST_MAIN(FRESH_CASE(is_replaced_before_its_first_use), FRESH_CASE(also_in_a_host_that_traps))
