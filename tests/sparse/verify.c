/* DBCSR_ACC_CHECK sees a wrong result of a method without stacks. The linker puts the spoiler around it. */
#include "dbcsr_acc_tools.h"
#include "example.h"
#include "harness.h"

#include <stdlib.h>

static int launches = 1;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __real_direct_multiply(const void* numeric);

int __wrap_direct_multiply(const void* numeric) {
  int status = 0;
  for (int i = 0; i < launches && !status; i++) status = __real_direct_multiply(numeric);
  return status;
}

void __real_multiply_by_runs(const void* work);

void __wrap_multiply_by_runs(const void* work) {
  for (int i = 0; i < launches; i++) __real_multiply_by_runs(work);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static const int SIZE = 2;
static const example_t TINY_BLOCKS = {dbcsr_type_real_8, 170,      170, 170, &SIZE, 1, 22, 10,
                                      .alpha = -2,       .beta = 1};

static void a_right_product_passes(void) {
  require_backend();
  expect_silence();
  CHECK(check_example(1, TINY_BLOCKS).direct_products > 0);
}

/* Every `gap`-th place has a block. */
static void check_added_twice(int rows, int size, int gap) {
  require_backend();
  uint64_t state = 1;
  const sizes_t sizes = sizes_random(&state, rows, &size, 1);
  dense_t* dense = dense_empty(dbcsr_type_real_8, DBCSR_ACC_GENERAL, &sizes, &sizes);
  FOR_PLACES(dense, row, column) {
    if ((row + column) % gap == 0) dense_block(dense, row, column)[0] = 1;
  }
  sparse_t* x = sparse_of(&state, dense);
  launches = 2;
  CHECK_EQ(c_dbcsr_acc_multiply_sparse(ONE, x, x, ZERO, x, NULL, NULL), DBCSR_ACC_ERROR_KERNEL);
  launches = 1;
  CHECK(strstr(c_dbcsr_acc_last_error(), "away from that by stacks"));
  check_same(x, dense);
  DESTROY(x);
  dense_free(dense);
}

static void a_product_that_is_added_twice_fails(void) {
  check_added_twice(100, SIZE, 5);
  check_added_twice(10, 9, 1);
}

TEST_MAIN(CASE(a_right_product_passes), CASE(a_product_that_is_added_twice_fails))
