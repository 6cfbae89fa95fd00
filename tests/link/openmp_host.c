/* A host with an OpenMP runtime of its own, which calls the library from outside and inside a parallel
 * region. */
#include <dbcsr_acc.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { DIM = 23, BLOCK = DIM * DIM, C_BLOCKS = 64, RUN = 50, ENTRIES = C_BLOCKS * RUN, MAX_KERNEL_DIM = 80 };

static double twos[BLOCK];
static int stack[ENTRIES][3];

static void check(int status) {
  if (status) exit(EXIT_FAILURE);
}

static void* upload(const void* host, size_t bytes) {
  void* device = NULL;
  check(c_dbcsr_acc_dev_mem_allocate(&device, bytes));
  check(c_dbcsr_acc_memcpy_h2d(host, device, bytes, NULL));
  return device;
}

static int count_wrong_sums(const void* dev_twos, const int* dev_stack) {
  double c[C_BLOCKS * BLOCK] = {0};
  void* dev_c = upload(c, sizeof c);
  void* stream = NULL;
  check(c_dbcsr_acc_stream_create(&stream, "host", -1));
  check(libsmm_acc_process(NULL, dev_stack, ENTRIES, dbcsr_type_real_8, dev_twos, dev_twos, dev_c, DIM, DIM,
                           DIM, MAX_KERNEL_DIM, 1, stream, stream));
  check(c_dbcsr_acc_memcpy_d2h(dev_c, c, sizeof c, stream));
  check(c_dbcsr_acc_stream_destroy(stream));
  check(c_dbcsr_acc_dev_mem_deallocate(dev_c));
  int wrong = 0;
  for (int i = 0; i < C_BLOCKS * BLOCK; i++) wrong += c[i] != 2 * 2 * DIM * RUN;
  return wrong;
}

int main(void) {
#pragma omp parallel for
  for (int i = 0; i < BLOCK; i++) twos[i] = 2;
  for (int i = 0; i < ENTRIES; i++) {
    stack[i][0] = stack[i][1] = 1;
    stack[i][2] = 1 + i / RUN * BLOCK;
  }

  check(c_dbcsr_acc_init());
  const void* dev_twos = upload(twos, sizeof twos);
  const int* dev_stack = upload(stack, sizeof stack);
  int wrong = count_wrong_sums(dev_twos, dev_stack);
#pragma omp parallel reduction(+ : wrong)
  wrong += count_wrong_sums(dev_twos, dev_stack);
  check(c_dbcsr_acc_finalize());

  volatile double tiny = DBL_MIN;
  tiny /= 4;
  printf("%d wrong sums, subnormal numbers are %s\n", wrong, tiny * 4 == DBL_MIN ? "kept" : "flushed");
  return 0;
}
