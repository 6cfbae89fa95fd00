/* The accelerator interface that DBCSR calls.
 *
 * Unless noted, a function returns 0 on success. On failure it returns a negative code and writes one line to
 * stderr. Any thread may call any function, with handles made by any other; only finalizing needs the other
 * threads to have left the library. Blocks are dense and column-major. */
#ifndef DBCSR_ACC_H
#define DBCSR_ACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Larger arguments are refused, as is a uniform stack whose blocks of C, padded to multiples of 16 x 16, add
 * up to more than 2^40 elements. */
#define DBCSR_ACC_MAX_DIM 32768
#define DBCSR_ACC_MAX_STACK_SIZE 16777216

enum {
  DBCSR_ACC_ERROR_ARGUMENT = -1,
  DBCSR_ACC_ERROR_MEMORY = -2,
  DBCSR_ACC_ERROR_UNAVAILABLE = -3, /* no usable backend, or the device lacks the type */
  DBCSR_ACC_ERROR_KERNEL = -4,      /* a kernel did not compile or failed its check */
  DBCSR_ACC_ERROR_DEVICE = -5,
  DBCSR_ACC_ERROR_FILE = -6
};

typedef enum libsmm_acc_data_t {
  dbcsr_type_real_4 = 1,
  dbcsr_type_real_8 = 3,
  dbcsr_type_complex_4 = 5,
  dbcsr_type_complex_8 = 7
} libsmm_acc_data_t;

/* Life cycle. Each pair includes the other, repeated calls are harmless, and a new cycle may follow.
 * Init opens a device only if one was chosen before it, in the same cycle. */
int c_dbcsr_acc_init(void);
int c_dbcsr_acc_finalize(void);
int libsmm_acc_init(void);
int libsmm_acc_finalize(void);
/* 1, unless the host asked for another answer with c_dbcsr_acc_set_thread_safe. */
int libsmm_acc_is_thread_safe(void);
void c_dbcsr_acc_clear_errors(void);

/* Devices. The active one is process-wide and starts as 0. The first two functions work before init.
 * Setting it opens that device and, on CUDA and HIP, makes it the calling thread's current one. */
int c_dbcsr_acc_get_ndevices(int* ndevices);
int c_dbcsr_acc_set_active_device(int device);
/* Waits for every stream of the active device. */
int c_dbcsr_acc_device_synchronize(void);

/* Streams run their work in order. A lower priority is more urgent; -1 and values out of range mean the
 * default. `least`, `greatest` and `name` may be NULL. Destroying waits for pending work, and accepts NULL.
 */
int c_dbcsr_acc_stream_priority_range(int* least, int* greatest);
int c_dbcsr_acc_stream_create(void** stream, const char* name, int priority);
int c_dbcsr_acc_stream_destroy(void* stream);
int c_dbcsr_acc_stream_sync(void* stream);
/* Orders later work after the record that `event` holds now. */
int c_dbcsr_acc_stream_wait_event(void* stream, void* event);

/* Events. One that was never recorded has occurred. Destroying accepts NULL. */
int c_dbcsr_acc_event_create(void** event);
int c_dbcsr_acc_event_destroy(void* event);
int c_dbcsr_acc_event_record(void* event, void* stream);
int c_dbcsr_acc_event_query(void* event, int* has_occurred);
int c_dbcsr_acc_event_synchronize(void* event);

/* Memory. Allocating 0 bytes gives NULL. Deallocating waits for pending work, and accepts NULL. While
 * streams exist, up to 1/64 of a GPU's memory goes back to its driver only at the next device_synchronize. */
int c_dbcsr_acc_dev_mem_allocate(void** dev_mem, size_t nbytes);
int c_dbcsr_acc_dev_mem_deallocate(void* dev_mem);
/* A view of `other` from byte `offset` on. Views are not deallocated. */
int c_dbcsr_acc_dev_mem_set_ptr(void** dev_mem, void* other, size_t offset);
/* Either pointer may be NULL. */
int c_dbcsr_acc_dev_mem_info(size_t* free_bytes, size_t* total_bytes);
/* Pinned memory, usable at once. `stream` may be NULL. */
int c_dbcsr_acc_host_mem_allocate(void** host_mem, size_t nbytes, void* stream);
int c_dbcsr_acc_host_mem_deallocate(void* host_mem, void* stream);

/* Copies are queued on `stream`; with a NULL stream they are complete on return. With 0 bytes the pointers
 * may be NULL. */
int c_dbcsr_acc_memcpy_h2d(const void* host_mem, void* dev_mem, size_t nbytes, void* stream);
int c_dbcsr_acc_memcpy_d2h(const void* dev_mem, void* host_mem, size_t nbytes, void* stream);
int c_dbcsr_acc_memcpy_d2d(const void* dev_source, void* dev_target, size_t nbytes, void* stream);
int c_dbcsr_acc_memset_zero(void* dev_mem, size_t offset, size_t nbytes, void* stream);

/* Transposes in place, without conjugation, the m x n blocks that start at the 0-based elements
 * dev_trs_stack[offset], ..., dev_trs_stack[offset + stack_size - 1] of dev_data. Does nothing if m or n
 * exceeds max_kernel_dim. */
int libsmm_acc_transpose(const int* dev_trs_stack, int offset, int stack_size, void* dev_data,
                         libsmm_acc_data_t type, int m, int n, int max_kernel_dim, void* stream);

/* Queues C(m x n) += A(m x k) * B(k x n) for every entry of a stack, in any order. After a negative result
 * nothing of the stack was done.
 *
 * def_mnk != 0: all entries are m_max x n_max x k_max. dev_stack holds (a, b, c) per entry, as 1-based
 * element offsets; host_stack is not read. def_mnk == 0: host_stack holds (m, n, k, a, b, c, unused) per
 * entry and may be reused on return; dev_stack is not read.
 *
 * A block of B is stored transposed exactly if its k and n are both at most max_kernel_dim. The work is
 * ordered on both streams. Calls with different c_stream must not update the same C block at the same time.
 */
int libsmm_acc_process(const int* host_stack, const int* dev_stack, int stack_size, libsmm_acc_data_t type,
                       const void* dev_a, const void* dev_b, void* dev_c, int m_max, int n_max, int k_max,
                       int max_kernel_dim, int def_mnk, void* stack_stream, void* c_stream);

/* Queues norms[i] = the sum of squares of the nelems[i] values from the 0-based element offsets[i] of mat.
 * All arrays are on the device. Every failure gives -1. */
int c_calculate_norms(const double* mat, int nblks, const int* offsets, const int* nelems, float* norms,
                      void* stream);

/* Profiler ranges, for a DBCSR built with __CUDA_PROFILING. Results are NVTX's, and may be ignored. */
int cuda_nvtx_range_push_cu(const char* message);
int cuda_nvtx_range_pop_cu(void);
void cuda_nvtx_name_osthread_cu(char* name);

#ifdef __cplusplus
}
#endif
#endif
