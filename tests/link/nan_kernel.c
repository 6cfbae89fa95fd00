/* A kernel that gives NaN is caught, also in a build whose flags say that there is no NaN. */
#include "mock.h"
#include "problem.h"

#include <stdlib.h>

static const char* add_nan(const char* kernel) {
  if (!strstr(kernel, "13x9x11") || strstr(kernel, "portable")) return "";
  return "#define atomicAdd(target, value) (*(target) = __builtin_nan(\"\"))";
}

static void is_replaced_before_its_first_use(void) {
  setenv("DBCSR_ACC_JIT", "wait", 1);
  the_mock.on_compile = add_nan;
  start();
  capture_stderr();
  check_multiply((recipe_t){F32, {13}, {9}, {11}, .size = 20});
  const char* message = captured_stderr();
  CHECK_CONTAINS(message, "replaced");
  CHECK_CONTAINS(message, "nan");
}

TEST_MAIN(FRESH_CASE(is_replaced_before_its_first_use))
