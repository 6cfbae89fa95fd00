/* RELEASE is such as 20252. OPENCL is defined for an OpenCL build, and NO_KERNEL if the link drops the
 * kernel. */
#include "cp2k.h"

#include <stdbool.h>

static _Thread_local const dbm_call_t* current;
static _Thread_local int arrivals;

#if RELEASE >= 20252
#  define PARAMETERS void *stream, double alpha, int count, const int *host_tasks
#  define ARGUMENTS call->stream, call->alpha, call->count, call->host_tasks
#  define EXTRA_IS_INTACT (host_tasks == current->host_tasks)
#elif RELEASE >= 20242
static const int size_ranges[3][2] = {{1, 9}, {1, 9}, {1, 9}};
#  define PARAMETERS void *stream, const int ranges[3][2], double alpha, int count
#  define ARGUMENTS call->stream, size_ranges, call->alpha, call->count
#  define EXTRA_IS_INTACT (ranges == size_ranges)
#else
#  define PARAMETERS void *stream, double alpha, int count
#  define ARGUMENTS call->stream, call->alpha, call->count
#  define EXTRA_IS_INTACT true
#endif

void dbm_multiply_gpu_launch_kernel(PARAMETERS, const int* tasks, const double* a, const double* b,
                                    double* c);

#ifndef NO_KERNEL
/* A weak function is called through the loader, whatever the compiler's flags. */
__attribute__((weak)) void dbm_multiply_gpu_launch_kernel(PARAMETERS, const int* tasks, const double* a,
                                                          const double* b, double* c) {
  arrivals += EXTRA_IS_INTACT && stream == current->stream && alpha == current->alpha &&
              count == current->count && tasks == current->dev_tasks && a == current->a && b == current->b &&
              c == current->c;
}
#endif

#ifdef OPENCL
void dbm_multiply_opencl_launch_kernel(void) {}
#endif

int cp2k_multiply(const dbm_call_t* call) {
  current = call;
  arrivals = 0;
  dbm_multiply_gpu_launch_kernel(ARGUMENTS, call->dev_tasks, call->a, call->b, call->c);
  return arrivals;
}
