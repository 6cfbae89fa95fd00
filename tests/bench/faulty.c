/* Our library on the cpu backend, with the fault that the variable FAULT names in blocks of 7 rows. It serves
 * as a peer, or with LD_PRELOAD in place of ours. */
#include "dbcsr_acc_ext.h"

#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

static bool initialized;

static _Thread_local int polls; /* one or more for each stack that is fed */

static bool is_chosen(const char* name) {
  const char* chosen = getenv("FAULT");
  return chosen && strcmp(chosen, name) == 0;
}

static bool fault(const char* name, int m) { return m == 7 && is_chosen(name); }

static void trace(const char* call) {
  if (polls && is_chosen("trace")) fprintf(stderr, "%s ", call);
}

/* As in DBCSR's backend, one function reaches another through the symbol table, where a namesake may win. */
int libsmm_acc_is_thread_safe(void) { return initialized = true; }

int c_dbcsr_acc_init(void) {
  int (*volatile function)(void) = libsmm_acc_is_thread_safe;
  function();
  return REAL(c_dbcsr_acc_init)();
}

/* These damage the first block of a stack of doubles. */
static void damage(const double* a, double* c, int m, int n, int k) {
  if (fault("nan", m)) c[1] = NAN;
  if (fault("infinity", m)) c[1] = INFINITY;
  if (fault("nan-padding", m)) c[m * n] = NAN;
  if (fault("rounding", m)) c[1] *= 1 + 1e-11;
  if (fault("write-padding", m)) c[m * n] += 1e-300;
  if (fault("read-padding", m)) c[0] += 0 * a[m * k];
  if (fault("swap", m)) {
    const double first = c[0];
    c[0] = c[1];
    c[1] = first;
  }
}

int libsmm_acc_process(const int* host_stack, const int* dev_stack, int stack_size, libsmm_acc_data_t type,
                       const void* dev_a, const void* dev_b, void* dev_c, int m_max, int n_max, int k_max,
                       int max_kernel_dim, int def_mnk, void* stack_stream, void* c_stream) {
  if (!initialized || fault("decline", m_max)) return -1;
  trace("multiply");
  if (fault("late-drop", m_max) && polls == 12) return 0;
  if (fault("positive", m_max)) return 1;
  if (fault("exit", m_max)) exit(0);
  if (fault("crash", m_max)) raise(SIGKILL);
  if (fault("slow", m_max)) usleep(250000);
  if (fault("chatty", m_max)) puts("a line from the peer");
  if (fault("overwrite", m_max)) c_dbcsr_acc_memset_zero(dev_c, 0, sizeof(double), c_stream);
  const int code =
      REAL(libsmm_acc_process)(host_stack, dev_stack, stack_size - fault("drop", m_max), type, dev_a, dev_b,
                               dev_c, m_max, n_max, k_max, max_kernel_dim, def_mnk, stack_stream, c_stream);
  if (fault("nan-float", m_max) && type == dbcsr_type_real_4) ((float*)dev_c)[dev_stack[2] - 1] = NAN;
  if (type == dbcsr_type_real_8 && def_mnk)
    damage((const double*)dev_a + dev_stack[0] - 1, (double*)dev_c + dev_stack[2] - 1, m_max, n_max, k_max);
  return fault("untuned", m_max) ? 10 : code;
}

int libsmm_acc_transpose(const int* dev_trs_stack, int offset, int stack_size, void* dev_data,
                         libsmm_acc_data_t type, int m, int n, int max_kernel_dim, void* stream) {
  return REAL(libsmm_acc_transpose)(dev_trs_stack, fault("no-offset", m) ? 0 : offset,
                                    stack_size - fault("drop", m), dev_data, type, m, n, max_kernel_dim,
                                    stream);
}

int c_calculate_norms(const double* mat, int nblks, const int* offsets, const int* nelems, float* norms,
                      void* stream) {
  return REAL(c_calculate_norms)(mat, nblks - is_chosen("norms"), offsets, nelems, norms, stream);
}

int c_dbcsr_acc_event_query(void* event, int* has_occurred) {
  polls++;
  trace("poll");
  return REAL(c_dbcsr_acc_event_query)(event, has_occurred);
}

int c_dbcsr_acc_memcpy_h2d(const void* host_mem, void* dev_mem, size_t nbytes, void* stream) {
  trace("upload");
  if (is_chosen("count-uploads")) fputs("upload ", stderr);
  if (polls && is_chosen("lost-upload")) return 0;
  return REAL(c_dbcsr_acc_memcpy_h2d)(host_mem, dev_mem, nbytes, stream);
}

int c_dbcsr_acc_memcpy_d2h(const void* dev_mem, void* host_mem, size_t nbytes, void* stream) {
  const int code = REAL(c_dbcsr_acc_memcpy_d2h)(dev_mem, host_mem, nbytes, stream);
  if (is_chosen("nan-everywhere")) memset(host_mem, 0xff, nbytes);
  return code;
}

int c_dbcsr_acc_event_record(void* event, void* stream) {
  trace("record");
  if (is_chosen("no-record")) return DBCSR_ACC_ERROR_DEVICE;
  return REAL(c_dbcsr_acc_event_record)(event, stream);
}

int c_dbcsr_acc_stream_wait_event(void* stream, void* event) {
  trace("wait");
  return REAL(c_dbcsr_acc_stream_wait_event)(stream, event);
}

int c_dbcsr_acc_backend_info(int backend, c_dbcsr_acc_backend_info_t* info) {
  const int code = REAL(c_dbcsr_acc_backend_info)(backend, info);
  if (is_chosen("unoffered-device")) info->ndevices++; /* as OpenCL's CPU is beside a GPU */
  if (is_chosen("list-prepared")) info->name = "gpu";
  return code;
}

int c_dbcsr_acc_prepare_multiply(const c_dbcsr_acc_shape_t* shape) {
  if (is_chosen("list-prepared")) fprintf(stderr, "%dx%dx%d\n", shape->m, shape->n, shape->k);
  return REAL(c_dbcsr_acc_prepare_multiply)(shape);
}
