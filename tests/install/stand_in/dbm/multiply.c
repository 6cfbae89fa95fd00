#include <stddef.h>

void dbm_multiply_gpu_launch_kernel(void* stream, double alpha, int count, const int* host_tasks,
                                    const int* dev_tasks, const double* a, const double* b, double* c);

void dbm_multiply(void) { dbm_multiply_gpu_launch_kernel(NULL, 1, 1, NULL, NULL, NULL, NULL, NULL); }
