/* DBCSR_ACC_CHECK: bad offsets through the interface, and wrong results from a multiplier with a fault. */
#include "observe/verify.h"

#include "formats/stack.h"
#include "harness.h"
#include "observe/observe.h"
#include "ops/multiply/multiply.h"
#include "ops/transpose/transpose.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

/* Each buffer has room for four blocks. */
enum { SIDE = 5, BLOCK = SIDE * SIDE, ELEMENTS = 4 * BLOCK, SIZE = 4 };
enum { A, B, C, STACK, NBUFFERS };

static const int good_stack[3 * SIZE] = {1, 26, 76, 26, 1, 1, 76, 76, 76, 51, 51, 26};
static double values[ELEMENTS];
static void *stream, *buffers[NBUFFERS];

static void upload(int buffer, const void* data, size_t bytes) {
  CHECK_OK(c_dbcsr_acc_memcpy_h2d(data, buffers[buffer], bytes, NULL));
}

static void start(void) {
  setenv("DBCSR_ACC_CHECK", "1", 1);
  require_backend();
  expect_silence();
  if (!stream) CHECK_OK(c_dbcsr_acc_stream_create(&stream, NULL, -1));
  for (int i = 0; i < ELEMENTS; i++) values[i] = 1 + sin(i);
  for (int buffer = A; buffer < NBUFFERS; buffer++) {
    const size_t bytes = buffer == STACK ? sizeof good_stack : sizeof values;
    if (!buffers[buffer]) CHECK_OK(c_dbcsr_acc_dev_mem_allocate(&buffers[buffer], bytes));
    upload(buffer, buffer == STACK ? (const void*)good_stack : values, bytes);
  }
}

static void check_c_is_untouched(void) {
  double c[ELEMENTS];
  CHECK_OK(c_dbcsr_acc_memcpy_d2h(buffers[C], c, sizeof c, NULL));
  for (int i = 0; i < ELEMENTS; i++) CHECK_THAT(c[i] == values[i], "element %d of C has changed", i);
}

static int multiply(const int* mixed_stack, int size) {
  return libsmm_acc_process(mixed_stack, buffers[STACK], size, dbcsr_type_real_8, buffers[A], buffers[B],
                            buffers[C], SIDE, SIDE, SIDE, 80, !mixed_stack, stream, stream);
}

static void check_refusal(int code, const char* cause) {
  CHECK_CONTAINS(captured_stderr(), cause);
  CHECK_EQ(code, DBCSR_ACC_ERROR_ARGUMENT);
  check_c_is_untouched();
}

#define CHECK_REFUSED(call, cause) (capture_stderr(), check_refusal(call, "DBCSR_ACC_CHECK: " cause))

static int multiply_with(int entry, int operand, int offset) {
  int stack[3 * SIZE];
  memcpy(stack, good_stack, sizeof stack);
  stack[3 * entry + operand] = stack[3 * (SIZE - 1) + operand] = offset;
  upload(STACK, stack, sizeof stack);
  return multiply(NULL, SIZE);
}

static void names_the_first_bad_offset(void) {
  start();
  CHECK_REFUSED(multiply_with(2, A, 77),
                "entry 2: the 5x5 block at offset 77 runs past the end of A, which has 100 elements");
  CHECK_REFUSED(multiply_with(1, B, 2147483647),
                "entry 1: the 5x5 block at offset 2147483647 runs past the end of B");
  CHECK_REFUSED(multiply_with(0, C, 77), "entry 0: the 5x5 block at offset 77 runs past the end of C");
  CHECK_REFUSED(multiply_with(1, A, 0), "entry 1: offsets 0, 1, 1 must be at least 1");
  CHECK_REFUSED(multiply(NULL, SIZE + 1), "the stack is too long");
  const int mixed[] = {0, 9, 9, 999, 999, 999, 0, 2, 3, 4, 1, 1, 1, 0, 2, 3, 4, 1, 90, 1, 0};
  CHECK_REFUSED(multiply(mixed, 3), "entry 2: the 4x3 block at offset 90 runs past the end of B");
}

static int transpose_at(int first, int second) {
  upload(STACK, (int[]){-9, first, second}, 3 * sizeof(int));
  return libsmm_acc_transpose(buffers[STACK], 1, 2, buffers[C], dbcsr_type_real_8, SIDE, SIDE, 80, stream);
}

static void names_the_first_bad_block_to_transpose(void) {
  start();
  CHECK_REFUSED(transpose_at(0, 76), "entry 1: the 5x5 block at offset 76 runs past the end of the data");
  CHECK_REFUSED(transpose_at(-1, 76), "entry 0: the offset into the data is -1, below 0");
  CHECK_REFUSED(transpose_at(25, 25), "entry 1: its block of the data overlaps that of entry 0");
  CHECK_OK(transpose_at(75, 0));
}

static struct {
  int element;
  double factor;
} fault;

static status_t faulty(stream_t* stack_stream, stream_t* c_stream, const batch_t* work, served_t* served) {
  (void)stack_stream;
  double value = 0, *element = (double*)work->c + fault.element;
  CHECK_OK(multiply_run(c_stream, work, served));
  CHECK_OK(c_dbcsr_acc_memcpy_d2h(element, &value, sizeof value, NULL));
  value *= fault.factor;
  return c_dbcsr_acc_memcpy_h2d(&value, element, sizeof value, NULL);
}

static status_t multiply_with_fault(int element, double factor) {
  batch_t work = batch_of_shape(&(shape_t){dbcsr_type_real_8, SIDE, SIDE, SIDE, 80});
  work.size = SIZE;
  work.device_entries = buffers[STACK];
  work.a = buffers[A];
  work.b = buffers[B];
  work.c = buffers[C];
  fault.element = element;
  fault.factor = factor;
  return observe_multiply(faulty, &work, stream, stream);
}

static void names_and_undoes_a_wrong_product(void) {
  start();
  const double factors[] = {1 + 1e-13, NAN, INFINITY, 0};
  for (int i = 0; i < COUNT_OF(factors); i++) {
    CHECK_EQ(multiply_with_fault(BLOCK + 2 * SIDE + 4, factors[i]), DBCSR_ACC_ERROR_KERNEL);
    CHECK_CONTAINS(failure_cause(),
                   "entry 3 (5x5x5 at offsets 51, 51, 26): row 4, column 2 of its block of C is");
    check_c_is_untouched();
  }
  CHECK_EQ(multiply_with_fault(ELEMENTS - 1, -1), DBCSR_ACC_ERROR_KERNEL);
  CHECK_CONTAINS(failure_cause(), "entry 0 ");
  CHECK_OK(multiply_with_fault(0, 1 + 3e-16));
}

static void names_a_block_that_was_not_transposed(void) {
  start();
  upload(STACK, (int[]){50, 0}, 2 * sizeof(int));
  transpose_t work = {dbcsr_type_real_8, SIDE, SIDE, 2, buffers[STACK], buffers[C]};
  verification_t* verification = NULL;
  CHECK_OK(verify_transpose(stream, &work, &verification));
  work.size = 1;
  CHECK_EQ(verify_result(verification, transpose_run(stream, &work, &(served_t){0})), DBCSR_ACC_ERROR_KERNEL);
  CHECK_CONTAINS(failure_cause(), "entry 1 (5x5 at offset 0): row 1, column 0 was not transposed");
  check_c_is_untouched();
}

static void accepts_extreme_operands(void) {
  const double extremes[] = {NAN, INFINITY, 1e300, 1e-160, 0};
  for (int i = 0; i < COUNT_OF(extremes); i++) {
    start();
    for (int j = 0; j < 2 * BLOCK; j++) values[j] = extremes[i] * (1 + 0.01 * j);
    for (int buffer = A; buffer <= C; buffer++) upload(buffer, values, sizeof values);
    CHECK_OK(multiply(NULL, SIZE));
  }
}

/* Equal terms round the same way every time, which is the worst case for a long sum. */
static void accepts_a_long_sum_of_equal_terms(void) {
  enum { LONG = 20000 };
  static entry_t stack[LONG];
  start();
  for (int i = 0; i < LONG; i++) stack[i] = (entry_t){1, 1, 1, 1, 1, 1, 0};
  for (int buffer = A; buffer <= C; buffer++) upload(buffer, &(float){0.3F}, sizeof(float));
  CHECK_OK(libsmm_acc_process((const int*)stack, NULL, LONG, dbcsr_type_real_4, buffers[A], buffers[B],
                              buffers[C], 1, 1, 1, 80, 0, stream, stream));
}

static void verifies_blocks_that_overlap(void) {
  start();
  CHECK_OK(multiply_with(2, C, 13));
  start();
  upload(STACK, (int[3 * SIZE]){1, 1, 1, 26, 26, 4, 51, 51, 20, 76, 76, 21}, sizeof good_stack);
  CHECK_EQ(multiply_with_fault(22, 1 + 1e-12), DBCSR_ACC_ERROR_KERNEL);
  check_c_is_untouched();
  CHECK_OK(multiply_with_fault(22, 1));
}

/* c + alpha (a[0] b[0] + a[1] b[1]). */
typedef struct {
  type_t type;
  double alpha, a[2], b[2], c;
} sum_t;

static void upload_numbers(int buffer, type_t type, double first, double second) {
  if (type == dbcsr_type_real_8)
    upload(buffer, (double[]){first, second}, 2 * sizeof(double));
  else
    upload(buffer, (float[]){(float)first, (float)second}, 2 * sizeof(float));
}

static batch_t upload_sum(sum_t sum) {
  upload_numbers(A, sum.type, sum.a[0], sum.a[1]);
  upload_numbers(B, sum.type, sum.b[0], sum.b[1]);
  upload_numbers(C, sum.type, sum.c, 0);
  upload(STACK, (int[]){0, 0, 0}, 3 * sizeof(int));
  return (batch_t){.type = sum.type,
                   .alpha = {sum.alpha, 0},
                   .dims = {1, 1, 2},
                   .size = 1,
                   .stride = UNIFORM_INTS,
                   .device_entries = buffers[STACK],
                   .a = buffers[A],
                   .b = buffers[B],
                   .c = buffers[C]};
}

static bool passes(sum_t sum, double result) {
  const batch_t batch = upload_sum(sum);
  verification_t* verification = NULL;
  CHECK_OK(verify_multiply(stream, stream, &batch, &verification));
  upload_numbers(C, sum.type, result, 0);
  return verify_result(verification, 0) == 0;
}

#define F32 dbcsr_type_real_4
#define F64 dbcsr_type_real_8

/* Each has results of some order of evaluation, and one of none. */
static const struct {
  sum_t sum;
  double possible[3], impossible;
} extreme_sums[] = {
    {{F32, 1, {1e30, 1e30}, {1e30, -1e30}, 0}, {NAN, INFINITY, -INFINITY}, 0},
    {{F32, 1, {1e19, 1e19}, {3e19, 3e19}, -2e38}, {INFINITY, INFINITY, INFINITY}, NAN},
    {{F32, 1, {1e19, 1e19}, {2e19, 2e19}, -2e38}, {2e38, INFINITY, 2e38}, -INFINITY},
    {{F32, 1, {1e-20, 0}, {1e-20, 0}, 0}, {1e-40, 1e-40, 1e-40}, 1e-41},
    {{F32, 1e-10, {1e20, 1}, {1e20, 1}, 0}, {1e30, INFINITY, 1e30}, NAN},
    {{F64, 1, {1e154, 1e154}, {1e154, 1e154}, -1e308}, {1e308, INFINITY, 1e308}, 9e307},
    {{F64, 1, {1e200, 1}, {1e200, 1}, 0}, {INFINITY, INFINITY, INFINITY}, 1},
    {{F64, -2, {INFINITY, 1}, {1, 1}, 0}, {-INFINITY, -INFINITY, -INFINITY}, -2},
    {{F64, 1, {INFINITY, 1}, {1, 1}, 0}, {INFINITY, INFINITY, INFINITY}, NAN},
    {{F64, 1, {INFINITY, 1}, {0, 1}, 0}, {NAN, NAN, NAN}, 1},
    {{F64, 1e-200, {1e200, 0}, {1e200, 0}, 0}, {1e200, INFINITY, 1e200}, -INFINITY},
    {{F64, 1e200, {1e-200, 0}, {1e-200, 0}, 0}, {1e-200, 0, 0}, 1e-100},
    {{F64, 1, {1, 2}, {3, 4}, NAN}, {NAN, NAN, NAN}, 11},
    {{F64, 3, {1, 2}, {3, 4}, 1}, {34, 34, 34}, NAN},
};

static void accepts_what_follows_from_the_operands(void) {
  start();
  for (int i = 0; i < COUNT_OF(extreme_sums); i++) {
    const sum_t sum = extreme_sums[i].sum;
    for (int j = 0; j < 3; j++)
      CHECK_THAT(passes(sum, extreme_sums[i].possible[j]), "sum %d: %s", i, failure_cause());
    const batch_t batch = upload_sum(sum);
    CHECK_THAT(!observe_multiply(multiply_on_both, &batch, stream, stream), "sum %d: %s", i, failure_cause());
  }
}

static void catches_what_does_not_follow(void) {
  start();
  /* The first sum may give anything. */
  for (int i = 1; i < COUNT_OF(extreme_sums); i++)
    CHECK_THAT(!passes(extreme_sums[i].sum, extreme_sums[i].impossible), "sum %d passed", i);
  CHECK(!passes((sum_t){F32, 1, {1e-20, 0}, {1e-20, 0}, 0}, 0));
}

static void leaves_the_hosts_arithmetic_alone(void) {
  static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  start();
  for (int i = 0; i < COUNT_OF(modes); i++) {
    fesetround(modes[i]);
    const status_t status = multiply(NULL, SIZE);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    CHECK_OK(status);
    CHECK_EQ(mode, modes[i]);
  }
  const batch_t batch = upload_sum((sum_t){F64, 1, {1e200, 1e200}, {1e200, -1e200}, 0});
  verification_t* verification = NULL;
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
  const int traps = fegetexcept();
  CHECK_OK(verify_multiply(stream, stream, &batch, &verification));
  upload(C, &(double){NAN}, sizeof(double));
  CHECK_OK(verify_result(verification, 0));
  CHECK_EQ(fedisableexcept(FE_ALL_EXCEPT), traps);
  CHECK(!fetestexcept(FE_INVALID | FE_OVERFLOW));
}

static void finalizes(void) {
  start();
  for (int buffer = A; buffer < NBUFFERS; buffer++) CHECK_OK(c_dbcsr_acc_dev_mem_deallocate(buffers[buffer]));
  CHECK_OK(c_dbcsr_acc_stream_destroy(stream));
  CHECK_OK(c_dbcsr_acc_finalize());
}

TEST_MAIN(CASE(names_the_first_bad_offset), CASE(names_the_first_bad_block_to_transpose),
          CASE(names_and_undoes_a_wrong_product), CASE(names_a_block_that_was_not_transposed),
          CASE(accepts_extreme_operands), CASE(accepts_a_long_sum_of_equal_terms),
          CASE(verifies_blocks_that_overlap), CASE(accepts_what_follows_from_the_operands),
          CASE(catches_what_does_not_follow), CASE(leaves_the_hosts_arithmetic_alone), CASE(finalizes))
