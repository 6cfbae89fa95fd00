/* The yardstick for the CPU backend, for --against: one thread, and a plain loop over LIBXSMM's kernel. It
 * takes uniform stacks of doubles, and has only the functions that the benchmarks call. */
#include "dbcsr_acc.h"

#include <libxsmm.h>
#include <stdlib.h>
#include <string.h>

enum { DECLINED = -1, ALIGNMENT = 4096 };

#if defined(LIBXSMM_MMFUNCTION_TYPE2) /* version 1 */

/* It is linked as the library is: see src/backend/cpu/libxsmm.c. */
int __wrap_putenv(char* assignment) { return !assignment; }

typedef libxsmm_dmmfunction kernel_t;

static kernel_t dispatch(int m, int n, int k, int ldb, int flags) {
  const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  return libxsmm_dmmdispatch(m, n, k, &m, &ldb, &m, NULL, NULL, &flags, &prefetch);
}

static void multiply(kernel_t kernel, const double* a, const double* b, double* c) { kernel(a, b, c); }

#else

typedef libxsmm_gemmfunction kernel_t;

static kernel_t dispatch(int m, int n, int k, int ldb, int flags) {
  const libxsmm_datatype f64 = LIBXSMM_DATATYPE_F64;
  return libxsmm_dispatch_gemm(libxsmm_create_gemm_shape(m, n, k, m, ldb, m, f64, f64, f64, f64), flags,
                               LIBXSMM_GEMM_PREFETCH_NONE);
}

static void multiply(kernel_t kernel, const double* a, const double* b, double* c) {
  libxsmm_gemm_param blocks; /* the kernel reads no other member, and zeroing them would be timed */
  blocks.a.primary = (void*)a;
  blocks.b.primary = (void*)b;
  blocks.c.primary = c;
  kernel(&blocks);
}

#endif

/* NOLINTBEGIN(misc-unused-parameters): streams mean nothing here. */

int libsmm_acc_process(const int* host_stack, const int* dev_stack, int stack_size, libsmm_acc_data_t type,
                       const void* dev_a, const void* dev_b, void* dev_c, int m_max, int n_max, int k_max,
                       int max_kernel_dim, int def_mnk, void* stack_stream, void* c_stream) {
  if (!def_mnk || type != dbcsr_type_real_8) return DECLINED;
  const kernel_t kernel = n_max <= max_kernel_dim && k_max <= max_kernel_dim
                              ? dispatch(m_max, n_max, k_max, n_max, LIBXSMM_GEMM_FLAG_TRANS_B)
                              : dispatch(m_max, n_max, k_max, k_max, LIBXSMM_GEMM_FLAG_NONE);
  if (!kernel) return DECLINED;
  for (const int* entry = dev_stack; entry < dev_stack + (size_t)3 * stack_size; entry += 3)
    multiply(kernel, (const double*)dev_a + entry[0] - 1, (const double*)dev_b + entry[1] - 1,
             (double*)dev_c + entry[2] - 1);
  return 0;
}

int libsmm_acc_transpose(const int* dev_trs_stack, int offset, int stack_size, void* dev_data,
                         libsmm_acc_data_t type, int m, int n, int max_kernel_dim, void* stream) {
  if (type != dbcsr_type_real_8) return DECLINED;
  if (m > max_kernel_dim || n > max_kernel_dim) return 0;
  const size_t bytes = sizeof(double) * m * n;
  double* copy = malloc(bytes);
  if (!copy) return DBCSR_ACC_ERROR_MEMORY;
  for (int i = offset; i < offset + stack_size; i++) {
    double* block = (double*)dev_data + dev_trs_stack[i];
    memcpy(copy, block, bytes);
    for (int row = 0; row < m; row++)
      for (int column = 0; column < n; column++) block[column + row * n] = copy[row + column * m];
  }
  free(copy);
  return 0;
}

int c_dbcsr_acc_init(void) { return 0; }
int c_dbcsr_acc_finalize(void) { return 0; }
int libsmm_acc_init(void) { return 0; }
int libsmm_acc_finalize(void) { return 0; }
int c_dbcsr_acc_set_active_device(int device) { return 0; }
int c_dbcsr_acc_stream_destroy(void* stream) { return 0; }
int c_dbcsr_acc_stream_sync(void* stream) { return 0; }
int c_dbcsr_acc_stream_wait_event(void* stream, void* event) { return 0; }
int c_dbcsr_acc_event_record(void* event, void* stream) { return 0; }
int c_dbcsr_acc_event_destroy(void* event) { return 0; }

int c_dbcsr_acc_event_query(void* event, int* has_occurred) {
  *has_occurred = 1;
  return 0;
}

int c_dbcsr_acc_event_create(void** event) {
  static char only_event;
  *event = &only_event;
  return 0;
}

int c_dbcsr_acc_get_ndevices(int* ndevices) {
  *ndevices = 1;
  return 0;
}

int c_dbcsr_acc_stream_create(void** stream, const char* name, int priority) {
  static char only_stream;
  *stream = &only_stream;
  return 0;
}

int c_dbcsr_acc_dev_mem_allocate(void** dev_mem, size_t nbytes) {
  return posix_memalign(dev_mem, ALIGNMENT, nbytes) ? DBCSR_ACC_ERROR_MEMORY : 0;
}

int c_dbcsr_acc_dev_mem_deallocate(void* dev_mem) {
  free(dev_mem);
  return 0;
}

int c_dbcsr_acc_dev_mem_set_ptr(void** dev_mem, void* other, size_t offset) {
  *dev_mem = (char*)other + offset;
  return 0;
}

int c_dbcsr_acc_host_mem_allocate(void** host_mem, size_t nbytes, void* stream) {
  return c_dbcsr_acc_dev_mem_allocate(host_mem, nbytes);
}

int c_dbcsr_acc_host_mem_deallocate(void* host_mem, void* stream) {
  return c_dbcsr_acc_dev_mem_deallocate(host_mem);
}

int c_dbcsr_acc_memcpy_h2d(const void* host_mem, void* dev_mem, size_t nbytes, void* stream) {
  memcpy(dev_mem, host_mem, nbytes);
  return 0;
}

int c_dbcsr_acc_memcpy_d2h(const void* dev_mem, void* host_mem, size_t nbytes, void* stream) {
  return c_dbcsr_acc_memcpy_h2d(dev_mem, host_mem, nbytes, stream);
}

/* NOLINTEND(misc-unused-parameters) */
