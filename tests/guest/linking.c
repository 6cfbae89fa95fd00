/* Programs that are linked in unusual ways. Each build of this file runs one case. */
#include "problem.h"

static void a_static_program_takes_the_cpu(void) {
  capture_stderr();
  CHECK_OK(c_dbcsr_acc_init());
  CHECK_CONTAINS(captured_stderr(), "linked with -static: using the cpu backend");
  check_multiply((recipe_t){F64, {5}, {4}, {3}, .size = 20});
}

static void libraries_in_the_programs_runpath_are_found(void) {
  c_dbcsr_acc_backend_info_t info;
  CHECK_OK(c_dbcsr_acc_backend_info(c_dbcsr_acc_active_backend(), &info));
  /* Both names lead to one file, which keeps the first. */
  CHECK_CONTAINS(info.libraries, "mock/libcuda.so.1 (NVRTC 13.0)");
}

TEST_MAIN(CASE(a_static_program_takes_the_cpu), CASE(libraries_in_the_programs_runpath_are_found))
